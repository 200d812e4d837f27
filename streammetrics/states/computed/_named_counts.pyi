from typing_extensions import disjoint_base

from streammetrics.states._state import State

MOST_NAMES: int

@disjoint_base
class NamedCounts(State):
    counts: dict[str, tuple[int, ...]]
    def changed_by(self, other: NamedCounts, sign: int) -> dict[str, tuple[int, ...]]: ...
