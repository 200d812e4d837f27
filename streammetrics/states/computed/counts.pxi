"""A fixed number of whole-number counts."""

from streammetrics.states._state cimport State

from operator import add, sub

from streammetrics.errors import LimitError


cdef class Counts(State):
    cdef public list counts

    cpdef list plus(self, Counts other, int sign):
        # Not by multiplying, during which Python looks for signals.
        return list(map(add if sign > 0 else sub, self.counts, other.counts))

    cdef int check_merge(self, State other) except -1:
        if max(self.plus(<Counts?>other, 1)) >> 63:
            raise LimitError("A count would reach 2**63.")
        return 0

    cdef int combine(self, State other, int sign) except -1:
        self.counts = Counts.plus(self, <Counts?>other, sign)
        return 0
