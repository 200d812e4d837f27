"""`explain`: whether a metric changed, when, and in which segments."""

import datetime as dt
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from streammetrics.core.accumulator import Accumulator
from streammetrics.decisions.changes import FEWEST_PERIODS, find_change
from streammetrics.decisions.explanation import Explanation, Terms
from streammetrics.decisions.ratios import parts_of_change
from streammetrics.decisions.segment_tests import Family, GroupTest, Segment
from streammetrics.decisions.segments import Path, Segments, family_tests, ranked
from streammetrics.decisions.timeline import Keys, Timeline, series_of
from streammetrics.errors import SettingError
from streammetrics.tree.composite import levels_of, nested
from streammetrics.values.period_names import start_of
from streammetrics.values.scalars import quote

_LEVEL = 0.05

_Test = tuple[Path, Segment, GroupTest]


def explain(state: Accumulator, at: Any = None, *, key_names: Sequence[str] | None = None) -> Any:
    """An `Explanation` of each number in groups that are keyed by period, nested as a result is.

    It needs eight periods. `at` names the first period after a known change, such as a release.
    `key_names` names the parts of a group's key, the period's first, as for `to_html`.

    >>> from streammetrics import Accuracy, Grouped
    >>> days = Grouped(Accuracy())
    >>> for day, hits in enumerate([91, 89, 90, 92, 88, 90, 71, 69, 70, 72], 1):
    ...     _ = days.update([1] * 100, [1] * hits + [0] * (100 - hits), group=f"2026-06-{day:02}")
    >>> print(explain(days))
    Accuracy fell from 0.90 to 0.70 on 7 June.
    """
    timeline = Timeline(state)
    found = [(_reading_path(path), own) for path, own in explanations(timeline, at, key_names)]
    if not found:
        raise SettingError(
            f"{state.empty()!r} has no number to explain. For features, use drift()."
        )
    return nested(levels_of(timeline.grouped.metric), found)


def explanations(
    timeline: Timeline, at: Any = None, key_names: Sequence[str] | None = None
) -> Iterator[tuple[Path, Explanation]]:
    if key_names is not None and (
        isinstance(key_names, str) or len(key_names) != 1 + len(timeline.all_keys)
    ):
        raise SettingError("key_names needs a name for each part of a key, the period's first.")
    split = None if at is None else _position_of(at, timeline.periods)
    for path in list(timeline.whole):
        yield path, _Inquiry(timeline, path, key_names).explanation(split)


def _reading_path(path: Path) -> dict[str, Any]:
    return {"class" if level == "label" else level: key for level, key in path}


def _position_of(at: Any, periods: list[str]) -> int:
    """A time without a zone is read on the periods' own clock."""
    with suppress(ValueError, TypeError):
        time = dt.datetime.fromisoformat(at.isoformat() if isinstance(at, dt.date) else str(at))
        for position, period in enumerate(periods[1:], 1):
            start, is_a_date = start_of(period), len(period) == len("2026-06-24")
            if (
                time.replace(tzinfo=start.tzinfo if is_a_date else time.tzinfo or start.tzinfo)
                == start
            ):
                return position
    raise SettingError(
        f"at is {quote(at)}, but it must be the start of one of the periods that have rows, from "
        f"{periods[1]} to {periods[-1]}."
    )


