"""Dates and times as group names and row ids, with one spelling for each instant.

Midnight in UTC is a date, `2026-03-29`. Any other instant is `2026-03-29T14:05:00+00:00`, with as
many decimals as it needs. A time without a zone is in UTC.
"""

from __future__ import annotations

import datetime as dt
import re
from collections.abc import Collection, Iterable, Iterator
from itertools import islice, product
from typing import TYPE_CHECKING, Any

import numpy as np

from streammetrics.arrays.adapters import is_from

if TYPE_CHECKING:
    from streammetrics.arrays.keys import Key

_TEMPORAL = dt.date, dt.time, dt.timedelta, np.datetime64, np.timedelta64

_INSTANT = re.compile(
    r"(?P<day>\d{4}[-/]\d\d[-/]\d\d)"
    r"(?:[ T](?P<clock>\d\d:\d\d(?::\d\d(?:[.,](?P<decimals>\d+))?)?)"
    r" ?(?:Z|UTC|(?P<offset>[+-]\d\d(?::?\d\d){0,2}))?)?",
    re.ASCII,
)
_CLOCK_WITH_DECIMALS = re.compile(r"(?:-?\d+ days \+?)?\d\d:\d\d:\d\d\.\d+", re.ASCII)
_UTC_SUFFIXES = ("", "Z", "+00:00", "+0000", "+00", " UTC")

# Known keys are read one by one only while they number at most this, and 64 for each new date.
_SCANNED_KEYS = 1000
_MOST_LOOKUPS = 10_000  # for one key, which may have several dates in it


def is_temporal(value: object) -> bool:
    return isinstance(value, _TEMPORAL) or is_from(value, "pandas", "Period")


def temporal_key(value: Any) -> str:
    """The key for a date, timestamp, time of day or duration, of Python, NumPy or pandas."""
    if isinstance(value, dt.timedelta | np.timedelta64):
        return _duration_key(value)
    if isinstance(value, np.datetime64) and value.dtype == "M8[h]":  # printed without minutes
        value = value.astype("M8[s]")
    return standard_spelling(str(value))


def standard_spelling(text: str) -> str:
    """The key for text that is a date or a time. Any other text is returned as it is."""
    if match := _INSTANT.fullmatch(text):
        return _instant_key(match) or text
    return text.rstrip("0").rstrip(".") if _CLOCK_WITH_DECIMALS.fullmatch(text) else text


def spelled_twice(new_keys: Iterable[Key], known_keys: Collection[Key]) -> tuple[Key, Key] | None:
    """A new key, and a new or known key that differs from it only in how it spells an instant.

    The cost follows the number of new keys. So where the known keys are many more, they are only
    searched for the usual spellings in UTC.
    """
    by_standard: dict[Key, Key] = {}
    for key in filter(_has_time, new_keys):
        first = by_standard.setdefault(_standard_key(key), key)
        if first != key:
            return key, first
    unknown = {standard: key for standard, key in by_standard.items() if key not in known_keys}
    if not unknown:
        return None
    candidates: Iterable[Key]
    if len(known_keys) <= _SCANNED_KEYS + 64 * len(unknown):
        candidates = filter(_has_time, known_keys)
    else:
        candidates = (key for new in unknown for key in _usual_keys(new) if key in known_keys)
    for known in candidates:
        if (standard := _standard_key(known)) in unknown:
            return unknown[standard], known
    return None


def spelled_twice_message(first: Key, second: Key) -> str:
    """The warning for a pair that `spelled_twice` found."""
    return (
        f"The groups {first!r} and {second!r} are one time spelled in two ways, and count as two "
        f"groups. Spell it {_standard_key(first)!r} everywhere; if a state was scored from files "
        "by an earlier release, score those files again."
    )


def _instant_key(match: re.Match[str]) -> str | None:
    day, clock = match["day"].replace("/", "-"), (match["clock"] or "00:00")[:8]
    try:
        moment = dt.datetime.fromisoformat(f"{day}T{clock}{match['offset'] or 'Z'}")
        day, clock = moment.astimezone(dt.UTC).isoformat()[:19].split("T")
    except (ValueError, OverflowError):
        return None
    # The decimals stay text, since a datetime would drop nanoseconds.
    clock += f".{match['decimals'] or ''}".rstrip("0").rstrip(".")
    return day if clock == "00:00:00" else f"{day}T{clock}+00:00"


def _duration_key(duration: Any) -> str:
    """As pandas writes a duration to CSV: `1 days 02:00:00`."""
    exact = duration.to_timedelta64() if hasattr(duration, "to_timedelta64") else duration
    days, rest = divmod(np.timedelta64(exact), np.timedelta64(1, "D"))
    clock = str(np.datetime64(0, "ns") + rest).partition("T")[2]
    return standard_spelling(f"{days} days {'+' if days < 0 else ''}{clock}")


def _has_time(key: Key) -> bool:
    if isinstance(key, str):
        return key[:1].isdigit() and bool(_INSTANT.match(key) or _CLOCK_WITH_DECIMALS.match(key))
    return isinstance(key, tuple) and any(map(_has_time, key))


def _standard_key(key: Any) -> Any:
    if isinstance(key, tuple):
        return tuple(map(_standard_key, key))
    return standard_spelling(key) if isinstance(key, str) else key


def _usual_keys(standard: Key) -> Iterator[Key]:
    if isinstance(standard, tuple):
        return islice(product(*map(_usual_spellings, standard)), _MOST_LOOKUPS)
    return _usual_spellings(standard)


def _usual_spellings(standard: Any) -> Iterator[Any]:
    """How Arrow, pandas, polars and databases write an instant in UTC."""
    yield standard
    if not isinstance(standard, str) or not (match := _INSTANT.fullmatch(standard)):
        return
    seconds, decimals = (match["clock"] or "00:00:00")[:8], match["decimals"] or ""
    clocks = [f"{seconds}.{decimals:0<{digits}}" for digits in (3, 6, 9)]
    clocks += [match["clock"]] if decimals else [seconds, seconds.removesuffix(":00")]
    for separator, clock, suffix in product(" T", clocks, _UTC_SUFFIXES):
        yield f"{match['day']}{separator}{clock}{suffix}"
