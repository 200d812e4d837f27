"""Counts the n-grams that hypotheses share with their references."""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcpy, memset

from streammetrics.text._numbering cimport Numbering, number_of, resized, restart

import numpy as np


cdef inline void lengthen(
    Numbering* table, int32_t* grams, Tokens text, int order, bint admit
) noexcept:
    """Turn the numbers of n-grams into those of the n-grams one token longer."""
    cdef Py_ssize_t i
    for i in range(text.length - order + 1):
        grams[i] = number_of(table, <uint64_t>grams[i] << 31 | text.numbers[i + order - 1], admit)


cdef inline int64_t clip(
    const int32_t* grams, Py_ssize_t size, const int32_t* wanted, int32_t* found, int32_t* best
) noexcept:
    """How many more of the wanted n-grams a reference has than the `best` before it."""
    cdef Py_ssize_t i
    cdef int32_t gram
    cdef int64_t gained = 0
    cdef bint gains
    for i in range(size):
        gram = grams[i]
        found[gram] += 1
        gains = (found[gram] > best[gram]) & (found[gram] <= wanted[gram])
        best[gram] += gains
        gained += gains
    for i in range(size):
        found[grams[i]] = 0
    return gained


@cython.final
cdef class NgramMatcher(Matcher):
    """Numbers the n-grams of one sentence's texts, an order at a time."""

    cdef int order
    cdef Numbering table
    cdef int32_t* grams  # by position: the hypothesis's, then each reference's
    cdef int32_t* wanted  # by number, as the next two are
    cdef int32_t* found
    cdef int32_t* best

    def __cinit__(self, Corpus corpus not None, int order):
        cdef Py_ssize_t room = corpus.longest + 1
        self.order = order
        self.grams = <int32_t*>resized(NULL, 4 * room * sizeof(int32_t))
        memset(self.grams, 0, 4 * room * sizeof(int32_t))
        self.wanted = self.grams + room
        self.found = self.wanted + room
        self.best = self.found + room

    def __dealloc__(self):
        PyMem_Free(self.grams)
        PyMem_Free(self.table.slots)
        PyMem_Free(self.table.keys)

    cdef int number(self, int32_t* grams, Tokens text, int order, bint is_hypothesis) except -1:
        """Write the numbers of a text's n-grams over those of the order below."""
        if order == 1:
            memcpy(grams, text.numbers, text.length * sizeof(int32_t))
            return 0
        if is_hypothesis:
            restart(&self.table, text.length)
        lengthen(&self.table, grams, text, order, is_hypothesis)
        return 0

    cdef void count_wanted(self, Tokens hypothesis, int order) noexcept:
        cdef Py_ssize_t i
        memset(self.wanted, 0, (hypothesis.length + 1) * sizeof(int32_t))
        for i in range(hypothesis.length - order + 1):
            self.wanted[self.grams[i]] += 1

    cdef void forget_references(self, Tokens hypothesis) noexcept:
        memset(self.best, 0, (hypothesis.length + 1) * sizeof(int32_t))

    cdef int64_t units(self, Py_ssize_t length) noexcept:
        return length - self.order + 1

    cdef int64_t shared(self, Tokens hypothesis, Tokens reference) except -1:
        cdef int32_t* grams = self.grams + hypothesis.length
        cdef int order
        for order in range(1, self.order + 1):
            self.number(self.grams, hypothesis, order, True)
            self.number(grams, reference, order, False)
        self.count_wanted(hypothesis, self.order)
        self.forget_references(hypothesis)
        return clip(grams, self.units(reference.length), self.wanted, self.found, self.best)

    cdef int match_orders(
        self, Corpus corpus, Py_ssize_t sentence, bint pooled, int64_t* matches
    ) except -1:
        """Fill in one sentence's rows of `ngram_matches`."""
        cdef Py_ssize_t text, first = corpus.firsts[sentence]
        cdef Tokens reference, hypothesis = tokens_of(corpus, first)
        cdef int32_t* grams
        cdef int order
        for order in range(1, min(self.order, hypothesis.length) + 1):
            self.number(self.grams, hypothesis, order, True)
            self.count_wanted(hypothesis, order)
            for text in range(first + 1, corpus.firsts[sentence + 1]):
                reference = tokens_of(corpus, text)
                grams = self.grams + corpus.starts[text] - corpus.starts[first]
                self.number(grams, reference, order, False)
                if text == first + 1 or not pooled:
                    self.forget_references(hypothesis)
                matches[(text - first - 1) * self.order + order - 1] = clip(
                    grams, reference.length - order + 1, self.wanted, self.found, self.best
                )
        return 0


def ngram_matches(Corpus corpus not None, int orders, bint pooled):
    """Clipped matches: a row for each reference and a column for each order.

    If `pooled`, a reference counts only what it adds to the earlier ones of its sentence.
    """
    cdef NgramMatcher matcher = NgramMatcher(corpus, orders)
    cdef bytearray packed = bytearray((corpus.texts - corpus.sentences) * orders * sizeof(int64_t))
    cdef int64_t* matches = <int64_t*><char*>packed
    cdef Py_ssize_t sentence
    for sentence in range(corpus.sentences):
        matcher.match_orders(corpus, sentence, pooled, matches)
        matches += (corpus.firsts[sentence + 1] - corpus.firsts[sentence] - 1) * orders
    return np.frombuffer(packed, np.int64).reshape(-1, orders)
