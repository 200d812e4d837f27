"""An accumulator seen as a whole, over time and by segment. Each view is computed once."""

import datetime as dt
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

from streammetrics.core.structure import has_layer
from streammetrics.reports.scores import Row, row_of
from streammetrics.results.views import Results
from streammetrics.values.period_names import key_parts, period_starts
from streammetrics.wrappers.grouped import Grouped
from streammetrics.wrappers.parts import panes_of, window_inside
from streammetrics.wrappers.rolling import Rolling

MOST_TIMES = 1000


class Moment(NamedTuple):
    name: str
    start: float  # in epoch seconds, shifted to the clock that the axis shows
    row: Row


class History(NamedTuple):
    moments: list[Moment]  # the latest `MOST_TIMES`
    total: int
    step: float
    axis: str


class Survey:
    """Groups whose first key is a calendar period are a history, and their other keys segments."""

    def __init__(self, results: Results) -> None:
        self.results, self.grouped = results, results.grouped
        self.accumulator, self.confidence = results.accumulator, results.confidence
        self.keys = [] if self.grouped is None else list(map(key_parts, self.grouped))
        self.key_count = len(self.keys[0]) if self.keys else 0
        rolls = has_layer(self.accumulator, Rolling)  # which cannot be rolled up
        self.periods = {} if rolls else period_starts({key[0] for key in self.keys})

    @cached_property
    def of_segments(self) -> Results | None:
        if self.grouped is None or not self.periods:
            return None if self.grouped is None else self.results
        others = range(1, self.key_count)
        return self.results.like(self.grouped.rollup(*others)) if others else None

    @property
    def segments(self) -> Grouped | None:
        return None if self.of_segments is None else self.of_segments.grouped

    @property
    def whole(self) -> Any:
        """All rows, without groups."""
        return self.results.overall.accumulator

    @cached_property
    def overall(self) -> Row:
        return row_of(self.results.overall)

    @cached_property
    def by_segment(self) -> dict[Any, Row]:
        groups = {} if self.of_segments is None else self.of_segments.groups
        return {group: row_of(own) for group, own in groups.items()}

    @cached_property
    def history(self) -> History | None:
        if self.grouped is not None and self.periods:
            return self._history_of_periods(self.grouped)
        if (window := window_inside(self.accumulator)) is None or not (panes := panes_of(window)):
            return None
        moments = [
            Moment(_clock(start), start, row_of(self.results.like(panes[start]).overall))
            for start in list(panes)[-MOST_TIMES:]
        ]
        return History(moments, len(panes), window.step, "start of pane (UTC)")

    def _history_of_periods(self, grouped: Grouped) -> History:
        by_period = self.results.like(grouped.rollup(0)) if self.key_count > 1 else self.results
        offset = next(reversed(self.periods.values())).utcoffset() or dt.timedelta()
        starts = {name: (start + offset).timestamp() for name, start in self.periods.items()}
        moments = [
            Moment(name, starts[name], row_of(by_period.groups[name]))
            for name in list(starts)[-MOST_TIMES:]
        ]
        step = min((later - earlier for earlier, later in pairwise(starts.values())), default=1.0)
        has_hours = len(moments[-1].name) > len("2026-03-29")
        axis = "start of period" + f" ({dt.timezone(offset)})" * has_hours
        return History(moments, len(starts), step, axis)


def _clock(seconds: float) -> str:
    time = dt.datetime(1970, 1, 1) + dt.timedelta(seconds=seconds)
    return time.isoformat(" ")
