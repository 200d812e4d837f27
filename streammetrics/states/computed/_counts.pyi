from streammetrics.states._state import State

class Counts(State):
    counts: list[int]
    def plus(self, other: Counts, sign: int) -> list[int]: ...
