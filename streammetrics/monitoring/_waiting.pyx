"""Entries that wait by id, for a bounded time and in bounded number."""

from collections import OrderedDict

UNTIMED = 1 << 62  # the arrival of an entry until the clock next says what time it is


cdef class WaitingRoom:
    """An entry is a tuple that starts with its arrival, on a clock that never runs backwards."""

    def __init__(self, timeout, capacity):
        self.entries, self.timeout, self.capacity = OrderedDict(), timeout, capacity
        self.dropped, self.due = 0, -UNTIMED * 2

    cpdef add(self, key, tuple entry):
        self.entries[key] = entry
        if len(self.entries) > self.capacity:
            self.entries.popitem(False)
            self.dropped += 1

    cdef int stamp(self, before, clock) except -1:
        """Let the untimed entries, which came while the clock stood at `before`, arrive now."""
        cdef list untimed = []
        for key, entry in reversed(self.entries.items()):
            if entry[0] < before:
                break
            if entry[0] == UNTIMED:
                untimed.append(key)
        for key in reversed(untimed):
            self.entries[key] = (clock, *self.entries[key][1:])
            self.entries.move_to_end(key)
        return 0

    cdef int expire(self, clock) except -1:
        if clock <= self.due:
            return 0
        while self.entries:
            oldest = next(iter(self.entries))
            self.due = self.entries[oldest][0] + self.timeout
            if clock <= self.due:
                return 0
            del self.entries[oldest]
            self.dropped += 1
        self.due = clock + self.timeout
        return 0
