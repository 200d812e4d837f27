"""Counts the ordered pairs of tokens that a hypothesis shares with a reference."""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

from streammetrics.text._numbering cimport resized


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


cpdef int64_t skip_bigrams(int64_t length, int64_t reach) noexcept:
    """How many pairs of a text's tokens are at most `reach` apart."""
    cdef int64_t farthest = max(min(length - 1, reach), 0)
    return farthest * length - farthest * (farthest + 1) // 2


@cython.final
cdef class SkipMatcher(Matcher):
    """Pairs of tokens at most `reach` apart. With `unigrams`, every token but the last too."""

    cdef Py_ssize_t reach
    cdef bint unigrams
    cdef int32_t* scratch

    def __cinit__(self, Corpus corpus not None, Py_ssize_t reach, bint unigrams):
        self.reach, self.unigrams = reach, unigrams
        self.scratch = <int32_t*>resized(NULL, 5 * (corpus.longest + 1) * sizeof(int32_t))

    def __dealloc__(self):
        PyMem_Free(self.scratch)

    cdef int64_t units(self, Py_ssize_t length) noexcept:
        return skip_bigrams(length, self.reach) + self.unigrams * (length - 1)

    cdef int64_t shared(self, Tokens hypothesis, Tokens reference) except -1:
        return match_skips(hypothesis, reference, self.reach, self.unigrams, self.scratch)
