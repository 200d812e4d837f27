"""Single values: what counts as a number, a label, class scores, or missing."""

import math
import numbers
import reprlib
import sys
from collections.abc import Callable, Iterable, Mapping
from itertools import filterfalse
from typing import Any, TypeAlias

import numpy as np

from streammetrics.errors import InputError

Label: TypeAlias = str | int
Scalar: TypeAlias = str | int | float | None

INTEGERS = range(-(2**63), 2**64)
LARGEST_FLOAT_LABEL = 2**53
# Stands in for a class logit of -inf, so that compiled loops see only finite numbers.
RULED_OUT = -sys.float_info.max
INFINITE = "which is not finite. Remove the row, or clip the value."
MINUS_INFINITY = "A class logit may be -inf where every metric has from_logits=True."


class UnusableValueError(Exception):
    """Says what is wrong with a value, as in "but it must be odd." The catcher names the value."""


def refusal(argument: str, row: int | None, value: object, problem: str) -> InputError:
    """The error that quotes a value and says what is wrong with it."""
    if isinstance(value, np.ndarray | np.number | np.str_):
        value = value.tolist()
    return InputError(f"is {quote(value)}, {problem}", argument, row)


def quote(value: object) -> str:
    if isinstance(value, int) and value.bit_length() > 128:
        return f"an integer of {value.bit_length()} bits"
    return reprlib.repr(value)


def is_scalar(value: object) -> bool:
    if isinstance(value, str | bytes | Mapping):
        return True
    is_container = hasattr(value, "__iter__") or hasattr(value, "shape")
    return not is_container or getattr(value, "ndim", None) == 0


def plain_scalar(value: Any) -> Scalar:
    """A string, a finite number, or None for any kind of missing value."""
    if isinstance(value, str | bytes):
        return _plain_text(value)
    if isinstance(value, np.datetime64 | np.timedelta64 | complex | np.complexfloating):
        raise UnusableValueError("which is neither a real number nor a string. Convert it to one.")
    if isinstance(value, numbers.Integral | np.bool_) and int(value) in INTEGERS:
        return int(value)
    if isinstance(value, numbers.Number):
        return _plain_real(value)
    if is_missing(value):
        return None
    if hasattr(value, "as_py"):
        return plain_scalar(value.as_py())
    if getattr(value, "ndim", None) == 0:
        return plain_scalar(value[()] if isinstance(value, np.ndarray) else value.item())
    raise UnusableValueError("which is neither a number nor a string. Convert it to one.")


def plain_logit(value: Any) -> Scalar:
    """Like `plain_scalar`, but -inf is allowed."""
    number = value.item() if getattr(value, "ndim", None) == 0 else value
    return RULED_OUT if isinstance(number, float) and number == -math.inf else plain_scalar(value)


def is_missing(value: object) -> bool:
    if isinstance(value, float | np.floating):
        return math.isnan(value)
    if value is None:
        return True
    pandas, masked = sys.modules.get("pandas"), sys.modules.get("numpy.ma")
    return (pandas is not None and (value is pandas.NA or value is pandas.NaT)) or (
        masked is not None and value is masked.masked
    )


def is_unicode(texts: Iterable[str]) -> bool:
    """Whether the strings can be saved, which a lone surrogate cannot."""
    try:
        "".join(filterfalse(str.isascii, texts)).encode()
    except UnicodeError:
        return False
    return True


def _plain_text(value: str | bytes) -> str:
    try:
        return (value if isinstance(value, bytes) else value.encode()).decode()
    except UnicodeError:
        raise UnusableValueError("which is not valid Unicode text. Decode it first.") from None


def _plain_real(value: Any) -> float | None:
    try:
        number = float(value)
    except OverflowError:
        number = math.inf
    except ValueError:  # a signalling NaN
        return None
    if math.isinf(number):
        raise UnusableValueError(INFINITE)
    if math.isnan(number):
        return None
    # A decimal id is exact, where its float would not be.
    is_id = not isinstance(value, float | np.floating) and value == int(value)
    return int(value) if is_id and int(value) in INTEGERS else number


def plain_label(value: object) -> Label:
    """The label that a value stands for: `True`, `1` and `1.0` are all `1`."""
    label = plain_scalar(value)
    if isinstance(label, float) and label.is_integer() and abs(label) <= LARGEST_FLOAT_LABEL:
        return int(label)
    if label is None or isinstance(label, float):
        raise UnusableValueError("which is neither a string nor a 64-bit integer.")
    return label


def plain_scores(
    scores: Mapping[Any, Any], read_score: Callable[[Any], Scalar] = plain_scalar
) -> dict[Label, float] | None:
    """A fresh `{label: score}`, or None if any score is missing."""
    try:
        plain = {plain_label(label): read_score(score) for label, score in scores.items()}
    except UnusableValueError:
        raise UnusableValueError(
            "but class scores must map labels (strings or integers) to finite numbers. "
            + MINUS_INFINITY
        ) from None
    if any(isinstance(score, str) for score in plain.values()):
        raise UnusableValueError("but class scores must be numbers. Convert them.")
    known = {label: float(score) for label, score in plain.items() if score is not None}
    return known if len(known) == len(plain) else None
