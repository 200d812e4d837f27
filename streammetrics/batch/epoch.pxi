"""Epoch seconds as whole microseconds, by one rule for a row and for a batch."""

cimport cython
from libc.math cimport isfinite

import numpy as np


def microseconds(double seconds):
    return to_microseconds(seconds)


@cython.boundscheck(False)
@cython.wraparound(False)
def all_microseconds(const double[::1] seconds not None):
    """None unless all are finite."""
    cdef int64_t[::1] times = np.empty(seconds.shape[0], np.int64)
    cdef Py_ssize_t i
    for i in range(seconds.shape[0]):
        if not isfinite(seconds[i]):
            return None
        times[i] = to_microseconds(seconds[i])
    return times.base
