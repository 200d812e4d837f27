"""Longest common subsequences, 64 reference tokens at a time (Crochemore et al., 2001).

After j hypothesis tokens, bit i of a column is 0 if reference token i lengthens the subsequence.
Only the carries between blocks are kept, and a block is worked out again when it is traced.
"""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memset

from streammetrics.text._numbering cimport resized


cdef inline Tokens piece(Tokens text, Py_ssize_t start, Py_ssize_t stop) noexcept:
    return Tokens(text.numbers + start, text.opens_line + start, min(stop, text.length) - start)


cdef inline Tokens line_at(Tokens text, Py_ssize_t start) noexcept:
    cdef Py_ssize_t stop = start + 1
    while stop < text.length and not text.opens_line[stop]:
        stop += 1
    return piece(text, start, stop)


cdef inline int zero_bits(uint64_t bits) noexcept:
    cdef int count = 0
    bits = ~bits
    while bits:
        count, bits = count + 1, bits & (bits - 1)
    return count


@cython.final
cdef class SubsequenceMatcher(Matcher):
    """The tokens in the longest common subsequence, of the whole texts or by line."""

    cdef bint by_line
    cdef uint64_t* places  # in the current block, by token number; otherwise all zero
    cdef uint64_t* columns
    cdef int32_t* unmatched
    cdef unsigned char* used
    cdef unsigned char* carries
    cdef Py_ssize_t carries_size

    def __cinit__(self, Corpus corpus not None, bint by_line):
        cdef Py_ssize_t longest = corpus.longest
        self.by_line = by_line
        self.places = <uint64_t*>resized(NULL, (longest + 1) * sizeof(uint64_t))
        self.columns = <uint64_t*>resized(NULL, longest * sizeof(uint64_t))
        self.unmatched = <int32_t*>resized(NULL, (longest + 1) * sizeof(int32_t))
        self.used = <unsigned char*>resized(NULL, longest)
        memset(self.places, 0, (longest + 1) * sizeof(uint64_t))

    def __dealloc__(self):
        PyMem_Free(self.places)
        PyMem_Free(self.columns)
        PyMem_Free(self.unmatched)
        PyMem_Free(self.used)
        PyMem_Free(self.carries)

    cdef int64_t shared(self, Tokens hypothesis, Tokens reference) except -1:
        if self.by_line:
            return self.union_length(reference, hypothesis)
        return self.length(reference, hypothesis)

    cdef int clear_carries(self, Py_ssize_t size) except -1:
        if size >= self.carries_size:
            self.carries = <unsigned char*>resized(self.carries, size)
            self.carries_size = size + 1
        memset(self.carries, 0, size)
        return 0

    cdef uint64_t sweep(
        self, Tokens block, Tokens hypothesis, const unsigned char* carried, unsigned char* carries
    ) noexcept:
        """Fill in one block's columns and return the last."""
        cdef uint64_t* places = self.places
        cdef uint64_t* columns = self.columns
        cdef uint64_t matched, total, column = ~<uint64_t>0
        cdef Py_ssize_t i
        cdef unsigned char carry
        for i in range(block.length):
            places[block.numbers[i]] |= <uint64_t>1 << i
        for i in range(hypothesis.length):
            matched, carry = column & places[hypothesis.numbers[i]], carried[i]
            total = column + matched + carry
            carries[i] = (total < column) | (total == column) & carry
            column = columns[i] = total | (column - matched)
        for i in range(block.length):
            places[block.numbers[i]] = 0
        return column

    cdef int64_t length(self, Tokens reference, Tokens hypothesis) except -1:
        cdef Py_ssize_t start
        cdef int64_t length = 0
        cdef Tokens block
        self.clear_carries(hypothesis.length)
        for start in range(0, reference.length, 64):
            block = piece(reference, start, start + 64)
            length += zero_bits(self.sweep(block, hypothesis, self.carries, self.carries))
        return length

    cdef int trace(self, Tokens reference, Tokens hypothesis, unsigned char* used) except -1:
        """Mark the reference tokens of one longest subsequence: the one rouge-score picks."""
        cdef Py_ssize_t block, blocks = (reference.length + 63) // 64, width = hypothesis.length
        cdef Py_ssize_t i = reference.length - 1, j = width - 1
        self.clear_carries((blocks + 1) * width)
        for block in range(blocks - 1):
            self.sweep_block(reference, hypothesis, block)
        for block in range(blocks - 1, -1, -1):
            self.sweep_block(reference, hypothesis, block)
            while i >= 64 * block and j >= 0:
                if reference.numbers[i] == hypothesis.numbers[j]:
                    used[i], i, j = True, i - 1, j - 1
                elif self.columns[j] >> (i & 63) & 1:
                    i -= 1
                else:
                    j -= 1
        return 0

    cdef inline void sweep_block(self, Tokens reference, Tokens hypothesis, int block) noexcept:
        cdef unsigned char* carried = self.carries + block * hypothesis.length
        cdef Tokens tokens = piece(reference, 64 * block, 64 * block + 64)
        self.sweep(tokens, hypothesis, carried, carried + hypothesis.length)

    cdef int64_t union_length(self, Tokens reference, Tokens hypothesis) except -1:
        """The reference tokens that some pair of lines matches, clipped to the hypothesis's."""
        cdef Py_ssize_t i, start = 0, position
        cdef Tokens line, other
        cdef int64_t hits = 0
        memset(self.used, 0, reference.length)
        while start < reference.length:
            line, position = line_at(reference, start), 0
            while position < hypothesis.length:
                other = line_at(hypothesis, position)
                self.trace(line, other, self.used + start)
                position += other.length
            start += line.length
        memset(self.unmatched, 0, (hypothesis.length + 1) * sizeof(int32_t))
        for i in range(hypothesis.length):
            self.unmatched[hypothesis.numbers[i]] += 1
        for i in range(reference.length):
            if self.used[i] and self.unmatched[reference.numbers[i]]:
                self.unmatched[reference.numbers[i]] -= 1
                hits += 1
        return hits
