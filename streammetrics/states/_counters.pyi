from typing_extensions import disjoint_base

from streammetrics.inputs.arrays import Array
from streammetrics.states._state import State

@disjoint_base
class Counters(State):
    def weights(self) -> Array: ...
