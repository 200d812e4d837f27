"""Whole-number counts: a fixed number, or a few for each of a growing set of names."""

from streammetrics.states._state cimport State

from operator import add, sub

from streammetrics.errors import LimitError


MOST_NAMES = 100_000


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


cdef class NamedCounts(State):
    """A name whose counts are all zero is absent."""

    cdef public dict counts

    def __cinit__(self):
        self.counts = {}

    cpdef dict changed_by(self, NamedCounts other, int sign):
        """What the counts of the other's names would become."""
        # Not by multiplying, during which Python looks for signals.
        operation = add if sign > 0 else sub
        return {
            name: tuple(map(operation, self.counts.get(name, (0,) * len(counts)), counts))
            for name, counts in other.counts.items()
        }

    cdef int check_merge(self, State other) except -1:
        cdef dict changed = self.changed_by(<NamedCounts?>other, 1)
        if max(map(max, changed.values()), default=0) >> 63:
            raise LimitError("A count would reach 2**63.")
        if len(self.counts) + sum([name not in self.counts for name in changed]) > MOST_NAMES:
            raise LimitError(
                f"There would be more than {MOST_NAMES:,} types. Keep ids and words out of tags."
            )
        return 0

    cdef int combine(self, State other, int sign) except -1:
        for name, counts in NamedCounts.changed_by(self, <NamedCounts?>other, sign).items():
            if any(counts):
                self.counts[name] = counts
            else:
                self.counts.pop(name, None)
        return 0
