"""Entries that wait by id, for a bounded time and in bounded number."""

from collections import OrderedDict
from itertools import takewhile
from typing import Any

from streammetrics.inputs.keys import Key

UNTIMED = 2**62  # the arrival of an entry until the clock next says what time it is


class WaitingRoom:
    """An entry is a tuple that starts with its arrival, on a clock that never runs backwards."""

    def __init__(self, timeout: int, capacity: int) -> None:
        self.entries: OrderedDict[Key, tuple[Any, ...]] = OrderedDict()
        self.timeout, self.capacity = timeout, capacity
        self.dropped = 0
        self.due = -(2**63)  # No entry times out until after this.

    def add(self, key: Key, entry: tuple[Any, ...]) -> None:
        self.entries[key] = entry
        if len(self.entries) > self.capacity:
            self.entries.popitem(last=False)
            self.dropped += 1

    def stamp(self, before: int, clock: int) -> None:
        """Let the untimed entries, which came while the clock stood at `before`, arrive now."""
        recent = takewhile(lambda item: item[1][0] >= before, reversed(self.entries.items()))
        for key, (arrival, *rest) in list(recent)[::-1]:
            if arrival == UNTIMED:
                self.entries[key] = (clock, *rest)
                self.entries.move_to_end(key)

    def expire(self, clock: int) -> None:
        entries = self.entries
        while entries:
            self.due = entries[oldest := next(iter(entries))][0] + self.timeout
            if clock <= self.due:
                return
            del entries[oldest]
            self.dropped += 1
        self.due = clock + self.timeout
