"""The weight of each pair of a true and a predicted value, or of their cells once they are many."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any, Self

import numpy as np

from streammetrics.batch._batch import Batch
from streammetrics.states.computed._computed import PendingChanges
from streammetrics.states.computed.bases import counted_rows, numbers_of
from streammetrics.states.computed.pair_grids import (
    NO_PAIRS,
    Side,
    Table,
    added,
    in_digits,
    ordered_bits,
    pairs_of,
    subtracted,
    whole_and_fraction,
)
from streammetrics.states.stored import (
    PackedWeights,
    pack_weights,
    parse,
    require,
    unpack_array,
    unpack_weights,
)

_FEWEST_TO_TABULATE = 4096
_MOST_CHANGES = 256


class ValuePairs(PendingChanges):
    """Its parameters are `max_pairs` and `max_bins`. Without them, it is always exact."""

    __slots__ = ()

    def reversible(self) -> Self:
        return type(self)()

    def summarize(self, batch: Batch) -> PendingChanges:
        summary = ValuePairs(*self.parameters)
        if (rows := counted_rows(batch)).size:
            sides = numbers_of(rows, "y_true"), numbers_of(rows, "y_pred")
            pairs = pairs_of(*sides, rows.weights_or_none())
            # Fewer would be sorted exactly, which is wasted if they join a table of cells.
            if pairs.size > max((_FEWEST_TO_TABULATE, *self.parameters)):
                pairs = added([pairs], *self.parameters)
            summary.replace(summary.changes, pairs, pairs.size)
        return summary

    def table(self) -> Table:
        changes = self.changes
        table = _outcome(self.parameters, changes)
        self.replace(changes, table, table.size)
        return table

    def make_room(self) -> None:
        first = self.changes[0][1] if self.changes else None
        tabulated = first.size if isinstance(first, Table) else 0
        if len(self.changes) > _MOST_CHANGES or self.size > 2 * tabulated + _FEWEST_TO_TABULATE:
            self.table()

    def can_subtract(self, other: Self) -> bool:
        return bool((subtracted(self.table(), [other.table()]).weights[:, 0] >= 0).all())

    def dump(self) -> object:
        truth, prediction, weights = self.table()
        return [_dump_side(truth), _dump_side(prediction)], pack_weights(
            whole_and_fraction(weights)
        )

    def load(self, data: object) -> None:
        stored_side = tuple[bytes, bytes, bytes, int]
        stored, packed = parse(data, tuple[tuple[stored_side, stored_side], PackedWeights])
        truth, prediction = (_load_side(*side) for side in stored)
        require(len(truth.cells) == len(prediction.cells), "a pair lacks a side")
        codes = truth.cells * len(prediction.lows) + prediction.cells
        require((np.diff(codes) > 0).all(), "pairs are out of order")
        whole, fraction = unpack_weights(packed, len(codes))
        units = (sum(whole.tolist()) << 64) + sum(fraction.tolist())
        require(units == self.tally.units and (whole | fraction).all(), "weights disagree")
        require(len(codes) <= self.tally.rows, "there are more pairs than rows")
        table = Table(truth, prediction, in_digits(whole, fraction)) if len(codes) else NO_PAIRS
        require(table.fits(*self.parameters), "there are too many cells")
        self.replace(self.changes, table, table.size)


def _dump_side(side: Side) -> object:
    highs = side.highs.astype("<f8").tobytes() if side.shift else b""
    return side.lows.astype("<f8").tobytes(), highs, side.cells.astype("<u4").tobytes(), side.shift


def _load_side(stored_lows: bytes, stored_highs: bytes, stored_cells: bytes, shift: int) -> Side:
    require(0 <= shift < 64 and (shift or not stored_highs), "a grid does not exist")
    lows, cells = unpack_array(stored_lows, "<f8") + 0.0, unpack_array(stored_cells, "<u4")
    highs = unpack_array(stored_highs, "<f8", len(lows)) + 0.0 if shift else lows
    require(np.isfinite([lows, highs]).all() and (lows <= highs).all(), "a cell is impossible")
    keys = ordered_bits(lows) >> shift
    require((keys == ordered_bits(highs) >> shift).all(), "a cell is off its grid")
    require((keys[1:] > keys[:-1]).all(), "cells are out of order")
    require(np.array_equal(np.unique(cells), np.arange(len(lows))), "a cell has no pair")
    return Side(lows, highs, cells.astype(np.int64), shift)


def _outcome(limits: tuple[int, ...], changes: Sequence[tuple[int, Any]]) -> Table:
    table = NO_PAIRS
    for sign, run in groupby(changes, lambda change: change[0]):
        pieces = [_outcome(*own) if isinstance(own, list) else own for _, own in run]
        table = added([table, *pieces], *limits) if sign > 0 else subtracted(table, pieces)
    return table
