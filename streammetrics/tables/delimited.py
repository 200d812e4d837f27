"""CSV and TSV as people save them. Every cell is read as text."""

import csv
from collections.abc import Iterator
from functools import cached_property, reduce
from itertools import islice
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from streammetrics.errors import InputError
from streammetrics.tables.columns import find_columns, folded
from streammetrics.tables.sources import Source, opened, opened_text

SEPARATORS = ",;\t|"
HEADER_WITHIN = 1000
LONGEST_ROW = 2**20


class Header(NamedTuple):
    row: int
    separator: str
    cells: list[str]


class Delimited(Source):
    typed = False

    @cached_property
    def header(self) -> Header:
        """The first row that holds the wanted columns, or else the one that comes closest."""
        wanted, closest, best = set(map(folded, self.names)), Header(0, ",", []), (0, 0)
        with opened_text(self.path, self.encoding) as (_, text):
            lines = iter(lambda: text.readline(LONGEST_ROW), "")
            for row, line in enumerate(islice(lines, HEADER_WITHIN), 1):
                if "\0" in line:
                    raise UnicodeError
                for separator in SEPARATORS:
                    cells: list[str] = next(_records([line.lstrip("\ufeff")], separator), [])
                    fit = len(wanted.intersection(map(folded, cells))), sum(map(bool, cells))
                    if fit > best:
                        closest, best = Header(row, separator, cells), fit
                if best[0] == len(wanted):
                    break
        return closest

    def chunks(self) -> Iterator[tuple[dict[Any, Any], float]]:
        self.separator = self.header.separator
        positions = find_columns(self.names, self.header.cells, f"{self.path}: ")
        if next(self._rows(), None) is None:
            return
        last_cell = ""
        try:
            with opened(self.path) as (raw, stream):
                for batch in self._reader(stream):
                    last_cell = batch.columns[-1][-1].as_py() if len(batch) else last_cell
                    columns = self._without_fillers(batch, min(positions.values())).columns
                    yield {name: columns[i] for name, i in positions.items()}, self.share_read(raw)
        except pa.ArrowInvalid as error:
            self._check_rows()
            raise InputError(
                f"{self.path}: {error}. Is a row over {LONGEST_ROW:,} bytes?"
            ) from None
        if "\n" in last_cell:  # Arrow lets a quote that is never closed swallow the rest.
            self._check_rows()

    def row_number(self, index: int) -> int:
        return next(islice(self._rows(), index, None))[0]

    def _reader(self, stream: Any) -> Any:
        columns = list(map(str, range(len(self.header.cells))))
        return pyarrow.csv.open_csv(
            stream,
            pyarrow.csv.ReadOptions(
                column_names=columns,
                skip_rows=self.header.row,
                block_size=LONGEST_ROW,
                encoding=self.encoding,
                use_threads=False,
            ),
            pyarrow.csv.ParseOptions(
                delimiter=self.separator,
                newlines_in_values=True,
                invalid_row_handler=lambda row: "error" if row.text.strip(_BLANK) else "skip",
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(columns, pa.string())),
        )

    def _without_fillers(self, batch: Any, probe: int) -> Any:
        """Drops empty rows, and the header where files were joined end to end."""

        def equal_to(column: int, text: str) -> Any:
            return pc.equal(pc.utf8_trim(batch.column(column), _PADDING), text.strip(_PADDING))

        for filler in ([""] * batch.num_columns, self.header.cells):
            if pc.any(equal_to(probe, filler[probe])).as_py():
                matches = reduce(pc.and_, (equal_to(*cell) for cell in enumerate(filler)))
                batch = batch.filter(pc.invert(matches))
        return batch

    def _rows(self, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
        """The data rows with their line numbers. It is slow, and serves to word errors."""
        header = [cell.strip(_PADDING) for cell in self.header.cells]
        with opened_text(self.path, self.encoding) as (_, text):
            records = _records(islice(text, self.header.row, None), self.separator, strict)
            row = self.header.row + 1
            try:
                for cells in records:
                    trimmed = [cell.strip(_PADDING) for cell in cells]
                    if any(trimmed) and trimmed != header:
                        yield row, cells
                    row = self.header.row + records.line_num + 1
            except csv.Error as error:
                raise InputError(
                    f"{self.path}, row {row}: a quote is not closed properly, or the file is cut "
                    f"short ({error})."
                ) from None

    def _check_rows(self) -> None:
        width = len(self.header.cells)
        for row, cells in self._rows(strict=True):
            if len(cells) != width:
                cause = "Is the file cut short?" if len(cells) < width else _TOO_MANY
                raise InputError(
                    f"{self.path}, row {row}: there are {len(cells)} cells, but the header in row "
                    f"{self.header.row} has {width}. {cause}"
                )


_PADDING = " \t\xa0\ufeff"
_BLANK = _PADDING + SEPARATORS + '"'
_TOO_MANY = "Put quotes around cells that hold the separator, as a decimal comma does."


def _records(lines: Any, separator: str, strict: bool = False) -> Any:
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_ROW))
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
