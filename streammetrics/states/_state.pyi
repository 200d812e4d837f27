from collections.abc import Hashable
from typing import Any, Self, final

from typing_extensions import disjoint_base

from streammetrics.inputs._batch import Batch

@final
class Tally:
    rows: int
    weightless: int
    skipped: int
    weight: float
    units: int
    def set(self, rows: int, weightless: int, skipped: int, units: int) -> None: ...

@disjoint_base
class State:
    parameters: tuple[Any, ...]
    tally: Tally
    is_computed: bool
    def __init__(self, *parameters: Hashable) -> None: ...
    def empty(self) -> Self: ...
    def reversible(self) -> Self: ...
    def summarize(self, batch: Batch) -> State: ...
    def can_subtract(self, other: Self) -> bool: ...
    def dump(self) -> object: ...
    def load(self, data: object) -> None: ...
