"""Sentences as numbers, which is all that counting overlaps needs.

A hypothesis numbers its distinct tokens from 1. In its references, every other token is 0.
"""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcmp

from streammetrics.text._numbering cimport (
    Numbering,
    claim,
    first_slot,
    next_slot,
    number_of,
    resized,
    restart,
)
from streammetrics.text._scanner cimport Rules, Span, copy_characters, rules_named, scan

import numpy as np

cdef enum:
    SHORT = 8  # An ASCII token this short is its own key, and needs no comparing.


cdef struct Text:
    uint32_t* characters
    Span* spans
    Py_ssize_t count, capacity


@cython.final
cdef class Reader:
    cdef Rules rules
    cdef Numbering vocabulary
    cdef Text hypothesis, reference
    cdef Span* spellings  # in the hypothesis, by number

    def __dealloc__(self):
        PyMem_Free(self.vocabulary.slots)
        PyMem_Free(self.vocabulary.keys)
        PyMem_Free(self.hypothesis.characters)
        PyMem_Free(self.hypothesis.spans)
        PyMem_Free(self.reference.characters)
        PyMem_Free(self.reference.spans)
        PyMem_Free(self.spellings)

    cdef Text* read(self, str string, bint is_hypothesis) except NULL:
        cdef Text* text = &self.hypothesis if is_hypothesis else &self.reference
        cdef Py_ssize_t length = len(string)
        if length >= text.capacity:
            text.characters = <uint32_t*>resized(text.characters, length * sizeof(uint32_t))
            text.spans = <Span*>resized(text.spans, (length + 1) * sizeof(Span))
            if is_hypothesis:
                self.spellings = <Span*>resized(self.spellings, (length + 1) * sizeof(Span))
            text.capacity = length + 1
        copy_characters(string, text.characters, length, 0)
        text.count = scan(self.rules, text.characters, length, text.spans)
        if is_hypothesis:
            restart(&self.vocabulary, text.count)
        return text

    cdef inline int32_t number(self, const Text* text, Span span, bint admit) noexcept:
        cdef const uint32_t* token = text.characters + span.start
        cdef int32_t i, known, length = span.stop - span.start
        cdef uint64_t key = length, widest = 0
        if length == 1:
            return number_of(&self.vocabulary, <uint64_t>1 << 62 | token[0], admit)
        for i in range(length):
            key = (key << 7 | key >> 57) ^ token[i]
            widest |= token[i]
        if length <= SHORT and widest < 128:
            return number_of(&self.vocabulary, key, admit)
        key |= <uint64_t>1 << 63
        cdef size_t slot = first_slot(&self.vocabulary, key)
        while self.vocabulary.slots[slot]:
            known = self.vocabulary.slots[slot]
            if self.vocabulary.keys[known] == key and self.spells(known, token, length):
                return known
            slot = next_slot(&self.vocabulary, slot)
        if not admit:
            return 0
        self.spellings[self.vocabulary.size + 1] = span
        return claim(&self.vocabulary, slot, key)

    cdef inline bint spells(self, int32_t number, const uint32_t* token, int32_t length) noexcept:
        cdef Span span = self.spellings[number]
        return span.stop - span.start == length and not memcmp(
            self.hypothesis.characters + span.start, token, length * sizeof(uint32_t)
        )


cdef int append(Corpus corpus, Reader reader, str string, bint is_hypothesis) except -1:
    cdef Text* text = reader.read(string, is_hypothesis)
    cdef Py_ssize_t i, gap, start = corpus.starts[corpus.texts]
    if start + text.count >= corpus.capacity:
        corpus.capacity = (start + text.count) * 3 // 2 + 1
        corpus.numbers = <int32_t*>resized(corpus.numbers, corpus.capacity * sizeof(int32_t))
        corpus.opens_line = <unsigned char*>resized(corpus.opens_line, corpus.capacity)
    for i in range(text.count):
        corpus.numbers[start + i] = reader.number(text, text.spans[i], is_hypothesis)
        corpus.opens_line[start + i] = i == 0
    if "\n" in string:
        for i in range(1, text.count):
            for gap in range(text.spans[i - 1].stop, text.spans[i].start):
                corpus.opens_line[start + i] |= text.characters[gap] == c"\n"
    corpus.texts += 1
    corpus.starts[corpus.texts] = start + text.count
    return 0


@cython.final
cdef class Corpus:
    def __cinit__(self, list references not None, list hypotheses not None, rules, prepare):
        """`prepare` is applied to every text before `rules` split it."""
        cdef Reader reader = Reader()
        cdef tuple own
        reader.rules = rules_named(rules)
        cdef list sentences = list(zip(hypotheses, references))
        cdef Py_ssize_t first, texts = sum([1 + len(own) for _, own in sentences])
        self.starts = <Py_ssize_t*>resized(NULL, (texts + 1) * sizeof(Py_ssize_t))
        self.firsts = <Py_ssize_t*>resized(NULL, (len(sentences) + 1) * sizeof(Py_ssize_t))
        self.starts[0] = self.firsts[0] = 0
        for hypothesis, own in sentences:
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
        cdef bytearray packed = bytearray(3 * (self.texts - self.sentences) * sizeof(Py_ssize_t))
        cdef Py_ssize_t* row = <Py_ssize_t*><char*>packed
        for sentence in range(self.sentences):
            first = self.firsts[sentence]
            for text in range(first + 1, self.firsts[sentence + 1]):
                row[0] = sentence
                row[1], row[2] = tokens_of(self, first).length, tokens_of(self, text).length
                row += 3
        return np.frombuffer(packed, np.intp).astype(np.int64, copy=False).reshape(-1, 3).T

    def most_lines(self):
        """The most lines with tokens that one text has, and that text's sentence."""
        cdef Py_ssize_t sentence, text, token, lines, most = 0, where = 0
        for sentence in range(self.sentences):
            for text in range(self.firsts[sentence], self.firsts[sentence + 1]):
                lines = 0
                for token in range(self.starts[text], self.starts[text + 1]):
                    lines += self.opens_line[token]
                if lines > most:
                    most, where = lines, sentence
        return most, where
