from typing import Any, final

from typing_extensions import disjoint_base

from streammetrics.inputs._batch import Batch
from streammetrics.states._state import State
from streammetrics.states.sums._term_sum import TermSum

MEASURES: tuple[str, ...]

@final
class SentenceScores(State): ...

@disjoint_base
class RougeTerms(TermSum):
    def __init__(self, measure: str, *scoring: Any) -> None: ...
    def summarize(self, batch: Batch) -> SentenceScores: ...
