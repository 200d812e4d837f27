"""Events wait here for those of slower files, and leave in the order of time, file and line."""

import time
from bisect import bisect_right
from collections import deque
from collections.abc import Callable
from operator import itemgetter
from typing import NamedTuple

from streammetrics.arrays.times import MICROSECONDS
from streammetrics.watch.events import Event
from streammetrics.watch.log_file import BEFORE_ALL

MOST_WAITING = 1_000_000

_STRAYS = 10  # So many of the latest times may be wrong without releasing the others early.

_time_of = itemgetter(0)


class _Scan(NamedTuple):
    """How far things had come when the folder was searched for lines."""

    clock: float
    reached: int  # about the latest time that had been read


class Ordering:
    """`note_early` hears how many events left before their turn, since too many waited."""

    def __init__(
        self, max_lag: float, waiting: list[Event], note_early: Callable[[int], None]
    ) -> None:
        self.waiting: list[Event] = []
        self._note_early = note_early
        self._is_sorted = True  # by time alone, which is quicker. `_take` settles the ties.
        self._max_lag, self._lag = max_lag, round(max_lag * MICROSECONDS)
        self._recent: deque[tuple[float, list[int]]] = deque()  # each read, and its latest times
        self._overdue: list[int] = []  # the latest times of the reads before those
        self._scans = deque([_Scan(-float("inf"), BEFORE_ALL)], maxlen=2)
        self.add(waiting)

    @property
    def is_half_full(self) -> bool:
        return len(self.waiting) > MOST_WAITING // 2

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
        self._sort()
        reached = self.waiting[-_STRAYS][0] if len(self.waiting) >= _STRAYS else BEFORE_ALL
        self._scans.append(_Scan(time.monotonic(), reached))

    def add(self, events: list[Event]) -> int:
        """Returns their median time, which stray ones do not move."""
        if not events:
            return BEFORE_ALL
        events.sort(key=_time_of)
        self.waiting += events
        self._is_sorted = False
        self._recent.append((time.monotonic(), list(map(_time_of, events[-_STRAYS:]))))
        return events[len(events) // 2][0]

    def take_before(self, frontier: int) -> list[Event]:
        """While files have lines to read, the furthest behind of which is at `frontier`."""
        return self._take(min(frontier, self._scans[0].reached) - self._lag - 1)

    def take_due(self) -> list[Event]:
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

    def take_all(self) -> list[Event]:
        taken, self.waiting, self._overdue = sorted(self.waiting), [], []
        return taken

    def _sort(self) -> None:
        if not self._is_sorted:
            self.waiting.sort(key=_time_of)
            self._is_sorted = True

    def _take(self, limit: int) -> list[Event]:
        self._sort()
        due = bisect_right(self.waiting, limit, key=_time_of)
        count = max(due, len(self.waiting) - MOST_WAITING)
        if count > due:
            self._note_early(count - due)
        taken = sorted(self.waiting[:count])
        del self.waiting[:count]
        self._overdue = [each for each in self._overdue if each > limit]
        return taken
