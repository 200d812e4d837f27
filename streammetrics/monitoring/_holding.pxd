from libc.stdint cimport int64_t


cdef class HeldEvents:
    cdef readonly list heap  # of (moment, number, event)
    cdef readonly tuple run  # the events in a row that were far ahead, while they are too few
    cdef readonly bint trusts_run
    cdef int64_t numbered
    cdef tuple mark
    cdef list popped

    cdef int begin(self) except -1
    cdef int roll_back(self) except -1
    cdef tuple hold(self, tuple event)
    cdef int end_run(self) except -1
    cdef tuple pop_reached(self, int64_t clock)
