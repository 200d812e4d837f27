from typing import Any, Self, final

import numpy as np
from typing_extensions import disjoint_base

from streammetrics.arrays.adapters import Array
from streammetrics.states._state import Counters, State
from streammetrics.values.scalars import Label

CELL: np.dtype[Any]

@final
class Bins:
    cuts: bytes
    shift: int
    most_cells: int
    units: int
    version: tuple[int, int, int]
    def __new__(cls, max_bins: int, cuts: bytes = b"", shift: int = 0) -> Self: ...
    def edge(self, score: float) -> float: ...
    def highest_in(self, edges: Array) -> Array: ...
    def can_subtract(self, other: Bins) -> bool: ...
    def combine(self, other: Bins, sign: int) -> None: ...
    def cells(self) -> Array: ...
    def write_without(self, part: Bins, places: Array, weights: Array) -> None: ...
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

@disjoint_base
class BinaryBinning(State):
    bins: Bins
    def __init__(
        self,
        max_bins: int,
        cuts: bytes,
        from_logits: bool,
        pos_label: Label | None,
        labels: tuple[Label, ...] | None,
    ) -> None: ...

@disjoint_base
class ClassBinning(State):
    no_score: float
    by_label: dict[Label, Bins]
    limit: int
    def __init__(
        self, max_bins: int, cuts: bytes, from_logits: bool, labels: tuple[Label, ...] | None
    ) -> None: ...
    def put(self, label: Label, part: Bins, sign: int) -> None: ...

@disjoint_base
class ValueBinning(State):
    bins: Bins
    def __init__(self, max_bins: int, of_errors: bool) -> None: ...

@disjoint_base
class CalibrationBins(Counters):
    def __init__(
        self,
        bins: int,
        from_logits: bool,
        pos_label: Label | None,
        labels: tuple[Label, ...] | None,
    ) -> None: ...
    def units(self) -> list[tuple[int, int, int]]: ...

def sums_before(weights: Array) -> Array: ...
