"""A metric over the most recent stretch of event time."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Generic, Self, overload

from streammetrics.arrays.times import (
    MICROSECONDS,
    DurationSetting,
    Time,
    as_datetime,
    read_time,
    seconds,
)
from streammetrics.core._core import Part
from streammetrics.core.records import Record, with_every_column
from streammetrics.core.settings import setting
from streammetrics.errors import SettingError
from streammetrics.plots.series import draw_history
from streammetrics.tree._tree import NO_PANE, Axis, TimeAxis, count_of
from streammetrics.tree.paned import Paned
from streammetrics.tree.template_types import LeafT, ResultT, TemplateT, Wraps
from streammetrics.tree.templated import template
from streammetrics.values.scalars import refusal
from streammetrics.wrappers.grouped import Grouped
from streammetrics.wrappers.points import points_at

MOST_PANES = 1_000_000

Copies = dict[int, tuple[object, Part]]  # of panes, each with its version


class TimeWindow(Paned, Generic[TemplateT], name="time_window"):
    """The `length / step` panes, aligned to the epoch, that end with the newest `time=`.

    Lengths are seconds or a `timedelta`. Rows may come in any order.

    >>> from streammetrics import MAE
    >>> recent = TimeWindow(MAE(), 120, 60).update([0, 0, 0], [1, 9, 3], time=[130, 10, 70])
    >>> recent.result(), recent.history(), recent.expired
    (2.0, {60.0: 3.0, 120.0: 1.0}, 1)
    """

    metric: TemplateT = setting(template, kw_only=False)
    length: DurationSetting = setting(seconds, kw_only=False)
    step: DurationSetting = setting(seconds, kw_only=False)
    max_ahead: DurationSetting = setting(seconds, default=86_400.0)

    _lag = 0

    def _check_settings(self) -> None:
        super()._check_settings()
        length, step = round(self.length * MICROSECONDS), round(self.step * MICROSECONDS)
        if not (0 < step <= length <= step * MOST_PANES and length % step == 0):
            raise SettingError(
                f"length is {self.length:g} and step is {self.step:g}, but length must be a whole "
                f"number of steps, from 1 to {MOST_PANES:,}."
            )

    @property
    def expired(self) -> int:
        """Rows that are not in the window: they have left it, or came too late for it."""
        return self._split.counters["taken"] - self.count

    @overload
    def result(self: Wraps[ResultT], at: Time | None = None) -> ResultT: ...
    @overload
    def result(self, at: Time | None = None) -> Any: ...
    def result(self, at: Time | None = None) -> Any:
        """The value for the window that ends with the newest event, or with a later time."""
        return self.window(at).result()

    def window(self, at: Time | None = None) -> TemplateT:
        """A new accumulator, like the template, with the rows in the window."""
        window: TemplateT = self._merged(self._panes_at(at))
        return window

    def span(self, start: Time | None = None, stop: Time | None = None) -> TemplateT:
        """Like `window()`, with the panes from `start` up to `stop`. Each is a pane's start."""
        first = self._axis.first_kept(self._split.counters["newest"])
        low, high = self._pane_from("start", start, first), self._pane_from("stop", stop, math.inf)
        if low < first and self.expired:
            problem = f"but rows before {self._start_of(first):.15g} have left the window."
            raise refusal("start", None, start, f"{problem} Pass a later time, or None.")
        if high < low:
            raise refusal("stop", None, stop, "which is before the start. Pass a later time.")
        span: TemplateT = self._merged(pane for pane in self._split.parts if low <= pane < high)
        return span

    @overload
    def history(self: Wraps[ResultT], at: Time | None = None) -> dict[float, ResultT]: ...
    @overload
    def history(self, at: Time | None = None) -> dict[float, Any]: ...
    def history(self, at: Time | None = None) -> dict[float, Any]:
        """The result of each pane that has rows, by its start in epoch seconds."""
        return {
            self._start_of(pane): view.result() for pane, view in self._each(self._panes_at(at))
        }

    def history_records(self, at: Time | None = None, **columns: Any) -> list[Record]:
        """Each pane's `records(**columns)`, with its start as `time`, a datetime in UTC."""
        return with_every_column(
            [
                {"time": as_datetime(pane * self._axis.step)} | record
                for pane in self._panes_at(at)
                for record in self._at(pane).records(**columns)
            ]
        )

    if TYPE_CHECKING:

        @overload
        def overall(self: "TimeWindow[Grouped[LeafT]]") -> LeafT: ...
        @overload
        def overall(self) -> Any: ...
        def overall(self) -> Any:
            """A new accumulator with the window's rows of all the groups inside."""

    def plot(self, ax: Any = None) -> Any:
        """Draw the history, and return the axes."""
        points = [
            point
            for pane in self._panes_at(None)
            for point in points_at(self._start_of(pane), self._at(pane))
        ]
        return draw_history(ax, self.name, points, self.step)

    def _over(self, part: Any) -> Self:
        view = super()._over(part)
        view._lag = self._lag
        return view

    def _make_axis(self, blank: Part, inner: Axis | None) -> Axis:
        step = round(self.step * MICROSECONDS)
        return TimeAxis(blank, inner, step, round(self.length * MICROSECONDS) // step)

    def _start_of(self, pane: int) -> float:
        return pane * self._axis.step / MICROSECONDS

    def _pane_from(self, argument: str, time: Any, default: Any) -> Any:
        if (moment := read_time(time, argument)) is None:
            return default
        if moment % self._axis.step:
            problem = f"which lies inside a pane. Pass a multiple of step={self.step:g} seconds."
            raise refusal(argument, None, time, problem)
        return moment // self._axis.step

    def _panes_at(self, at: Any) -> list[int]:
        return self._panes_kept_by(self._last_pane(at))

    def _load_part(self, data: object) -> None:
        super()._load_part(data)
        self._end_with(max(self._split.parts, default=NO_PANE))


def axis_of(window: TimeWindow) -> TimeAxis:
    """The window's step in microseconds, and its number of panes."""
    return window._axis


def moved_on(window: TimeWindow, at: Any, lag: int | None = None) -> TimeWindow:
    """A view without the panes that have left by `at`, a clock that may trail the events.

    With a `lag` in microseconds, by default a monitor's snapshot's own, the window ends with the
    last pane that is that old.
    """
    return until(window, last_pane_at(window, at, lag), window)


def last_pane_at(window: TimeWindow, at: Any, lag: int | None) -> int:
    moment, lag = read_time(at, "at"), window._lag if lag is None else lag
    return max(NO_PANE if moment is None else last_pane(window, moment, lag), newest_pane(window))


def newest_pane(window: TimeWindow) -> int:
    return window._split.counters["newest"]


def any_group(window: TimeWindow) -> Any:
    """One of the groups inside, or None if there are no rows."""
    return next(iter(window._merge_guard().holders), None)


def last_pane(window: TimeWindow, moment: int, lag: int) -> int:
    """The pane of a moment or, with a lag, the newest that ended that long before."""
    return (moment - lag) // axis_of(window).step - bool(lag)


def with_lag(window: TimeWindow, lag: int) -> TimeWindow:
    """Notes how far a snapshot trails the clock. Copies and merges remember it; files do not."""
    window._lag = lag
    return window


def until(window: TimeWindow, last: int, like: TimeWindow) -> TimeWindow:
    """A shorter window, `like` another, that shares the panes up to `last`."""
    split, shorter = window._split, like.empty()
    kept = [pane for pane in split.parts if 0 <= last - pane < axis_of(shorter).panes]
    later = sum(count_of(part) for pane, part in split.parts.items() if pane > last)
    shorter._split.parts.update({pane: split.parts[pane] for pane in kept})
    changed = {"unplaced": 0, "taken": split.counters["taken"] - later}
    shorter._split.set_counters(split.counters | changed | {"newest": max(kept, default=NO_PANE)})
    return shorter


def copy_of_changes(
    window: TimeWindow, versions: Mapping[int, object], copies: Copies
) -> TimeWindow:
    """A copy that shares those panes with the last one whose version is the same."""
    split = window._split
    for pane in list(copies):
        if pane not in split.parts or pane not in versions or copies[pane][0] != versions[pane]:
            del copies[pane]
    for pane in split.parts.keys() - copies.keys():
        copies[pane] = versions.get(pane), split.merged([pane])
    copy = split.with_parts({pane: copies[pane][1] for pane in split.parts})
    copy.set_counters(split.counters)
    return window._over(copy)


def forget_expired_row(window: TimeWindow) -> None:
    """Takes back one of the rows that are only counted, since they have left the window."""
    counters = window._split.counters
    window._split.set_counters(counters | {"taken": counters["taken"] - bool(window.expired)})
