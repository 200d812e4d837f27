from cpython cimport array
from libc.stdint cimport int64_t

from streammetrics.wrappers.tree._router cimport Router

cdef enum:
    # In place of a row's number in the caller's batch:
    SINGLE = -1
    DEFERRED = -2


cdef class Feed:
    cdef readonly Router window
    cdef list truths, predictions, weights, groups, keys
    cdef array.array moments, numbers
    cdef list deferred  # whole rows
    cdef public int64_t refused
    cdef bint takes_keys, takes_values
    cdef Py_ssize_t own_rows

    cdef int add(
        self, id, truth, prediction, int64_t moment, tuple context, Py_ssize_t row
    ) except -1
    cdef tuple columns(self)
    cdef tuple row_at(self, Py_ssize_t index)
    cdef int clear(self) except -1
    cdef bint starts_with_own_rows(self)
    cdef int score_own_row(self) except -1
    cdef object plan(self)
    cdef int keep_deferred(self) except -1
    cdef bint score_or_refuse(self, tuple row, set full_panes) except -1
    cpdef int score_deferred(self) except -1
