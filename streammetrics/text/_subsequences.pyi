from typing import Self, final

from streammetrics.inputs.arrays import Array
from streammetrics.text._corpus import Corpus

@final
class Matcher:
    def __new__(cls, longest: int) -> Self: ...

def subsequence_matches(corpus: Corpus, by_line: bool) -> Array: ...
