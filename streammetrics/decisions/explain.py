"""`explain`: whether a metric changed, when, and in which segments."""

import datetime as dt
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from streammetrics.arrays.times import CalendarTime
from streammetrics.core.accumulator import Accumulator
from streammetrics.decisions.changes import FEWEST_PERIODS, LEVEL, find_change
from streammetrics.decisions.explanation import Explanation, Remarks
from streammetrics.decisions.phrases import Phrases
from streammetrics.decisions.ratios import parts_of_change
from streammetrics.decisions.segment_changes import SegmentChanges
from streammetrics.decisions.segments import Path, path_of
from streammetrics.decisions.timeline import Timeline, series_of, split_in
from streammetrics.errors import SettingError
from streammetrics.tree.composite import levels_of, nested
from streammetrics.values.period_names import start_of
from streammetrics.values.scalars import quote


def explain(
    state: Accumulator, at: CalendarTime | None = None, *, key_names: Sequence[str] | None = None
) -> Any:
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
    found = [(path_of(dict(path)), own) for path, own in explanations(timeline, at, key_names)]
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
        yield path, _explanation(timeline, path, key_names, split)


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


def _explanation(
    timeline: Timeline, path: Path, key_names: Sequence[str] | None, given: int | None
) -> Explanation:
    periods, numbers = timeline.periods, timeline.by_period(())[path]
    phrases = Phrases(path, timeline.whole[path][()].reading.plain, periods, key_names)
    series = series_of(numbers, by_jackknife=True)[()]
    split = None if given is None else split_in(series, given)
    if why := _why_untested(timeline, path, len(series), split):
        return Explanation(phrases, Remarks(why), False, math.nan)
    change, places = find_change(list(series.values()), split), list(series)
    changed, segments = change.p_value <= LEVEL, SegmentChanges(timeline, path, key_names)
    undefined = [periods[place] for (place,) in sorted(numbers) if place not in series]
    if not changed and given is None:
        records, worse, remarks = segments.by_themselves()
        remarks = remarks._replace(undefined=undefined)
        return Explanation(phrases, remarks, False, change.p_value, segments=records, worse=worse)
    at, earliest, latest = (places[own] if given is None else given for own in change[1:4])
    before, after = (timeline.by_side(at, ())[path][side,].value for side in (0, 1))
    records, worse, remarks = segments.around(
        at, None if given else range(earliest - 1, latest + 2)
    )
    mix, rate = parts_of_change(timeline, path, at) or (None, None)
    return Explanation(
        phrases,
        remarks._replace(undefined=undefined, is_consistent=change.step * (after - before) > 0),
        *(changed, change.p_value, periods[at], periods[earliest], periods[latest], before, after),
        *(records, mix, rate, worse),
    )


def _why_untested(timeline: Timeline, path: Path, defined: int, split: int | None) -> str | None:
    value = timeline.whole[path][()].value
    if math.isinf(value):
        return "it is infinite"
    if value and math.isclose(timeline.doubled[path][()].value, 2 * value, rel_tol=0.01):
        return "it is a total, which grows with the rows"
    if defined < FEWEST_PERIODS:
        return f"fewer than {FEWEST_PERIODS} periods define it"
    return "no period on one side of the date defines it" if split in (0, defined) else None
