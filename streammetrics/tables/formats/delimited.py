"""CSV and TSV as people save them. Every cell is read as text."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property, reduce
from itertools import chain, islice
from typing import Any

import pyarrow as pa
import pyarrow.csv

from streammetrics.tables import compute as pc
from streammetrics.tables.formats.content import Block
from streammetrics.tables.formats.quote_checks import IF_RAW, QuoteChecks
from streammetrics.tables.formats.quoting import DOUBLE, Dialect
from streammetrics.tables.formats.rows import Body, find_header, is_blank, split_rows, whole_rows
from streammetrics.tables.formats.sources import Chunk, Source
from streammetrics.tables.names import find_columns
from streammetrics.values.text import PADDING

COLUMNS_AT_ONCE = 50_000

# What R and databases write for a missing value, unquoted, in a column of quoted strings.
_NULL_WORDS = ("NA", "<NA>", "N/A", "#N/A", "NaN", "nan", "NULL", "null", "None", "\\N")
_TOO_MANY = (
    "Put quotes around cells that hold the separator, as a decimal comma does, "
    "with no space before the opening quote. "
    "If each row starts with its name, add a separator at the start of the header; if "
    "each row ends with a separator, add one at the header's end."
)


class Delimited(Source):
    typed = False

    def stored_chunks(self) -> Iterator[Chunk]:
        self.separator = self._body.header.separator
        self._dialect = Dialect(self.separator, DOUBLE)
        cells = self._body.header.cells
        names = self.stored_names(cells)
        positions = find_columns(names, self.with_partition(cells), f"{self.path}: ")
        checks = QuoteChecks(self._body, sorted(positions.values()), self.findings)
        quotes_all_text = cache(checks.quotes_all_text)
        wanted = sorted(set(positions.values())) or [0]  # One is needed to count the rows.
        for block in self._blocks(checks):
            table = self._parse(block, wanted)
            columns = dict(zip(wanted, table.columns, strict=True))
            if with_nulls := [
                column
                for column in positions.values()
                if ('"' in block.text or '"' in self._body.header.text)
                and pc.any(pc.is_in(columns[column], pa.array(_NULL_WORDS))).as_py()
                and quotes_all_text(column, self._dialect)
            ]:
                nullable = self._parse(block, with_nulls, _NULL_WORDS)
                columns |= zip(with_nulls, nullable.columns, strict=True)
            chunk = {name: columns[column].combine_chunks() for name, column in positions.items()}
            rows = len(table)
            if (is_data := self._data_rows(block, table)) is not None:
                chunk = {name: column.filter(is_data) for name, column in chunk.items()}
                rows = is_data.true_count
            if rows:
                yield Chunk(chunk, rows, block.share)

    def stored_columns(self) -> Iterator[list[str]]:
        yield [cell.strip(PADDING) for cell in self._body.header.cells]

    def row_number(self, index: int) -> int:
        return next(islice(self._body.rows(self._dialect), index, None))[0]

    @cached_property
    def _body(self) -> Body:
        encoding = self.options.encoding
        names = [name for name in self.names if name not in self.constants]
        return Body(self.path, encoding, find_header(self.path, encoding, names))

    def _blocks(self, checks: QuoteChecks) -> Iterator[Block]:
        """Blocks of whole rows. A file without quotes is spared the checks, and is read once."""
        blocks = self._body.line_blocks()
        for block in blocks:
            if '"' in block.text or '"' in self._body.header.text:
                self._dialect = checks.dialect(self.options.quotes)
                yield from whole_rows(chain([block], blocks), self._dialect)
            else:
                yield block

    def _parse(self, block: Block, columns: Iterable[int], null_words: Sequence[str] = ()) -> Any:
        """These columns alone, each named by its position. Arrow takes kilobytes for each."""
        text, wanted = self._dialect.standardized(block.text), list(map(str, columns))
        try:
            return self._read_csv(text, wanted, null_words)
        except pa.ArrowInvalid:
            text = "".join(self._full_rows(text, block.first_line))
            return self._read_csv(text, wanted, null_words)

    def _read_csv(self, text: str, wanted: list[str], null_words: Sequence[str]) -> Any:
        # Arrow's threads can outlive this call, and one that releases a Python object while the
        # interpreter exits aborts the process. So Arrow gets no callback, codec or Python buffer.
        copy = pa.BufferOutputStream()
        copy.write(text.encode() or b"\n")
        data, names = copy.getvalue(), list(map(str, range(len(self._body.header.cells))))
        return pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(column_names=names, block_size=len(data), use_threads=False),
            pyarrow.csv.ParseOptions(delimiter=self.separator, newlines_in_values=True),
            pyarrow.csv.ConvertOptions(
                include_columns=wanted,
                column_types=dict.fromkeys(wanted, pa.string()),
                null_values=null_words,
                strings_can_be_null=bool(null_words),
                quoted_strings_can_be_null=False,
            ),
        )

    def _full_rows(self, text: str, first_line: int) -> Iterator[str]:
        """The rows that are as wide as the header. Any other must be blank."""
        header = self._body.header
        for line, written, cells in split_rows(text, first_line, self.separator):
            if len(cells) == len(header.cells):
                yield written
            elif not is_blank(written):
                cause = "Is the file cut short?" if len(cells) < len(header.cells) else _TOO_MANY
                if self.options.quotes is None and any(self.separator in cell for cell in cells):
                    cause += f" {IF_RAW}"
                raise self._body.error(
                    line,
                    f"there are {len(cells)} cells, but the header in row {header.row} has "
                    f"{len(header.cells)}. {cause}",
                )

    def _data_rows(self, block: Block, table: Any) -> Any:
        """A mask without empty rows and the headers of files joined end to end; None if all.

        The other columns are parsed only if those of `table` look like such a row.
        """
        cells, found = self._body.header.cells, []
        is_padded = any(space in block.text for space in PADDING)
        for filler in ([""] * len(cells), cells):
            matches = _rows_like(filler, table, is_padded)
            for start in range(0, len(cells), COLUMNS_AT_ONCE):
                if matches is not None:
                    more = range(start, min(start + COLUMNS_AT_ONCE, len(cells)))
                    matches = _rows_like(filler, self._parse(block, more), is_padded, matches)
            found += [] if matches is None else [matches]
        return pc.invert(reduce(pc.or_, found)).combine_chunks() if found else None


def _rows_like(cells: list[str], table: Any, is_padded: bool, among: Any = None) -> Any:
    """A mask of the rows that have these cells in the table's columns; None if there are none."""
    for position, column in zip(table.column_names, table.columns, strict=True):
        bare = pc.utf8_trim(column, PADDING) if is_padded else column
        equal = pc.equal(bare, cells[int(position)].strip(PADDING))
        among = equal if among is None else pc.and_(among, equal)
        if not pc.any(among).as_py():
            return None
    return among
