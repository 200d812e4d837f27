"""A grouped time window, fed by predictions and labels that arrive apart."""

import threading
from typing import Any, Self

import numpy as np

from streammetrics.core.accumulator import Accumulator
from streammetrics.core.checks import whole
from streammetrics.core.files import FilePath
from streammetrics.core.loading import distrusting, read_file, restore
from streammetrics.core.settings import checked
from streammetrics.errors import InputError, SettingError
from streammetrics.inputs.keys import Key, is_plain_key
from streammetrics.inputs.times import (
    MICROSECONDS,
    check_not_ahead,
    now,
    read_time,
    seconds,
)
from streammetrics.monitoring import checkpoint
from streammetrics.monitoring.coverage import Coverage
from streammetrics.monitoring.events import own_value, required_key
from streammetrics.monitoring.join import LABEL, PREDICTION, Join, JoinCounts
from streammetrics.states.stored import require
from streammetrics.wrappers.grouped import Grouped
from streammetrics.wrappers.time_window import TimeWindow
from streammetrics.wrappers.wrapper import template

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
        keywords = metric._keywords()
        if "time" in keywords:
            raise SettingError("metric has a TimeWindow in it, but a Monitor brings its own.")
        self._shown = TimeWindow(metric if "group" in keywords else Grouped(metric), length, step)
        self._keyed = "key" in keywords and not any(layer._is_window for layer in metric._layers())
        self._settings = {
            "length": self._shown.length,
            "timeout": checked("timeout", length if timeout is None else timeout, seconds),
            "max_pending": checked("max_pending", max_pending, whole(1)),
            "lag": checked("lag", lag, seconds),
        }
        self._lag: int = round(self._settings["lag"] * MICROSECONDS)
        self._step = self._shown._step
        immature = -(-self._lag // self._step) + 1 if self._lag else 0
        kept = (self._shown._panes + immature) * self._step / MICROSECONDS
        self._window = TimeWindow(self._shown.metric, kept, step)
        self._join = Join(round(self._settings["timeout"] * MICROSECONDS), max_pending)
        self._reader, self._coverage = self._window._leaf, Coverage(self._window._panes)
        self._plausible = 0  # Times up to this need no look at the clock.
        self._lock = threading.Lock()
        self.offset: Any = None
        """The source offset that was last given to `save`, also after `load`."""

    def log_prediction(self, id: Any, y_pred: Any, *, time: Any = None, group: Any = None) -> None:
        """Log one prediction. Without `time`, it is made now."""
        key = id if is_plain_key(id) else required_key("id", id)
        if not is_plain_key(group):
            group = UNGROUPED if group is None else required_key("group", group)
        moment = self._moment(time)
        value = own_value("y_pred", y_pred, self._reader), moment, group
        with self._lock:
            if self._join.offer(PREDICTION, key, moment, value, self._score):
                self._coverage.count(self._coverage.predicted, moment // self._step)

    def log_label(self, id: Any, y_true: Any, *, time: Any = None) -> None:
        """Log the truth for a prediction. Without `time`, it does not move the clock."""
        key = id if is_plain_key(id) else required_key("id", id)
        value = own_value("y_true", y_true, self._reader)
        moment = None if time is None else self._moment(time)
        with self._lock:
            self._join.offer(LABEL, key, moment, value, self._score)

    def snapshot(self, at: Any = None) -> TimeWindow:
        """A copy of the window, which merges with those of other replicas.

        With a lag, `at` lets predictions mature past the latest event.
        """
        moment = None if at is None else self._moment(at)
        with self._lock:
            if not self._lag:
                return self._window.copy()
            return self._window._until(self._last_pane(moment), self._shown.empty())

    def counts(self) -> JoinCounts:
        """What has become of every row so far."""
        with self._lock:
            return self._join.counts()

    def coverage(self) -> float:
        """The share of the latest window's predictions that have a label; NaN without any."""
        with self._lock:
            return self._coverage.share(self._last_pane(), self._shown._panes)

    def save(self, path: FilePath, *, offset: Any = None) -> None:
        """Write a checkpoint atomically, with the place in your source that it has reached."""
        with self._lock:
            stored = checkpoint.dump(self._join, self._coverage)
            metadata = {"monitor": (self._settings, stored), "offset": offset}
            self._window.save(path, metadata=metadata)
            self.offset = offset

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """The monitor that `save` wrote, with its `offset`."""
        document, metadata = read_file(path)
        window: Any = restore(document)
        settings, stored = checkpoint.split(metadata)
        require(isinstance(window, TimeWindow), "the checkpoint has no window")
        with distrusting():
            monitor = cls(window.metric, step=window.step, **settings)
        require(window.empty() == monitor._window, "the window does not fit the monitor")
        monitor._window, monitor.offset = window, metadata.get("offset")
        checkpoint.load(stored, monitor._join, monitor._coverage)
        return monitor

    def _moment(self, time: Any) -> int:
        moment = now() if time is None else read_time(time)
        if moment is None:
            raise InputError("is missing or NaN. Pass the time of the event.", "time")
        if moment > self._plausible:
            self._plausible = check_not_ahead(moment, self._window.max_ahead, "time")
        return moment

    def _score(self, key: Key, prediction: tuple[Any, int, Key], y_true: Any) -> None:
        (y_pred, moment, group), window = prediction, self._window
        keys = {"group": group, "key": key} if self._keyed else {"group": group}
        witness = window._witness or window._new_witness()
        if not window._take_at(moment, y_true, y_pred, None, keys, witness):
            window.update(y_true, y_pred, time=np.datetime64(moment, "us"), **keys)
        self._coverage.count(self._coverage.labelled, moment // self._step)

    def _last_pane(self, at: int | None = None) -> int:
        """The newest pane with predictions; with a lag, the newest that ended that long ago."""
        if self._lag:
            return (max(self._join.clock, at or self._join.clock) - self._lag) // self._step - 1
        return max(self._coverage.predicted, default=0)
