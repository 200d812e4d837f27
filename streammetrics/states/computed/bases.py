"""The bases of states whose terms are worked out in Python, a batch at a time."""

from abc import abstractmethod
from typing import Any, Self

import numpy as np

from streammetrics.arrays.adapters import Array
from streammetrics.batch._batch import Batch, Column
from streammetrics.states import faults
from streammetrics.states.computed._computed import Counts
from streammetrics.states.stored import Count, parse, require
from streammetrics.states.sums.means import Sum


def counted_rows(batch: Batch) -> Batch:
    """Those that are neither skipped nor weightless. Errors still give their own places."""
    weights = batch.weights_or_none()
    if weights is None or (counts := weights > 0).all():
        return batch
    return batch.reordered(np.flatnonzero(counts))


def side_of(rows: Batch, argument: str) -> Array:
    truth, prediction, _ = rows.arrays()
    return truth if argument == "y_true" else prediction


def numbers_of(rows: Batch, argument: str) -> Array:
    """One side of counted rows as float64, if each has just a number there."""
    values = side_of(rows, argument)
    if values.ndim > 1 or values.dtype == object:
        for row, value in enumerate(values):
            if not isinstance(value, int | float):
                raise rows.refusal(row, *faults.not_a_number(argument))
    return values.astype(np.float64, copy=False)


class ComputedSum(Sum):
    __slots__ = ()

    def __init__(self, *parameters: Any) -> None:
        super().__init__(*parameters)
        self.is_computed = True

    @abstractmethod
    def compute(self, batch: Batch) -> Array:
        """A finite float for each row of positive weight."""

    def summarize(self, batch: Batch) -> Sum:
        summary, terms, weights = Sum(), Column(self.compute(batch)), batch.weights_or_none()
        summary.add_terms(Batch.of(terms, terms, None if weights is None else weights[weights > 0]))
        return summary


class ComputedCounts(Counts):
    """Whole numbers, chosen so that any that are not negative are possible together."""

    __slots__ = ()

    def __init__(self, size: int, *parameters: Any) -> None:
        super().__init__(*parameters)
        self.counts, self.is_computed = [0] * size, True

    @abstractmethod
    def compute(self, batch: Batch) -> Array:
        """The batch's totals."""

    def summarize(self, batch: Batch) -> Counts:
        summary = Counts()
        summary.counts = self.compute(batch).tolist()
        return summary

    def can_subtract(self, other: Self) -> bool:
        rest = self.plus(other, -1)
        return min(rest) >= 0 and (self.tally.rows > other.tally.rows or not any(rest))

    def dump(self) -> list[int]:
        return self.counts

    def load(self, data: object) -> None:
        counts = parse(data, list[Count])
        require(len(counts) == len(self.counts), "counts are missing")
        require(self.tally.rows or not any(counts), "there are counts without rows")
        self.counts = counts
