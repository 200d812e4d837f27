"""Columns as integer codes into their distinct values, made without an object for each row."""

import datetime as dt
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from streammetrics.arrays.adapters import ARROW_TEXT, Array, decoded, is_from, object_array
from streammetrics.batch._batch import IntegerCodes, find_repeats, number_objects


class Coded:
    """Row `i` holds `values[codes[i]]`. A value may be there twice, or belong to no row."""

    dtype, ndim = np.dtype(object), 1

    def __init__(self, codes: Array, values: Sequence[Any] | Array) -> None:
        self.codes = np.ascontiguousarray(codes, np.int64)
        self.values = values if isinstance(values, np.ndarray) else object_array(values)

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: slice | Array) -> "Coded":
        return Coded(self.codes[rows], self.values)

    def __iter__(self) -> Any:
        return iter(np.asarray(self))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self.values[self.codes], dtype)


def encode(column: Any) -> Coded | None:
    """A string or categorical column as codes; None for any other."""
    if isinstance(column, Coded):
        return column
    if type(column) is np.ndarray:
        if column.dtype.kind != "U" or column.ndim != 1 or not column.size:
            return None
        rows, codes = find_repeats(column)
        return Coded(codes, column[rows].tolist())
    if is_from(column, "pyarrow", "Array", "ChunkedArray"):
        return _from_arrow(column)
    if is_from(column, "pandas", "Series", "Index"):
        return _from_pandas(column.array)
    if is_from(column, "pandas.api.extensions", "ExtensionArray"):
        return _from_pandas(column)
    return _from_polars(column) if is_from(column, "polars", "Series") else None


def distinct_values(array: Array) -> Coded:
    """Any array as codes."""
    if array.ndim == 1 and array.dtype.kind in "Mm":
        ticks, codes = distinct_integers(array.view(np.int64))
        return Coded(codes, list(ticks.view(array.dtype)))
    if array.ndim == 1 and array.dtype.kind in "iuf":
        numbers, codes = np.unique(array, return_inverse=True)
        return Coded(codes, numbers.tolist())
    items = array.tolist()
    codes, distinct = number_objects(items)
    if {dt.datetime, tuple} & set(map(type, distinct)) and any(map(_is_repeated_hour, distinct)):
        return Coded(np.arange(len(items)), items)
    return Coded(codes, distinct)


def distinct_integers(integers: Array) -> tuple[Array, Array]:
    """The distinct values of int64, and each row's position among them."""
    low, high = (int(integers.min()), int(integers.max())) if len(integers) else (0, 0)
    if low == high:
        return integers[:1], np.zeros(len(integers), np.int64)
    if high - low > 8 * len(integers):
        codes = (known := IntegerCodes()).codes_of(np.ascontiguousarray(integers))
        return known.integers, codes
    offsets = integers - low if low else integers  # A narrow range needs no hashing.
    present = np.zeros(high - low + 1, np.bool_)
    present[offsets] = True
    codes = offsets if present.all() else (np.cumsum(present) - 1).take(offsets)
    return np.flatnonzero(present) + low, codes


def _is_repeated_hour(value: object) -> bool:
    """When the clocks go back, Python takes the two instants with one local time to be equal."""
    if type(value) is tuple:
        return any(map(_is_repeated_hour, value))
    if type(value) is not dt.datetime:
        return False
    return value.replace(fold=0).utcoffset() != value.replace(fold=1).utcoffset()


def _with_missing(codes: Array, values: list[Any]) -> Coded:
    """From codes in which -1 means missing."""
    if codes.min(initial=0) >= 0:
        return Coded(codes, values)
    return Coded(np.where(codes < 0, len(values), codes.astype(np.int64)), [*values, None])


def _from_arrow(column: Any) -> Coded | None:
    pyarrow = sys.modules["pyarrow"]
    is_coded = pyarrow.types.is_dictionary(column.type)
    kind = column.type.value_type if is_coded else column.type
    if str(kind) not in ARROW_TEXT:
        return None
    encoded = column if is_coded else column.dictionary_encode()
    if isinstance(encoded, pyarrow.ChunkedArray):
        if is_coded and encoded.num_chunks > 1:  # Each chunk has a dictionary of its own.
            return _from_arrow(pyarrow.chunked_array(map(decoded, encoded.chunks)))
        if not encoded.num_chunks:  # pyarrow 17 cannot combine none.
            return Coded(np.empty(0, np.int64), [])
        encoded = encoded.combine_chunks()
    codes = encoded.indices.cast(pyarrow.int64())
    if len(encoded.dictionary) > len(codes):  # A slice keeps the whole column's dictionary.
        return _from_arrow(decoded(encoded))
    codes = codes.fill_null(-1) if codes.null_count else codes
    return _with_missing(np.asarray(codes), encoded.dictionary.to_pylist())


def _from_pandas(array: Any) -> Coded | None:
    if is_from(array, "pandas", "Categorical"):
        used = array.remove_unused_categories() if len(array.categories) > len(array) else array
        return _with_missing(used.codes, used.categories.tolist())
    if is_from(array, "pandas.arrays", "ArrowExtensionArray"):
        return _from_arrow(array.__arrow_array__())
    return None


def _from_polars(series: Any) -> Coded | None:
    polars = sys.modules["polars"]
    if series.dtype not in (polars.String, polars.Categorical, polars.Enum):
        return None
    texts = series.cast(polars.String)
    distinct = texts.drop_nulls().unique()
    codes = texts.cast(polars.Enum(distinct)).to_physical().cast(polars.Int64).fill_null(-1)
    return _with_missing(codes.to_numpy(), distinct.to_list())
