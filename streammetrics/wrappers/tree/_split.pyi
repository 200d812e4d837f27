from collections.abc import Iterable
from typing import Any, Self, final

from streammetrics.core._plan import Part, Plan
from streammetrics.core._state_set import StateSet
from streammetrics.inputs._batch import Batch
from streammetrics.inputs.keys import Key
from streammetrics.wrappers.tree._axes import Axis

NOT_ADDED: str

@final
class GuardedPlan(Plan):
    expiring: list[StateSet]
    arriving: list[StateSet]
    evicted: list[StateSet]
    group_changes: dict[Key, int]
    newest_pane_of: dict[Key, int]
    newest: int
    def __init__(
        self, owner: Part, checker: StateSet, totals: StateSet, most_groups: int
    ) -> None: ...
    def pass_over(self, batch: Batch) -> None: ...
    def note_part(self, part: Part, sign: int) -> None: ...

class TooManyGroups(Exception): ...  # noqa: N818

@final
class Split(Part):
    axis: Any
    parts: dict[Any, Any]
    counters: dict[str, int]
    dropped: int
    count: int
    skipped: int
    def __new__(cls, axis: Axis) -> Self: ...
    def set_counters(self, counters: dict[str, int]) -> None: ...
    def with_parts(self, parts: dict[Any, Any]) -> Split: ...
    def merged(self, places: Iterable[Any]) -> Any: ...
    def skipped_in_parts(self) -> int: ...

def plan_merge(mine: Part, theirs: Part, plan: Plan) -> None: ...
def set_packed_counters(split: Split, packed: bytes) -> None: ...
def add_dropped(split: Split, units: int) -> None: ...
def units_of(part: Part) -> int: ...
def count_of(part: Part) -> int: ...
def skipped_of(part: Part) -> int: ...
