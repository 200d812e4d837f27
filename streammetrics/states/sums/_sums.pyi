from typing import Literal, final

from typing_extensions import disjoint_base

from streammetrics.arrays.adapters import Array
from streammetrics.batch._batch import Batch
from streammetrics.states._state import State
from streammetrics.values.scalars import Label

@final
class ExactSum:
    units: int
    def combine(self, other: ExactSum, sign: int) -> None: ...
    def over(self, divisor: float) -> float: ...
    @staticmethod
    def from_units(units: int) -> ExactSum: ...

@disjoint_base
class TermSum(State):
    total: ExactSum
    floor: float
    ceiling: float
    def is_possible(self, mean: float) -> bool: ...
    def add_terms(self, batch: Batch) -> None: ...
    def mean(self) -> float: ...

REGRESSION_TERMS: tuple[str, ...]

@disjoint_base
class RegressionTerms(TermSum):
    def __init__(self, term: str, alpha: float = 0.0) -> None: ...

SCORE_TERMS: tuple[str, ...]

@disjoint_base
class ScoreTerms(TermSum):
    def __init__(
        self,
        term: Literal["log loss", "unclipped log loss", "brier", "top k"],
        from_logits: bool,
        pos_label: Label | None,
        labels: tuple[Label, ...] | None,
        k: int = 0,
    ) -> None: ...

@disjoint_base
class BrierTerms(TermSum):
    def __init__(
        self, from_logits: bool, pos_label: Label | None, labels: tuple[Label, ...] | None
    ) -> None: ...

def sum_of(terms: Array, weights: Array | None) -> ExactSum | None: ...

@disjoint_base
class NamedSums(State):
    shapes: tuple[tuple[str, tuple[int, ...]], ...]
    sums: list[ExactSum]
    scale: float
    def has_rows(self) -> bool: ...
