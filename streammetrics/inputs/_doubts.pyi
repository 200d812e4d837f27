import enum
from typing import final

from streammetrics.inputs._batch import Batch

class Doubt(enum.IntEnum):
    NONE = 0
    PADDING = 1
    OUT_OF_RANGE = 2
    NOT_NORMALIZED = 4
    ROUNDED = 8

@final
class DoubtFinder:
    doubts: int
    def __init__(self, doubts: int, rounded_thresholds: list[float]) -> None: ...
    def first(self, batch: Batch, doubts: int) -> tuple[int, int] | None: ...
