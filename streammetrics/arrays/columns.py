"""One argument of `update` as a plain array, whatever form it came in.

A plain array holds int64, float64 (NaN where missing), or objects: strings, numbers, dicts of
class scores, and None where missing. Class scores may also be a float64 matrix.
"""

import contextlib
from collections.abc import Callable, Mapping, Set
from typing import Any, TypeAlias

import numpy as np

from streammetrics.arrays.adapters import Array, object_array, to_array, with_own_labels
from streammetrics.arrays.coded import Coded, encode
from streammetrics.batch._batch import NAN, ScoresInPlace, is_none, numbers_alike
from streammetrics.errors import InputError
from streammetrics.values.scalars import (
    LARGEST_FLOAT_LABEL,
    Scalar,
    UnusableValueError,
    is_missing,
    is_scalar,
    is_unicode,
    plain_scalar,
    plain_scores,
    refusal,
)

AnyColumn: TypeAlias = Array | Coded | ScoresInPlace
ReadScore: TypeAlias = Callable[[Any], Scalar]

_SEVERAL_TRUTHS = (
    "but this metric takes one value for each row. For masks or tokens, wrap it in Elementwise; "
    "for several labels or outputs, in MultiOutput, and move any average= there. SubsetAccuracy "
    "counts the rows that are wholly right. Turn one-hot rows into labels with argmax."
)


def check_length(argument: str, length: int, rows: int) -> None:
    if length != rows:
        raise InputError.wrong_length(argument, length, rows, first="y_true")


def read_strings(values: object) -> Coded | None:
    """A string or categorical column as codes of valid strings and None, if that is all it has."""
    coded = encode(values)
    if coded is None:
        return None
    texts = [value for value in coded.values if value is not None]
    return coded if set(map(type, texts)) == {str} and is_unicode(texts) else None


def read_array(argument: str, values: object, read_score: ReadScore = plain_scalar) -> Array:
    """A plain array of one or two dimensions; `(n, 1)` becomes `(n,)`."""
    array = to_array(argument, values)
    if array.dtype == object and array.ndim == 1:
        array = _from_objects(argument, array.tolist(), read_score)
    elif array.ndim not in (1, 2):
        raise InputError(f"has shape {array.shape}. Pass one row for each sample.", argument)
    elif array.dtype.kind == "f":
        with np.errstate(over="ignore"):
            array = array.astype(np.float64, copy=False)
    elif array.dtype.kind in "bi" or (array.dtype.kind == "u" and array.max(initial=0) < 2.0**63):
        array = array.astype(np.int64, copy=False)
    elif array.dtype.kind in "uOUST":
        array = _from_objects(argument, array.tolist(), read_score)
    else:
        raise InputError(f"holds {array.dtype}. Convert it to real numbers or strings.", argument)
    if array.ndim == 1:
        return array
    return array[:, 0] if array.shape[1] == 1 else array.astype(np.float64, copy=False)


def read_flat(argument: str, values: object) -> Array:
    """A plain array with one value for each row."""
    array = to_array(argument, values)
    if argument == "y_true" and _has_several_a_row(array):
        found = f"shape {array.shape}" if array.ndim > 1 else "several values in a row"
        raise InputError(f"has {found}, {_SEVERAL_TRUTHS}", argument)
    array = read_array(argument, array)
    if array.ndim != 1:
        raise InputError(f"has shape {array.shape}, but needs one value for each row.", argument)
    return array


def _has_several_a_row(array: Array) -> bool:
    if array.ndim != 1 or array.dtype != object:
        return array.ndim > 2 or (array.ndim == 2 and array.shape[1] != 1)
    first = next((item for item in array[:10] if not is_missing(item)), None)
    return isinstance(first, Set) or not (is_scalar(first) or len(to_array("y_true", first)) == 1)


def missing_rows(array: AnyColumn) -> Array | None:
    """Which rows lack a value, or None where none can."""
    if isinstance(array, ScoresInPlace):
        return np.asarray(array.kinds & NAN != 0)
    if isinstance(array, Coded):
        absent = is_none(array.values)
        return absent[array.codes] if absent.any() else None
    if array.dtype == np.int64:
        return None
    if array.dtype == object:
        return is_none(array)
    missing: Array = np.isnan(array)
    return missing if array.ndim == 1 else np.asarray(missing.any(axis=1))


def _from_objects(
    argument: str,
    items: list[Any],
    read_score: ReadScore,
    read_item: ReadScore = plain_scalar,
    *,
    are_cells: bool = False,  # of rows, and so no rows themselves
) -> Array:
    if items and (numbers := numbers_alike(items)) is not None:
        return numbers
    kinds = set(map(type, items))
    if kinds <= {float, np.float64, np.float32}:
        return np.array(items, dtype=np.float64)
    if kinds <= {int, bool, np.int64, np.int32, np.bool_}:
        with contextlib.suppress(OverflowError):
            return np.array(items, dtype=np.int64)
    if kinds == {str} and is_unicode(items):
        return object_array(items)
    if not all(map(is_scalar, items)):
        items = list(map(with_own_labels, items))
    if not all(map(is_scalar, items)):
        if are_cells:
            cell = list(map(is_scalar, items)).index(False)
            raise InputError("is nested too deeply. Pass one row for each sample.", argument, cell)
        return _from_rows(argument, items, read_score)
    plain = [
        _plain_item(argument, row, item, read_score, read_item) for row, item in enumerate(items)
    ]
    if all(map(_fits_float, plain)):
        return np.array(plain, dtype=np.int64 if set(map(type, plain)) == {int} else np.float64)
    return object_array(plain)


def _fits_float(item: object) -> bool:
    if isinstance(item, int):
        return abs(item) <= LARGEST_FLOAT_LABEL
    return item is None or isinstance(item, float)


def _plain_item(
    argument: str, row: int, item: object, read_score: ReadScore, read_item: ReadScore
) -> object:
    if isinstance(item, Mapping) and argument != "y_pred":
        raise refusal(argument, row, item, "but only y_pred can hold class scores.")
    try:
        return plain_scores(item, read_score) if isinstance(item, Mapping) else read_item(item)
    except UnusableValueError as error:
        raise refusal(argument, row, item, str(error)) from None


def _from_rows(argument: str, items: list[Any], read_score: ReadScore) -> Array:
    """Rows that are sequences themselves: class scores, or single values in lists."""
    rows = [to_array(argument, item).tolist() if not is_scalar(item) else None for item in items]
    width = next(len(row) for row in rows if row is not None)
    cells: list[Any] = []
    for index, (item, row) in enumerate(zip(items, rows, strict=True)):
        if not (is_missing(item) if row is None else len(row) == width):
            raise refusal(argument, index, item, f"but other rows hold {width} values each.")
        cells += [None] * width if row is None else row
    read_cell = read_score if width > 1 else plain_scalar
    try:
        flat = _from_objects(argument, cells, read_score, read_cell, are_cells=True)
    except InputError as error:
        raise InputError(error.problem, argument, (error.row or 0) // width) from None
    if width != 1 and flat.dtype == object:
        if any(isinstance(cell, str | dict) for cell in flat):
            raise InputError("has several values a row, which must all be numbers.", argument)
        flat = flat.astype(np.float64)
    return flat.reshape(len(items), width)
