"""One side of a join, read to temporary files: its ids for DuckDB, and its values."""

from bisect import bisect_right
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from streammetrics.arrays.adapters import Array
from streammetrics.arrays.times import read_times
from streammetrics.errors import InputError, LimitError
from streammetrics.tables.joins.ids import read_ids
from streammetrics.tables.joins.plan import Join
from streammetrics.tables.joins.sides import Rows
from streammetrics.tables.joins.spool import Spool
from streammetrics.tables.scoring import Place
from streammetrics.values.scalars import quote

Column = tuple[str, Any]  # an argument, and the name of one of its columns


class Stored:
    """Rows are numbered from 0 in the order of reading, in both files."""

    def __init__(self, name: str, path: Path, join: Join, kept: list[Column]) -> None:
        self.name, self.kept, self._join = name, kept, join
        self.ids_file = path.with_suffix(".parquet")
        self.text_parts: set[int] = set()  # of the id, where some are not numbers
        self.count, self.has_times = 0, False
        self.spool = Spool(path.with_suffix(".arrows"), len(kept))
        self._places: list[Place] = []

    def fill(self, chunks: Iterable[Rows], arguments: dict[str, tuple[Any, ...]]) -> None:
        fields = [("time", pa.int64())]
        for part in range(len(self._join.ids)):
            fields += [(f"number{part}", pa.int64()), (f"text{part}", pa.large_string())]
        schema = pa.schema(fields)
        plain = {"compression": None, "use_dictionary": False, "write_statistics": False}
        with (
            pa.OSFile(str(self.ids_file), "wb") as file,
            pyarrow.parquet.ParquetWriter(file, schema, **plain) as writer,
        ):
            for rows in (rows for rows in chunks if rows.size):
                rows.columns["id"] = self._ids(rows)
                writer.write_batch(self._for_matching(rows, schema))
                self.keep(rows, arguments)
                self.count += rows.size

    def keep(self, rows: Rows, arguments: dict[str, tuple[Any, ...]]) -> None:
        """Stores the values alone. A column that the rows lack is missing."""
        given = {
            (argument, name): column
            for argument, columns in rows.columns.items()
            for name, column in zip(arguments[argument], columns, strict=True)
        }
        try:
            self.spool.append([given.get(own, [None] * rows.size) for own in self.kept], rows.size)
        except RecursionError:
            raise LimitError(
                f"{rows.place(None)}a value is nested too deeply for a join. Flatten it."
            ) from None
        self._places.append(rows.place)

    def take(self, rows: Array) -> dict[Column, Any]:
        return dict(zip(self.kept, self.spool.take(rows), strict=True))

    def place(self, row: int | None) -> str:
        if row is None or row < 0:
            return f"{self.name}, "
        chunk = bisect_right(self.spool.starts, row) - 1
        return self._places[chunk](row - self.spool.starts[chunk])

    def where(self, row: int) -> str:
        return self.place(row).removesuffix(", ")

    def _ids(self, rows: Rows) -> list[Any]:
        ids = []
        for name, column in zip(self._join.ids, rows.columns["id"], strict=True):
            try:
                ids.append(read_ids(column, are_cells=rows.are_cells))
            except InputError as error:
                raise _placed(error, rows, name) from None
        return ids

    def _for_matching(self, rows: Rows, schema: Any) -> Any:
        given = {"time": self._times(rows)} if self._join.time and "time" in rows.columns else {}
        for part, ids in enumerate(rows.columns["id"]):
            if pa.types.is_int64(ids.type):
                given[f"number{part}"] = ids
            else:
                given[f"text{part}"] = ids
                self.text_parts.add(part)
        nothing = {own.name: pa.nulls(rows.size, own.type) for own in schema}
        return pa.record_batch(list((nothing | given).values()), schema=schema)

    def _times(self, rows: Rows) -> Any:
        try:
            times, missing = read_times(self._join.request.times.read(rows.columns["time"][0]))
        except InputError as error:
            raise _placed(error, rows, self._join.time[0]) from None
        self.has_times = True
        return pa.array(times, mask=np.asarray(missing, np.bool_))


def _placed(error: InputError, rows: Rows, name: Any) -> InputError:
    return error.reworded(f"{rows.place(error.row)}column {quote(name)} {error.problem}")
