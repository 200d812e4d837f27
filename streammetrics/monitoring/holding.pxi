"""Events whose times are far ahead, and which would empty every window if they moved the clock.

An event is (side, id, value, moment, context, features).
"""

cimport cython
from libc.stdint cimport int64_t

from heapq import heapify, heappop, heappush


FAR_AHEAD = 300_000_000  # microseconds
LONGEST_RUN = 9  # With one more in a row, it is the clock that is behind.


@cython.final
cdef class HeldEvents:
    cdef readonly list heap  # of (moment, number, event)
    cdef readonly tuple run  # the events in a row that were far ahead, while they are too few
    cdef readonly bint trusts_run
    cdef int64_t numbered
    cdef tuple mark
    cdef list popped

    def __init__(self, waiting=(), tuple run=(), bint trusts_run=False):
        self.heap = sorted([(event[3], number, event) for number, event in enumerate(waiting)])
        self.run, self.trusts_run, self.numbered = run, trusts_run, len(self.heap)

    cdef int begin(self) except -1:
        self.mark, self.popped = (self.run, self.trusts_run, self.numbered), []
        return 0

    cdef int roll_back(self) except -1:
        if self.popped or self.numbered != self.mark[2]:
            self.heap = [entry for entry in self.heap + self.popped if entry[1] < self.mark[2]]
            heapify(self.heap)
        self.run, self.trusts_run, self.numbered = self.mark
        return 0

    cdef tuple hold(self, tuple event):
        """Returns the events to apply after all, if this one makes their run long enough."""
        cdef tuple run = (*self.run, event)
        self.trusts_run |= len(run) > LONGEST_RUN
        self.run = () if self.trusts_run else run
        return run if self.trusts_run else ()

    cdef int end_run(self) except -1:
        for event in self.run:
            heappush(self.heap, (event[3], self.numbered, event))
            self.numbered += 1
        self.run, self.trusts_run = (), False
        return 0

    cdef tuple pop_reached(self, int64_t clock):
        """The earliest event, if the clock has reached it; else None."""
        if not self.heap or self.heap[0][0] > clock:
            return None
        self.popped.append(self.heap[0])
        return heappop(self.heap)[2]
