"""Score histograms: merging, storage, and reading them out in order."""

import math
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from streammetrics.arrays.adapters import Array
from streammetrics.states.scores._scores import BinaryBinning, Bins, ClassBinning, ValueBinning
from streammetrics.states.scores.cuts import cut_edges, lowest_float
from streammetrics.states.stored import (
    Count,
    PackedWeights,
    as_floats,
    pack_weights,
    parse,
    require,
    require_sorted,
    unpack_array,
    unpack_weights,
)
from streammetrics.values.scalars import Label

MOST_BINS = 2**30
MOST_CLASSES = 100_000

PackedBins: TypeAlias = tuple[Count, bytes, PackedWeights, PackedWeights]


class Ranking(NamedTuple):
    """Cells from the highest score down. The order of the rows inside a binned one is lost."""

    thresholds: Array
    negatives: Array
    positives: Array
    binned: Array


class Ranges(NamedTuple):
    """Ascending cells, each with the lowest and the highest value that it may hold."""

    lows: Array
    highs: Array
    weights: Array

    @property
    def middles(self) -> Array:
        return np.asarray(self.lows + (self.highs - self.lows) / 2)


class CrowdedCell(NamedTuple):
    """The binned cell that hides the order of the most pairs of a negative and a positive row."""

    hidden_pairs: float  # as a share of all such pairs
    share_of_rows: float
    low: float
    high: float  # the first score past it


class Histogram(BinaryBinning):
    __slots__ = ()

    def ranking(self) -> Ranking:
        known = _recent_ranking(self.bins, self.bins.version)
        return Ranking(*(column.copy() for column in known))

    def rankings_without(self, parts: Iterable[Self]) -> Iterator[Ranking]:
        """Without each of some parts of these rows. The grid stays, so cells may be empty."""
        whole = self.ranking()
        places = np.argsort(np.argsort(self.bins.cells()["edge"])[::-1])
        all_weights = np.array([whole.negatives, whole.positives])
        for part in parts:
            self.bins.write_without(part.bins, places, weights := all_weights.copy())
            yield Ranking(whole.thresholds, weights[0], weights[1], whole.binned)

    def exact_weights(self) -> tuple[Array, Array]:
        """The ranking's negatives and positives, as Python integers in units of 2**-64."""
        negatives, positives = _as_units(_ascending(self.bins)[1][::-1]).T
        return negatives, positives

    def ranges(self) -> tuple[Ranges, Array]:
        """The cells of finite scores, and the weight of the positives in each."""
        lows, highs, weights = _ranges(self.bins)
        finite = np.isfinite(lows)
        return Ranges(lows[finite], highs[finite], weights[finite].sum(axis=1)), weights[finite, 1]

    def crowded_cell(self) -> CrowdedCell:
        return _crowded_cell(self.bins)

    def reversible(self) -> Self:
        return type(self)(MOST_BINS, *self.parameters[1:])

    def can_subtract(self, other: Self) -> bool:
        return self.bins.can_subtract(other.bins)

    def dump(self) -> PackedBins:
        return _pack(self.bins)

    def load(self, data: object) -> None:
        _, _, from_logits, _, _ = self.parameters
        _unpack(parse(data, PackedBins), self.bins, from_logits)
        require(self.bins.units == self.tally.units, "bins are miscounted")


class ClassHistograms(ClassBinning):
    __slots__ = ()

    def __init__(
        self, max_bins: int, cuts: bytes, from_logits: bool, labels: tuple[Label, ...] | None
    ) -> None:
        super().__init__(max_bins, cuts, from_logits, labels)
        self.limit = MOST_CLASSES

    def ranking(self, labels: Iterable[Label]) -> Ranking:
        """Each of these classes against the rest, pooled."""
        return _ranking(self._pooled(labels))

    def crowded_cell(self, labels: Iterable[Label]) -> CrowdedCell:
        return _crowded_cell(self._pooled(labels))

    def _pooled(self, labels: Iterable[Label]) -> Bins:
        _, cuts, _, _ = self.parameters
        pooled, nothing = Bins(MOST_BINS, cuts), Bins(MOST_BINS)
        for label in labels:
            bins = self.by_label.get(label, nothing)
            pooled.combine(bins, 1)
            # Negatives without a score are not stored, since a dict need not mention them.
            if units := self.tally.units - bins.units:
                pooled.add_negatives(self.no_score, units)
        return pooled

    def reversible(self) -> Self:
        return type(self)(MOST_BINS, *self.parameters[1:])

    def can_subtract(self, other: Self) -> bool:
        rest = self.tally.units - other.tally.units
        nothing = Bins(MOST_BINS)
        parts = [
            (bins, other.by_label.get(label, nothing)) for label, bins in self.by_label.items()
        ]
        return other.by_label.keys() <= self.by_label.keys() and all(
            bins.units - part.units <= rest and (part is nothing or bins.can_subtract(part))
            for bins, part in parts
        )

    def dump(self) -> list[tuple[Label, PackedBins]]:
        return [(label, _pack(self.by_label[label])) for label in sorted(self.by_label)]

    def load(self, data: object) -> None:
        classes = parse(data, list[tuple[Label, PackedBins]])
        require(len(classes) <= self.limit, "there are too many classes")
        require_sorted([label for label, _ in classes])
        max_bins, cuts, from_logits, _ = self.parameters
        positives = 0
        for label, packed in classes:
            bins = Bins(max_bins, cuts)
            _unpack(packed, bins, from_logits)
            require(0 < bins.units <= self.tally.units, "a class is miscounted")
            positives += _total_units(bins.cells()["weights"][:, 1])
            self.put(label, bins, 1)
        require(positives == self.tally.units, "classes are miscounted")


