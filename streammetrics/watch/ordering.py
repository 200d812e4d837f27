"""Events wait here for those of slower files, and leave in the order of time, file and line."""

import time
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from streammetrics.arrays.times import MICROSECONDS
from streammetrics.watch.events import Events
from streammetrics.watch.log_file import BEFORE_ALL

MOST_WAITING = 1_000_000

_MOST_RUNS = 64
_STRAYS = 10  # So many of the latest times may be wrong without releasing the others early.


class _Scan(NamedTuple):
    """How far things had come when the folder was searched for lines."""

    clock: float
    reached: int  # about the latest time that had been read


class Ordering:
    """`note_early` hears how many events left before their turn, since too many waited."""

    def __init__(self, max_lag: float, waiting: Events, note_early: Callable[[int], None]) -> None:
        self.count, self._note_early = 0, note_early
        # Each run is sorted by time alone, which is quicker. `_take` settles the ties.
        self._runs, self._none = list[Events](), waiting[:0]
        self._max_lag, self._lag = max_lag, round(max_lag * MICROSECONDS)
        self._recent: deque[tuple[float, list[int]]] = deque()  # each read, and its latest times
        self._overdue: list[int] = []  # the latest times of the reads before those
        self._scans = deque([_Scan(-float("inf"), BEFORE_ALL)], maxlen=2)
        self.add(waiting)

    def waiting(self) -> Events:
        """All of them, as one run."""
        if len(self._runs) > 1:
            self._runs = [_by_time(Events.joined(self._runs))]
        return self._runs[0] if self._runs else self._none

    @property
    def is_half_full(self) -> bool:
        return self.count > MOST_WAITING // 2

    @property
    def step_size(self) -> int:
        """The events to read before those that are due are taken."""
        return MOST_WAITING // 32

    def lines_for_each(self, files: int) -> int:
        """So few that all files can be read up to the same time, long before the limit."""
        return max(MOST_WAITING // (8 * files), _STRAYS + 2)

    def note_scan(self) -> None:
        """Call it before each search of the folder.

        Other files may have grown since a search, so only what was known before it can release
        events. One search may miss a file that is being renamed, so the last but one counts.
        """
        latest = sorted(time for run in self._runs for time in run.place[-_STRAYS:].tolist())
        reached = latest[-_STRAYS] if self.count >= _STRAYS else BEFORE_ALL
        self._scans.append(_Scan(time.monotonic(), reached))

    def add(self, events: Events) -> int:
        """Returns their median time, which stray ones do not move."""
        if not events:
            return BEFORE_ALL
        self._runs.append(run := _by_time(events))
        self.count, times = self.count + len(run), run.place
        self._recent.append((time.monotonic(), times[-_STRAYS:].tolist()))
        return int(times[len(times) // 2])

    def take_before(self, frontier: int) -> Events:
        """While files have lines to read, the furthest behind of which is at `frontier`."""
        return self._take(min(frontier, self._scans[0].reached) - self._lag - 1)

    def take_due(self) -> Events:
        """When all is read: those that are `max_lag` behind the latest, or have waited as long."""
        scan = self._scans[0]
        while self._recent and self._recent[0][0] <= scan.clock - self._max_lag:
            self._overdue += self._recent.popleft()[1]
        if not self._recent:
            return self.take_all()
        # One that is later than all that came after it waits for them to catch up, or to stop.
        latest = max(times[-1] for _, times in self._recent)
        limits = [each for each in self._overdue if each <= latest]
        return self._take(max([*limits, scan.reached - self._lag - 1]))

    def take_all(self) -> Events:
        return self._take(np.iinfo(np.int64).max)

    def _take(self, limit: int) -> Events:
        if self.count > MOST_WAITING or len(self._runs) > _MOST_RUNS:
            self.waiting()
        due = [int(run.place.searchsorted(limit, "right")) for run in self._runs]
        if (early := self.count - sum(due) - MOST_WAITING) > 0:
            self._note_early(early)
            due[0] += early
        runs = list(zip(self._runs, due, strict=True))
        taken = Events.joined([self._none, *(run[:count] for run, count in runs if count)])
        self._runs = [run[count:] for run, count in runs if count < len(run)]
        self.count -= len(taken)
        self._overdue = [each for each in self._overdue if each > limit]
        return taken.in_order()


def _by_time(events: Events) -> Events:
    is_sorted = (events.place[1:] >= events.place[:-1]).all()
    return events if is_sorted else events[np.argsort(events.place, kind="stable")]
