"""Exact sums of the scores of short answers, each against its best reference."""

import numpy as np

from streammetrics.arrays.adapters import Array
from streammetrics.batch._batch import Batch
from streammetrics.states.computed.bases import ComputedSum
from streammetrics.text._text import ngram_matches
from streammetrics.text.cleaning import squad_normalized
from streammetrics.text.sentences import sentences_of, tokenized
from streammetrics.text.tokenizers import Tokenizer


class AnswerSum(ComputedSum):
    __slots__ = ()

    def __init__(self, normalize: str | None) -> None:
        super().__init__(normalize)
        self.floor, self.ceiling = 0, 1


class ExactMatchSum(AnswerSum):
    __slots__ = ()

    def compute(self, batch: Batch) -> Array:
        (normalize,), sentences = self.parameters, sentences_of(batch)
        clean = squad_normalized if normalize else str
        matches = [
            answer in references or clean(answer) in map(clean, references)
            for references, answer in zip(sentences.references, sentences.hypotheses, strict=True)
        ]
        return np.array(matches, np.float64)


class TokenF1Sum(AnswerSum):
    __slots__ = ()

    def compute(self, batch: Batch) -> Array:
        (normalize,) = self.parameters
        text = tokenized(batch, Tokenizer(normalize or "none"))
        shared = ngram_matches(text.corpus, 1, False)[:, 0]
        tokens = text.hypothesis_length + text.reference_length
        f1 = np.where(tokens, 2 * shared / np.maximum(tokens, 1), 1.0)  # Two empty answers agree.
        return np.asarray(f1[text.best(-f1)])
