"""Event times, as whole microseconds since the epoch."""

import datetime as dt
import time
from math import isfinite
from typing import Any, Protocol, TypeAlias

import numpy as np

from streammetrics.arrays.adapters import Array, object_array, to_column
from streammetrics.arrays.coded import Coded
from streammetrics.batch._batch import all_microseconds, is_none, microseconds
from streammetrics.errors import InputError
from streammetrics.values.scalars import UnusableValueError, is_missing, plain_scalar, refusal

Duration: TypeAlias = float | np.number[Any] | dt.timedelta | np.timedelta64
Time: TypeAlias = float | np.number[Any] | dt.date | np.datetime64
CalendarTime: TypeAlias = str | dt.date | np.datetime64

MICROSECONDS = 1_000_000

_EPOCH = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)
_FARTHEST = 4e12  # seconds: beyond any real time, and within int64 as microseconds
_NOT_A_TIME = "which is not a time. Pass epoch seconds, or a datetime or other timestamp."


class DurationSetting(Protocol):
    """Tells type checkers that a setting is given as a `Duration`, and read as seconds."""

    def __get__(self, instance: object, owner: object) -> float: ...
    def __set__(self, instance: object, value: Duration) -> None: ...


def seconds(length: Any) -> float:
    """The check for a setting that is a length of time."""
    if isinstance(length, np.timedelta64):
        length = length / np.timedelta64(1, "s")
    number = length.total_seconds() if isinstance(length, dt.timedelta) else plain_scalar(length)
    if not (isinstance(number, int | float) and 0 <= number <= _FARTHEST):
        raise UnusableValueError("but it must be seconds or a timedelta, from 0 to 4e12.")
    return round(number * MICROSECONDS) / MICROSECONDS


def now() -> int:
    return time.time_ns() // 1000


def read_time(value: Any, argument: str = "time", row: int | None = None) -> int | None:
    """One time, or None if it is missing."""
    if type(value) is float and isfinite(value):
        return microseconds(value)
    if type(value) is int and abs(value) < _FARTHEST:
        return value * MICROSECONDS
    if hasattr(value, "as_py"):
        value = value.as_py()
    if is_missing(value):
        return None
    if isinstance(value, np.datetime64):
        return None if np.isnat(value) else int(value.astype("M8[us]").astype(np.int64))
    if isinstance(value, dt.date):
        moment = value if isinstance(value, dt.datetime) else dt.datetime.combine(value, dt.time())
        aware = moment if moment.utcoffset() is not None else moment.replace(tzinfo=dt.UTC)
        return (aware - _EPOCH) // dt.timedelta(microseconds=1)
    try:
        number = plain_scalar(value)
    except UnusableValueError:
        number = ""
    if isinstance(number, str):
        raise refusal(argument, row, value, _NOT_A_TIME)
    return None if number is None else read_time(max(1 - _FARTHEST, min(number, _FARTHEST - 1)))


def read_times(values: Any) -> tuple[Array, Array]:
    """The times of a batch as int64, and which of them are missing."""
    if isinstance(values, Coded):
        times, missing = read_times(values.values)
        return times[values.codes], missing[values.codes]
    array = to_column("time", values)
    if array.ndim == 1 and array.dtype.kind == "M":
        return array.astype("M8[us]").astype(np.int64), np.isnat(array)
    are_whole = array.ndim == 1 and array.dtype.kind in "iu" and len(array)
    if are_whole and array.min() > -_FARTHEST and array.max() < _FARTHEST:
        # Not by way of floats, in which a large step count times a million would be rounded.
        return array.astype(np.int64) * MICROSECONDS, np.zeros(len(array), bool)
    if array.ndim == 1 and array.dtype.kind in "iuf":
        numbers = np.ascontiguousarray(array, np.float64)
        missing = np.isnan(numbers)
        known = all_microseconds(np.where(missing, 0.0, numbers) if missing.any() else numbers)
        if known is not None:
            return known, missing
    times = object_array([read_time(value, "time", row) for row, value in enumerate(array)])
    missing = is_none(times)
    return np.where(missing, 0, times).astype(np.int64), missing


def check_not_clipped(moment: int, argument: str, row: int | None = None) -> None:
    """Times too far from 0 were clipped when read, which only a huge `max_ahead` lets through."""
    if moment >= (_FARTHEST - 1) * MICROSECONDS:
        raise InputError(f"is past the limit of {_FARTHEST:g}. Use a larger unit.", argument, row)


def check_not_ahead(moment: int, max_ahead: float, argument: str, row: int | None = None) -> int:
    """The latest time allowed. One far in the future would empty a window for good."""
    latest = now() + round(max_ahead * MICROSECONDS)
    if moment > latest:
        raise InputError(
            f"is more than max_ahead={max_ahead:g} seconds ahead of the clock. Numbers are epoch "
            "seconds: if these are milliseconds, divide them by 1000, or for a table pass "
            'time_format="epoch_ms" (--time-format epoch_ms). If they count steps, raise '
            "max_ahead.",
            argument,
            row,
        )
    return latest


def as_datetime(microseconds: int) -> dt.datetime:
    return _EPOCH + dt.timedelta(microseconds=microseconds)
