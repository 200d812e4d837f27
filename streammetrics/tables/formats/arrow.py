"""Arrow's own files and streams (Feather), and what they share with Parquet."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from streammetrics.tables.formats.content import opened, seekable
from streammetrics.tables.formats.sources import Chunk, Source
from streammetrics.tables.nested import find_fields, pick
from streammetrics.tables.streams import BATCH_ROWS
from streammetrics.tables.temporal import period_frequency


class Columnar(Source):
    """A format that is read as Arrow batches."""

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

    def chunk(self, batch: Any, names: list[Any], share: float) -> Chunk:
        columns = list(zip(batch.schema.names, batch.columns, strict=True))
        picked = {name: pick(name, columns, f"{self.path}: ") for name in names}
        # Fields of anything but a struct or a map come as Python objects.
        return Chunk(
            {name: own if isinstance(own, pa.Array) else list(own) for name, own in picked.items()},
            len(batch),
            share,
        )

    def sliced(self, batch: Any, names: list[Any], share: float) -> Iterator[Chunk]:
        for start in range(0, len(batch), BATCH_ROWS):
            yield self.chunk(batch.slice(start, BATCH_ROWS), names, share)


class ArrowFile(Columnar):
    def stored_chunks(self) -> Iterator[Chunk]:
        with seekable(self.path) as content:
            file = pa.ipc.open_file(content)
            names, count = self.names_in(file.schema), file.num_record_batches
            for number in range(count):
                yield from self.sliced(file.get_batch(number), names, (number + 1) / count)


class ArrowStream(Columnar):
    def stored_chunks(self) -> Iterator[Chunk]:
        with opened(self.path) as (raw, content):
            stream = pa.ipc.open_stream(content)
            names = self.names_in(stream.schema)
            for batch in stream:
                yield from self.sliced(batch, names, raw.tell() / raw.size())
