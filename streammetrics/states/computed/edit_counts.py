"""The edits that turn references into hypotheses, for error rates."""

from typing import Any, NamedTuple, Self

import numpy as np

from streammetrics.arrays.adapters import Array
from streammetrics.batch._batch import Batch
from streammetrics.extras import import_extra
from streammetrics.states.computed.bases import ComputedCounts
from streammetrics.states.stored import Count, parse, require
from streammetrics.text.cleaning import Cleaning
from streammetrics.text.sentences import sentences_of

MOST_EDITED = {"words": 50_000, "characters": 300_000}


class Edits(NamedTuple):
    """The words or characters of a shortest alignment, by what became of them."""

    substitutions: int
    deletions: int
    insertions: int
    hits: int

    def totals(self) -> tuple[int, int]:
        """All edits, and the length of the references."""
        changed = self.substitutions + self.deletions
        return changed + self.insertions, changed + self.hits

    def _scaled(self, factor: Any) -> Self:
        return type(self)(*(count * factor for count in self))


class EditCounts(ComputedCounts):
    """The fields of `Edits`."""

    __slots__ = ()

    def __init__(self, unit: str, cleaning: Cleaning) -> None:
        super().__init__(4, unit, cleaning)

    def compute(self, batch: Batch) -> Array:
        return np.array(_count_edits(batch, *self.parameters))

    def totals(self) -> tuple[int, int]:
        return self.edits().totals()

    def edits(self) -> Edits:
        return Edits(*self.counts)


class EditTotals(ComputedCounts):
    """All edits and the reference length, then substitutions, deletions and insertions.

    Only the first two are stored, since older replicas read no more. The other three then lack the
    edits that were loaded, which shows in their sum.
    """

    __slots__ = ()

    def __init__(self, unit: str, cleaning: Cleaning) -> None:
        super().__init__(5, unit, cleaning)

    def compute(self, batch: Batch) -> Array:
        edits = _count_edits(batch, *self.parameters)
        return np.array([*edits.totals(), *edits[:3]])

    def totals(self) -> tuple[int, int]:
        return self.counts[0], self.counts[1]

    def edits(self) -> Edits | None:
        """None unless the kind of every edit is known."""
        _, length, substitutions, deletions, insertions = self.counts
        edits = Edits(substitutions, deletions, insertions, length - substitutions - deletions)
        return edits if edits.totals() == self.totals() and min(edits) >= 0 else None

    def can_subtract(self, other: Self) -> bool:
        rest = self.plus(other, -1)[:2]
        return min(rest) >= 0 and (self.tally.rows > other.tally.rows or not any(rest))

    def dump(self) -> list[int]:
        return self.counts[:2]

    def load(self, data: object) -> None:
        totals = parse(data, tuple[Count, Count])
        require(self.tally.rows or not any(totals), "there are counts without rows")
        self.counts = [*totals, 0, 0, 0]


def _count_edits(batch: Batch, unit: str, cleaning: Cleaning) -> Edits:
    align = import_extra("rapidfuzz.distance.Levenshtein", "text").editops
    sentences, limit = sentences_of(batch), MOST_EDITED[unit]
    texts = [[given for (given,) in sentences.references], sentences.hypotheses]
    if any(cleaning):
        texts = [list(map(cleaning.apply, side)) for side in texts]
    units = str.split if unit == "words" else str
    edits = substitutions = length = surplus = 0
    pairs = zip(*(map(units, side) for side in texts), strict=True)
    for index, (reference, hypothesis) in enumerate(pairs):
        if len(reference) > limit or len(hypothesis) > limit:
            sentences.refuse_size(index, max(len(reference), len(hypothesis)), limit, unit)
        length += len(reference)
        if reference != hypothesis:
            steps = align(reference, hypothesis).as_list()
            edits += len(steps)
            surplus += len(hypothesis) - len(reference)
            for kind, _, _ in steps:
                substitutions += kind == "replace"
    # Insertions outnumber deletions by the surplus.
    deletions = (edits - substitutions - surplus) // 2
    return Edits(substitutions, deletions, deletions + surplus, length - substitutions - deletions)