class _Inquiry:
    """About one number."""

    def __init__(self, timeline: Timeline, path: Path, key_names: Sequence[str] | None) -> None:
        self._timeline, self._path, self._key_names = timeline, path, key_names
        self._metric = timeline.whole[path][()].reading.plain
        alone = [(key,) for key in timeline.all_keys] if len(timeline.all_keys) > 1 else []
        has_a_worse_side = self._metric.higher_is_better is not None
        self._cuts = [timeline.all_keys, *alone] if timeline.all_keys and has_a_worse_side else []

    def explanation(self, given: int | None) -> Explanation:
        timeline, periods = self._timeline, self._timeline.periods
        series = series_of(timeline.by_period(())[self._path], by_jackknife=True)[()]
        terms = Terms(self._path, self._metric, periods, self._key_names)
        places, split = list(series), _split_in(series, given)
        if len(series) < FEWEST_PERIODS or split in (0, len(series)):
            return Explanation(terms, False, math.nan)
        change = find_change(list(series.values()), split)
        changed = change.p_value <= _LEVEL
        if not changed and given is None:
            return Explanation(terms, False, change.p_value, segments=self._dated_segments())
        positions = [places[own] if given is None else given for own in change[1:4]]
        sides = timeline.by_side(at := positions[0], ())[self._path]
        first, earliest, latest = (periods[own] for own in positions)
        before, after = sides[0,].value, sides[1,].value
        mix, rate = parts_of_change(timeline, self._path, at) or (None, None)
        return Explanation(
            terms._replace(is_consistent=change.step * (after - before) > 0),
            *(changed, change.p_value, first, earliest, latest, before, after),
            *(self._segments_around(at), mix, rate),
        )

    def _segments_around(self, at: int) -> Segments:
        records = (record for keys in self._cuts for record in ranked(self._tests_around(at, keys)))
        return Segments(sorted(records, key=lambda own: np.nan_to_num(own["p_value"], nan=2)))

    def _tests_around(self, at: int, keys: Keys) -> Iterator[_Test]:
        """Those of `worse_segments`. Without intervals, the periods show how a segment varies."""
        before, after = (Family(self._metric, {}) for _ in range(2))
        for (side, *segment), number in self._timeline.by_side(at, keys)[self._path].items():
            (after if side else before).groups[_group(segment)] = number.measure(True)
        if all(math.isnan(own.variance) for own in after.groups.values()):
            return self._tests_of_series(keys, at, rivals=len(after.groups))
        path = self._path_for(keys)
        return family_tests({path: after}, {path: before})

    def _dated_segments(self) -> Segments:
        rivals = sum(len(self._series(keys)) for keys in self._cuts)
        return ranked(
            own for keys in self._cuts for own in self._tests_of_series(keys, None, rivals)
        )

    def _series(self, keys: Keys) -> dict[Any, dict[int, Segment]]:
        return series_of(self._timeline.by_period(keys)[self._path], by_jackknife=False)

    def _tests_of_series(self, keys: Keys, at: int | None, rivals: int) -> Iterator[_Test]:
        changes, splits = {}, {}
        for segment, series in (every_series := self._series(keys)).items():
            places, split = list(series), _split_in(series, at)
            splits[segment] = at or 0
            if len(series) >= FEWEST_PERIODS and split not in (0, len(series)):
                own = find_change(list(series.values()), split, rivals=rivals, is_segment=True)
                changes[segment], splits[segment] = own, at or places[own.at]
        sides = self._timeline.around(splits, keys)[self._path]
        sign = 1 if self._metric.higher_is_better else -1
        for segment in (own for own in every_series if (1, *own) in sides):
            after, before = sides[1, *segment], sides.get((0, *segment))
            test = GroupTest(_group(segment), before.value if before else math.nan)
            if change := changes.get(segment):
                loss = sign * (test.baseline - after.value)
                p_value = change.p_value / (2 if at else 1)  # A date is sought for both directions.
                is_worse = loss > 0 > sign * change.step
                test = test._replace(loss=loss, p_value=p_value if is_worse else 1.0)
            date = () if at else (("at", change and self._timeline.periods[splits[segment]]),)
            yield (*self._path_for(keys), *date), after.measure(False), test

    def _path_for(self, keys: Keys) -> Path:
        """With several keys, `key` says which one a record is about, or is None for all of them."""
        if len(self._timeline.all_keys) < 2:
            return self._path
        names = self._key_names or range(1 + len(self._timeline.all_keys))
        return ("key", names[keys[0]] if len(keys) == 1 else None), *self._path


def _split_in(series: dict[int, Segment], at: int | None) -> int | None:
    return None if at is None else sum(place < at for place in series)


def _group(keys: Sequence[Any]) -> Any:
    return keys[0] if len(keys) == 1 else tuple(keys)
