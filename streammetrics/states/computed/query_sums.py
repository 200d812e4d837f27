"""Exact sums of a measure of each query's ranking."""

import math
from typing import Any

import numpy as np

from streammetrics.arrays.adapters import Array
from streammetrics.batch._batch import Batch
from streammetrics.states.computed._computed import Rankings
from streammetrics.states.computed.bases import ComputedSum


class QuerySum(ComputedSum):
    """Its parameters are a measure's name, its depth `k`, and the rule for ties."""

    __slots__ = ()

    def compute(self, batch: Batch) -> Array:
        measure, k, ties = self.parameters
        key = Rankings, ties
        if key not in batch.cache:
            batch.cache[key] = _rank(batch, break_ties=ties == "trec")
        rankings: Rankings = batch.cache[key]
        return rankings.terms(measure, k)


def _rank(batch: Batch, *, break_ties: bool) -> Rankings:
    truth, prediction, weights = batch.arrays()
    if weights is not None:
        truth, prediction = truth[weights > 0], prediction[weights > 0]
    if truth.ndim == 2:
        sizes = np.full(len(truth), truth.shape[1], np.int64)
        return Rankings(truth.ravel(), prediction.ravel(), sizes, break_ties)
    relevance: list[float] = []
    scores: list[float] = []
    sizes = np.empty(len(truth), np.int64)
    for row, query in enumerate(zip(truth, prediction, strict=True)):
        own_relevance, own_scores = _aligned(*query, by_id=break_ties)
        relevance += own_relevance
        scores += own_scores
        sizes[row] = len(own_scores)
    return Rankings(np.array(relevance, float), np.array(scores, float), sizes, break_ties)


def _aligned(truth: Any, prediction: Any, *, by_id: bool) -> tuple[list[float], list[float]]:
    """Each item's relevance and score, which is NaN if it was not retrieved."""
    if not isinstance(truth, dict):
        return truth, prediction
    scores = dict.fromkeys(truth, math.nan) | prediction
    items = sorted(scores, key=str) if by_id else scores
    return [truth.get(item, 0.0) for item in items], [scores[item] for item in items]
