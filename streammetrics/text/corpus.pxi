"""Sentences as numbers, which is all that counting overlaps needs.

A hypothesis numbers its distinct tokens from 1. In its references, every other token is 0.
"""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memchr, memcmp, memcpy, memset

from streammetrics.text._numbering cimport (
    Numbering,
    first_slot,
    next_slot,
    number_at,
    number_of,
    resized,
    restart,
)

import numpy as np


cdef enum:
    SHORT = 8  # An ASCII token this short is its own key, and needs no comparing.
    WIDE = 0x80  # stands for NUL or any character outside ASCII, in a text's `narrow` form

cdef uint64_t ANY_WIDE = 0x8080808080808080ULL
cdef const unsigned char* SHORT_MASKS = b"\xff\xff\xff\xff\xff\xff\xff\xff\0\0\0\0\0\0\0\0"


cdef struct Text:
    uint32_t* characters
    unsigned char* narrow  # a byte for each character, and `SHORT` more
    Span* spans
    Py_ssize_t length, count, capacity


cdef void free_text(Text* text) noexcept:
    PyMem_Free(text.characters)
    PyMem_Free(text.narrow)
    PyMem_Free(text.spans)


cdef void fill_narrow(unsigned char* narrow, const uint32_t* characters, int32_t length) noexcept:
    cdef Py_ssize_t i
    for i in range(length):
        narrow[i] = characters[i] if 0 < characters[i] < WIDE else WIDE


cdef inline uint64_t packed(const unsigned char* narrow, int32_t length) noexcept:
    """Up to `SHORT` bytes as one number, without a loop whose end would be mispredicted."""
    cdef uint64_t word, mask
    memcpy(&word, narrow, SHORT)
    memcpy(&mask, SHORT_MASKS + SHORT - length, SHORT)
    return word & mask


cdef inline uint64_t hashed(const uint32_t* token, int32_t length) noexcept:
    cdef uint64_t key = length
    cdef int32_t i
    for i in range(length):
        key = (key << 7 | key >> 57) ^ token[i]
    return key


@cython.final
cdef class Reader:
    cdef Rules rules
    cdef Numbering vocabulary
    cdef Text hypothesis, reference
    cdef Span* spellings  # in the hypothesis, by number

    def __dealloc__(self):
        PyMem_Free(self.vocabulary.slots)
        PyMem_Free(self.vocabulary.keys)
        free_text(&self.hypothesis)
        free_text(&self.reference)
        PyMem_Free(self.spellings)

    cdef Text* read(self, str string, bint is_hypothesis) except NULL:
        cdef Text* text = &self.hypothesis if is_hypothesis else &self.reference
        cdef Py_ssize_t length = len(string)
        if length >= text.capacity:
            text.characters = <uint32_t*>resized(text.characters, length * sizeof(uint32_t))
            text.narrow = <unsigned char*>resized(text.narrow, length + SHORT)
            text.spans = <Span*>resized(text.spans, (length + 1) * sizeof(Span))
            if is_hypothesis:
                self.spellings = <Span*>resized(self.spellings, (length + 1) * sizeof(Span))
            text.capacity = length + 1
        copy_characters(string, text.characters, length, 0)
        fill_narrow(text.narrow, text.characters, length)
        text.length, text.count = length, scan(self.rules, text.characters, length, text.spans)
        if is_hypothesis:
            restart(&self.vocabulary, text.count)
        return text

    cdef inline int32_t number(self, const Text* text, Span span, bint admit) noexcept:
        cdef const uint32_t* token = text.characters + span.start
        cdef int32_t known, length = span.stop - span.start
        cdef uint64_t key = packed(text.narrow + span.start, min(length, <int32_t>SHORT))
        if length <= SHORT and not key & ANY_WIDE:
            return number_of(&self.vocabulary, key, admit)
        if length == 1:
            return number_of(&self.vocabulary, token[0] << 8 | WIDE, admit)
        key = hashed(token, length) | <uint64_t>1 << 63  # No key above has that bit.
        cdef size_t slot = first_slot(&self.vocabulary, key)
        while self.vocabulary.slots[slot]:
            known = self.vocabulary.slots[slot]
            if self.vocabulary.keys[known] == key and self.spells(known, token, length):
                return known
            slot = next_slot(&self.vocabulary, slot)
        if admit:
            self.spellings[self.vocabulary.size + 1] = span
        return number_at(&self.vocabulary, slot, key, admit)

    cdef inline bint spells(self, int32_t number, const uint32_t* token, int32_t length) noexcept:
        cdef Span span = self.spellings[number]
        return span.stop - span.start == length and not memcmp(
            self.hypothesis.characters + span.start, token, length * sizeof(uint32_t)
        )


