"""The sentences of a batch, tokenized once however many metrics ask."""

from typing import NamedTuple, NoReturn

import numpy as np

from streammetrics.arrays.adapters import Array
from streammetrics.batch._batch import Batch
from streammetrics.errors import InputError, LimitError
from streammetrics.text._text import Corpus
from streammetrics.text.tokenizers import Tokenizer


class Sentences(NamedTuple):
    """The rows of a batch that are not skipped."""

    batch: Batch
    references: list[tuple[str, ...]]
    hypotheses: list[str]

    def refuse_size(self, sentence: int, size: int, limit: int, unit: str) -> NoReturn:
        index = np.flatnonzero(self.batch.weights_or_ones() > 0)[sentence]
        row = self.batch.refusal(int(index), "y_pred", "").row
        raise LimitError(
            f"{'The row' if row is None else f'Row {row}'} has a text of {size:,} {unit}, past the "
            f"limit of {limit:,} for a metric whose cost is quadratic. Split the text."
        )


class Tokenized(NamedTuple):
    """Each array has an entry for each reference."""

    corpus: Corpus
    sentence: Array
    hypothesis_length: Array
    reference_length: Array

    @property
    def has_single_references(self) -> bool:
        return not len(self.sentence) or self.sentence[-1] == len(self.sentence) - 1

    def best(self, *costs: Array) -> Array | slice:
        """For each sentence, its first reference of least cost; later costs break ties."""
        if self.has_single_references:
            return slice(None)
        firsts = np.flatnonzero(np.diff(self.sentence, prepend=-1))
        return np.asarray(np.lexsort([*costs[::-1], self.sentence])[firsts])


def sentences_of(batch: Batch) -> Sentences:
    references, hypotheses, weights = batch.arrays()
    if batch.size and references.dtype != object:
        raise InputError("holds numbers, which are not text. Pass strings.", "y_true")
    if weights is not None:
        references, hypotheses = references[weights > 0], hypotheses[weights > 0]
    given = references.tolist()
    if given and isinstance(given[0], str):  # as they are next to a metric of labels
        given = list(zip(given))
    return Sentences(batch, given, hypotheses.tolist())


def corpus_of(batch: Batch, tokenizer: Tokenizer) -> Corpus:
    corpus: Corpus | None = batch.cache.get(tokenizer)
    if corpus is None:
        _, references, hypotheses = sentences_of(batch)
        corpus = batch.cache[tokenizer] = Corpus(references, hypotheses, *tokenizer.steps())
    return corpus


def tokenized(batch: Batch, tokenizer: Tokenizer) -> Tokenized:
    corpus = corpus_of(batch, tokenizer)
    return Tokenized(corpus, *corpus.sizes())
