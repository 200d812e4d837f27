from typing import Self, final

from streammetrics.inputs.arrays import Array
from streammetrics.text._corpus import Corpus
from streammetrics.text._matcher import Matcher

@final
class NgramMatcher(Matcher):
    def __new__(cls, corpus: Corpus, order: int) -> Self: ...

def ngram_matches(corpus: Corpus, orders: int, pooled: bool) -> Array: ...
