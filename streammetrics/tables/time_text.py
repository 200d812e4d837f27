"""One cell of text as a date, a time or a number."""

import contextlib
import datetime as dt
import re
from collections.abc import Sequence
from itertools import repeat
from operator import floordiv, sub
from typing import Any

import numpy as np

from streammetrics.arrays.adapters import Array
from streammetrics.errors import SettingError
from streammetrics.values.scalars import UnusableValueError, quote
from streammetrics.values.text import MISSING_WORDS

EPOCH_UNITS = {"epoch_ms": 10**3, "epoch_us": 10**6, "epoch_ns": 10**9}
LONGEST_FORMAT = 200

_MONTHS = (
    *("JANUARY", "FEBRUARY", "MARCH", "APRIL", "MAY", "JUNE", "JULY"),
    *("AUGUST", "SEPTEMBER", "OCTOBER", "NOVEMBER", "DECEMBER"),
)
_NUMBER = re.compile(r"[+-]?(\d++[.,]?\d*|[.,]\d+)(E[+-]?\d+)?", re.ASCII)
# `fromisoformat` can skip an AM or PM before an offset.
_USUAL = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:[^Mm]*")
_MOST_DIGITS = len(str(2**63))
_WEEKDAY = r"(?:(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*,? )?"
_CLOCK = (
    r"(?:(?:[ T:]|, )(?P<hour>\d\d?)(?P<rest>:\d\d(?::\d\d(?:[.,]\d+)?)?) ?(?P<half>[AP]M)?"
    r" ?(?:Z|UTC|GMT|(?P<offset>[+-]\d\d(?::?\d\d)?)(?: [A-Z]{3,5})?)?)?"
)
_SPELLINGS = [
    re.compile(_WEEKDAY + date + _CLOCK, re.ASCII)
    for date in (
        r"(?P<year>\d{4})[-/.](?P<month>\d\d?|[A-Z]{3,})[-/.](?P<day>\d\d?)",
        r"(?P<day>\d\d?)\.?[-/ ]?(?P<month>[A-Z]{3,})[.,]?[-/ ]?(?P<year>\d{4})",
        r"(?P<month>[A-Z]{3,})\.? (?P<day>\d\d?),? (?P<year>\d{4})",
    )
]
_LEAP_SECOND = re.compile(r"(?:(?<=\d:(?:59|29|44):)|(?<=T\d\d(?:59|29|44)))60(?!\d)([.,]\d+)?")
_DATE_AND_OFFSET = re.compile(r"\d{4}[-/.]\d\d[-/.]\d\d([+-](0\d|1[0-4]):?(00|30|45)|\+\d\d)")
_OFFSET_OR_CLOCK = (
    "which is a date with either a zone's offset or a time of day. For an offset, pass "
    'time_format="%Y-%m-%d%z" (--time-format), and for a time "%Y-%m-%d-%H:%M".'
)
_NOT_A_TIME = (
    "but a time must be epoch seconds, name its month, or start with its year: 2024-03-31 14:05. "
    'For any other, pass its format, such as time_format="%d/%m/%Y %H:%M" if the day comes first '
    '(--time-format "%d/%m/%Y %H:%M"), or "%m/%d/%Y %H:%M" if the month does.'
)


def check_time_format(time_format: str) -> None:
    with contextlib.suppress(TypeError, ValueError, re.error):
        if time_format in EPOCH_UNITS:
            return
        if len(time_format) <= LONGEST_FORMAT and re.search("%[YyGcx]", time_format):
            sample = dt.datetime(2024, 3, 31, tzinfo=dt.UTC).strftime(time_format)
            dt.datetime.strptime(sample, time_format)
            return
    raise SettingError(
        f"time_format (--time-format) is {quote(time_format)}, but it must be a strptime format "
        f'with a year, such as "%d/%m/%Y %H:%M", of at most {LONGEST_FORMAT} characters, '
        f"or one of {', '.join(EPOCH_UNITS)}."
    )


def read_iso_times(texts: Sequence[Any]) -> Array | None:
    """Quickly, if all have the usual spelling, such as 2024-03-31T14:05:00Z; else None."""
    with contextlib.suppress(ValueError, TypeError):  # or if only some have a zone
        if texts and all(map(_USUAL.fullmatch, texts)):
            times = list(map(dt.datetime.fromisoformat, texts))
            epoch = dt.datetime(1970, 1, 1, tzinfo=times[0].tzinfo and dt.UTC)
            ticks = map(floordiv, map(sub, times, repeat(epoch)), repeat(dt.timedelta.resolution))
            return np.fromiter(ticks, np.int64).view("M8[us]")
    return None


def read_time_text(cell: str, pattern: str | None) -> dt.date | int | float | None:
    """A `datetime` if it has a time of day, and None if it is missing."""
    if not pattern and _USUAL.fullmatch(cell):
        with contextlib.suppress(ValueError):
            return dt.datetime.fromisoformat(cell)
    text = " ".join(cell.split()).strip('"')
    if text.lower() in MISSING_WORDS or text == "NaT":
        return None
    if not pattern and _DATE_AND_OFFSET.fullmatch(text):
        raise UnusableValueError(_OFFSET_OR_CLOCK)
    # Epoch time has no leap seconds, so one stays in the minute that it ends.
    text = _LEAP_SECOND.sub(r"59\1" if pattern else "59.999999", text)
    try:
        return _by_pattern(text, pattern) if pattern else _by_spelling(text.upper())
    except ValueError:
        mismatch = f"which is no time in time_format (--time-format) {pattern!r}. Change either."
        raise UnusableValueError(mismatch if pattern else _NOT_A_TIME) from None


def _by_pattern(text: str, pattern: str) -> dt.date:
    moment = dt.datetime.strptime(text, pattern)
    return moment if re.search("%[HIXcz]", pattern) else moment.date()


def _by_spelling(text: str) -> dt.date | int | float:
    if _NUMBER.fullmatch(text):
        is_whole = text.isdigit() and len(text) <= _MOST_DIGITS
        return int(text) if is_whole else float(text.replace(",", "."))
    if match := next(filter(None, (spelling.fullmatch(text) for spelling in _SPELLINGS)), None):
        return _from_parts(match)
    text = re.sub(r"^(\d{4})[/.](\d\d)[/.]", r"\1-\2-", text)
    with contextlib.suppress(ValueError):
        return dt.date.fromisoformat(text)  # such as 2026-W13-1
    return dt.datetime.fromisoformat(text.replace(" UTC", "Z"))


def _from_parts(parts: re.Match[str]) -> dt.date:
    date = dt.date(int(parts["year"]), _month(parts["month"]), int(parts["day"]))
    if parts["hour"] is None:
        return date
    hour = int(parts["hour"])
    if parts["half"] and hour <= 12:
        hour = hour % 12 + 12 * (parts["half"] == "PM")
    return dt.datetime.fromisoformat(f"{date}T{hour:02}{parts['rest']}{parts['offset'] or ''}")


def _month(text: str) -> int:
    named = (number for number, name in enumerate(_MONTHS, 1) if name.startswith(text))
    return next(named, None) or int(text)
