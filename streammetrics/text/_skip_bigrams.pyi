from typing import Self, final

from streammetrics.text._corpus import Corpus
from streammetrics.text._matcher import Matcher

def skip_bigrams(length: int, reach: int) -> int: ...

@final
class SkipMatcher(Matcher):
    def __new__(cls, corpus: Corpus, reach: int, unigrams: bool) -> Self: ...
