"""Scores each sentence against its best reference, and sums the scores exactly."""

from libc.stdint cimport int64_t

from streammetrics.inputs._batch cimport Batch, cache_of
from streammetrics.states.sums._exact_sum cimport add_term
from streammetrics.states.sums._term_sum cimport TermSum
from streammetrics.text._corpus cimport Corpus, Tokens, tokens_of
from streammetrics.text._matcher cimport Matcher

from streammetrics.text.sentences import corpus_of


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


cdef dict score_sums(Corpus corpus, Matcher matcher):
    """The sum of each measure over the sentences."""
    cdef TermSum precision = TermSum.__new__(TermSum), recall = TermSum.__new__(TermSum)
    cdef TermSum f = TermSum.__new__(TermSum)
    cdef Py_ssize_t sentence
    cdef Score score
    for sentence in range(corpus.sentences):
        score = best_score(matcher, corpus, sentence)
        add_term(&precision.exact.value, score.precision)
        add_term(&recall.exact.value, score.recall)
        add_term(&f.exact.value, score.f)
    return {"precision": precision, "recall": recall, "f": f}


cdef class RougeTerms(TermSum):
    """Its parameters are a measure, a tokenizer, a function that makes a matcher, and its settings.

    The three measures are worked out together, by whichever is asked first.
    """

    def summarize(self, Batch batch not None):
        cdef tuple key = self.parameters[1:]
        sums = cache_of(batch).get(key)
        if sums is None:
            corpus, make_matcher = corpus_of(batch, key[0]), key[1]
            sums = batch.cached[key] = score_sums(corpus, make_matcher(batch, corpus, *key[2:]))
        return sums[self.parameters[0]]
