from typing import Self, final

from streammetrics.text._corpus import Corpus
from streammetrics.text._matcher import Matcher

@final
class SubsequenceMatcher(Matcher):
    def __new__(cls, corpus: Corpus, by_line: bool) -> Self: ...
