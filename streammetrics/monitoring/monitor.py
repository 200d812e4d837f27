"""A grouped time window, fed by predictions and labels that arrive apart."""

import threading
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from streammetrics.core.accumulator import Accumulator
from streammetrics.core.checks import whole
from streammetrics.core.files import FilePath
from streammetrics.core.loading import distrusting, read_file, restore
from streammetrics.core.settings import checked
from streammetrics.errors import InputError, SettingError
from streammetrics.inputs.arrays import to_array, with_own_labels
from streammetrics.inputs.keys import Key, is_plain_key, read_key
from streammetrics.inputs.scalars import (
    MISSING,
    UnusableValueError,
    is_scalar,
    plain_scalar,
    plain_scores,
    refusal,
)
from streammetrics.inputs.times import (
    MICROSECONDS,
    check_not_ahead,
    now,
    read_time,
    seconds,
)
from streammetrics.monitoring import checkpoint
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
        keywords = {getattr(layer, "_keyword", None) for layer in metric._layers()}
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
        self._predicted, self._labelled = dict[int, int](), dict[int, int]()  # by pane
        self._plausible = 0  # Times up to this need no look at the clock.
        self._lock = threading.Lock()
        self.offset: Any = None
        """The source offset that was last given to `save`, also after `load`."""

    def log_prediction(
        self, id: Any, y_pred: Any, *, time: Any = None, group: Any = UNGROUPED
    ) -> None:
        """Log one prediction. Without `time`, it is made now."""
        key, moment = id if is_plain_key(id) else _key("id", id), self._moment(time)
        group = group if is_plain_key(group) else _key("group", group)
        value = self._kept("y_pred", y_pred), moment, group
        with self._lock:
            if self._join.offer(PREDICTION, key, moment, value, self._score):
                self._count(self._predicted, moment)

    def log_label(self, id: Any, y_true: Any, *, time: Any = None) -> None:
        """Log the truth for a prediction. Without `time`, it does not move the clock."""
        key, value = id if is_plain_key(id) else _key("id", id), self._kept("y_true", y_true)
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
            last = self._last_pane()
            panes = [pane for pane in self._predicted if 0 <= last - pane < self._shown._panes]
            predicted = sum(self._predicted[pane] for pane in panes)
            return (
                sum(self._labelled.get(pane, 0) for pane in panes) / predicted
                if panes
                else float("nan")
            )

    def save(self, path: FilePath, *, offset: Any = None) -> None:
        """Write a checkpoint atomically, with the place in your source that it has reached."""
        with self._lock:
            stored = checkpoint.dump(self._join, self._predicted, self._labelled)
            metadata = {"monitor": (self._settings, stored), "offset": offset}
            self._window.save(path, metadata=metadata)
            self.offset = offset

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """The monitor that `save` wrote, with its `offset`."""
        document, metadata = read_file(path)
        window = restore(document)
        settings, stored = checkpoint.split(metadata)
        require(isinstance(window, TimeWindow), "the checkpoint has no window")
        assert isinstance(window, TimeWindow)
        with distrusting():
            monitor = cls(window.metric, step=window.step, **settings)
        require(window.empty() == monitor._window, "the window does not fit the monitor")
        monitor._window, monitor.offset = window, metadata.get("offset")
        checkpoint.load(stored, monitor._join, monitor._predicted, monitor._labelled)
        return monitor

    def _moment(self, time: Any) -> int:
        moment = now() if time is None else read_time(time)
        if moment is None:
            raise InputError("is missing or NaN. Pass the time of the event.", "time")
        if moment > self._plausible:
            self._plausible = check_not_ahead(moment, self._window.max_ahead, "time")
        return moment

    def _kept(self, argument: str, value: Any) -> Any:
        if (
            (type(value) is float and value - value == 0)
            or type(value) is bool
            or is_plain_key(value)
        ):
            return value
        kept = _own_copy(argument, value)
        # A list here would be read as a batch. References and class scores are the other way round.
        if isinstance(kept, list) and (argument == "y_pred") == self._window._leaf._reads_text:
            raise refusal(
                argument, None, value, "but an id stands for one row. Log each by itself."
            )
        if kept is None and not self._window._leaf._omits_missing:
            raise InputError(MISSING, argument)
        return kept

    def _score(self, key: Key, prediction: tuple[Any, int, Key], y_true: Any) -> None:
        (y_pred, moment, group), window = prediction, self._window
        keys = {"group": group, "key": key} if self._keyed else {"group": group}
        witness = window._witness or window._new_witness()
        if not window._take_at(moment, y_true, y_pred, None, keys, witness):
            window.update(y_true, y_pred, time=np.datetime64(moment, "us"), **keys)
        self._count(self._labelled, moment)

    def _count(self, by_pane: dict[int, int], moment: int) -> None:
        pane = moment // self._step
        count = by_pane[pane] = by_pane.get(pane, 0) + 1
        if count == 1 and len(by_pane) > 2 * self._window._panes:
            last = max(by_pane)
            for old in [old for old in by_pane if old <= last - self._window._panes]:
                del by_pane[old]

    def _last_pane(self, at: int | None = None) -> int:
        """The newest pane with predictions; with a lag, the newest that ended that long ago."""
        if self._lag:
            return (max(self._join.clock, at or self._join.clock) - self._lag) // self._step - 1
        return max(self._predicted, default=0)


def _key(argument: str, value: Any) -> Key:
    key = read_key(argument, value)
    if key is None:
        raise InputError("is missing or NaN. Pass a string or a whole number.", argument)
    return key


def _own_copy(argument: str, value: Any) -> Any:
    """Plain data that the caller cannot change while it waits."""
    value = with_own_labels(value)
    try:
        if isinstance(value, Mapping):
            return plain_scores(value)
        if is_scalar(value):
            return plain_scalar(value)
        items = list(map(plain_scalar, to_array(argument, value).tolist()))
    except UnusableValueError as error:
        raise refusal(argument, None, value, str(error)) from None
    return None if None in items else items
