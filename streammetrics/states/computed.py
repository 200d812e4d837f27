"""States whose terms are worked out in Python, a batch at a time."""

from typing import Any, Self

import numpy as np

from streammetrics.errors import LimitError
from streammetrics.inputs._batch import Batch, Column
from streammetrics.inputs.arrays import Array
from streammetrics.states._state import State
from streammetrics.states.stored import Count, parse, require
from streammetrics.states.sums import Sum


def _computed(state: "ComputedSum | ComputedCounts", batch: Batch) -> Any:
    """Checking a batch is computing its terms, which adding it then reuses."""
    key = type(state), state.parameters
    if key not in batch.cache:
        batch.cache[key] = state.compute(batch)
    return batch.cache[key]


class ComputedSum(Sum):
    __slots__ = ()

    def compute(self, batch: Batch) -> Array:
        """A finite float for each row of positive weight."""
        raise NotImplementedError

    def check(self, batch: Batch) -> None:
        _computed(self, batch)

    def add(self, batch: Batch) -> None:
        terms, weights = Column(_computed(self, batch)), batch.arrays()[2]
        super().add(Batch.of(terms, terms, None if weights is None else weights[weights > 0]))


class ComputedCounts(State):
    """Whole numbers, chosen so that any that are not negative are possible together."""

    __slots__ = ("counts",)

    def __init__(self, size: int, *parameters: Any) -> None:
        super().__init__(*parameters)
        self.counts = [0] * size

    def compute(self, batch: Batch) -> Array:
        """The batch's totals."""
        raise NotImplementedError

    def check(self, batch: Batch) -> None:
        self._check_room(_computed(self, batch).tolist())

    def add(self, batch: Batch) -> None:
        self.counts = self._plus(_computed(self, batch).tolist(), 1)

    def check_merge(self, other: Self) -> None:
        self._check_room(other.counts)

    def covers(self, other: Self) -> bool:
        rest = self._plus(other.counts, -1)
        return min(rest) >= 0 and (self.tally.rows > other.tally.rows or not any(rest))

    def combine(self, other: Self, sign: int) -> None:
        self.counts = self._plus(other.counts, sign)

    def dump(self) -> list[int]:
        return self.counts

    def load(self, data: object) -> None:
        counts = parse(data, list[Count])
        require(len(counts) == len(self.counts), "counts are missing")
        require(self.tally.rows or not any(counts), "there are counts without rows")
        self.counts = counts

    def _plus(self, counts: list[int], sign: int) -> list[int]:
        return [mine + sign * theirs for mine, theirs in zip(self.counts, counts, strict=True)]

    def _check_room(self, counts: list[int]) -> None:
        if max(self._plus(counts, 1)) > np.iinfo(np.int64).max:
            raise LimitError("A count would reach 2**63.")
