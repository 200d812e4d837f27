from libc.stdint cimport int64_t

from streammetrics.states.scores._bins cimport Bins


cdef int count_scores(
    Bins bins, const double* scores, const int64_t* truths, int64_t positive, Py_ssize_t size
) except -1

cdef int weigh_scores(
    Bins bins, const double* scores, const int64_t* truths, int64_t positive, const double* weights,
    Py_ssize_t size,
) except -1
