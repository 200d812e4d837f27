"""Parquet, a batch at a time. Only the wanted leaves of its columns are read."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.parquet

from streammetrics.tables.formats import arrow
from streammetrics.tables.formats.content import PARQUET_START, naming_errors, opened, seekable
from streammetrics.tables.formats.sources import Chunk, Piece
from streammetrics.tables.nested import arrow_fields, field_paths

SMALLEST_SPLIT = 2**20  # bytes
PIECE_ROWS = 2**19
SAMPLED_ROWS = 64


def split(whole: Piece) -> list[Piece]:
    """A large Parquet file in runs of row groups, and any other file whole."""
    if whole.size < SMALLEST_SPLIT:
        return [whole]
    with naming_errors(whole.file), opened(whole.file) as (raw, _):
        if raw.read(len(PARQUET_START)) != PARQUET_START:
            return [whole]
        metadata = pyarrow.parquet.read_metadata(raw)
    pieces, start, first_row, rows = [], 0, 0, 0
    # Each piece reads the footer again, so a file of many small row groups gets larger pieces.
    least = max(PIECE_ROWS, metadata.num_rows // 256)
    for stop in range(1, metadata.num_row_groups + 1):
        rows += metadata.row_group(stop - 1).num_rows
        if rows >= least or (rows and stop == metadata.num_row_groups):
            size = whole.size * rows // metadata.num_rows
            pieces.append(Piece(whole.file, size, range(start, stop), first_row))
            start, first_row, rows = stop, first_row + rows, 0
    return pieces or [whole]


class Parquet(arrow.Columnar):
    def schema(self) -> Any:
        with seekable(self.path) as content:
            return _open(content).schema_arrow

    def stored_chunks(self) -> Iterator[Chunk]:
        with seekable(self.path) as content:
            file = _open(content)
            metadata, schema = file.metadata, file.schema_arrow
            names = self.names_in(schema)
            fields = arrow_fields(schema) or []
            paths = set(
                map(tuple, field_paths(names, fields, arrow_fields, f"{self.path}: ").values())
            )
            groups = self.piece.row_groups or range(metadata.num_row_groups)
            total, done = sum(metadata.row_group(group).num_rows for group in groups), 0
            if not total:
                return
            leaves = {
                leaf: tuple(stored)
                for leaf, stored in enumerate(file.reader.column_paths)
                if any(tuple(stored[: depth + 1]) in paths for depth in range(len(stored)))
            }
            start = next(group for group in groups if metadata.row_group(group).num_rows)
            # Reading comes first. It raises an error for a column's damaged metadata, whereas
            # asking for that metadata aborts the process.
            next(file.reader.iter_batches(1, [start], list(leaves), use_threads=False), None)
            rows = self.batch_rows(_row_bytes(file, start, list(leaves)))
            first = metadata.row_group(start)
            if coded := [
                leaf
                for leaf, stored in leaves.items()
                if stored in paths and _has_few_strings(first.column(leaf))
            ]:
                file = _open(content, metadata=metadata, read_dictionary=coded)
            # Arrow cannot put two row groups' dictionaries into one batch of a struct.
            for run in ([group] for group in groups) if coded else [list(groups)]:
                # The reader takes leaves by number, where a name could mean both "a.b" and a's b.
                for batch in file.reader.iter_batches(rows, run, list(leaves), use_threads=False):
                    done += len(batch)
                    yield self.chunk(batch, names, done / total)


def _open(content: pa.NativeFile, **settings: Any) -> Any:
    return pyarrow.parquet.ParquetFile(
        content,
        buffer_size=2**20,  # With the default buffering, Arrow holds whole row groups in memory.
        pre_buffer=False,
        page_checksum_verification=True,
        coerce_int96_timestamp_unit="us",  # Nanoseconds wrap around after the year 2262.
        **settings,
    )


def _row_bytes(file: Any, group: int, leaves: list[int]) -> float:
    """About how much a row of this row group takes once read."""
    stored = file.metadata.row_group(group)
    columns = {leaf: stored.column(leaf) for leaf in leaves}
    sizes = (max(own.total_uncompressed_size, 8 * own.num_values) for own in columns.values())
    size: float = sum(sizes) / stored.num_rows
    texts = {leaf: own.total_uncompressed_size for leaf, own in columns.items() if _is_text(own)}
    # The footer counts a repeated text once. At worst, all of the text is in every row.
    if sum(texts.values()) * file.metadata.num_rows > arrow.BATCH_BYTES > size * SAMPLED_ROWS:
        batches = file.reader.iter_batches(SAMPLED_ROWS, [group], list(texts), use_threads=False)
        for sample in islice(batches, 1):
            size = max(size, sample.get_total_buffer_size() / len(sample))
    return size


def _is_text(column: Any) -> bool:
    return bool(column.physical_type == "BYTE_ARRAY")


def _has_few_strings(column: Any) -> bool:
    """Whether it is stored as short codes. A dictionary of ids or sentences would save nothing."""
    is_coded = _is_text(column) and column.has_dictionary_page
    return bool(is_coded and column.total_uncompressed_size < 3 * column.num_values)
