"""Group names and row ids: a label each, or a tuple of labels."""

from typing import Any, TypeAlias

import numpy as np

from streammetrics.arrays.adapters import (
    Array,
    as_objects,
    frame_columns,
    is_from,
    to_array,
    to_column,
)
from streammetrics.arrays.coded import Coded, distinct_integers, distinct_values, encode
from streammetrics.arrays.columns import check_length
from streammetrics.arrays.instants import is_temporal, temporal_key
from streammetrics.batch._batch import is_plain_key, number_objects, scratch
from streammetrics.errors import InputError
from streammetrics.values.scalars import (
    Label,
    UnusableValueError,
    is_scalar,
    plain_label,
    plain_scalar,
    refusal,
)

Key: TypeAlias = Label | tuple[Label, ...]
KeyColumn: TypeAlias = Array | Coded
"""int64, or codes of distinct keys, with None for a missing one."""

_NOT_A_KEY = (
    "but it must be a string, a whole number, a date or time, or a tuple of them. "
    "To group by a continuous value, bucket it first."
)


def read_key(argument: str, value: Any, row: int | None = None) -> Key | None:
    """One key, or None if it or a part of it is missing."""
    if is_plain_key(value):
        return value
    parts = [value] if is_scalar(value) else as_objects(to_array(argument, value)).tolist()
    try:
        labels = list(map(_read_part, parts))
    except UnusableValueError:
        labels = []
    if not labels:
        raise refusal(argument, row, value, _NOT_A_KEY)
    known = tuple(label for label in labels if label is not None)
    if len(known) < len(labels):
        return None
    return known if len(known) > 1 else known[0]


def _read_part(part: Any) -> Label | None:
    """Dates, times, intervals and UUIDs become text, so that they can be stored and sorted."""
    if hasattr(part, "as_py"):
        part = part.as_py()
    elif type(part) is np.ndarray and part.ndim == 0:
        part = part[()]
    if is_temporal(part):
        return None if part != part else temporal_key(part)
    if is_from(part, "uuid", "UUID") or is_from(part, "pandas", "Interval"):
        return str(part)
    return None if plain_scalar(part) is None else plain_label(part)


def read_keys(argument: str, values: Any, rows: int, *, single: bool) -> KeyColumn:
    """A key for each row."""
    is_too_long_for_a_column = rows == 1 and isinstance(values, tuple) and len(values) > 1
    if single or is_scalar(values) or (is_too_long_for_a_column and all(map(is_scalar, values))):
        return Coded(np.zeros(rows, np.int64), [read_key(argument, values)])
    columns = [read_key_column(argument, column) for column in _columns(values) or [values]]
    for column in columns:
        check_length(argument, len(column), rows)
    return columns[0] if len(columns) == 1 else _as_tuples(list(map(as_coded, columns)))


def have_several_parts(keys: Any) -> bool:
    """Whether they are tuples, or the columns of a frame or a tuple. A matrix leaves it open."""
    if isinstance(keys, list):
        return any(type(key) is tuple for key in keys)
    return not isinstance(keys, np.ndarray) and (isinstance(keys, tuple) or bool(_columns(keys)))


def as_coded(keys: KeyColumn) -> Coded:
    if isinstance(keys, Coded):
        return keys
    distinct, codes = distinct_integers(keys)
    return Coded(codes, distinct.tolist())


def _as_tuples(columns: list[Coded]) -> Coded:
    codes, tuples = columns[0].codes, [(key,) for key in columns[0].values]
    for column in columns[1:]:
        width, keys = len(column.values), column.values.tolist()
        if width == 1 or len(tuples) == 1:  # A constant adds nothing to the other's codes.
            pairs, codes = np.arange(len(tuples) * width), codes if width == 1 else column.codes
        else:
            pairs, codes = distinct_integers(codes * width + column.codes)
        tuples = [(*tuples[pair // width], keys[pair % width]) for pair in pairs.tolist()]
    return without_repeats(codes, [None if None in key else key for key in tuples])


def without_repeats(codes: Array, keys: list[Any]) -> Coded:
    """The column of `keys[codes]`, with one code for each key."""
    if len(set(keys)) == len(keys):
        return Coded(codes, keys)
    numbers, distinct = number_objects(keys)
    return Coded(numbers[codes], distinct)


def _columns(values: Any) -> list[Any] | None:
    """Several keys given side by side: a data frame, a matrix, or a tuple of columns."""
    if isinstance(values, np.ndarray):
        columns = list(values.T) if values.ndim == 2 else []
    elif isinstance(values, tuple) and not any(is_scalar(v) or type(v) is tuple for v in values):
        columns = list(values)
    else:
        columns = [column for _, column in frame_columns(values) or ()]
    return columns if len(columns) > 1 else None


def read_key_column(argument: str, values: Any) -> KeyColumn:
    """The keys in one column."""
    coded = encode(values)
    if coded is None:
        array = to_column(argument, values)
        if array.ndim == 1 and np.can_cast(array.dtype, np.int64):
            # Keys index arrays once their range is known, so no other thread may refill them.
            own = scratch(len(array))
            own[:] = array
            return own
        coded = distinct_values(array)
    try:
        return without_repeats(coded.codes, [read_key(argument, key) for key in coded.values])
    except InputError:  # Reading row by row names the row, and passes over unused values.
        keys = [read_key(argument, key, row) for row, key in enumerate(coded)]
        return Coded(*number_objects(keys))
