"""Counts of entities by type."""

from collections import defaultdict
from typing import Self

from streammetrics.batch._batch import Batch
from streammetrics.states.computed._computed import MOST_NAMES, NamedCounts
from streammetrics.states.computed.bases import counted_rows
from streammetrics.states.stored import Count, parse, require, require_sorted
from streammetrics.text.entities import entities


class EntityCounts(NamedCounts):
    """For each type: the entities that were found, made up, and missed."""

    __slots__ = ()

    def __init__(self, strict: bool) -> None:
        super().__init__(strict)
        self.is_computed = True

    def summarize(self, batch: Batch) -> NamedCounts:
        (strict,), (truths, predictions, _) = self.parameters, counted_rows(batch).arrays()
        counts = defaultdict[str, list[int]](lambda: [0, 0, 0])
        for truth, prediction in zip(truths, predictions, strict=True):
            real = entities(truth, strict)
            claimed = real if prediction == truth else entities(prediction, strict)
            for outcome, spans in enumerate([real & claimed, claimed - real, real - claimed]):
                for kind, _, _ in spans:
                    counts[kind][outcome] += 1
        summary = NamedCounts()
        summary.counts = {kind: tuple(outcomes) for kind, outcomes in counts.items()}
        return summary

    def can_subtract(self, other: Self) -> bool:
        if self.tally.rows == other.tally.rows:
            return self.counts == other.counts
        return all(min(rest) >= 0 for rest in self.changed_by(other, -1).values())

    def dump(self) -> list[tuple[str, tuple[int, ...]]]:
        return sorted(self.counts.items())

    def load(self, data: object) -> None:
        entries = parse(data, list[tuple[str, tuple[Count, Count, Count]]])
        require(len(entries) <= MOST_NAMES, "there are too many entity types")
        require(self.tally.rows or not entries, "there are counts without rows")
        require(all(kind and any(counts) for kind, counts in entries), "an entity type is empty")
        require_sorted([kind for kind, _ in entries])
        self.counts = dict(entries)
