"""Group names and row ids: a label each, or a tuple of labels."""

from typing import Any, TypeAlias

import numpy as np

from streammetrics.errors import InputError
from streammetrics.inputs.arrays import Array, frame_columns, is_from, object_array, to_array
from streammetrics.inputs.batches import check_length
from streammetrics.inputs.columns import read_flat
from streammetrics.inputs.scalars import (
    Label,
    UnusableValueError,
    is_scalar,
    is_unicode,
    plain_label,
    plain_scalar,
    refusal,
)

Key: TypeAlias = Label | tuple[Label, ...]


def is_plain_key(value: object) -> bool:
    """Whether a value is a key just as it stands."""
    if type(value) is int:
        return -0x8000_0000_0000_0000 <= value <= 0xFFFF_FFFF_FFFF_FFFF
    if type(value) is str:
        return value.isascii() or is_unicode([value])
    if type(value) is not tuple or len(value) < 2:
        return False
    return tuple not in map(type, value) and all(map(is_plain_key, value))


def read_key(argument: str, value: Any, row: int | None = None) -> Key | None:
    """One key, or None if it or a part of it is missing."""
    if is_from(value, "uuid", "UUID"):
        return str(value)
    parts = [value] if is_scalar(value) else to_array(argument, value).tolist()
    try:
        labels = [None if plain_scalar(part) is None else plain_label(part) for part in parts]
    except UnusableValueError:
        labels = []
    if not labels:
        problem = "but it must be a string, a whole number, or a tuple of them. Bin measurements."
        raise refusal(argument, row, value, problem)
    known = tuple(label for label in labels if label is not None)
    if len(known) < len(labels):
        return None
    return known if len(known) > 1 else known[0]


def read_keys(argument: str, values: Any, rows: int, *, single: bool) -> Array:
    """A key for each row, as int64 or as objects with None where one is missing."""
    if single or is_scalar(values):
        return np.repeat(object_array([read_key(argument, values)]), rows)
    columns = _columns(values)
    if columns is None:
        keys = _read_column(argument, values)
    else:
        parts = [_read_column(argument, column) for column in columns]
        for part in parts:
            check_length(argument, len(part), rows)
        together = zip(*(part.tolist() for part in parts), strict=True)
        keys = object_array([None if None in key else key for key in together])
    check_length(argument, len(keys), rows)
    return keys


def _columns(values: Any) -> list[Any] | None:
    """Several keys given side by side: a data frame, a matrix, or a tuple of columns."""
    if (named := frame_columns(values)) is not None:
        columns = [column for _, column in named]
    elif isinstance(values, np.ndarray) and values.ndim == 2:
        columns = list(values.T)
    elif isinstance(values, tuple) and not any(is_scalar(v) or type(v) is tuple for v in values):
        columns = list(values)
    else:
        return None
    return columns if len(columns) > 1 else None


def _read_column(argument: str, values: Any) -> Array:
    try:
        array = read_flat(argument, values)
    except InputError:
        array = to_array(argument, values)  # perhaps of tuples
    if array.ndim == 1 and array.dtype == np.int64:
        return array
    items = array.tolist()
    try:
        distinct = {item: read_key(argument, item) for item in set(items) if item == item}
        return object_array(list(map(distinct.get, items)))
    except (InputError, TypeError):
        return object_array([read_key(argument, item, row) for row, item in enumerate(items)])


def kinds_of(key: Key) -> tuple[bool, ...]:
    """Keys can be sorted together, and told apart in text, only if these are the same."""
    return tuple(isinstance(part, str) for part in (key if isinstance(key, tuple) else (key,)))
