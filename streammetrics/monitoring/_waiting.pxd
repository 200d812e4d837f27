from cpython cimport array
from libc.stdint cimport int64_t, uint32_t

from streammetrics.monitoring._events cimport EventLog


cdef struct Mark:
    Py_ssize_t first, size, waiting
    int64_t dropped, overflow


cdef class WaitingRoom:
    cdef EventLog log
    cdef Py_ssize_t first, capacity  # No event before the first is live.
    cdef readonly Py_ssize_t waiting
    cdef readonly int64_t timeout
    cdef public int64_t dropped
    cdef public int64_t overflow  # those of the dropped that had not timed out
    cdef Mark mark
    cdef array.array removed  # positions, since the mark

    cdef int begin(self) except -1
    cdef int roll_back(self) except -1
    cdef Py_ssize_t find(self, id, uint32_t hash) except -2
    cdef int add(
        self, id, uint32_t hash, int64_t arrival, value, int64_t moment, context
    ) except -1
    cdef int remove(self, Py_ssize_t position) except -1
    cdef Py_ssize_t oldest(self) noexcept
    cdef Py_ssize_t drop_if_due(self, int64_t clock) except -2
    cdef int stamp(self, int64_t before, int64_t clock) except -1
