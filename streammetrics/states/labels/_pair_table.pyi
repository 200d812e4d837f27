import enum
from collections.abc import Callable
from typing import TypeVar

from typing_extensions import disjoint_base

from streammetrics.inputs._batch import Batch
from streammetrics.inputs.arrays import Array
from streammetrics.inputs.scalars import Label
from streammetrics.states._state import State

_T = TypeVar("_T")

@disjoint_base
class PairTable(State):
    size: int
    limit: int
    ignores_truth: bool
    def __init__(
        self,
        threshold: float | None = None,
        pos_label: Label | None = None,
        labels: tuple[Label, ...] | None = None,
        from_logits: bool = False,
    ) -> None: ...
    def put(self, truth: Label, prediction: Label, units: int) -> None: ...
    def outcomes_by_row(self, batch: Batch, positive: Label) -> Array: ...
    def columns(self) -> tuple[list[Label], list[Label], list[int]]: ...
    def outcomes(
        self, labels: list[Label] | None = None
    ) -> list[tuple[float, float, float, float]]: ...
    def for_each_label(self, formula: Callable[[float, float, float, float], _T]) -> list[_T]: ...
    def any_pair(self) -> tuple[Label, ...]: ...
    def numbered(self) -> Array: ...
    def agreement(self) -> float: ...

class Outcome(enum.IntEnum):
    IS_POSITIVE = 1
    CALLED_POSITIVE = 2
    WRONG = 4
