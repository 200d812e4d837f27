from collections import deque
from collections.abc import Collection, Iterable
from typing import Any, Self, final

from typing_extensions import disjoint_base

from streammetrics.arrays.adapters import Array
from streammetrics.arrays.keys import Key, KeyColumn
from streammetrics.batch._batch import Batch
from streammetrics.core._core import Intake, Part, Plan, StateSet
from streammetrics.states._state import State
from streammetrics.tree.guard import MergeGuard
from streammetrics.values.scalars import Label

NO_PANE: int

@disjoint_base
class Axis:
    keyword: str
    expires_groups: bool
    keeps_expired_groups: bool
    blank: Any
    def __init__(self, keyword: str, blank: Part, inner: Axis | None) -> None: ...
    def first_kept(self, newest: int) -> int: ...

@final
class GroupAxis(Axis):
    def __init__(self, blank: Part, inner: Axis | None) -> None: ...

@disjoint_base
class TimeAxis(Axis):
    step: int
    panes: int
    def __init__(self, blank: Part, inner: Axis | None, step: int, panes: int) -> None: ...

@final
class FadingAxis(TimeAxis):
    takes_weights: bool
    weight_limit: float
    def __init__(
        self, blank: Part, inner: Axis | None, half_life: int, keep: int, takes_weights: bool
    ) -> None: ...
    def grown(self, weights: Array, times: Array) -> Array: ...

@final
class BucketAxis(Axis):
    def __init__(self, blank: Part, inner: Axis | None, buckets: int) -> None: ...
    def bucket_of_key(self, key: Key) -> int: ...
    def buckets_of(self, numbers: Array) -> Array: ...

@disjoint_base
class Ring(Part):
    live: StateSet
    rows: deque[tuple[Any, Any, Any]]
    size: int
    is_scored: bool
    def drop_oldest(self, count: int) -> None: ...
    def replace(self, live: StateSet, rows: deque[tuple[Any, Any, Any]]) -> None: ...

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

def states_for_guard(states: tuple[State, ...]) -> tuple[State, ...]: ...
def add_to_totals(totals: StateSet, parts: list[StateSet], sign: int) -> None: ...

@final
class Leaves:
    def add_rows(self) -> None: ...

@final
class Numbers: ...

@final
class Level: ...

@final
class Routing:
    def __new__(
        cls, root: Part, batch: Batch, columns: dict[str, KeyColumn], sign: int, plan: GuardedPlan
    ) -> Self: ...
    def plan_leaves(self, rows_in_all: int) -> None: ...

@disjoint_base
class Router:
    _intake: Intake
    _guard: MergeGuard | None
    @property
    def _part(self) -> Any: ...
    def _bind(self, part: Any) -> None: ...
    def update(
        self,
        y_true: Any = ...,
        y_pred: Any = ...,
        sample_weight: Any = None,
        *,
        group: Any = ...,
        time: Any = ...,
        key: Any = ...,
        values: Any = ...,
    ) -> Self: ...

@disjoint_base
class Nested(State):
    parts: dict[Any, StateSet]
    def blank(self) -> StateSet: ...
    def holding(self, states: Iterable[State]) -> Self: ...

class ByModel(Nested):
    def __init__(self, recipes: tuple[Any, ...], models: tuple[str, ...]) -> None: ...

@disjoint_base
class PreparedCells(State):
    steps: list[tuple[Label, StateSet, Batch]]
    def __init__(self, steps: list[tuple[Label, StateSet, Batch]]) -> None: ...

class ByOutput(Nested):
    def check_names(self, names: Collection[Label]) -> None: ...
