cdef class WaitingRoom:
    cdef readonly object entries, timeout
    cdef Py_ssize_t capacity
    cdef public object dropped
    cdef object due  # No entry times out until after this.

    cpdef add(self, key, tuple entry)
    cdef int stamp(self, before, clock) except -1
    cdef int expire(self, clock) except -1
