from libc.stdint cimport uint64_t

from streammetrics.batch._batch cimport Batch, Totals
from streammetrics.batch._row cimport Row
from streammetrics.batch._weight cimport Weight, plus, signed_by


cdef extern from "streammetrics/batch/wide.h":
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

    cdef int count_by(self, Tally tally) except -1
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


cdef enum:
    MOST_SHARES = 4


cdef struct Share:
    Py_ssize_t counter
    Weight weight


cdef class Counters(State):
    cdef Py_ssize_t size
    cdef Weight* counters

    cdef int shares(self, const Row* row, Share* shares) except -1
    cdef int allocate(self) except -1


cdef inline int add_shares(Counters state, const Share* shares, int count, int sign) except -1:
    cdef Weight* counter
    cdef int i
    if state.counters == NULL:
        state.allocate()
    for i in range(count):
        counter = &state.counters[shares[i].counter]
        counter[0] = plus(counter[0], signed_by(shares[i].weight, sign))
    return 0
