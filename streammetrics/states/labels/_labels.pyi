import enum
from collections.abc import Callable
from typing import TypeVar

from typing_extensions import disjoint_base

from streammetrics.arrays.adapters import Array
from streammetrics.batch._batch import Batch
from streammetrics.forms.form import LabelRule
from streammetrics.states._state import Counters, State
from streammetrics.states.faults import Fault
from streammetrics.values.scalars import Label

@disjoint_base
class KindCounters(Counters):
    def __init__(self, rule: LabelRule) -> None: ...
    def fault_of(self, truth: int, prediction: int, facts: int) -> Fault | None: ...
    def clash_fault(self, clash: int, by_truth_alone: int) -> Fault: ...
    def merge_error(self, clash: int) -> Exception: ...
    def recount(self) -> bool: ...

class ValueKind(enum.IntEnum):
    BINARY = 2
    OTHER_INTEGER = 3
    STRING = 4
    FRACTION = 5

class ScoreFacts(enum.IntEnum):
    CLASS_SCORES = 1
    EMPTY = 2
    MIXED_WITH_TRUTH = 4
    WRONG_WIDTH = 8
    NO_POSITIVE_COLUMN = 16
    NO_TRUE_COLUMN = 32

class Clash(enum.IntEnum):
    OF_TRUTHS = 1
    OF_CLUSTERS = 4
    OF_NEGATIVES = 16

_T = TypeVar("_T")

@disjoint_base
class PairTable(State):
    size: int
    limit: int
    ignores_truth: bool
    thresholded: bool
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
