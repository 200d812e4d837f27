"""A grouped time window, fed by predictions and labels that arrive apart."""

import threading
from math import isfinite
from typing import Any, Self

from streammetrics.core.accumulator import Accumulator
from streammetrics.core.checks import whole
from streammetrics.core.files import FilePath
from streammetrics.core.loading import as_state_errors, read_file, restore
from streammetrics.core.settings import checked
from streammetrics.core.structure import form_of, has_window, keywords_of
from streammetrics.errors import InputError, SettingError
from streammetrics.inputs._objects import is_plain_key
from streammetrics.inputs.keys import Key, read_key
from streammetrics.inputs.times import (
    MICROSECONDS,
    check_not_ahead,
    now,
    read_time,
    seconds,
)
from streammetrics.monitoring import checkpoint
from streammetrics.monitoring._coverage import Coverage
from streammetrics.monitoring._join import Join
from streammetrics.monitoring.join import JoinCounts, counts_of
from streammetrics.states.stored import require
from streammetrics.wrappers.grouped import Grouped
from streammetrics.wrappers.templated import template
from streammetrics.wrappers.time_window import TimeWindow, axis_of, copy_until

UNGROUPED = "all"


class Monitor:
    """Joins predictions and labels by id, in either order, and scores each at prediction time.

    Either side waits for the other for `timeout` (by default `length`) of event time, and at most
    `max_pending` of each wait. With `lag`, snapshots hold only predictions at least that old.
    All methods are thread-safe.

    >>> from streammetrics import Accuracy
    >>> monitor = Monitor(Accuracy(), length=3600, step=60)
    >>> monitor.log_prediction("order 7", "fraud", time=100, group="fr")
    >>> monitor.log_label("order 7", "fraud", time=400)
    >>> monitor.snapshot().result()
    {'fr': 1.0}
    """

    def __init__(
        self,
        metric: Accumulator,
        length: Any,
        step: Any,
        *,
        timeout: Any = None,
        max_pending: int = 1_000_000,
        lag: Any = 0,
    ) -> None:
        metric = checked("metric", metric, template)
        keywords = keywords_of(metric)
        if "time" in keywords:
            raise SettingError(
                "metric has a TimeWindow or Fading in it, but a Monitor is a window already."
            )
        self._shown = TimeWindow(metric if "group" in keywords else Grouped(metric), length, step)
        self._keyed = "key" in keywords and not has_window(metric)
        self._settings = {
            "length": self._shown.length,
            "timeout": checked("timeout", length if timeout is None else timeout, seconds),
            "max_pending": checked("max_pending", max_pending, whole(1)),
            "lag": checked("lag", lag, seconds),
        }
        self._lag: int = round(self._settings["lag"] * MICROSECONDS)
        self._step, self._panes = axis_of(self._shown).step, axis_of(self._shown).panes
        immature = -(-self._lag // self._step) + 1 if self._lag else 0
        kept = (self._panes + immature) * self._step / MICROSECONDS
        self._form = form_of(metric)
        self._start(TimeWindow(self._shown.metric, kept, step))
        self._plausible = 0  # Times up to this need no look at the clock.
        self._lock = threading.Lock()
        self.offset: Any = None
        """The source offset that was last given to `save`, also after `load`."""

    def _start(self, window: TimeWindow) -> None:
        coverage, timeout = Coverage(axis_of(window).panes), self._settings["timeout"]
        limits = round(timeout * MICROSECONDS), self._settings["max_pending"]
        self._join = Join(window, coverage, self._step, self._keyed, *limits)

    @property
    def lag(self) -> float:
        """How old predictions must be, in seconds, to be in a snapshot."""
        return self._lag / MICROSECONDS

    def log_prediction(self, id: Any, y_pred: Any, *, time: Any = None, group: Any = None) -> None:
        """Log one prediction. Without `time`, it is made now."""
        key = id if is_plain_key(id) else _required_key("id", id)
        if not is_plain_key(group):
            group = UNGROUPED if group is None else _required_key("group", group)
        moment, value = self._moment(time), self._value("y_pred", y_pred)
        with self._lock:
            self._join.add_prediction(key, value, moment, group)

    def log_label(self, id: Any, y_true: Any, *, time: Any = None) -> None:
        """Log the truth for a prediction. Without `time`, it does not move the clock."""
        key = id if is_plain_key(id) else _required_key("id", id)
        value = self._value("y_true", y_true)
        moment = None if time is None else self._moment(time)
        with self._lock:
            self._join.add_label(key, value, moment)

    def snapshot(self, at: Any = None) -> TimeWindow:
        """A copy of the window, which merges with those of other replicas.

        With a lag, `at` lets predictions mature past the latest event.
        """
        moment = None if at is None else self._moment(at)
        with self._lock:
            if not self._lag:
                return self._join.window.copy()
            return copy_until(self._join.window, self._last_pane(moment), self._shown)

    def counts(self) -> JoinCounts:
        """What has become of every row so far."""
        with self._lock:
            return counts_of(self._join)

    def coverage(self) -> float:
        """The share of the latest window's predictions that have a label; NaN without any."""
        with self._lock:
            self._join.require_whole()
            return self._join.coverage.share(self._last_pane(), self._panes)

    def save(self, path: FilePath, *, offset: Any = None) -> None:
        """Write a checkpoint atomically, with the place in your source that it has reached."""
        with self._lock:
            stored = checkpoint.dump(self._join)
            metadata = {"monitor": (self._settings, stored), "offset": offset}
            self._join.window.save(path, metadata=metadata)
            self.offset = offset

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """The monitor that `save` wrote, with its `offset`."""
        document, metadata = read_file(path)
        window: Any = restore(document)
        settings, stored = checkpoint.split(metadata)
        require(isinstance(window, TimeWindow), "the checkpoint has no window")
        with as_state_errors():
            monitor = cls(window.metric, step=window.step, **settings)
        monitor._resume(window, stored)
        monitor.offset = metadata.get("offset")
        return monitor

    def _resume(self, window: TimeWindow, stored_join: object) -> None:
        require(window.empty() == self._join.window, "the window does not fit the monitor")
        self._start(window)
        checkpoint.load(stored_join, self._join)

    def _value(self, argument: str, value: Any) -> Any:
        if (type(value) is float and isfinite(value)) or type(value) is bool:
            return value
        if type(value) is not tuple and is_plain_key(value):
            return value
        return self._form.read_value(argument, value)

    def _moment(self, time: Any) -> int:
        moment = now() if time is None else read_time(time)
        if moment is None:
            raise InputError("is missing or NaN. Pass the time of the event.", "time")
        if moment > self._plausible:
            self._plausible = check_not_ahead(moment, self._join.window.max_ahead, "time")
        return moment

    def _last_pane(self, at: int | None = None) -> int:
        """The newest pane with predictions; with a lag, the newest that ended that long ago."""
        if self._lag:
            return (max(self._join.clock, at or self._join.clock) - self._lag) // self._step - 1
        return max(self._join.coverage.predicted, default=0)


def _required_key(argument: str, value: Any) -> Key:
    key = read_key(argument, value)
    if key is None:
        raise InputError("is missing or NaN. Pass a string or a whole number.", argument)
    return key
