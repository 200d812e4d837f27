from collections import deque
from typing import Any

from typing_extensions import disjoint_base

from streammetrics.core._plan import Part
from streammetrics.core._state_set import StateSet

@disjoint_base
class Ring(Part):
    live: StateSet
    rows: deque[tuple[Any, Any, Any]]
    size: int
    is_scored: bool
    def drop_oldest(self, count: int) -> None: ...
    def replace(self, live: StateSet, rows: deque[tuple[Any, Any, Any]]) -> None: ...