cdef void mark_lines(const Text* text, unsigned char* opens_line) noexcept:
    """Mark the first token, and the first after each newline."""
    cdef const unsigned char* newline
    cdef Py_ssize_t token = 0, start
    memset(opens_line, 0, text.count)
    while token < text.count:
        opens_line[token], start = True, text.spans[token].start
        newline = <const unsigned char*>memchr(text.narrow + start, c"\n", text.length - start)
        if newline == NULL:
            return
        while token < text.count and text.narrow + text.spans[token].start <= newline:
            token += 1


cdef int append(Corpus corpus, Reader reader, str string, bint is_hypothesis) except -1:
    cdef Text* text = reader.read(string, is_hypothesis)
    cdef Py_ssize_t i, start = corpus.starts[corpus.texts]
    if start + text.count >= corpus.capacity:
        corpus.capacity = (start + text.count) * 3 // 2 + 1
        corpus.numbers = <int32_t*>resized(corpus.numbers, corpus.capacity * sizeof(int32_t))
        corpus.opens_line = <unsigned char*>resized(corpus.opens_line, corpus.capacity)
    cdef int32_t* numbers = corpus.numbers + start
    for i in range(text.count):
        numbers[i] = reader.number(text, text.spans[i], is_hypothesis)
    mark_lines(text, corpus.opens_line + start)
    corpus.texts += 1
    corpus.starts[corpus.texts] = start + text.count
    return 0


cdef Py_ssize_t count_tokens(Tokens text) noexcept:
    return text.length


cdef Py_ssize_t count_lines(Tokens text) noexcept:
    cdef Py_ssize_t i, lines = 0
    for i in range(text.length):
        lines += text.opens_line[i]
    return lines


cdef tuple largest(Corpus corpus, Py_ssize_t (*count)(Tokens) noexcept):
    cdef Py_ssize_t sentence, text, size, most = 0, where = 0
    for sentence in range(corpus.sentences):
        for text in range(corpus.firsts[sentence], corpus.firsts[sentence + 1]):
            size = count(tokens_of(corpus, text))
            if size > most:
                most, where = size, sentence
    return most, where


@cython.final
cdef class Corpus:
    def __cinit__(self, list references not None, list hypotheses not None, rules, prepare):
        """`prepare` is applied to every text before `rules` split it."""
        cdef Reader reader = Reader()
        cdef tuple own
        reader.rules = rules_named(rules)
        cdef Py_ssize_t first, texts = len(hypotheses)
        for own in references:
            texts += len(own)
        self.starts = <Py_ssize_t*>resized(NULL, (texts + 1) * sizeof(Py_ssize_t))
        self.firsts = <Py_ssize_t*>resized(NULL, (len(hypotheses) + 1) * sizeof(Py_ssize_t))
        self.starts[0] = self.firsts[0] = 0
        for hypothesis, own in zip(hypotheses, references):
            first = self.starts[self.texts]
            append(self, reader, prepare(hypothesis), True)
            for reference in own:
                append(self, reader, prepare(reference), False)
            self.sentences += 1
            self.firsts[self.sentences] = self.texts
            self.longest = max(self.longest, self.starts[self.texts] - first)

    def __dealloc__(self):
        PyMem_Free(self.numbers)
        PyMem_Free(self.opens_line)
        PyMem_Free(self.starts)
        PyMem_Free(self.firsts)

    def sizes(self):
        """For each reference: its sentence, then the tokens of the hypothesis and of itself."""
        cdef Py_ssize_t sentence, text, first
        cdef bytearray rows = bytearray(3 * (self.texts - self.sentences) * sizeof(Py_ssize_t))
        cdef Py_ssize_t* row = <Py_ssize_t*><char*>rows
        for sentence in range(self.sentences):
            first = self.firsts[sentence]
            for text in range(first + 1, self.firsts[sentence + 1]):
                row[0] = sentence
                row[1], row[2] = tokens_of(self, first).length, tokens_of(self, text).length
                row += 3
        return np.frombuffer(rows, np.intp).astype(np.int64, copy=False).reshape(-1, 3).T

    def most_tokens(self):
        """The most tokens that one text has, and that text's sentence."""
        return largest(self, count_tokens)

    def most_lines(self):
        """The most lines with tokens that one text has, and that text's sentence."""
        return largest(self, count_lines)
