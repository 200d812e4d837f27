"""Adding and subtracting weighted pairs of values, which are put in cells once they are many.

A side's cells are what is left of its values without their last `shift` bits. It is the least
shift that leaves at most `max_bins` cells, so it depends only on the set of pairs.
"""

from typing import NamedTuple

import numpy as np

from streammetrics.arrays.adapters import Array
from streammetrics.arrays.coded import distinct_integers

_DIGIT = 2**32
_SAMPLE = 8192
_ODD = 0x5851F42D4C957F2D


class Side(NamedTuple):
    """Each cell's least and greatest value, and each pair's cell."""

    lows: Array
    highs: Array
    cells: Array
    shift: int = 0


class Pairs(NamedTuple):
    """A weight is a row of int64: the whole part, and if any has a fraction, two 32-bit digits."""

    truth: Side
    prediction: Side
    weights: Array

    @property
    def size(self) -> int:
        return len(self.weights)

    @property
    def is_binned(self) -> bool:
        return bool(self.truth.shift or self.prediction.shift)

    def float_weights(self) -> Array:
        whole, *digits = self.weights.T.astype(np.float64)
        return np.asarray(whole + (digits[0] + digits[1] / _DIGIT) / _DIGIT if digits else whole)


class Table(Pairs):
    """Pairs that are distinct and sorted, as are their cells."""

    def fits(self, max_pairs: int | None, max_bins: int | None) -> bool:
        if max_pairs is None or max_bins is None:
            return True
        if self.size <= max_pairs and not self.is_binned:
            return True
        return max(len(self.truth.lows), len(self.prediction.lows)) <= max_bins


_NO_VALUES = Side(np.empty(0), np.empty(0), np.empty(0, np.int64))
NO_PAIRS = Table(_NO_VALUES, _NO_VALUES, np.empty((0, 1), np.int64))


def pairs_of(y_true: Array, y_pred: Array, weights: Array | None) -> Pairs:
    """From rows of positive weight. Adding 0 copies the values, and turns -0.0 into 0.0."""
    cells = np.arange(len(y_true))
    truth, prediction = (Side(own, own, cells) for own in (y_true + 0.0, y_pred + 0.0))
    if weights is None:
        return Pairs(truth, prediction, np.ones((len(cells), 1), np.int64))
    rounded = np.where(weights < 2**-12, (weights + 2**-12) - 2**-12, weights)  # as in the tally
    fraction, whole = np.modf(rounded)
    return Pairs(truth, prediction, in_digits(whole, (fraction * 2.0**64).astype(np.uint64)))


def in_digits(whole: Array, fraction: Array) -> Array:
    """Weights as `Pairs` has them. The fraction is in units of 2**-64."""
    digits = np.divmod(fraction, np.uint64(_DIGIT)) if fraction.any() else ()
    return np.column_stack([part.astype(np.int64) for part in (whole, *digits)])


def whole_and_fraction(weights: Array) -> Array:
    whole, upper, lower = _widened(weights).T.astype(np.uint64)
    return np.column_stack([whole, upper * np.uint64(_DIGIT) + lower])


def ordered_bits(values: Array) -> Array:
    """Integers that sort as the floats do."""
    bits = values.view(np.int64)
    return np.asarray(bits ^ (bits >> 63 & (2**63 - 1)))


def added(pieces: list[Pairs], max_pairs: int | None = None, max_bins: int | None = None) -> Table:
    if not (pieces := [piece for piece in pieces if piece.size]):
        return NO_PAIRS
    if len(pieces) == 1 and isinstance(only := pieces[0], Table) and only.fits(max_pairs, max_bins):
        return only
    if max_pairs is None:
        return _tabulated(pieces)
    if not any(piece.is_binned or _surely_more_than(max_pairs, piece) for piece in pieces):
        if (exact := _tabulated(pieces)).size <= max_pairs:
            return exact
        pieces = [exact]
    return _tabulated(pieces, max_bins)


