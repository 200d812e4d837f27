from libc.stdint cimport int32_t, uint32_t


cdef struct Span:
    int32_t start, stop


cdef enum Rules:
    WORDS
    MTEVAL
    CHARACTERS
    CHARACTERS_AND_SPACES
    ASCII
    UNICODE


cdef Rules rules_named(name) except *
cdef Py_ssize_t scan(Rules rules, const uint32_t* text, int32_t length, Span* spans) except -1


cdef extern from "Python.h":
    uint32_t* copy_characters "PyUnicode_AsUCS4"(
        object text, uint32_t* buffer, Py_ssize_t size, int terminate
    ) except NULL
