from streammetrics.inputs._row cimport Row
from streammetrics.states.sums._exact_sum cimport ExactSum
from streammetrics.states._state cimport State

cdef enum:
    MOST_PARTS = 4
    FEWEST_FOR_BLOCKS = 12  # Fewer rows are quicker one by one.


cdef class TermSum(State):
    cdef ExactSum exact
    cdef public double floor, ceiling

    cdef int parts(self, const Row* row, double* parts) except -1
    cpdef bint is_possible(self, double mean) noexcept
