"""Exact sums of per-sentence ROUGE scores."""

from streammetrics.batch._batch import Batch
from streammetrics.states.computed._computed import RougeTerms
from streammetrics.states.sums.means import Sum
from streammetrics.text._text import (
    Corpus,
    Matcher,
    NgramMatcher,
    SkipMatcher,
    SubsequenceMatcher,
    skip_bigrams,
)
from streammetrics.text.sentences import sentences_of

MOST_TOKENS = 50_000
MOST_LINES = 5_000
MOST_SKIP_BIGRAMS = 200_000_000


def ngram_matcher(_: Batch, corpus: Corpus, n: int) -> Matcher:
    return NgramMatcher(corpus, n)


def subsequence_matcher(batch: Batch, corpus: Corpus, by_line: bool) -> Matcher:
    _require_at_most(batch, *corpus.most_tokens(), MOST_TOKENS, "tokens")
    if by_line:
        _require_at_most(batch, *corpus.most_lines(), MOST_LINES, "lines")
    return SubsequenceMatcher(corpus, by_line)


def skip_matcher(batch: Batch, corpus: Corpus, max_gap: int | None, unigrams: bool) -> Matcher:
    tokens, sentence = corpus.most_tokens()
    reach = tokens if max_gap is None else min(max_gap + 1, tokens)
    unit = "skip-bigrams (max_gap= makes them fewer)"
    _require_at_most(batch, skip_bigrams(tokens, reach), sentence, MOST_SKIP_BIGRAMS, unit)
    return SkipMatcher(corpus, reach, unigrams)


def _require_at_most(batch: Batch, size: int, sentence: int, limit: int, unit: str) -> None:
    if size > limit:
        sentences_of(batch).refuse_size(sentence, size, limit, unit)


class RougeSum(Sum, RougeTerms):
    """One of the three measures, for each sentence's reference with the best F."""

    __slots__ = ()
