from streammetrics.states.sums._term_sum import TermSum

class RegressionTerms(TermSum):
    def __init__(self, term: str, alpha: float = 0.0) -> None: ...
