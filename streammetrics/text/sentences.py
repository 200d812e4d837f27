"""The sentences of a batch, tokenized once however many metrics ask."""

from typing import NamedTuple, NoReturn

import numpy as np

from streammetrics.errors import InputError, LimitError
from streammetrics.inputs._batch import Batch
from streammetrics.inputs.arrays import Array
from streammetrics.text._corpus import Corpus
from streammetrics.text.tokenizers import Tokenizer


class Sentences(NamedTuple):
    """The rows of a batch that are not skipped."""

    batch: Batch
    rows: Array
    references: list[tuple[str, ...]]
    hypotheses: list[str]

    def refuse_size(self, sentence: int, size: int, limit: int, unit: str) -> NoReturn:
        row = self.batch.refusal(int(self.rows[sentence]), "y_pred", "").row
        raise LimitError(
            f"{'The row' if row is None else f'Row {row}'} has a text of {size:,} {unit}, past the "
            f"limit of {limit:,} for a metric whose cost is quadratic. Split the text."
        )


class Tokenized(NamedTuple):
    """Each array has an entry for each reference."""

    sentences: Sentences
    corpus: Corpus
    sentence: Array
    hypothesis_length: Array
    reference_length: Array

    def require_at_most(self, sizes: Array, limit: int, unit: str) -> None:
        if sizes.max(initial=0) > limit:
            self.sentences.refuse_size(self.sentence[sizes.argmax()], sizes.max(), limit, unit)

    def best(self, *costs: Array) -> Array | slice:
        """For each sentence, its first reference of least cost; later costs break ties."""
        if len(self.sentence) == len(self.sentences.rows):
            return slice(None)
        firsts = np.flatnonzero(np.diff(self.sentence, prepend=-1))
        return np.asarray(np.lexsort([*costs[::-1], self.sentence])[firsts])


def sentences_of(batch: Batch) -> Sentences:
    references, hypotheses, weights = batch.arrays()
    if batch.size and references.dtype != object:
        raise InputError("holds numbers, which are not text. Pass strings.", "y_true")
    rows = np.arange(batch.size) if weights is None else np.flatnonzero(weights > 0)
    given = references[rows].tolist()
    if given and isinstance(given[0], str):  # as they are next to a metric of labels
        given = list(zip(given))
    return Sentences(batch, rows, given, hypotheses[rows].tolist())


def tokenized(batch: Batch, tokenizer: Tokenizer) -> Tokenized:
    if tokenizer not in batch.cache:
        sentences = sentences_of(batch)
        corpus = Corpus(sentences.references, sentences.hypotheses, *tokenizer.steps())
        # Without the batch, which would otherwise be kept alive by its own cache.
        batch.cache[tokenizer] = sentences[1:], corpus, corpus.sizes()
    rest, corpus, sizes = batch.cache[tokenizer]
    return Tokenized(Sentences(batch, *rest), corpus, *sizes)
