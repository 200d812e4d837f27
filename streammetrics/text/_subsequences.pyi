from streammetrics.inputs.arrays import Array
from streammetrics.text._corpus import Corpus

def subsequence_matches(corpus: Corpus, by_line: bool) -> Array: ...
