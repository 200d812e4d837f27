"""A metric over the most recent stretch of event time."""

from typing import TYPE_CHECKING, Any, Generic, overload

import numpy as np

from streammetrics.core._plan import Part
from streammetrics.core.settings import setting
from streammetrics.errors import SettingError
from streammetrics.inputs.batches import check_length
from streammetrics.inputs.coded import Coded
from streammetrics.inputs.keys import KeyColumn, as_coded
from streammetrics.inputs.scalars import is_scalar, refusal
from streammetrics.inputs.times import (
    MICROSECONDS,
    check_not_ahead,
    read_time,
    read_times,
    seconds,
)
from streammetrics.plots.series import draw_history
from streammetrics.states.stored import parse, require
from streammetrics.wrappers.grouped import Grouped
from streammetrics.wrappers.partitioned import Partitioned
from streammetrics.wrappers.points import points_at
from streammetrics.wrappers.template_types import LeafT, ResultT, TemplateT, Wraps
from streammetrics.wrappers.templated import template
from streammetrics.wrappers.tree._axes import NO_PANE, Axis, TimeAxis
from streammetrics.wrappers.tree._split import count_of

MOST_PANES = 1_000_000


class TimeWindow(Partitioned, Generic[TemplateT], name="time_window"):
    """The `length / step` panes, aligned to the epoch, that end with the newest `time=`.

    Lengths are seconds or a `timedelta`. Rows may come in any order.

    >>> from streammetrics import MAE
    >>> recent = TimeWindow(MAE(), 120, 60).update([0, 0, 0], [1, 9, 3], time=[130, 10, 70])
    >>> recent.result(), recent.history(), recent.expired
    (2.0, {60.0: 3.0, 120.0: 1.0}, 1)
    """

    _keyword = "time"
    _stored_counters = ("unplaced", "taken", "skipped")
    _is_window = True

    metric: TemplateT = setting(template, kw_only=False)
    length: Any = setting(seconds, kw_only=False)
    step: Any = setting(seconds, kw_only=False)
    max_ahead: Any = setting(seconds, default=86_400.0)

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
    def result(self: Wraps[ResultT], at: Any = None) -> ResultT: ...
    @overload
    def result(self, at: Any = None) -> Any: ...
    def result(self, at: Any = None) -> Any:
        """The value for the window that ends with the newest event, or with a later time."""
        return self.window(at).result()

    def window(self, at: Any = None) -> TemplateT:
        """A new accumulator, like the template, with the rows in the window."""
        window: TemplateT = self._merged(self._panes_at(at))
        return window

    @overload
    def history(self: Wraps[ResultT], at: Any = None) -> dict[float, ResultT]: ...
    @overload
    def history(self, at: Any = None) -> dict[float, Any]: ...
    def history(self, at: Any = None) -> dict[float, Any]:
        """The result of each pane that has rows, by its start in epoch seconds."""
        return {
            self._start_of(pane): view.result() for pane, view in self._each(self._panes_at(at))
        }

    if TYPE_CHECKING:

        @overload
        def overall(self: "TimeWindow[Grouped[LeafT]]") -> LeafT: ...
        @overload
        def overall(self) -> Any: ...
        def overall(self) -> Any: ...

    def plot(self, ax: Any = None) -> Any:
        """Draw the history, and return the axes."""
        points = [
            point
            for pane in self._panes_at(None)
            for point in points_at(self._start_of(pane), self._at(pane))
        ]
        return draw_history(ax, self.name, points, self.step)

    def _make_axis(self, blank: Part, inner: Axis | None) -> Axis:
        step = round(self.step * MICROSECONDS)
        return TimeAxis(blank, inner, step, round(self.length * MICROSECONDS) // step)

    def _start_of(self, pane: int) -> float:
        return pane * axis_of(self).step / MICROSECONDS

    def _panes_at(self, at: Any) -> list[int]:
        moment, newest = read_time(at, "at"), self._split.counters["newest"]
        last = newest if moment is None else moment // axis_of(self).step
        if last < newest:
            raise refusal("at", None, at, "but the window has moved past it. Pass a later time.")
        if moment is not None and last > newest:
            check_not_ahead(moment, self.max_ahead, "at")
        return self._panes_kept_by(last)

    def _panes_kept_by(self, last: int) -> list[int]:
        first = axis_of(self).first_kept(last)
        return sorted(pane for pane in self._split.parts if pane >= first)

    def _read_keyword(self, keys: dict[str, Any], rows: int, single: bool) -> KeyColumn:
        given = self._required(keys)
        times, missing = read_times([given] if single or is_scalar(given) else given)
        if len(times):
            latest = int(times.argmax())
            check_not_ahead(int(times[latest]), self.max_ahead, "time", latest)
        panes = times // axis_of(self).step
        if is_scalar(given):
            panes, missing = np.repeat(panes, rows), np.repeat(missing, rows)
        check_length("time", len(panes), rows)
        if not missing.any():
            return panes
        coded = as_coded(panes)
        return Coded(np.where(missing, len(coded.values), coded.codes), [*coded.values, None])

    def _stored_place(self, data: object) -> int:
        pane: int = parse(data, int)
        require(abs(pane * axis_of(self).step) < 2**63, "a pane lies outside time")
        return pane

    def _load_part(self, data: object) -> None:
        super()._load_part(data)
        split = self._split
        newest = max(split.parts, default=NO_PANE)
        split.set_counters(split.counters | {"newest": newest})
        require(len(self._panes_kept_by(newest)) == len(split.parts), "a pane is too old")
        require(
            self.expired >= 0 and self.skipped >= split.skipped_in_parts(), "rows are miscounted"
        )


def axis_of(window: TimeWindow) -> TimeAxis:
    """The window's step in microseconds, and its number of panes."""
    axis: TimeAxis = window._split.axis
    return axis


def window_no_earlier(window: TimeWindow, at: Any, lag: int) -> Any:
    """For a clock that may trail the events: `window(at)`, unless that would be in the past."""
    moment = read_time(at, "at")
    last = NO_PANE if moment is None else (moment - lag) // axis_of(window).step - bool(lag)
    return window._merged(window._panes_kept_by(last))


def copy_until(window: TimeWindow, last: int, like: TimeWindow) -> TimeWindow:
    """A shorter window, `like` another, with copies of the panes up to `last`."""
    split, shorter = window._split, like.empty()
    kept = [pane for pane in split.parts if 0 <= last - pane < axis_of(shorter).panes]
    later = sum(count_of(part) for pane, part in split.parts.items() if pane > last)
    shorter._split.parts.update({pane: split.merged([pane]) for pane in kept})
    changed = {"unplaced": 0, "taken": split.counters["taken"] - later}
    shorter._split.set_counters(split.counters | changed | {"newest": max(kept, default=NO_PANE)})
    return shorter
