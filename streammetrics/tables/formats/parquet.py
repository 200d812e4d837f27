"""Parquet, a batch at a time."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pyarrow.parquet

from streammetrics.tables.columns import find_columns
from streammetrics.tables.formats.content import is_gzipped, opened
from streammetrics.tables.formats.sources import Source
from streammetrics.tables.temporal import period_frequency

_CHUNK = 2**17


class Parquet(Source):
    def chunks(self) -> Iterator[tuple[dict[Any, Any], float]]:
        with ExitStack() as stack:
            _, content = stack.enter_context(opened(self.path))
            if is_gzipped(self.path):  # Parquet is read from its end.
                unpacked = Path(stack.enter_context(tempfile.TemporaryDirectory()), "unpacked")
                with unpacked.open("wb") as target:
                    shutil.copyfileobj(content, target)
                # Arrow's own kind of file, since its threads must not hold a Python object.
                _, content = stack.enter_context(opened(unpacked))
            # With the default buffering, Arrow holds whole row groups in memory.
            file = pyarrow.parquet.ParquetFile(
                content, buffer_size=2**20, pre_buffer=False, page_checksum_verification=True
            )
            present = file.schema_arrow.names
            positions = find_columns(self.names, present, f"{self.path}: ")
            stored = {name: present[position] for name, position in positions.items()}
            for name, position in positions.items():
                if frequency := period_frequency(file.schema_arrow.field(position)):
                    self.period_frequencies[name] = frequency
            done = 0
            for batch in file.iter_batches(_CHUNK, columns=list(set(stored.values()))):
                done += len(batch)
                columns = {name: batch.column(stored[name]) for name in stored}
                yield columns, done / max(file.metadata.num_rows, 1)

    def row_number(self, index: int) -> int:
        return index + 1
