from typing_extensions import disjoint_base

from streammetrics.states._state import State

@disjoint_base
class Counts(State):
    counts: list[int]
    def plus(self, other: Counts, sign: int) -> list[int]: ...
