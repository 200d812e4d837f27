from typing import Any, Self, final

import numpy as np

from streammetrics.inputs.arrays import Array

CELL: np.dtype[Any]

@final
class Bins:
    shift: int
    most_cells: int
    units: int
    def __new__(cls, max_bins: int, cuts: bytes = b"", shift: int = 0) -> Self: ...
    def edge(self, score: float) -> float: ...
    def highest_in(self, edge: float) -> float: ...
    def can_subtract(self, other: Bins) -> bool: ...
    def combine(self, other: Bins, sign: int) -> None: ...
    def cells(self) -> Array: ...
    def add_negatives(self, score: float, units: int) -> None: ...
    def restore(
        self,
        shift: int,
        edges: Array,
        negatives: Array,
        negative_fractions: Array,
        positives: Array,
        positive_fractions: Array,
    ) -> str | None: ...
