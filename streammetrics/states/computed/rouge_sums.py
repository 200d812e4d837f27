"""Exact sums of per-sentence ROUGE scores."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from streammetrics.inputs._batch import Batch
from streammetrics.inputs.arrays import Array
from streammetrics.states.computed.bases import ComputedSum
from streammetrics.text._ngrams import ngram_matches, skip_matches
from streammetrics.text._subsequences import subsequence_matches
from streammetrics.text.sentences import Tokenized, tokenized
from streammetrics.text.tokenizers import Tokenizer

MEASURES = ("precision", "recall", "f")
MOST_TOKENS = 50_000
MOST_LINES = 5_000
MOST_SKIP_BIGRAMS = 200_000_000

# For each reference: the units in common, the hypothesis's units, and its own.
Overlap: TypeAlias = tuple[Array, Array, Array]


def ngram_overlap(text: Tokenized, n: int) -> Overlap:
    hits = ngram_matches(text.corpus, n, False)[:, -1]
    return hits, text.hypothesis_length - (n - 1), text.reference_length - (n - 1)


def subsequence_overlap(text: Tokenized, by_line: bool) -> Overlap:
    longer = np.maximum(text.hypothesis_length, text.reference_length)
    text.require_at_most(longer, MOST_TOKENS, "tokens")
    if by_line:
        lines, sentence = text.corpus.most_lines()
        if lines > MOST_LINES:
            text.sentences.refuse_size(sentence, lines, MOST_LINES, "lines")
    return subsequence_matches(text.corpus, by_line), text.hypothesis_length, text.reference_length


def skip_overlap(text: Tokenized, max_gap: int | None, unigrams: bool) -> Overlap:
    reach = 2**31 if max_gap is None else max_gap + 1

    def units(length: Array) -> Array:
        farthest = np.clip(length - 1, 0, reach)
        pairs = farthest * length - farthest * (farthest + 1) // 2
        text.require_at_most(pairs, MOST_SKIP_BIGRAMS, "skip-bigrams (max_gap= makes them fewer)")
        return np.asarray(pairs + unigrams * (length - 1))

    totals = units(text.hypothesis_length), units(text.reference_length)
    return skip_matches(text.corpus, reach, unigrams), *totals


class RougeSum(ComputedSum):
    """One of the three measures, for each sentence's reference with the best F."""

    __slots__ = ()

    def __init__(
        self, measure: str, tokenizer: Tokenizer, overlap: Callable[..., Overlap], *arguments: Any
    ) -> None:
        super().__init__(measure, tokenizer, overlap, *arguments)
        self.floor, self.ceiling = 0, 1

    def compute(self, batch: Batch) -> Array:
        measure, key = self.parameters[0], self.parameters[1:]
        if key not in batch.cache:
            batch.cache[key] = dict(zip(MEASURES, _scores(batch, *key), strict=True))
        return np.asarray(batch.cache[key][measure])


def _scores(
    batch: Batch, tokenizer: Tokenizer, overlap: Callable[..., Overlap], *arguments: Any
) -> list[Array]:
    text = tokenized(batch, tokenizer)
    hits, hypothesis, reference = overlap(text, *arguments)
    precision, recall = hits / np.maximum(hypothesis, 1), hits / np.maximum(reference, 1)
    f = 2 * precision * recall / np.where(hits, precision + recall, 1)
    best = text.best(-f)
    return [precision[best], recall[best], f[best]]
