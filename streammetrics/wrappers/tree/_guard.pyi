from typing_extensions import disjoint_base

from streammetrics.core._state_set import StateSet
from streammetrics.inputs.keys import Key
from streammetrics.wrappers.tree._axes import FadingAxis

@disjoint_base
class GuardState:
    totals: StateSet
    checker: StateSet
    holders: dict[Key, int]
    group_kinds: tuple[bool, ...] | None
    max_groups: int
    fading: FadingAxis | None
    def replace(
        self, totals: StateSet, holders: dict[Key, int], group_kinds: tuple[bool, ...] | None
    ) -> None: ...

def add_to_totals(totals: StateSet, parts: list[StateSet], sign: int) -> None: ...
