"""Exact sums of sacrebleu's statistics of each segment for the translation edit rate."""

import functools
from typing import Any, Literal, NamedTuple

import numpy as np

from streammetrics.arrays.adapters import Array
from streammetrics.batch._batch import Batch
from streammetrics.extras import import_extra
from streammetrics.states.computed.bases import ComputedSum
from streammetrics.text.sentences import sentences_of

MOST_WORDS = 1000


class TerOptions(NamedTuple):
    """The arguments of sacrebleu's `TER`."""

    normalized: bool
    no_punct: bool
    asian_support: bool
    case_sensitive: bool


class TerSum(ComputedSum):
    """The edits to each sentence's closest reference, or the mean length of its references.

    That mean need not be whole, which is why these are sums and not counts.
    """

    __slots__ = ()

    def __init__(self, statistic: Literal["num_edits", "ref_length"], options: TerOptions) -> None:
        super().__init__(statistic, options)
        self.floor = 0

    def compute(self, batch: Batch) -> Array:
        statistic, options = self.parameters
        key = "ter", options
        if key not in batch.cache:
            batch.cache[key] = _segment_scores(batch, options)
        return np.array([getattr(score, statistic) for score in batch.cache[key]], np.float64)


def _segment_scores(batch: Batch, options: TerOptions) -> list[Any]:
    scorer, sentences = _scorer(options), sentences_of(batch)
    segments = list(zip(sentences.hypotheses, sentences.references, strict=True))
    for index, (hypothesis, references) in enumerate(segments):
        for text in (hypothesis, *references):
            if (size := len(scorer.tokenizer(text).split())) > MOST_WORDS:
                sentences.refuse_size(index, size, MOST_WORDS, "words")
    return [scorer.sentence_score(*segment) for segment in segments]


@functools.cache
def _scorer(options: TerOptions) -> Any:
    return import_extra("sacrebleu", "text").TER(**options._asdict())
