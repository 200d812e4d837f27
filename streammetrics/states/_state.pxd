from libc.stdint cimport uint64_t

from streammetrics.inputs._batch cimport Batch, Totals
from streammetrics.inputs._row cimport Row


cdef extern from "streammetrics/inputs/wide.h":
    void prefetch(const void* address)


cdef class Tally:
    cdef Totals totals

    cdef int check_room(self, Totals more) except -1
    cdef bint can_subtract(self, Totals part) noexcept
    cdef void add(self, Totals more, int sign) noexcept


cdef class State:
    cdef readonly tuple parameters
    cdef readonly Tally tally
    cdef public bint is_computed

    cdef object fault(self, const Row* row)
    cdef bint can_subtract_row(self, const Row* row) except -1
    cdef int add_row(self, const Row* row, int sign) except -1

    cdef Batch condensed(self, Batch batch)
    cdef object first_fault(self, Batch batch)
    cdef int check(self, Batch batch) except -1
    cdef int check_room(self, Batch batch) except -1
    cdef bint may_lack_room(self, uint64_t rows) noexcept
    cdef void fetch(self, int depth) noexcept
    cdef int add(self, Batch batch) except -1

    cdef int check_merge(self, State other) except -1
    cdef int combine(self, State other, int sign) except -1
