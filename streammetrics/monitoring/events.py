"""The parts of a logged event, as plain data that the caller cannot change while it waits."""

from collections.abc import Mapping
from math import isfinite
from typing import Any

from streammetrics.core.leaf import Leaf
from streammetrics.errors import InputError
from streammetrics.inputs.arrays import to_array, with_own_labels
from streammetrics.inputs.keys import Key, is_plain_key, read_key
from streammetrics.inputs.scalars import (
    MISSING,
    UnusableValueError,
    is_scalar,
    plain_scalar,
    plain_scores,
    refusal,
)


def required_key(argument: str, value: Any) -> Key:
    key = read_key(argument, value)
    if key is None:
        raise InputError("is missing or NaN. Pass a string or a whole number.", argument)
    return key


def own_value(argument: str, value: Any, reader: Leaf) -> Any:
    """One row's truth or prediction."""
    if (type(value) is float and isfinite(value)) or type(value) is bool:
        return value
    if type(value) is not tuple and is_plain_key(value):
        return value
    try:
        plain = _plain(argument, with_own_labels(value))
    except UnusableValueError as error:
        raise refusal(argument, None, value, str(error)) from None
    # A list is one row's references or class scores. Elsewhere it would be read as a batch.
    if isinstance(plain, list) and argument != ("y_true" if reader._reads_text else "y_pred"):
        raise refusal(argument, None, value, "but an id stands for one row. Log each by itself.")
    if plain is None and not reader._omits_missing:
        raise InputError(MISSING, argument)
    return plain


def _plain(argument: str, value: Any) -> Any:
    if isinstance(value, Mapping):
        return plain_scores(value)
    if is_scalar(value):
        return plain_scalar(value)
    items = list(map(plain_scalar, to_array(argument, value).tolist()))
    return None if None in items else items
