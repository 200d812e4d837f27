"""Columns as integer codes into their distinct values, made without an object for each row."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from streammetrics.inputs._objects import find_repeats
from streammetrics.inputs.arrays import Array, is_from, object_array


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


def _with_missing(codes: Array, values: list[Any]) -> Coded:
    """From codes in which -1 means missing."""
    if codes.min(initial=0) >= 0:
        return Coded(codes, values)
    return Coded(np.where(codes < 0, len(values), codes.astype(np.int64)), [*values, None])


def _from_arrow(column: Any) -> Coded | None:
    pyarrow = sys.modules["pyarrow"]
    is_coded = pyarrow.types.is_dictionary(column.type)
    kind = column.type.value_type if is_coded else column.type
    if str(kind) not in ("string", "large_string", "string_view"):
        return None
    encoded = column if is_coded else column.dictionary_encode()
    if isinstance(encoded, pyarrow.ChunkedArray):
        if is_coded and encoded.num_chunks > 1:  # Each chunk has a dictionary of its own.
            return _from_arrow(pyarrow.chunked_array(map(_decoded, encoded.chunks)))
        encoded = encoded.combine_chunks()
    codes = encoded.indices.cast(pyarrow.int64())
    if len(encoded.dictionary) > len(codes):  # A slice keeps the whole column's dictionary.
        return _from_arrow(_decoded(encoded))
    codes = codes.fill_null(-1) if codes.null_count else codes
    return _with_missing(np.asarray(codes), encoded.dictionary.to_pylist())


def _decoded(encoded: Any) -> Any:
    return encoded.dictionary.cast("large_string").take(encoded.indices)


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
