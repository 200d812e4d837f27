"""Exact sums of a measure of each query's ranking."""

import math
from typing import Any

import numpy as np

from streammetrics.arrays.adapters import Array
from streammetrics.batch._batch import Batch
from streammetrics.states.computed._computed import Rankings
from streammetrics.states.computed.bases import ComputedSum, counted_rows


class QuerySum(ComputedSum):
    """Its parameters are a measure's name, its depth `k`, and the rule for ties."""

    __slots__ = ()

    def compute(self, batch: Batch) -> Array:
        measure, k, ties = self.parameters
        depth = 1 if measure == "has relevant" else k
        if (rankings := batch.cache.get((Rankings, ties, None))) is None:
            if (key := (Rankings, ties, depth)) not in batch.cache:
                batch.cache[key] = Rankings(*_items(batch, ties), ties == "trec", depth)
            rankings = batch.cache[key]
        terms: Array = rankings.terms(measure, k)
        return terms


def _items(batch: Batch, ties: str) -> tuple[Array, Array, Array]:
    """The relevance and the score of all queries' items, and the size of each query."""
    if (key := ("items", ties)) not in batch.cache:
        batch.cache[key] = _laid_end_to_end(batch, by_id=ties == "trec")
    items: tuple[Array, Array, Array] = batch.cache[key]
    return items


def _laid_end_to_end(batch: Batch, *, by_id: bool) -> tuple[Array, Array, Array]:
    truth, prediction, _ = counted_rows(batch).arrays()
    if truth.ndim == 2:
        sizes = np.full(len(truth), truth.shape[1], np.int64)
        return truth.ravel(), prediction.ravel(), sizes
    relevance: list[float] = []
    scores: list[float] = []
    sizes = np.empty(len(truth), np.int64)
    for row, query in enumerate(zip(truth, prediction, strict=True)):
        own_relevance, own_scores = _aligned(*query, by_id=by_id)
        relevance += own_relevance
        scores += own_scores
        sizes[row] = len(own_scores)
    return np.array(relevance, float), np.array(scores, float), sizes


def _aligned(truth: Any, prediction: Any, *, by_id: bool) -> tuple[list[float], list[float]]:
    """Each item's relevance and score, which is NaN if it was not retrieved."""
    if not isinstance(truth, dict):
        return truth, prediction
    scores = dict.fromkeys(truth, math.nan) | prediction
    items = sorted(scores, key=str) if by_id else scores
    return [truth.get(item, 0.0) for item in items], [scores[item] for item in items]
