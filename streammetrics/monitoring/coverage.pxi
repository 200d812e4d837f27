"""How many predictions each recent pane has, or how many of them are scored."""

cimport cython
from libc.stdint cimport int64_t


@cython.final
cdef class PaneCounts:
    """What is noted counts once it is kept. Old panes are forgotten."""

    cdef readonly dict by_pane
    cdef readonly object newest  # pane, or None
    cdef Py_ssize_t panes_kept
    cdef list runs  # not yet kept: a pane, and how many in a row were in it
    cdef int64_t pane, count

    def __init__(self, panes_kept):
        self.by_pane, self.panes_kept, self.runs = {}, panes_kept, []

    cdef int note(self, int64_t pane) except -1:
        if self.count and pane != self.pane:
            self.runs.append((self.pane, self.count))
            self.count = 0
        self.pane, self.count = pane, self.count + 1
        return 0

    cdef int keep(self) except -1:
        for pane, count in self.runs:
            self.add(pane, count)
        if self.count:
            self.add(self.pane, self.count)
        return self.forget()

    cdef int forget(self) except -1:
        self.runs, self.count = self.runs and [], 0
        return 0

    cpdef int add(self, pane, count) except -1:
        cdef dict by_pane = self.by_pane
        by_pane[pane] = by_pane.get(pane, 0) + count
        if self.newest is None or pane > self.newest:
            self.newest = pane
        if len(by_pane) > 2 * self.panes_kept:
            first = self.newest - self.panes_kept + 1
            for old in [old for old in by_pane if old < first]:
                del by_pane[old]
        return 0
