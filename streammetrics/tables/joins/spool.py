"""Columns kept in a temporary file, from which rows are taken by number.

Values do not pass through DuckDB, so that they keep their types, however they are nested or mixed.
"""

import pickle
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from types import NoneType
from typing import Any

import numpy as np
import pyarrow as pa

from streammetrics.arrays.adapters import (
    ARROW_TEXT,
    Array,
    as_list,
    decoded,
    held_by_arrow,
    is_from,
    to_array,
)
from streammetrics.arrays.coded import Coded
from streammetrics.batch._batch import numbers_alike

_PICKLED = pa.struct([("pickled value", pa.large_binary())])


class Spool:
    def __init__(self, path: Path, width: int) -> None:
        self._path, self._width, self.size = path, width, 0  # in bytes
        self._offsets: list[int] = []
        self.starts = [0]  # each chunk's first row, and last the number of rows
        path.write_bytes(b"")

    def append(self, columns: Sequence[Any], rows: int) -> None:
        chunk = pa.record_batch(list(map(_storable, columns)), list(map(str, range(self._width))))
        with (
            pa.OSFile(str(self._path), "ab") as file,
            pa.ipc.new_stream(file, chunk.schema) as stream,
        ):
            stream.write_batch(chunk)
        self._offsets.append(self.size)
        self.size = self._path.stat().st_size
        self.starts.append(self.starts[-1] + rows)

    def take(self, rows: Array) -> list[Any]:
        """Each column's values in these rows. Those of row -1 are missing."""
        order = np.argsort(rows, kind="stable")
        ascending = rows[order]
        cuts = np.searchsorted(ascending, self.starts)
        parts = [
            self._from_chunk(chunk, ascending[cuts[chunk] : cuts[chunk + 1]])
            for chunk in np.flatnonzero(np.diff(cuts)).tolist()
        ]
        places = np.empty_like(order)
        places[order] = np.arange(-cuts[0], len(rows) - cuts[0])
        indices = pa.array(places, mask=places < 0 if cuts[0] else None)
        return [_taken([part.column(at) for part in parts], indices) for at in range(self._width)]

    def _from_chunk(self, chunk: int, rows: Array) -> Any:
        with pa.memory_map(str(self._path)) as file:  # anew, so that its pages leave memory
            file.seek(self._offsets[chunk])
            return pa.ipc.open_stream(file).read_next_batch().take(rows - self.starts[chunk])


def as_arrow(column: Any) -> Any:
    """A plain Arrow array with the same values, or None if they are mixed or Python's own."""
    held = column.to_arrow() if is_from(column, "polars", "Series") else held_by_arrow(column)
    if held is None:
        return _from_python(column)
    whole = held.combine_chunks() if isinstance(held, pa.ChunkedArray) else held
    plain = decoded(whole) if pa.types.is_dictionary(whole.type) else whole
    return plain.cast(pa.large_string()) if str(plain.type) in ARROW_TEXT else plain


def _from_python(column: Any) -> Any:
    if isinstance(column, Coded):
        values = _from_python(column.values)
        return None if values is None else values.take(column.codes)
    array = to_array("source", column)
    with suppress(pa.ArrowException, UnicodeError):
        if array.dtype != object:
            return as_arrow(pa.array(array))
        items = array.tolist()
        if set(map(type, items)) <= {str, NoneType}:
            return pa.array(items, pa.large_string())
        return None if (numbers := numbers_alike(items)) is None else pa.array(numbers)
    return None


def _storable(column: Any) -> Any:
    if (array := as_arrow(column)) is not None:
        return array
    pickles = pa.array(map(pickle.dumps, as_list(column)), pa.large_binary())
    return pa.StructArray.from_arrays([pickles], fields=list(_PICKLED))


def _taken(parts: list[Any], indices: Any) -> Any:
    """From the parts, joined end to end. Files and chunks may differ in type."""
    if (alike := _of_one_type(parts)) is not None:
        return pa.concat_arrays(alike).take(indices)
    values = [value for part in parts for value in _unpacked(part)]
    return [None if index is None else values[index] for index in indices.to_pylist()]


def _of_one_type(parts: list[Any]) -> list[Any] | None:
    kinds = {part.type for part in parts}
    if len(kinds) == 1:
        return None if _PICKLED in kinds else parts
    tests = pa.types.is_integer, pa.types.is_boolean, pa.types.is_floating
    if parts and all(any(test(kind) for test in tests) for kind in kinds):
        shared = pa.float64() if any(map(pa.types.is_floating, kinds)) else pa.int64()
        with suppress(pa.ArrowInvalid):
            return [part.cast(shared) for part in parts]
    return None


def _unpacked(part: Any) -> list[Any]:
    if part.type == _PICKLED:
        return list(map(pickle.loads, part.field(0).to_pylist()))
    return as_list(part)
