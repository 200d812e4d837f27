from typing_extensions import disjoint_base

from streammetrics.states.sums._term_sum import TermSum

TERMS: tuple[str, ...]

@disjoint_base
class RegressionTerms(TermSum):
    def __init__(self, term: str, alpha: float = 0.0) -> None: ...
