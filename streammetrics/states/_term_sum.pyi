from streammetrics.states._exact_sum import ExactSum
from streammetrics.states._state import State

class TermSum(State):
    total: ExactSum
    floor: float
    ceiling: float
    def is_possible(self, mean: float) -> bool: ...
    def mean(self) -> float: ...
