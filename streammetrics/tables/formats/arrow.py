"""Arrow's own files and streams (Feather), and what they share with Parquet."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from streammetrics.arrays.adapters import ARROW_TEXT
from streammetrics.errors import LimitError
from streammetrics.tables import compute as pc
from streammetrics.tables.formats.content import opened, seekable
from streammetrics.tables.formats.sources import Chunk, Source
from streammetrics.tables.nested import arrow_fields, find_fields, pick_all
from streammetrics.tables.streams import BATCH_ROWS
from streammetrics.tables.temporal import period_frequency

BATCH_BYTES = 2**26
LARGEST_ROW = 2**30  # bytes


class Columnar(Source):
    """A format that is read as Arrow batches."""

    def stored_columns(self) -> Iterator[list[str]]:
        yield _leaves(self.schema())

    @abstractmethod
    def schema(self) -> Any: ...

    def row_number(self, index: int) -> int:
        return self.piece.first_row + index + 1

    def names_in(self, schema: Any) -> list[Any]:
        """The names to read from the file, which must have their columns."""
        names = self.stored_names(schema.names)
        found = find_fields(names, self.with_partition(schema.names), f"{self.path}: ")
        for name, (position, _) in found.items():
            if position < len(schema) and (frequency := period_frequency(schema.field(position))):
                self.period_frequencies[name] = frequency
        return names

    def batch_rows(self, row_bytes: float) -> int:
        """How many rows of this size to take at once."""
        if row_bytes > LARGEST_ROW:
            raise LimitError(
                f"{self.path}: a row takes over {LARGEST_ROW:,} bytes once unpacked. "
                "Split its lists or texts into several rows."
            )
        return max(1, min(BATCH_ROWS, int(BATCH_BYTES / max(row_bytes, 1))))

    def chunk(self, batch: Any, names: list[Any], share: float) -> Chunk:
        columns = list(zip(batch.schema.names, batch.columns, strict=True))
        picked = pick_all(names, columns, f"{self.path}: ")
        # Fields of anything but a struct or a map come as Python objects.
        return Chunk(
            {name: own if isinstance(own, pa.Array) else list(own) for name, own in picked.items()},
            len(batch),
            share,
        )


class _Ipc(Columnar):
    def options_for(self, names: list[Any], schema: Any) -> Any:
        """Options under which no other column is read or unpacked."""
        found = find_fields(names, schema.names, f"{self.path}: ").values()
        return pa.ipc.IpcReadOptions(included_fields=sorted({at for at, _ in found}) or [0])

    def sliced(self, batch: Any, names: list[Any], share: float) -> Iterator[Chunk]:
        batch.validate(full=True)  # Arrow trusts a file's offsets, and would read past its buffers.
        rows = self.batch_rows(sum(map(_unpacked_bytes, batch.columns)) / max(len(batch), 1))
        for start in range(0, len(batch), rows):
            yield self.chunk(batch.slice(start, rows), names, share)


class ArrowFile(_Ipc):
    def schema(self) -> Any:
        with seekable(self.path) as content:
            return pa.ipc.open_file(content).schema

    def stored_chunks(self) -> Iterator[Chunk]:
        with seekable(self.path) as content:
            names = self.names_in(schema := pa.ipc.open_file(content).schema)
            file = pa.ipc.open_file(content, options=self.options_for(names, schema))
            count = file.num_record_batches
            for number in range(count):
                yield from self.sliced(file.get_batch(number), names, (number + 1) / count)


class ArrowStream(_Ipc):
    def schema(self) -> Any:
        with opened(self.path) as (_, content):
            return pa.ipc.open_stream(content).schema

    def stored_chunks(self) -> Iterator[Chunk]:
        names = self.names_in(schema := self.schema())
        with opened(self.path) as (raw, content):
            for batch in pa.ipc.open_stream(content, options=self.options_for(names, schema)):
                yield from self.sliced(batch, names, raw.tell() / raw.size())


def _leaves(kind: Any) -> list[str]:
    return [
        ".".join([name, *rest])
        for name, inner in arrow_fields(kind) or ()
        for rest in [[leaf] for leaf in _leaves(inner)] or [[]]
    ]


def _unpacked_bytes(column: Any) -> int:
    """Its size once decoded. The size of its buffers undercounts dictionaries and nulls."""
    if pa.types.is_dictionary(column.type) and str(column.type.value_type) in ARROW_TEXT:
        lengths = pc.binary_length(column.dictionary.cast(pa.large_string()))
        return int(pc.sum(lengths.take(column.indices), min_count=0).as_py())
    if pa.types.is_struct(column.type):
        return sum(map(_unpacked_bytes, column.flatten()))
    if isinstance(column, pa.ListArray | pa.LargeListArray | pa.FixedSizeListArray):
        return _unpacked_bytes(column.values)
    return int(max(column.get_total_buffer_size(), 8 * len(column)))
