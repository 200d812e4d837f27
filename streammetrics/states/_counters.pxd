from streammetrics.inputs._row cimport Row
from streammetrics.inputs._weight cimport Weight, plus, signed_by
from streammetrics.states._state cimport State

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
