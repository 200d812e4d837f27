"""Whether a column holds numbers, categories, or nothing that a profile should describe."""

import re
from collections.abc import Sequence
from contextlib import suppress
from enum import StrEnum
from typing import Any

import numpy as np

from streammetrics.arrays.adapters import Array, is_from
from streammetrics.arrays.instants import is_temporal
from streammetrics.tables.time_text import read_time_text
from streammetrics.values.scalars import UnusableValueError, is_scalar
from streammetrics.values.text import MISSING_WORDS, TRUTH_WORDS, read_number


class Kind(StrEnum):
    NUMERIC = "numeric"
    CATEGORICAL = "categorical"
    IDS = "ids"
    TIMES = "times"
    TEXT = "free text"
    LISTS = "lists"
    EMPTY = "no values in the reference"


_READ_VALUES = 200  # of the distinct ones
_FEW_CATEGORIES, _MANY_CATEGORIES = 20, 100
_FEWEST_IDS = 5
_LONGEST_CATEGORY = 100  # characters, on average
_WORDS = {*TRUTH_WORDS, *MISSING_WORDS}  # which `read_number` takes too

_ID_NAME = re.compile(
    r".*[a-z](Id|ID)|(?i:(.*[\W_])?(id|uuid|guid)|unnamed: \d+|__index_level_\d+__"
    r"|order|user|customer|account|session|request|row|index|key)"
)
_CODE = re.compile(r"\s*0\d")
_WITH_THOUSANDS = re.compile(r"\s*[+-]?\d{1,3}([.,]\d{3})+([.,]\d+)?\s*")
_DATE_OR_CLOCK = re.compile(r"\s*(\d\d?[-/]\d\d?[-/]\d\d|\d\d?\.\d\d?\.\d{4}|\d\d?:\d\d)")
_LEAST_HASH = 1e14
_EPOCH_SECONDS = 1e9, 2.5e9  # from 2001 to 2049
_LONGEST_SPAN = 1e8  # three years, for times whose name does not say what they are
_TIME_NAME = re.compile(r"(?i)time|date|epoch|(^|[\W_])(ts|at)$")


def kind_of(name: str, values: Sequence[Any]) -> Kind:
    """From the first values of a column, without the missing ones."""
    if not values:
        return Kind.EMPTY
    if any(isinstance(own, dict) or not is_scalar(own) for own in values[:_READ_VALUES]):
        return Kind.LISTS
    distinct = list(dict.fromkeys(own for own in values if type(own) not in (list, dict)))
    some, are_unique = distinct[:_READ_VALUES], len(distinct) == len(values) >= _FEWEST_IDS
    if all(map(_is_time, some)):
        return Kind.TIMES
    is_varied = are_unique or len(distinct) > max(_FEW_CATEGORIES, len(values) / 2)
    if _ID_NAME.fullmatch(name) and not any(map(_has_fraction, some)):
        return Kind.IDS if is_varied or len(distinct) > _MANY_CATEGORIES else Kind.CATEGORICAL
    if are_numbers(values):
        return _kind_of_numbers(name, values, are_unique)
    if is_varied or np.mean([len(str(own)) for own in some]) > _LONGEST_CATEGORY:
        return Kind.TEXT if any(" " in str(own).strip() for own in some) else Kind.IDS
    return Kind.CATEGORICAL


def named_kind(name: str, values: Sequence[Any]) -> Kind:
    """For a column that was asked for, and so is numeric or categorical whatever it holds."""
    if (kind := kind_of(name, values)) in (Kind.NUMERIC, Kind.CATEGORICAL):
        return kind
    return Kind.NUMERIC if are_numbers(values) else Kind.CATEGORICAL


def are_numbers(values: Sequence[Any]) -> bool:
    """A few words among many numbers are faults, for the reader to name. 007 is a code."""
    some = list(dict.fromkeys(filter(_is_plain, values[: 5 * _READ_VALUES])))[:_READ_VALUES]
    if not some or any(isinstance(own, str) and _CODE.match(own) for own in some):
        return False
    if all(isinstance(own, bool) or str(own).strip().lower() in _WORDS for own in some):
        return False
    share = np.mean(list(map(_is_number, some)))
    return bool(share == 1 or (share > 0.9 and len(some) > _FEW_CATEGORIES))


def _is_plain(value: Any) -> bool:
    return isinstance(value, str | int | float) or is_from(value, "decimal", "Decimal")


def _is_number(value: Any) -> bool:
    if not isinstance(value, str):
        return True
    return not isinstance(read_number(value), str) or bool(_WITH_THOUSANDS.fullmatch(value))


def _has_fraction(value: Any) -> bool:
    number = read_number(value) if isinstance(value, str) else value
    return isinstance(number, float) and not number.is_integer()


def _is_time(value: Any) -> bool:
    if not isinstance(value, str):
        return is_temporal(value)
    with suppress(UnusableValueError):
        return is_temporal(read_time_text(value, None))
    return bool(_DATE_OR_CLOCK.match(value))


def _kind_of_numbers(name: str, values: Sequence[Any], are_unique: bool) -> Kind:
    try:
        numbers = np.array(values, np.float64)
    except (ValueError, TypeError, OverflowError):
        return Kind.NUMERIC
    low, high = _EPOCH_SECONDS
    longest = high - low if _TIME_NAME.search(name) else _LONGEST_SPAN
    for least, most in (
        (numbers.min() / unit, numbers.max() / unit) for unit in (1, 1e3, 1e6, 1e9)
    ):
        if low <= least and most < min(high, least + longest):
            return Kind.TIMES
    if not np.isfinite(numbers).all() or (numbers % 1).any():
        return Kind.NUMERIC
    if _are_dates_without_dashes(numbers):
        return Kind.TIMES
    are_hashes = np.median(np.abs(numbers)) > _LEAST_HASH
    return Kind.IDS if are_hashes or (are_unique and _look_assigned(numbers)) else Kind.NUMERIC


def _are_dates_without_dashes(numbers: Array) -> bool:
    parts = (numbers // 10_000, 1970, 2100), (numbers // 100 % 100, 1, 12), (numbers % 100, 1, 31)
    return all(low <= own.min() and own.max() <= high for own, low, high in parts)


def _look_assigned(numbers: Array) -> bool:
    """Distinct whole numbers that count up, or are too dense to be distinct by chance."""
    count, steps = len(numbers), np.diff(numbers)
    counts_up = (steps == 1).all() or (count > _FEW_CATEGORIES and (steps > 0).all())
    return bool(counts_up or np.ptp(numbers) < count**2 / 20)
