from typing import Self, final

from streammetrics.inputs.arrays import Array

@final
class Rankings:
    def __new__(cls, relevance: Array, scores: Array, sizes: Array, break_ties: bool) -> Self: ...
    def terms(self, measure: str, k: int | None) -> Array: ...