class ValueHistogram(ValueBinning):
    """A histogram of the predictions, or of their absolute errors."""

    __slots__ = ()

    def cells(self) -> tuple[Array, Array]:
        """Ascending edges, and their weights as Python integers in units of 2**-64."""
        edges, weights = _ascending(self.bins)
        return edges, _as_units(weights[:, 0])

    def highest_in(self, edge: float) -> float:
        """The highest value that the cell with this edge may hold."""
        return float(self.bins.highest_in(np.array([edge], np.float64))[0])

    def ranges(self, shift: int = 0) -> Ranges:
        """The cells and their weights, on a grid that is at least as coarse as `shift`."""
        if (coarse := self.bins).shift < shift:
            coarse = Bins(MOST_BINS, b"", shift)
            coarse.combine(self.bins, 1)
        lows, highs, weights = _ranges(coarse)
        return Ranges(lows, highs, weights[:, 0])

    def reversible(self) -> Self:
        return type(self)(MOST_BINS, *self.parameters[1:])

    def can_subtract(self, other: Self) -> bool:
        return self.bins.can_subtract(other.bins)

    def dump(self) -> tuple[int, bytes, PackedWeights]:
        return _pack(self.bins)[:3]

    def load(self, data: object) -> None:
        shift, edges, weights = parse(data, tuple[Count, bytes, PackedWeights])
        _, of_errors = self.parameters
        no_positives = bytes(len(edges)), b""
        _unpack((shift, edges, weights, no_positives), self.bins, from_logits=False)
        require(self.bins.units == self.tally.units, "bins are miscounted")
        require(not of_errors or (self.bins.cells()["edge"] >= 0).all(), "an error is negative")


def _as_units(weights: Array) -> Array:
    words = weights.astype(object)
    return np.asarray(words[..., 0] << 64 | words[..., 1])


def _total_units(weights: Array) -> int:
    """The exact sum of weights, in units of 2**-64."""
    whole, fraction = (
        (int((words >> 32).sum()) << 32) + int((words & 0xFFFFFFFF).sum()) for words in weights.T
    )
    return (whole << 64) + fraction


def _ascending(bins: Bins) -> tuple[Array, Array]:
    cells = bins.cells()
    order = np.argsort(cells["edge"])
    return cells["edge"][order], cells["weights"].take(order, axis=0)


def _ranges(bins: Bins) -> tuple[Array, Array, Array]:
    edges, weights = _ascending(bins)
    return edges, bins.highest_in(edges), as_floats(weights)


def _ranking(bins: Bins) -> Ranking:
    edges, weights = _ascending(bins)
    thresholds = edges[::-1]
    negatives, positives = np.ascontiguousarray(as_floats(weights)[::-1].T)
    binned = np.isfinite(thresholds) & (thresholds != 0) & (thresholds != 1) & (bins.shift > 0)
    if bins.cuts:
        binned &= ~np.isin(thresholds, cut_edges(bins.cuts))
    return Ranking(thresholds, negatives, positives, binned)


@lru_cache(maxsize=4)
def _recent_ranking(bins: Bins, version: object) -> Ranking:
    """A value, its bounds and its interval each ask for the same one."""
    return _ranking(bins)


def _crowded_cell(bins: Bins) -> CrowdedCell:
    edges, negatives, positives, binned = _ranking(bins)
    pairs = np.where(binned, negatives * positives, -1.0)
    cell = int(pairs.argmax())
    return CrowdedCell(
        float(pairs[cell] / (negatives.sum() * positives.sum() or math.inf)),
        float((negatives[cell] + positives[cell]) / (negatives.sum() + positives.sum())),
        float(edges[cell]),
        lowest_float(lambda score: bins.edge(score) > edges[cell]),
    )


def _pack(bins: Bins) -> PackedBins:
    edges, weights = _ascending(bins)
    negatives, positives = pack_weights(weights[:, 0]), pack_weights(weights[:, 1])
    return bins.shift, edges.astype("<f8").tobytes(), negatives, positives


def _unpack(packed: PackedBins, bins: Bins, from_logits: bool) -> None:
    shift, packed_edges, packed_negatives, packed_positives = packed
    edges = unpack_array(packed_edges, "<f8")
    require(shift < (64 if len(edges) else 1), "the grid does not fit")
    require(len(edges) <= bins.most_cells, "the grid does not fit")
    are_scores = ~np.isnan(edges) if from_logits else np.isfinite(edges)
    require(are_scores.all() and (edges[1:] > edges[:-1]).all(), "bins are out of order")
    negatives = unpack_weights(packed_negatives, len(edges))
    positives = unpack_weights(packed_positives, len(edges))
    problem = bins.restore(shift, edges, *negatives, *positives)
    require(problem is None, str(problem))
