from libc.stdint cimport int32_t, int64_t


cdef struct Tokens:
    const int32_t* numbers
    const unsigned char* opens_line
    Py_ssize_t length


cdef class Corpus:
    cdef int32_t* numbers
    cdef unsigned char* opens_line
    cdef Py_ssize_t* starts  # of each text among the tokens, and the end of the last
    cdef Py_ssize_t* firsts  # of each sentence among the texts: its hypothesis, then references
    cdef Py_ssize_t sentences, texts, capacity
    cdef Py_ssize_t longest  # the most tokens in one sentence's texts together


cdef inline Tokens tokens_of(Corpus corpus, Py_ssize_t text) noexcept:
    cdef Py_ssize_t start = corpus.starts[text]
    return Tokens(
        corpus.numbers + start, corpus.opens_line + start, corpus.starts[text + 1] - start
    )


cdef class Matcher:
    cdef int64_t units(self, Py_ssize_t length) noexcept
    cdef int64_t shared(self, Tokens hypothesis, Tokens reference) except -1
