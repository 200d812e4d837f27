from streammetrics.inputs._batch import Batch
from streammetrics.states.sums._term_sum import TermSum

class RougeTerms(TermSum):
    def summarize(self, batch: Batch) -> TermSum: ...
