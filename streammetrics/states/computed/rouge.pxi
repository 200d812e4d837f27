"""Scores each sentence against its best reference, and sums the scores exactly."""

cimport cython
from cpython.bytes cimport PyBytes_FromStringAndSize
from libc.stdint cimport int64_t

from streammetrics.batch._batch cimport Batch, cache_of
from streammetrics.states._state cimport State
from streammetrics.states.sums._sums cimport TermSum, add_term
from streammetrics.text._text cimport Corpus, Matcher, Tokens, tokens_of

from streammetrics.text.sentences import corpus_of


MEASURES = ("precision", "recall", "f")


cdef struct Score:
    double precision, recall, f


cdef Score score_of(Matcher matcher, Tokens hypothesis, Tokens reference) except *:
    cdef int64_t shared = matcher.shared(hypothesis, reference)
    if not shared:
        return Score(0, 0, 0)
    cdef double precision = <double>shared / matcher.units(hypothesis.length)
    cdef double recall = <double>shared / matcher.units(reference.length)
    return Score(precision, recall, 2 * precision * recall / (precision + recall))


cdef Score best_score(Matcher matcher, Corpus corpus, Py_ssize_t sentence) except *:
    """That of the first reference with the highest F."""
    cdef Py_ssize_t text, first = corpus.firsts[sentence]
    cdef Score score, best = Score(0, 0, 0)
    for text in range(first + 1, corpus.firsts[sentence + 1]):
        score = score_of(matcher, tokens_of(corpus, first), tokens_of(corpus, text))
        if score.f > best.f:
            best = score
    return best


@cython.final
cdef class SentenceScores(State):
    """The summary of a batch: a `Score` for each sentence."""

    cdef bytes packed

    def __cinit__(self, Corpus corpus not None, Matcher matcher not None):
        cdef Py_ssize_t sentence
        self.packed = PyBytes_FromStringAndSize(NULL, corpus.sentences * sizeof(Score))
        for sentence in range(corpus.sentences):
            (<Score*><char*>self.packed)[sentence] = best_score(matcher, corpus, sentence)


cdef class RougeTerms(TermSum):
    """Its parameters are a measure, a tokenizer, a function that makes a matcher, and its settings.

    The three measures are worked out together, by whichever is asked first.
    """

    cdef int measure  # its position in a `Score`
    cdef tuple scoring  # the other parameters

    def __init__(self, measure, *scoring):
        super().__init__(measure, *scoring)
        self.measure, self.scoring = MEASURES.index(measure), scoring
        self.floor, self.ceiling, self.is_computed = 0, 1, True

    def summarize(self, Batch batch not None):
        scores = cache_of(batch).get(self.scoring)
        if scores is None:
            corpus, make_matcher = corpus_of(batch, self.scoring[0]), self.scoring[1]
            matcher = make_matcher(batch, corpus, *self.scoring[2:])
            scores = SentenceScores.__new__(SentenceScores, corpus, matcher)
            batch.cached[self.scoring] = scores
        return scores

    cdef int combine(self, State other, int sign) except -1:
        if type(other) is not SentenceScores:
            return TermSum.combine(self, other, sign)
        cdef bytes packed = (<SentenceScores>other).packed
        cdef const double* scores = <double*><char*>packed
        cdef Py_ssize_t i
        for i in range(self.measure, len(packed) // <int>sizeof(double), 3):
            add_term(&self.exact.value, sign * scores[i])
        return 0
