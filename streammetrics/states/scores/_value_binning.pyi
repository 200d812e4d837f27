from typing_extensions import disjoint_base

from streammetrics.states._state import State
from streammetrics.states.scores._bins import Bins

@disjoint_base
class ValueBinning(State):
    bins: Bins
    def __init__(self, max_bins: int, of_errors: bool) -> None: ...