def subtracted(table: Table, pieces: list[Pairs]) -> Table:
    """It keeps the table's grids, unless nothing is left."""
    negated = [Pairs(piece.truth, piece.prediction, -piece.weights) for piece in pieces]
    *sides, weights = added([table, *negated])
    if not (kept := weights.any(axis=1)).any():
        return NO_PAIRS
    truth, prediction = (_in_use(side, side.cells[kept]) for side in sides)
    return Table(truth, prediction, weights[kept])


def _surely_more_than(most: int, piece: Pairs) -> bool:
    """A quick look at its first pairs, which can spare tabulating all of them exactly."""
    if piece.size <= most:
        return False
    sides = piece.truth, piece.prediction
    first, second = (side.lows[side.cells[: 4 * most]].view(np.int64) for side in sides)
    hashes = first ^ (second ^ second >> 32) * _ODD  # which differ only if the pairs do
    return len(distinct_integers(hashes)[0]) > most


def _in_use(side: Side, cells: Array) -> Side:
    used = np.bincount(cells, minlength=len(side.lows)) > 0
    return Side(side.lows[used], side.highs[used], (np.cumsum(used) - 1)[cells], side.shift)


def _tabulated(pieces: list[Pairs], max_bins: int | None = None) -> Table:
    truth = _joined([piece.truth for piece in pieces], max_bins)
    prediction = _joined([piece.prediction for piece in pieces], max_bins)
    distinct, places = _sorted_distinct(truth.cells * len(prediction.lows) + prediction.cells)
    has_fractions = any(piece.weights.shape[1] > 1 for piece in pieces)
    weights = np.concatenate([_widened(p.weights) if has_fractions else p.weights for p in pieces])
    totals = np.zeros((weights.shape[1], len(distinct)), np.int64)
    for total, digits in zip(totals, weights.T, strict=True):
        np.add.at(total, places, digits)
    for digit in range(len(totals) - 1, 0, -1):
        carry, totals[digit] = np.divmod(totals[digit], _DIGIT)
        totals[digit - 1] += carry
    of_truth, of_prediction = np.divmod(distinct, len(prediction.lows))
    return Table(truth._replace(cells=of_truth), prediction._replace(cells=of_prediction), totals.T)


def _joined(sides: list[Side], max_bins: int | None) -> Side:
    """The pairs of all these sides in turn, on one grid."""
    lows = np.concatenate([side.lows for side in sides])
    keys, shift = ordered_bits(lows), max(side.shift for side in sides)
    if max_bins is not None and len(keys) > _SAMPLE:  # A sample finds most of the shift sooner.
        shift += _further_shift(np.unique(keys[:: len(keys) // _SAMPLE] >> shift), max_bins)
    distinct, cells = _sorted_distinct(keys >> shift)
    if max_bins is not None and (further := _further_shift(distinct, max_bins)):
        distinct, coarser = np.unique(distinct >> further, return_inverse=True)
        shift, cells = shift + further, coarser[cells]
    least, greatest = np.full(len(distinct), np.inf), np.full(len(distinct), -np.inf)
    np.minimum.at(least, cells, lows)
    np.maximum.at(greatest, cells, np.concatenate([side.highs for side in sides]))
    by_side = np.split(cells, np.cumsum([len(side.lows) for side in sides[:-1]], dtype=np.int64))
    of_pairs = [own[side.cells] for own, side in zip(by_side, sides, strict=True)]
    return Side(least, greatest, np.concatenate(of_pairs), shift)


def _further_shift(keys: Array, max_bins: int) -> int:
    """Sorted neighbours share a cell once all the bits in which they differ are dropped."""
    differing = (keys[1:] ^ keys[:-1]).view(np.uint64)
    return int(np.sort(differing)[-max_bins]).bit_length() if len(keys) > max_bins else 0


def _sorted_distinct(integers: Array) -> tuple[Array, Array]:
    """The distinct ones, and each one's position among those."""
    distinct, codes = distinct_integers(integers)
    order = np.argsort(distinct, kind="stable")  # which is quick for runs that are sorted
    positions = np.empty_like(order)
    positions[order] = np.arange(len(order))
    return distinct[order], positions[codes]


def _widened(weights: Array) -> Array:
    return np.pad(weights, [(0, 0), (0, 3 - weights.shape[1])])
