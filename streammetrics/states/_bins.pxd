from streammetrics.inputs._weight cimport Weight
from streammetrics.states._table cimport ScoreCell, Table


cdef class Bins:
    cdef Table table
    cdef Py_ssize_t limit
    cdef Weight total

    cdef bint holds(self, double score, bint positive, Weight weight) except -1
    cdef int add(self, double score, bint positive, Weight weight, int sign) except -1
    cdef int add_cell(self, const ScoreCell* more, int sign) except -1
    cdef int settle(self) except -1
