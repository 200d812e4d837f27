from streammetrics.inputs._batch cimport Batch, Totals
from streammetrics.inputs._row cimport Row


cdef class Tally:
    cdef Totals totals

    cdef int check_room(self, Totals more) except -1
    cdef bint covers(self, Totals part) noexcept
    cdef void add(self, Totals more, int sign) noexcept


cdef class State:
    cdef readonly tuple parameters
    cdef public Tally tally

    cdef object fault(self, const Row* row)
    cdef bint holds(self, const Row* row) except -1
    cdef int add_row(self, const Row* row, int sign) except -1
    cdef Batch digest(self, Batch batch)
    cdef object first_fault(self, Batch batch)
    cpdef check(self, Batch batch)
    cpdef add(self, Batch batch)
