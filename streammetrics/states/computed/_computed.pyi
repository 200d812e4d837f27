from typing import Any, Self, final

from typing_extensions import disjoint_base

from streammetrics.arrays.adapters import Array
from streammetrics.batch._batch import Batch
from streammetrics.states._state import State
from streammetrics.states.sums._sums import TermSum

@disjoint_base
class Counts(State):
    counts: list[int]
    def plus(self, other: Counts, sign: int) -> list[int]: ...

MOST_NAMES: int

@disjoint_base
class NamedCounts(State):
    counts: dict[str, tuple[int, ...]]
    def changed_by(self, other: NamedCounts, sign: int) -> dict[str, tuple[int, ...]]: ...

@disjoint_base
class PendingChanges(State):
    changes: tuple[tuple[int, Any], ...]
    size: int
    def make_room(self) -> None: ...
    def replace(self, changes: tuple[tuple[int, Any], ...], outcome: Any, size: int) -> None: ...

@final
class Rankings:
    def __new__(
        cls, relevance: Array, scores: Array, sizes: Array, break_ties: bool, depth: int | None
    ) -> Self: ...
    def terms(self, measure: str, k: int | None) -> Array: ...

MEASURES: tuple[str, ...]

@final
class SentenceScores(State): ...

@disjoint_base
class RougeTerms(TermSum):
    def __init__(self, measure: str, *scoring: Any) -> None: ...
    def summarize(self, batch: Batch) -> SentenceScores: ...
