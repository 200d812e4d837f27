from libc.stdint cimport int64_t

from streammetrics.core._plan cimport Plan
from streammetrics.inputs._batch cimport Batch


cdef class Leaves:
    cdef list parts
    cdef int64_t* bounds
    cdef Py_ssize_t capacity
    cdef Batch batch

    cdef int append(self, part, Py_ssize_t start, Py_ssize_t stop) except -1
    cdef int plan(self, Batch batch, int sign, Plan plan, bint need_checks) except -1
