"""Events that wait by id, for a bounded time and in bounded number."""

cimport cython
from cpython cimport array
from cpython.bytearray cimport PyByteArray_AS_STRING
from libc.stdint cimport int64_t, uint32_t

from streammetrics.monitoring._integers cimport push


cdef struct Mark:
    Py_ssize_t first, size, waiting
    int64_t dropped, overflow


UNTIMED = 1 << 62  # the arrival of an event until the clock next says what time it is

cdef enum:
    FEWEST_TO_SWEEP = 64
    CHUNK = 4096


@cython.final
cdef class WaitingRoom:
    """Arrivals are on a clock that never runs backwards, so the oldest event times out first."""

    cdef EventLog log
    cdef Py_ssize_t first, capacity  # No event before the first is live.
    cdef readonly Py_ssize_t waiting
    cdef readonly int64_t timeout
    cdef public int64_t dropped
    cdef public int64_t overflow  # those of the dropped that had not timed out
    cdef Mark mark
    cdef array.array removed  # positions, since the mark

    def __init__(self, timeout, capacity):
        self.log, self.timeout, self.capacity = EventLog(), timeout, capacity
        self.removed = array.array("q")

    cdef int begin(self) except -1:
        """Mark the state that `roll_back` returns to."""
        cdef EventLog swept
        if self.log.size - self.waiting > self.waiting // 2 + FEWEST_TO_SWEEP:
            swept = EventLog()  # Snapshots keep the old log.
            swept.reserve(self.waiting + self.waiting // 4)
            for position in range(self.first, self.log.size):
                if is_live(self.log)[position]:
                    swept.append_from(self.log, position, self.log.events[position].arrival)
            self.log, self.first = swept, 0
        self.mark = Mark(self.first, self.log.size, self.waiting, self.dropped, self.overflow)
        if len(self.removed):
            del self.removed[:]
        return 0

    cdef int roll_back(self) except -1:
        for position in self.removed:
            is_live(self.log)[<Py_ssize_t>position] = True
        self.log.truncate(self.mark.size)
        self.first, self.waiting = self.mark.first, self.mark.waiting
        self.dropped, self.overflow = self.mark.dropped, self.mark.overflow
        return 0

    cdef Py_ssize_t find(self, id, uint32_t hash) except -2:
        return self.log.find(id, hash, self.first) if self.waiting else -1

    cdef int add(
        self, id, uint32_t hash, int64_t arrival, value, int64_t moment, context
    ) except -1:
        self.log.append(id, hash, arrival, value, moment, context)
        self.waiting += 1
        if self.waiting > self.capacity:
            self.remove(self.oldest())
            self.dropped, self.overflow = self.dropped + 1, self.overflow + 1
        return 0

    cdef int remove(self, Py_ssize_t position) except -1:
        push(self.removed, position)
        is_live(self.log)[position] = False
        self.waiting -= 1
        return 0

    cdef Py_ssize_t oldest(self) noexcept:
        """Some event must be waiting."""
        while not is_live(self.log)[self.first]:
            self.first += 1
        return self.first

    cdef Py_ssize_t drop_if_due(self, int64_t clock) except -2:
        """Drop the oldest event if it has timed out, and return its position; else -1."""
        if not self.waiting or self.log.events[self.oldest()].arrival + self.timeout >= clock:
            return -1
        self.remove(self.first)
        self.dropped += 1
        return self.first

    cdef int stamp(self, int64_t before, int64_t clock) except -1:
        """Let the untimed events, which came while the clock stood at `before`, arrive now."""
        cdef int64_t untimed = UNTIMED
        cdef Py_ssize_t start = self.log.size
        while start > self.first and self.log.events[start - 1].arrival >= before:
            start -= 1
        for position in range(start, self.log.size):
            if is_live(self.log)[position] and self.log.events[position].arrival == untimed:
                self.log.append_from(self.log, position, clock)
                self.waiting += 1
                self.remove(position)
        return 0

    def restore(self, id, int64_t arrival, value=None, int64_t moment=0, context=None):
        """Add an event from a checkpoint. Returns false if its id is waiting already."""
        cdef uint32_t hash = hash_of(id)
        if self.find(id, hash) >= 0:
            return False
        self.add(id, hash, arrival, value, moment, context)
        return True

    def snapshot(self):
        """The events that wait now, which can be read later and without a lock."""
        return Waiting(self.log, bytes(self.log.is_live[: self.log.size]), self.waiting)


cdef inline char* is_live(EventLog log) noexcept:
    return PyByteArray_AS_STRING(log.is_live)


@cython.final
cdef class Waiting:
    cdef EventLog log
    cdef bytes flags
    cdef Py_ssize_t count

    def __cinit__(self, EventLog log not None, bytes flags not None, Py_ssize_t count):
        self.log, self.flags, self.count = log, flags, count

    def __len__(self):
        return self.count

    def chunks(self):
        """Lists of (id, arrival, value, moment, context), the oldest first."""
        for start in range(0, len(self.flags), CHUNK):
            if events := self.log.live(self.flags, start, start + CHUNK):
                yield events
