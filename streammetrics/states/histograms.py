"""Score histograms: merging, storage, and reading them out in order."""

from collections.abc import Iterable
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from streammetrics.errors import LimitError
from streammetrics.inputs._batch import Batch
from streammetrics.inputs.arrays import Array
from streammetrics.inputs.scalars import Label
from streammetrics.states._binning import BinaryBinning, ClassBinning
from streammetrics.states._bins import CELL, Bins
from streammetrics.states.stored import (
    Count,
    PackedWeights,
    as_floats,
    pack_weights,
    parse,
    require,
    require_sorted,
    total_units,
    unpack_array,
    unpack_weights,
)

MOST_BINS = 2**30
MOST_CLASSES = 100_000

PackedBins: TypeAlias = tuple[Count, bytes, PackedWeights, PackedWeights]


class Ranking(NamedTuple):
    """Cells from the highest score down. The order of the rows inside a blurred one is lost."""

    thresholds: Array
    negatives: Array
    positives: Array
    blurred: Array


class Histogram(BinaryBinning):
    __slots__ = ()

    def ranking(self) -> Ranking:
        return _ranking(self.bins)

    def reversible(self) -> Self:
        return type(self)(MOST_BINS, *self.parameters[1:])

    def covers(self, other: Self) -> bool:
        return self.bins.covers(other.bins)

    def combine(self, other: Self, sign: int) -> None:
        self.bins.combine(other.bins, sign)

    def dump(self) -> PackedBins:
        return _pack(self.bins)

    def load(self, data: object) -> None:
        self.bins.combine(_unpack(parse(data, PackedBins), self.parameters[0]), 1)
        require(self.bins.units == self.tally.units, "bins are miscounted")


class ClassHistograms(ClassBinning):
    __slots__ = ()

    def __init__(self, max_bins: int, labels: tuple[Label, ...] | None) -> None:
        super().__init__(max_bins, labels)
        self.limit = MOST_CLASSES

    def ranking(self, labels: Iterable[Label]) -> Ranking:
        """Each of these classes against the rest, pooled."""
        pooled = Bins(MOST_BINS)
        unscored = np.zeros(1, CELL)
        for label in labels:
            bins = self.by_label.get(label) or Bins(MOST_BINS)
            pooled.combine(bins, 1)
            # Negatives that score zero are not stored, since a dict need not mention them.
            if units := self.tally.units - bins.units:
                unscored["weights"][0, 0] = divmod(units, 2**64)
                pooled.put(unscored)
        return _ranking(pooled)

    def reversible(self) -> Self:
        return type(self)(MOST_BINS, *self.parameters[1:])

    def check(self, batch: Batch) -> None:
        truth, scores, _ = batch.arrays()
        if scores.ndim == 2:
            self._check_room(batch.prediction.names or self.parameters[1] or range(scores.shape[1]))
        else:
            dicts = [row for row in scores if isinstance(row, dict)]
            self._check_room(set(truth.tolist()).union(*dicts) - {None})

    def check_merge(self, other: Self) -> None:
        self._check_room(other.by_label)

    def _check_room(self, labels: Iterable[Label]) -> None:
        if len(self.by_label.keys() | labels) > self.limit:
            raise LimitError(
                f"There would be more than {self.limit:,} classes, each with its own histogram. "
                'Score the classes that matter with average="binary" and pos_label=.'
            )

    def covers(self, other: Self) -> bool:
        rest = self.tally.units - other.tally.units
        nothing = Bins(MOST_BINS)
        parts = [
            (bins, other.by_label.get(label, nothing)) for label, bins in self.by_label.items()
        ]
        return other.by_label.keys() <= self.by_label.keys() and all(
            bins.covers(part) and bins.units - part.units <= rest for bins, part in parts
        )

    def combine(self, other: Self, sign: int) -> None:
        for label, part in list(other.by_label.items()):
            bins = self.by_label.setdefault(label, Bins(self.parameters[0]))
            bins.combine(part, sign)
            if not bins.units:
                del self.by_label[label]

    def dump(self) -> list[tuple[Label, PackedBins]]:
        return [(label, _pack(self.by_label[label])) for label in sorted(self.by_label)]

    def load(self, data: object) -> None:
        classes = parse(data, list[tuple[Label, PackedBins]])
        require(len(classes) <= self.limit, "there are too many classes")
        require_sorted([label for label, _ in classes])
        positives = 0
        for label, packed in classes:
            bins = self.by_label[label] = _unpack(packed, self.parameters[0])
            require(0 < bins.units <= self.tally.units, "a class is miscounted")
            positives += total_units(bins.cells()["weights"][:, 1])
        require(positives == self.tally.units, "classes are miscounted")


def _ascending(bins: Bins) -> tuple[Array, Array]:
    cells = bins.cells()
    order = np.argsort(cells["edge"])
    return cells["edge"][order], cells["weights"].take(order, axis=0)


def _ranking(bins: Bins) -> Ranking:
    edges, weights = _ascending(bins)
    thresholds = edges[::-1]
    negatives, positives = np.ascontiguousarray(as_floats(weights)[::-1].T)
    blurred = (thresholds != 0) & (thresholds != 1) & (bins.shift > 0)
    return Ranking(thresholds, negatives, positives, blurred)


def _pack(bins: Bins) -> PackedBins:
    edges, weights = _ascending(bins)
    negatives, positives = pack_weights(weights[:, 0]), pack_weights(weights[:, 1])
    return bins.shift, edges.astype("<f8").tobytes(), negatives, positives


def _unpack(packed: PackedBins, max_bins: int) -> Bins:
    shift, packed_edges, packed_negatives, packed_positives = packed
    edges = unpack_array(packed_edges, "<f8")
    require(len(edges) <= max_bins and shift < (64 if len(edges) else 1), "the grid does not fit")
    require(np.isfinite(edges).all() and (edges[1:] > edges[:-1]).all(), "bins are out of order")
    negatives = unpack_weights(packed_negatives, len(edges))
    positives = unpack_weights(packed_positives, len(edges))
    filled = negatives | positives
    require((filled[:, 0] | filled[:, 1]).all(), "a bin is empty")
    wholes = negatives[:, 0].sum(dtype=np.float64) + positives[:, 0].sum(dtype=np.float64)
    require(wholes < 1.5 * 2**63, "the total weight overflows")
    cells = np.empty(len(edges), CELL)
    cells["edge"], cells["weights"][:, 0], cells["weights"][:, 1] = edges, negatives, positives
    bins = Bins(max_bins, shift)
    bins.put(cells)
    require(np.array_equal(bins.cells()["edge"], edges), "a bin is off the grid")
    return bins
