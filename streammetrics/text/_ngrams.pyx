"""Counts the n-grams and skip-bigrams that hypotheses share with their references."""

from cpython.mem cimport PyMem_Free
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcpy, memset

from streammetrics.text._corpus cimport Corpus, Tokens, tokens_of
from streammetrics.text._numbering cimport Numbering, number_of, resized, restart

import numpy as np


cdef inline void lengthen(
    Numbering* table, int32_t* grams, Tokens text, int order, bint admit
) noexcept:
    """Turn the numbers of n-grams into those of the n-grams one token longer."""
    cdef Py_ssize_t i
    cdef int32_t last
    for i in range(text.length - order + 1):
        last = text.numbers[i + order - 1]
        if grams[i] and last:
            grams[i] = number_of(table, <uint64_t>grams[i] << 31 | last, admit)
        else:
            grams[i] = 0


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


def ngram_matches(Corpus corpus not None, int orders, bint pooled):
    """Clipped matches: a row for each reference and a column for each order.

    If `pooled`, a reference counts only what it adds to the earlier ones of its sentence.
    """
    cdef bytearray packed = bytearray((corpus.texts - corpus.sentences) * orders * 8)
    cdef int64_t* matches = <int64_t*><char*>packed
    cdef Py_ssize_t sentence, room = corpus.longest + 1
    cdef Numbering table = Numbering(NULL, NULL, 0, 0, 0)
    cdef int32_t* scratch = <int32_t*>resized(NULL, 4 * room * sizeof(int32_t))
    memset(scratch, 0, 4 * room * sizeof(int32_t))
    try:
        for sentence in range(corpus.sentences):
            match_sentence(corpus, sentence, orders, pooled, &table, scratch, matches)
            matches += (corpus.firsts[sentence + 1] - corpus.firsts[sentence] - 1) * orders
    finally:
        PyMem_Free(scratch)
        PyMem_Free(table.slots)
        PyMem_Free(table.keys)
    return np.frombuffer(packed, np.int64).reshape(-1, orders)


cdef int match_sentence(
    Corpus corpus, Py_ssize_t sentence, int orders, bint pooled,
    Numbering* table, int32_t* scratch, int64_t* matches,
) except -1:
    cdef Py_ssize_t first = corpus.firsts[sentence], end = corpus.firsts[sentence + 1]
    cdef Py_ssize_t i, text, room = corpus.longest + 1
    cdef Tokens reference, hypothesis = tokens_of(corpus, first)
    cdef size_t counters = (hypothesis.length + 1) * sizeof(int32_t)
    cdef int32_t* wanted = scratch + room
    cdef int32_t* best = scratch + 2 * room
    cdef int32_t* grams
    cdef int order
    memcpy(scratch, hypothesis.numbers, (corpus.starts[end] - corpus.starts[first]) * 4)
    for order in range(1, min(orders, hypothesis.length) + 1):
        if order > 1:
            restart(table, hypothesis.length)
            lengthen(table, scratch, hypothesis, order, True)
        memset(wanted, 0, counters)
        for i in range(hypothesis.length - order + 1):
            wanted[scratch[i]] += 1
        for text in range(first + 1, end):
            reference = tokens_of(corpus, text)
            grams = scratch + corpus.starts[text] - corpus.starts[first]
            if order > 1:
                lengthen(table, grams, reference, order, False)
            if text == first + 1 or not pooled:
                memset(best, 0, counters)
            matches[(text - first - 1) * orders + order - 1] = clip(
                grams, reference.length - order + 1, wanted, scratch + 3 * room, best
            )
    return 0


cdef void chain_positions(Tokens text, Py_ssize_t numbers, int32_t* heads, int32_t* links) noexcept:
    """`heads[number]` is a token's first position, and `links[position]` its next; or -1."""
    cdef Py_ssize_t i
    memset(heads, 0xFF, (numbers + 1) * sizeof(int32_t))
    for i in range(text.length - 1, -1, -1):
        links[i], heads[text.numbers[i]] = heads[text.numbers[i]], i


cdef enum Step:
    COUNT
    MATCH
    CLEAR


cdef inline int64_t visit_followers(
    Tokens text, int32_t position, const int32_t* links,
    Py_ssize_t reach, int32_t* counts, Step step,
) noexcept:
    """Go through the tokens within reach after each occurrence of one token."""
    cdef Py_ssize_t i
    cdef int64_t hits = 0
    cdef bint hit
    while position >= 0:
        for i in range(position + 1, min(position + 1 + reach, text.length)):
            if step == MATCH:
                hit = counts[text.numbers[i]] > 0
                counts[text.numbers[i]] -= hit
                hits += hit
            else:
                counts[text.numbers[i]] = counts[text.numbers[i]] + 1 if step == COUNT else 0
        position = links[position]
    return hits


cdef int64_t occurrences_before_last(Tokens text, int32_t position, const int32_t* links) noexcept:
    cdef int64_t count = 0
    while 0 <= position < text.length - 1:
        count, position = count + 1, links[position]
    return count


cdef int64_t match_skips(
    Tokens hypothesis, Tokens reference, Py_ssize_t reach, bint unigrams, int32_t* scratch
) noexcept:
    """Takes pairs by their first token, so that memory stays linear in the text."""
    cdef Py_ssize_t number, room = max(hypothesis.length, reference.length) + 1
    cdef int32_t* heads = scratch + room
    cdef int32_t* links = scratch + 2 * room
    cdef int32_t* reference_heads = scratch + 3 * room
    cdef int32_t* reference_links = scratch + 4 * room
    cdef int64_t hits = 0
    memset(scratch, 0, room * sizeof(int32_t))
    chain_positions(hypothesis, hypothesis.length, heads, links)
    chain_positions(reference, hypothesis.length, reference_heads, reference_links)
    for number in range(1, hypothesis.length + 1):
        if reference_heads[number] < 0:
            continue
        visit_followers(hypothesis, heads[number], links, reach, scratch, COUNT)
        hits += visit_followers(
            reference, reference_heads[number], reference_links, reach, scratch, MATCH
        )
        visit_followers(hypothesis, heads[number], links, reach, scratch, CLEAR)
        if unigrams:
            hits += min(
                occurrences_before_last(hypothesis, heads[number], links),
                occurrences_before_last(reference, reference_heads[number], reference_links),
            )
    return hits


def skip_matches(Corpus corpus not None, Py_ssize_t reach, bint unigrams):
    """For each reference, the clipped matches among pairs of tokens at most `reach` apart."""
    cdef bytearray memory = bytearray(5 * (corpus.longest + 1) * sizeof(int32_t))
    cdef int32_t* scratch = <int32_t*><char*>memory
    cdef Py_ssize_t sentence, text
    cdef Tokens hypothesis
    cdef list hits = []
    for sentence in range(corpus.sentences):
        hypothesis = tokens_of(corpus, corpus.firsts[sentence])
        for text in range(corpus.firsts[sentence] + 1, corpus.firsts[sentence + 1]):
            hits.append(match_skips(hypothesis, tokens_of(corpus, text), reach, unigrams, scratch))
    return np.array(hits, np.int64)
