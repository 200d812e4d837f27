from typing_extensions import disjoint_base

from streammetrics.inputs._batch import Batch
from streammetrics.states._state import State
from streammetrics.states.sums._exact_sum import ExactSum

@disjoint_base
class TermSum(State):
    total: ExactSum
    floor: float
    ceiling: float
    def is_possible(self, mean: float) -> bool: ...
    def add_terms(self, batch: Batch) -> None: ...
    def mean(self) -> float: ...
