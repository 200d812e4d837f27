from libc.stdint cimport int64_t

from streammetrics.text._corpus cimport Tokens


cdef class Matcher:
    cdef int64_t units(self, Py_ssize_t length) noexcept
    cdef int64_t shared(self, Tokens hypothesis, Tokens reference) except -1
