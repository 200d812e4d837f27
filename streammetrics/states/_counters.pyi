from typing_extensions import disjoint_base

from streammetrics.states._state import State

@disjoint_base
class Counters(State):
    def totals(self) -> list[int]: ...
