from typing import final

from streammetrics.inputs._batch import Batch

@final
class DoubtFinder:
    doubts: int
    def __init__(self, doubts: int, rounded_thresholds: list[float]) -> None: ...
    def first(self, batch: Batch, doubts: int) -> tuple[int, int] | None: ...
