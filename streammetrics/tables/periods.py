"""Calendar periods as group names: the local ISO text of each one's first instant.

Python looks at each hour or day of a batch, never at each row. Times are epoch seconds here.
"""

import datetime as dt
from bisect import bisect_left
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, NamedTuple, TypeAlias, get_args
from zoneinfo import ZoneInfo

import numpy as np

from streammetrics.arrays.adapters import Array
from streammetrics.arrays.coded import Coded
from streammetrics.arrays.times import MICROSECONDS, as_datetime, read_times
from streammetrics.errors import InputError, LimitError, Remedy, SettingError
from streammetrics.values.scalars import quote, refusal

Every: TypeAlias = Literal["hour", "day", "week", "month"]

_HOUR, _DAY = 3600, 86_400
_TICKS_A_SECOND = {"M8[s]": 1, "M8[ms]": 10**3, "M8[us]": 10**6, "M8[ns]": 10**9}
# From the year 1 to 5138. Milliseconds since 1973 lie beyond that, if they are read as seconds.
_SECONDS = range(-62_134_000_000, 10**11)
_OUT_OF_RANGE = (
    "which is not from the year 1 to 5138. Numbers are epoch seconds: for milliseconds, pass "
    'time_format="epoch_ms" (--time-format epoch_ms), or likewise epoch_us or epoch_ns.'
)


class _Span(NamedTuple):
    """Part of one period, in which the zone's offset does not change."""

    name: str
    end: int


@dataclass(frozen=True)
class Periods:
    every: Every
    zone: dt.tzinfo
    max_groups: int  # Past this, the accumulator would refuse them anyway.

    def __post_init__(self) -> None:
        if self.every not in get_args(Every):
            raise SettingError(
                f"every (--every) is {quote(self.every)}, but it must be one of {get_args(Every)}."
            )

    def of(self, times: Array | Coded) -> Coded:
        """The period of each time, or None where that is missing."""
        if not isinstance(times, Coded):
            return self._of_array(times)
        try:
            distinct = self._of_array(times.values)
        except InputError:  # Going by rows names the row, and passes over unused values.
            return self._of_array(np.asarray(times))
        is_one = len(distinct.values) == 1
        codes = np.zeros(len(times), np.int64) if is_one else distinct.codes[times.codes]
        return Coded(codes, distinct.values)

    def name_at(self, second: int) -> str:
        return _span_at(self, second).name

    def _of_array(self, times: Array) -> Coded:
        ticks, per_second, missing = _as_ticks(times)
        if missing.all():
            return Coded(np.zeros(len(times), np.int64), [None])
        if has_gaps := missing.any():
            ticks = np.where(missing, ticks[missing.argmin()], ticks)
        first, last = int(ticks.min()) // per_second, int(ticks.max()) // per_second
        if first not in _SECONDS or last not in _SECONDS:
            row = int(np.argmax(~missing & _is_outside(ticks // per_second)))
            value = str(times[row]) if times.dtype.kind == "M" else times[row]
            raise refusal("time", row, value, _OUT_OF_RANGE)
        periods = self._between(first, last, ticks, per_second)
        if not has_gaps:
            return periods
        return Coded(np.where(missing, len(periods.values), periods.codes), [*periods.values, None])

    def _between(self, first: int, last: int, ticks: Array, per_second: int) -> Coded:
        # Where the times are far apart, the spans between them are passed over.
        extent = (last - first) // _longest_span(self)
        is_sparse = extent > min(len(ticks) // 8 + 32, self.max_groups // 2)
        present = np.sort(ticks // per_second) if is_sparse else None
        spans = [_span_at(self, first)]
        numbers = {spans[0].name: 0}
        while (start := spans[-1].end) <= last:
            if present is not None:
                start = int(present[present.searchsorted(start)])
            spans.append(_span_at(self, start))
            numbers.setdefault(spans[-1].name, len(numbers))
            if is_sparse and len(numbers) > self.max_groups:
                raise LimitError(
                    f"The times fall in more than max_groups={self.max_groups:,} {self.every}s. "
                    f"Check their unit, or choose a longer period. {Remedy.MORE_GROUPS}"
                )
        codes = np.array([numbers[span.name] for span in spans])
        if len(numbers) == 1:
            return Coded(np.zeros(len(ticks), np.int64), list(numbers))
        ends = np.array([span.end for span in spans])
        # No span ends inside a step, so a table of the steps can stand in for a search by row.
        step = int(np.gcd.reduce(ends, initial=_DAY))
        if (last - first) // step > len(ticks):
            return Coded(codes[ends.searchsorted(ticks // per_second, "right")], list(numbers))
        starts = np.arange(first // step, last // step + 1) * step
        steps = ticks // (step * per_second)
        steps -= first // step
        return Coded(codes[ends.searchsorted(starts, "right")].take(steps), list(numbers))


def first_day(day: dt.date, every: str) -> str:
    """The name of the day, week or month that holds this day."""
    days_in = {"day": 0, "week": day.weekday(), "month": day.day - 1}[every]
    return (day - dt.timedelta(days_in)).isoformat()


def read_zone(name: Any) -> dt.tzinfo:
    """A zone by its name, or by a fixed offset such as +05:30."""
    try:
        if name.startswith(("+", "-")):
            return dt.timezone(dt.datetime.strptime(name, "%z").utcoffset() or dt.timedelta())
        return dt.UTC if name.upper() == "UTC" else ZoneInfo(name)
    except (AttributeError, KeyError, OSError, TypeError, ValueError):
        raise SettingError(
            f"tz (--tz) is {quote(name)}, which is no known time zone. Pass a name such as "
            "Europe/Berlin, or an offset such as +05:30. If this system has no list of zones, "
            "run: pip install tzdata"
        ) from None


def _as_ticks(times: Array) -> tuple[Array, int, Array]:
    """The times as int64, how many of those make a second, and which times are missing."""
    for kind, per_second in _TICKS_A_SECOND.items():
        if times.dtype == kind:
            return times.view(np.int64), per_second, times.view(np.int64) == np.iinfo(np.int64).min
    if times.dtype.kind == "i":
        return times.astype(np.int64, copy=False), 1, np.zeros(len(times), bool)
    microseconds, missing = read_times(times)
    return microseconds, MICROSECONDS, missing


def _is_outside(seconds: Array) -> Array:
    return np.asarray((seconds < _SECONDS.start) | (seconds >= _SECONDS.stop))


def _longest_span(periods: Periods) -> int:
    return _HOUR if periods.every == "hour" else _DAY


@lru_cache(2**14)
def _span_at(periods: Periods, second: int) -> _Span:
    def local(moment: int) -> dt.datetime:
        return as_datetime(moment * MICROSECONDS).astimezone(periods.zone)

    def has_same_offset(moment: int) -> bool:
        return local(moment).utcoffset() == now.utcoffset()

    now, length = local(second), _longest_span(periods)
    start = second - (now.hour * _HOUR + now.minute * 60 + now.second) % length
    end = start + length
    if not has_same_offset(end - 1):
        end = second + bisect_left(range(second, end), True, key=lambda t: not has_same_offset(t))
    if periods.every != "hour":
        return _Span(first_day(now.date(), periods.every), end)
    if not has_same_offset(start):  # The clocks were moved by part of an hour.
        start += bisect_left(range(start, second), True, key=has_same_offset)
    return _Span(local(start).isoformat(), end)
