"""A grouped time window, fed by predictions and labels that arrive apart."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, compress, takewhile
from typing import Any, Self

import numpy as np

from streammetrics.arrays.adapters import Array, object_array
from streammetrics.arrays.keys import Key
from streammetrics.arrays.times import (
    MICROSECONDS,
    Duration,
    Time,
    check_not_ahead,
    check_not_clipped,
    now,
    read_time,
)
from streammetrics.batch._batch import is_plain_key
from streammetrics.core.accumulator import Accumulator
from streammetrics.core.envelope import Contents
from streammetrics.core.files import FilePath, remove_drafts
from streammetrics.core.loading import as_state_errors, read_file
from streammetrics.core.locks import new_lock
from streammetrics.core.structure import version_of
from streammetrics.errors import InputError, SettingError
from streammetrics.monitoring import rows
from streammetrics.monitoring._monitoring import FAR_AHEAD, UNTIMED, Side
from streammetrics.monitoring.checkpoint import Capture, Checkpoint
from streammetrics.monitoring.contexts import Context, Contexts, Extras
from streammetrics.monitoring.join import (
    Corrections,
    Dropped,
    JoinCounts,
    JoinDetails,
    corrections_of,
    counts_of,
    details_of,
    dropped_of,
)
from streammetrics.monitoring.screening import Screen
from streammetrics.monitoring.settings import MonitorSettings, feed_of
from streammetrics.values.scalars import is_scalar, refusal
from streammetrics.wrappers.time_window import (
    Copies,
    TimeWindow,
    any_group,
    copy_of_changes,
    last_pane,
    moved_on,
    until,
    with_lag,
)

UNGROUPED = "all"


class Monitor:
    """Joins predictions and labels by id, in either order, and scores each at prediction time.

    Either side waits for the other for `timeout` (by default `length`) of event time, and at most
    `max_pending` of each wait. A prediction that times out is scored with `default_label`, if there
    is one. With `lag`, snapshots hold only predictions at least that old. `on_prediction` needs no
    labels, and is fed at once. Until `corrections` after a prediction, a later label replaces the
    earlier one or the default. All methods are thread-safe.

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
        length: Duration,
        step: Duration,
        *,
        timeout: Duration | None = None,
        max_pending: int = 1_000_000,
        lag: Duration | None = None,
        default_label: Any = None,
        max_ahead: Duration = 86_400,
        on_prediction: Accumulator | None = None,
        corrections: Duration | None = None,
    ) -> None:
        of_join = timeout, max_pending, lag, default_label, max_ahead
        settings = MonitorSettings(metric, length, step, *of_join, on_prediction, corrections)
        self._settings = settings
        self._start(settings.kept.empty(), settings.unlabelled and settings.unlabelled.empty())
        self._form, self._contexts = settings.form, Contexts()
        self._plausible = 0  # Times up to this are not past `max_ahead`.
        self._saving, self._lock = new_lock(), new_lock()
        self._tidied: FilePath | None = None
        self.offset: Any = None
        """The source offset that was last given to `save`, also after `load`."""

    def _start(self, window: TimeWindow, unlabelled: TimeWindow | None) -> None:
        self._join = self._settings.new_join(window, unlabelled)
        self._log_one: Callable[..., None] = self._join.log_one  # A subclass may add to the events.
        self._log_many: Callable[..., None] = self._join.log_many
        self._screen = Screen(self._join.scored, self._settings.default_label)

    @property
    def lag(self) -> float:
        """How old predictions must be, in seconds, to be in a snapshot."""
        return self._settings.lag / MICROSECONDS

    @property
    def newest_pane(self) -> float | None:
        """The start of the newest pane that has a prediction, labelled or not, in epoch seconds."""
        pane = self._join.predicted.newest
        return None if pane is None else pane * self._settings.axis.step / MICROSECONDS

    def log_prediction(
        self,
        id: Any,
        y_pred: Any,
        *,
        time: Time | None = None,
        group: Any = None,
        sample_weight: Any = None,
        key: Any = None,
    ) -> None:
        """Log one prediction. Without `time`, it is made now. `key` is by default its id."""
        id = id if is_plain_key(id) else rows.one_id(id, y_pred, "log_predictions")
        if not is_plain_key(group):
            group = UNGROUPED if group is None else rows.one_key("group", group)
        wall_clock, value = now(), rows.one_value(self._form, "y_pred", y_pred)
        moment = wall_clock if time is None else self._moment(time)
        weight = None if sample_weight is None else rows.one_weight(self._form, sample_weight)
        key = None if key is None else rows.one_key("key", self._allowed(key))
        with self._lock:
            context = self._admitted(value, (group, weight, key), self._is_after_gap(moment))
            self._log_one(Side.PREDICTION, id, value, moment, context, wall_clock)

    def log_label(self, id: Any, y_true: Any, *, time: Time | None = None) -> None:
        """Log the truth for a prediction. Without `time`, it does not move the clock."""
        id = id if is_plain_key(id) else rows.one_id(id, y_true, "log_labels")
        value = rows.one_value(self._form, "y_true", y_true)
        moment = UNTIMED if time is None else self._moment(time)
        with self._lock:
            self._join.log_one(Side.LABEL, id, value, moment, None, now())

    def log_predictions(
        self,
        ids: Any,
        y_pred: Any,
        *,
        time: Any = None,
        group: Any = None,
        sample_weight: Any = None,
        key: Any = None,
    ) -> None:
        """Like `log_prediction` for each in turn, but all or none. A keyword may be one for all."""
        ids, values = self._events(ids, "y_pred", y_pred)
        count, wall_clock = len(ids), now()
        moments = np.full(count, wall_clock) if time is None else self._moments(time, count)
        extras = self._extras(count, group, sample_weight, key)
        sides = bytes([Side.PREDICTION]) * count
        with self._lock:
            contexts = self._all_admitted(values, moments, extras)
            self._join.log_many(sides, ids, values, moments, contexts, wall_clock)

    def log_labels(self, ids: Any, y_true: Any, *, time: Any = None) -> None:
        """Like `log_label` for each in turn, but all or none."""
        ids, values = self._events(ids, "y_true", y_true)
        moments = np.full(len(ids), UNTIMED) if time is None else self._moments(time, len(ids))
        sides = bytes([Side.LABEL]) * len(ids)
        with self._lock:
            self._join.log_many(sides, ids, values, moments, [None] * len(ids), now())

    def log_events(
        self,
        is_label: Sequence[bool],
        ids: Sequence[Any],
        values: Sequence[Any],
        *,
        time: Any,
        group: Any = None,
        sample_weight: Any = None,
        key: Any = None,
    ) -> None:
        """Predictions and labels in one sequence, all or none.

        `group`, `sample_weight` and `key` have an entry for each prediction, and an error found
        before the join may number its row among the predictions alone.
        """
        labels = np.asarray(is_label, bool)
        if labels.ndim != 1:
            raise refusal("is_label", None, is_label, "but it needs True or False for each event.")
        ids, moments = rows.each_id(ids, len(labels)), self._moments(time, len(labels))
        values = rows.each_value(self._form, labels, values)
        y_pred = list(compress(values, (~labels).tolist()))
        extras = self._extras(len(y_pred), group, sample_weight, key)
        with self._lock:
            contexts = np.empty(len(labels), object)
            contexts[~labels] = object_array(self._all_admitted(y_pred, moments[~labels], extras))
            self._log_many(labels.tobytes(), ids, values, moments, contexts.tolist(), now())

    def snapshot(self, at: Time | None = None) -> TimeWindow:
        """A copy of the window, which merges with those of other replicas.

        With `at`, it is the window as of that later time, with `lag` and `timeout` applied. With
        neither `at` nor a lag, it ends with the newest labelled prediction, however old that is.
        """
        return self._snapshot(at, {})

    def _snapshot(self, at: Any, copies: Copies) -> TimeWindow:
        """Snapshots that are taken with the same `copies` share panes, and must not be changed."""
        moment = None if at is None else self._moment(at)
        with self._lock:
            self._join.settle()
            window, due = self._shown(
                self._join.scored.window, self._settings.shown, moment, copies
            )
        return self._with_defaults(window, due)

    def _shown(
        self, kept: TimeWindow, like: TimeWindow, at: int | None, copies: Copies
    ) -> tuple[TimeWindow, Iterator[Any]]:
        """Under the lock: a copy of the panes to show, and the predictions that are overdue."""
        last, join = self._last_pane(at), self._join
        window = until(kept, last, like) if self._settings.lag or at is not None else kept
        # Each change to a pane adds to one of these two counts.
        versions = {p: (n, join.revised.by_pane.get(p)) for p, n in join.covered.by_pane.items()}
        return copy_of_changes(window, versions, copies), self._overdue(at, last)

    def _with_defaults(self, window: TimeWindow, due: Iterable[Any]) -> TimeWindow:
        if overdue := list(due):
            window = window.copy()
            feed = feed_of(window)
            for id, _, y_pred, made, context in overdue:
                feed.defer(id, self._settings.default_label, y_pred, made, context)
            feed.score_deferred()
        return with_lag(window, self._settings.lag)

    def predictions(self, at: Time | None = None) -> TimeWindow:
        """A copy of the window of `on_prediction`, which has no lag. `at` moves it on."""
        if self._join.unlabelled is None:
            raise SettingError("This Monitor has no on_prediction=, such as Distribution().")
        with self._lock:
            self._join.settle()
            return moved_on(self._join.unlabelled.window, at).copy()

    def counts(self) -> JoinCounts:
        """What has become of every event so far."""
        with self._lock:
            return counts_of(self._join)

    def details(self) -> JoinDetails:
        """How many predictions got the default label, and how many events are held or refused."""
        with self._lock:
            return details_of(self._join)

    def dropped(self) -> Dropped:
        """How many predictions and labels left before their timeout, because of `max_pending`."""
        with self._lock:
            return dropped_of(self._join)

    def corrections(self) -> Corrections:
        """How many labels were corrected, and how many pairs can be or no longer can."""
        with self._lock:
            return corrections_of(self._join)

    def coverage(self, at: Time | None = None) -> float:
        """The share of the window's predictions that have a label or the default; NaN if none."""
        covered, predicted = self.coverage_counts(at)
        return covered / predicted if predicted else math.nan

    def coverage_counts(self, at: Time | None = None) -> tuple[int, int]:
        """`(labelled, all)` predictions in the window, which add up over replicas."""
        moment, panes = None if at is None else self._moment(at), self._settings.axis.panes
        with self._lock:
            self._join.settle()
            last, covered = self._last_pane(moment), dict(self._join.covered.by_pane)
            predicted = {
                p: n for p, n in self._join.predicted.by_pane.items() if 0 <= last - p < panes
            }
            overdue = self._overdue(moment, last)
        defaulted = sum(1 for _ in overdue)
        return sum(covered.get(pane, 0) for pane in predicted) + defaulted, sum(predicted.values())

    def save(self, path: FilePath, *, offset: Any = None) -> None:
        """Write a checkpoint atomically, with the place in your source that it has reached."""
        with self._saving:
            with self._lock:
                capture = Capture(self._join, self._settings.default_label)
            if self._tidied != path:
                remove_drafts(path)
                self._tidied = path
            metadata = capture.metadata(self._settings.stored) | {"offset": offset}
            capture.window.save(path, metadata=metadata)
            self.offset = offset

    @classmethod
    def load(cls, path: FilePath, **changes: Any) -> Self:
        """The monitor that `save` wrote, with its `offset`, and with any settings changed.

        Waiting events and counts always carry over. A window does if its metric and step stay.
        """
        return cls._loaded(Checkpoint.of(read_file(path)), changes)

    @classmethod
    def _loaded(cls, checkpoint: Checkpoint, changes: dict[str, Any]) -> Self:
        with as_state_errors():
            monitor = cls(**checkpoint.arguments())
        checkpoint.require_windows(monitor._settings.kept, monitor._settings.unlabelled)
        if changes:
            monitor = cls(**checkpoint.arguments() | changes)
        monitor._resume(checkpoint, monitor._readmitted if changes else monitor._shared)
        return monitor

    def _resume(self, checkpoint: Checkpoint, admit: Callable[[Any, Context], Context]) -> None:
        self._start(*checkpoint.windows_like(self._settings.kept, self._settings.unlabelled))
        if (group := any_group(self._join.scored.window)) is not None:
            self._contexts.of_group(group, may_change_kind=True)
        checkpoint.fill(self._join, admit)
        self.offset = checkpoint.offset

    def _admitted(self, y_pred: Any, context: Context, is_after_gap: bool) -> Context:
        self._screen.check(y_pred, is_after_gap)
        shared = self._contexts.of_group(context[0], is_after_gap)
        return shared if context == shared else context

    def _extras(self, count: int, group: Any, sample_weight: Any, key: Any) -> Extras:
        return Extras(
            rows.all_keys("group", group, count, if_missing=UNGROUPED),
            None if sample_weight is None else rows.all_weights(self._form, sample_weight, count),
            None if key is None else rows.all_ids("key", self._allowed(key), count),
        )

    def _all_admitted(self, y_pred: list[Any], moments: Array, extras: Extras) -> list[Context]:
        is_after_gap = len(moments) > 0 and self._is_after_gap(int(moments[0]))
        self._screen.check_all(y_pred, is_after_gap)
        return self._contexts.of_batch(extras, is_after_gap)

    def _shared(self, y_pred: Any, context: Context) -> Context:
        """An earlier release let predictions wait unchecked, and its checkpoints must load."""
        shared = self._contexts.of_group(context[0], may_change_kind=True)
        return shared if context == shared else context

    def _readmitted(self, y_pred: Any, context: Context) -> Context:
        try:
            self._form.check_weights_allowed(context[1])
            self._screen.check(y_pred, is_after_gap=False)
        except InputError as error:
            raise SettingError(f"The new settings refuse a waiting prediction: {error}") from None
        return self._shared(y_pred, context)

    def _events(self, ids: Any, argument: str, values: Any) -> tuple[list[Key], list[Any]]:
        if is_scalar(ids):
            raise refusal("ids", None, ids, "but this logs a batch. Pass a list or an array.")
        plain = rows.all_values(self._form, argument, values)
        return rows.all_ids("ids", ids, len(plain)), plain

    def _allowed(self, key: Any) -> Any:
        if not self._settings.takes_keys:
            raise InputError("is only for a Jackknife or a Comparison. Leave it out.", "key")
        return key

    def _moment(self, time: Any) -> int:
        if (moment := read_time(time)) is None:
            raise InputError(rows.NO_TIME, "time")
        if moment > self._plausible:
            self._check_plausible(moment, None)
        return moment

    def _moments(self, time: Any, count: int) -> Array:
        moments = rows.all_times(time, count)
        if count and moments[latest := int(moments.argmax())] > self._plausible:
            self._check_plausible(int(moments[latest]), None if is_scalar(time) else latest)
        return moments

    def _check_plausible(self, moment: int, row: int | None) -> None:
        latest = check_not_ahead(moment, self._settings.shown.max_ahead, "time", row)
        check_not_clipped(moment, "time", row)
        self._plausible = min(latest, moment + 3600 * MICROSECONDS)

    def _is_after_gap(self, moment: int) -> bool:
        """Whether all earlier predictions will be gone, so that labels and groups may change kind.

        Labels keep the clock going while predictions are refused, so the clock alone cannot tell.
        """
        if (newest := self._join.predicted.newest) is None:
            return True
        settings, clock = self._settings, self._join.clock
        gone_at = newest * settings.axis.step + settings.span + settings.timeout
        # One that is held does not move the clock.
        return moment > gone_at and (clock > gone_at or moment - FAR_AHEAD <= max(clock, now()))

    def _last_pane(self, at: int | None) -> int:
        """The newest pane with predictions; with a lag, the newest that ended that long ago."""
        settings, clock = self._settings, self._join.clock
        if settings.lag:
            return last_pane(settings.shown, clock if at is None else max(clock, at), settings.lag)
        newest = self._join.predicted.newest or 0
        return newest if at is None else max(newest, at // settings.axis.step)

    def _has_only_defaults(self, at: Any) -> bool:
        """Whether there is a default label, and no prediction in the window has got another."""
        axis, last = self._settings.axis, self._last_pane(None if at is None else self._moment(at))
        is_old = self._join.counts["labelled"] // axis.step <= last - axis.panes
        return self._settings.default_label is not None and is_old

    def _version(self, at: Any) -> object:
        """It stays the same only while `snapshot(at)` and `predictions(at)` do."""
        moment, coverage = None if at is None else self._moment(at), self.coverage_counts(at)
        with self._lock:
            feeds = filter(None, (self._join.scored, self._join.unlabelled))
            windows = [version_of(feed.window) for feed in feeds]
            unlagged_pane = None if moment is None else moment // self._settings.axis.step
            # The coverage counts the predictions that get the default label by then.
            return windows, self._last_pane(moment), unlagged_pane, coverage, self.newest_pane

    def _overdue(self, at: int | None, last: int) -> Iterator[Any]:
        """The window's waiting predictions that `default_label` would score by then.

        Call it under the lock, and read it without.
        """
        settings, axis = self._settings, self._settings.axis
        if settings.default_label is None or at is None or at <= self._join.clock:
            return iter(())
        oldest_first = chain.from_iterable(self._join.predictions.snapshot().chunks())
        due = takewhile(lambda event: event[1] + settings.timeout < at, oldest_first)
        return (event for event in due if 0 <= last - event[3] // axis.step < axis.panes)


def monitor_of(contents: Contents) -> Monitor:
    """From a checkpoint that was read already, as one from a pipe can be only once."""
    return Monitor._loaded(Checkpoint.of(contents), {})  # noqa: SLF001
