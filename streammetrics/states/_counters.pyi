from streammetrics.inputs.arrays import Array
from streammetrics.states._state import State

class Counters(State):
    def weights(self) -> Array: ...
