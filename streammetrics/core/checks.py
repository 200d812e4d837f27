"""Checks for settings. Each returns a value's canonical form, or raises `UnusableValueError`."""

import math
import numbers
from collections.abc import Callable, Sized
from contextlib import suppress
from itertools import islice
from typing import Any, TypeAlias

import numpy as np

from streammetrics.values.scalars import (
    Label,
    UnusableValueError,
    is_scalar,
    plain_label,
    plain_scalar,
)

Check: TypeAlias = Callable[[Any], Any]

MOST_CUTS = 10_000
MOST_LABELS = 2**31 - 1  # No fewer, since the first release had no limit.


def flag(value: object) -> bool:
    """True or False."""
    if not isinstance(value, bool | np.bool_):
        raise UnusableValueError("but it must be True or False.")
    return bool(value)


def one_of(*choices: str | None) -> Check:
    """One of these strings."""

    def check(value: object) -> str | None:
        if not isinstance(value, str | None) or value not in choices:
            raise UnusableValueError(f"but it must be one of {', '.join(map(repr, choices))}.")
        return choices[choices.index(value)]

    return check


def whole(low: int, high: int = 2**31 - 1) -> Check:
    """An integer in a range, which includes its ends."""

    def check(value: Any) -> int:
        is_whole = isinstance(value, numbers.Integral) and not isinstance(value, bool)
        if not (is_whole and low <= value <= high):
            raise UnusableValueError(f"but it must be a whole number from {low:,} to {high:,}.")
        return int(value)

    return check


def number(low: float = -math.inf, high: float = math.inf, *, ends: bool = True) -> Check:
    """A finite number in a range, which includes its ends unless `ends` is false."""

    def check(value: object) -> float:
        plain = plain_scalar(value)
        if not isinstance(plain, int | float):
            raise UnusableValueError("but it must be a number.")
        if not (low <= plain <= high if ends else low < plain < high):
            span = f"from {low:g} to {high:g}" if ends else f"above {low:g} and below {high:g}"
            raise UnusableValueError(f"but it must be {span}.")
        return plain + 0.0  # Also turns -0.0 into 0.0.

    return check


def optional(check: Check) -> Check:
    """None, or what passes that check."""
    return lambda value: None if value is None else check(value)


def number_or_nan(value: object) -> float:
    return math.nan if plain_scalar(value) is None else float(number(0, 1)(value))


def at_most(most: int, values: Any, what: str) -> list[Any]:
    """The values as a list. Too many are refused unread, since an iterator may have no end."""
    with suppress(OverflowError):  # from the length of a huge range
        if not (isinstance(values, Sized) and len(values) > most):
            listed = list(islice(values, most + 1))
            if len(listed) <= most:
                return listed
    raise UnusableValueError(f"but it must hold at most {most:,} {what}.")


def label_list(values: Any, most: int = MOST_LABELS) -> tuple[Label, ...]:
    if is_scalar(values) or isinstance(values, set | frozenset):
        raise UnusableValueError("but it must be a list of labels, in order.")
    labels = tuple(map(plain_label, at_most(most, values, "labels")))
    if len({type(label) for label in labels}) > 1:
        raise UnusableValueError("which mixes strings and numbers. Convert them to one kind.")
    if not labels or len(set(labels)) != len(labels):
        raise UnusableValueError("but it must name at least one label, and none twice.")
    return labels


def score_list(values: Any) -> tuple[float, ...] | None:
    """Distinct finite numbers, ascending; None if there are none."""
    if is_scalar(values):
        raise UnusableValueError("but it must be a list of scores, such as [0.5].")
    scores = at_most(MOST_CUTS, values, "scores")
    return tuple(sorted(set(map(number(), scores)))) or None


def plain_data(value: object) -> object:
    """For settings that declare no check: anything that is stored and read back unchanged."""
    if isinstance(value, list | tuple):
        return tuple(map(plain_data, value))
    return value if isinstance(value, bool) else plain_scalar(value)
