"""Corpus statistics for BLEU and chrF."""

import numpy as np

from streammetrics.arrays.adapters import Array
from streammetrics.batch._batch import Batch
from streammetrics.states.computed.bases import ComputedCounts
from streammetrics.text._text import ngram_matches
from streammetrics.text.sentences import Tokenized, tokenized
from streammetrics.text.tokenizers import Tokenizer


def ngram_totals(lengths: Array, orders: int) -> Array:
    """How many n-grams of each order texts of these lengths have."""
    return np.asarray(np.maximum(lengths[:, None] - np.arange(orders), 0))


class BleuCounts(ComputedCounts):
    """The reference length, then the matched n-grams of each order, then the unmatched."""

    __slots__ = ()

    def __init__(self, tokenizer: Tokenizer, orders: int) -> None:
        super().__init__(1 + 2 * orders, tokenizer, orders)

    def compute(self, batch: Batch) -> Array:
        tokenizer, orders = self.parameters
        text = tokenized(batch, tokenizer)
        gap = np.abs(text.hypothesis_length - text.reference_length)
        closest = text.best(gap, text.reference_length)
        matched = ngram_matches(text.corpus, orders, True).sum(axis=0)
        totals = ngram_totals(text.hypothesis_length[closest], orders).sum(axis=0)
        return np.concatenate([[text.reference_length[closest].sum()], matched, totals - matched])


class ChrfCounts(ComputedCounts):
    """For each order: the matched n-grams, the hypothesis's others, and the reference's others."""

    __slots__ = ()

    def __init__(self, orders: tuple[tuple[Tokenizer, int], ...], beta: float) -> None:
        super().__init__(3 * sum(count for _, count in orders), orders, beta)

    def compute(self, batch: Batch) -> Array:
        orders, beta = self.parameters
        texts = [(tokenized(batch, tokenizer), count) for tokenizer, count in orders]
        counts = np.concatenate([_chrf_counts(*text) for text in texts], axis=1)
        text = texts[0][0]
        if not text.has_single_references:
            # In percent, as sacrebleu has it, so that near ties fall the same way.
            counts = counts[text.best(-100 * chrf(counts, beta))]
        return np.asarray(counts.sum(axis=0).ravel())


def _chrf_counts(text: Tokenized, orders: int) -> Array:
    matched = ngram_matches(text.corpus, orders, False)
    reference = ngram_totals(text.reference_length, orders)
    hypothesis = ngram_totals(text.hypothesis_length, orders) * (reference > 0)
    return np.stack([matched, hypothesis - matched, reference - matched], axis=-1)


def chrf(counts: Array, beta: float) -> Array:
    """The score of each (orders, 3) table of counts, which choosing a reference needs too."""
    matched, extra, missed = np.moveaxis(counts.astype(np.float64), -1, 0)
    orders = np.maximum(((matched + extra > 0) & (matched + missed > 0)).sum(axis=1), 1)
    precision, recall = (
        (matched / np.maximum(matched + others, 1)).cumsum(axis=1)[:, -1] / orders
        for others in (extra, missed)
    )
    scale = beta**2 * precision + recall
    return np.asarray((1 + beta**2) * precision * recall / np.where(scale, scale, 1))
