from libc.stdint cimport int64_t


cdef class PaneCounts:
    cdef readonly dict by_pane
    cdef readonly object newest  # pane, or None
    cdef Py_ssize_t panes_kept
    cdef list runs  # not yet kept: a pane, and how many in a row were in it
    cdef int64_t pane, count

    cdef int note(self, int64_t pane) except -1
    cdef int keep(self) except -1
    cdef int forget(self) except -1
    cpdef int add(self, pane, count) except -1
