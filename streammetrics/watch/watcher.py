"""Reads the folder, orders the events, logs them and checkpoints."""

import gc
import heapq
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

from streammetrics.arrays.times import MICROSECONDS, now
from streammetrics.errors import InputError, StreamMetricsError
from streammetrics.watch.events import Events
from streammetrics.watch.folder import Folder
from streammetrics.watch.log_file import LogFile
from streammetrics.watch.monitor import WatchedMonitor
from streammetrics.watch.ordering import Ordering
from streammetrics.watch.progress import Progress, dump_events
from streammetrics.watch.reading import EventReader
from streammetrics.watch.tally import Tally
from streammetrics.watch.vitals import Vitals

_POLL, _LONGEST_POLL, _LONGEST_WITHOUT_COLLECTING = 0.1, 1.0, 1.0  # seconds
_IDLE_SHARE = 0.03  # of a processor, for searching a folder in which nothing is new
_BATCH, _FEWEST_FOR_A_BATCH, _PARTS = 8192, 129, 8


@contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """Events form no cycles, and searching them for some would take a third of the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class Watcher:
    """Between steps, each line before a file's position is logged, waiting or counted as bad."""

    def __init__(
        self,
        folder: Path,
        state: Path,
        monitor: WatchedMonitor,
        progress: Progress,
        reader: EventReader,
        *,
        max_lag: float,
        tell: Callable[[str], None],
        ignored: Collection[Path] = (),
    ) -> None:
        self.monitor, self.tally = monitor, Tally(progress.counts, tell)
        losses = self._losses()  # before the folder, which may report some
        self.folder = Folder(folder, [state, *ignored], progress.positions, self.tally)
        waiting = reader.restored(progress.events())
        self.ordering = Ordering(max_lag, waiting, self.tally.applied_early)
        self._state, self._reader, self.max_lag = state, reader, max_lag
        self._flags, self._spelling = progress.flags, progress.spelling
        self._latest = progress.latest
        self._scanned_at, self._last_bad = -float("inf"), (0, 0)
        saved_at = state.stat().st_mtime if state.exists() else None
        self.vitals = Vitals(folder, time.time(), losses, saved_at)

    def run(self, is_stopped: Callable[[], bool], *, save_every: float, once: bool) -> None:
        """Until it is stopped, or with `once` until all that is there is logged. Then it saves."""
        saved_at = time.monotonic()
        while not is_stopped():
            started, lines = time.thread_time(), self.tally.counts.lines
            is_behind = self._catch_up(is_stopped, min(save_every, _LONGEST_WITHOUT_COLLECTING))
            if is_done := once and not is_behind:
                self._log(self.ordering.take_all())
            self.vitals.read_at = time.time()
            self.vitals.note_losses(self._losses())
            if is_done:
                break
            idle_time = time.thread_time() - started if lines == self.tally.counts.lines else 0
            if time.monotonic() - saved_at >= save_every:
                self._try_to_save()
                saved_at = time.monotonic()
            if not is_behind:
                time.sleep(min(max(_POLL, idle_time / _IDLE_SHARE), _LONGEST_POLL))
        self.folder.scan()  # Note which files are finished, and may vanish before the next run.
        self.save()

    def step(self) -> bool:
        """Read a part of the files, and log what is due. Returns whether more is there to read."""
        is_due = time.monotonic() - self._scanned_at >= _POLL
        if is_due or self.ordering.is_half_full or not self._behind():  # Scans let events leave.
            self._scanned_at = time.monotonic()
            self.ordering.note_scan()
            for each in self.folder.scan():
                each.has_more = each.has_more or each.unread > 0
        self._read_furthest_behind()
        if behind := self._behind():
            self._log(self.ordering.take_before(behind[0].position.frontier))
        else:
            self._log(self.ordering.take_due())
        return bool(behind)

    @_without_garbage_collection()
    def save(self) -> None:
        progress = Progress(
            watch=1,
            flags=self._flags,
            positions=self.folder.positions,
            counts=self.tally.counts,
            waiting=dump_events(self.ordering.waiting()),
            latest=self._latest,
            spelling=self._spelling,
            followers=self.monitor.stored_followers(),
        )
        if (offset := progress.as_offset()) != self.monitor.offset or not self._state.exists():
            self.monitor.save(self._state, offset=offset)
        self.vitals.saved_at = time.time()
        self.monitor.write_history()

    @property
    def last_event(self) -> float | None:
        """Its own time, in epoch seconds."""
        return None if self._latest is None else self._latest[0] / MICROSECONDS

    def clock(self) -> float:
        """The latest time logged, moved on by the silence since, in epoch seconds.

        The wall clock would show nothing of an old log, and time out predictions whose labels are
        only waiting to be read.
        """
        if self._latest is None:
            return 0.0
        moment, logged_at = self._latest
        return min((moment + now() - logged_at) / MICROSECONDS, time.time() - self.max_lag)

    @_without_garbage_collection()
    def _catch_up(self, is_stopped: Callable[[], bool], seconds: float) -> bool:
        """Take steps for about that long at most. Returns whether more is there to read."""
        until = time.monotonic() + seconds
        while self.step():
            if is_stopped() or time.monotonic() >= until:
                return True
        return False

    def _try_to_save(self) -> None:
        try:
            self.save()
            self.vitals.save_error = None
        except (OSError, StreamMetricsError) as error:  # The logs' rotation may cure a full disk.
            if isinstance(error, OSError) and error.strerror:
                problem = f"cannot save {self._state}, and will try again: {error.strerror}."
            else:
                problem = f"cannot save, and will try again: {error}"
            self.vitals.save_error = problem
            self.tally.tell(problem)

    def _losses(self) -> dict[str, int]:
        counts, monitor = self.tally.counts, self.monitor
        return {
            "bad lines": counts.bad_lines,
            "possible losses": counts.possible_losses,
            "applied early": counts.applied_early,
            "dropped": sum(monitor.dropped()),
            "orphans": monitor.counts().orphan_labels,
            "forgotten": monitor.corrections().forgotten,
            "refused": monitor.details().refused,
            "refused by the history": monitor.archive.refused if monitor.archive else 0,
        }

    def _behind(self) -> list[LogFile]:
        """The files with more to read, the furthest behind first."""
        behind = (file for file in self.folder.files if file.has_more)
        return sorted(behind, key=lambda file: file.position.frontier)

    def _read_furthest_behind(self) -> None:
        """A little of each in turn, so that how many there are does not change the order."""
        behind = [(file.position.frontier, rank, file) for rank, file in enumerate(self._behind())]
        each, left = self.ordering.lines_for_each(len(behind) or 1), self.ordering.step_size
        while behind and left >= 0:
            _, rank, file = heapq.heappop(behind)
            position, first = file.position, file.position.line
            lines = file.read(each)
            if lines and (events := self._reader.read(lines, first, position, self.tally)):
                position.frontier = self.ordering.add(events)
            if file.has_more:
                heapq.heappush(behind, (position.frontier, rank, file))
            left -= len(lines) if lines or not file.has_more else each

    def _log(self, events: Events) -> None:
        for start in range(0, len(events), _BATCH):
            self._log_or_split(events[start : start + _BATCH])

    def _log_or_split(self, events: Events) -> None:
        """A batch is all or none, so one with a bad line is tried again in parts."""
        if len(events) < _FEWEST_FOR_A_BATCH:
            for event in events.rows():
                self._log_one(event)
            return
        try:
            self._log_batch(events)
        except StreamMetricsError:
            size = len(events) // _PARTS
            for start in range(0, len(events), size):
                self._log_or_split(events[start : start + size])

    def _log_batch(self, events: Events) -> None:
        fields, predictions = self._reader.fields, ~events.is_label
        self.monitor.attach(events.challengers.tolist(), events.features.tolist())
        self.monitor.log_events(
            cast(Any, events.is_label),
            events.id.tolist(),
            events.value.tolist(),
            time=events.moment.view("M8[us]"),
            group=events.group[predictions] if fields.by else None,
            sample_weight=events.weight[predictions].tolist() if fields.weight else None,
            key=events.key[predictions] if fields.key else None,
        )
        self._reach(int(events.place[-1]))
        for place in events.place[events.is_label][-1:].tolist():
            self.vitals.note_label(place / MICROSECONDS)

    def _log_one(self, event: tuple[Any, ...]) -> None:
        place, log, serial, line, is_label, id, value, moment, group, weight, key, *attached = event
        seconds = moment / MICROSECONDS
        self.monitor.attach(attached[:1], attached[1:])
        try:
            if is_label:
                self.monitor.log_label(id, value, time=seconds)
                self.vitals.note_label(place / MICROSECONDS)
            else:
                self.monitor.log_prediction(
                    id, value, time=seconds, group=group, sample_weight=weight, key=key
                )
        except StreamMetricsError as error:
            names = (f.position.name for f in self.folder.files if f.position.serial == serial)
            problem = (
                self._reader.fields.describe(error) if isinstance(error, InputError) else str(error)
            )
            if self._last_bad != (serial, line):  # A line may hold two events.
                self.tally.bad_line(next(names, log), line, problem)
            self._last_bad = serial, line
        else:
            self._reach(place)

    def _reach(self, moment: int) -> None:
        if self._latest is None or moment > self._latest[0]:
            self._latest = moment, now()
