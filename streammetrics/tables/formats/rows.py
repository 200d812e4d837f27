"""Where the header and the rows of a delimited file begin and end."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from streammetrics.errors import InputError, LimitError
from streammetrics.tables.formats.content import (
    Block,
    Readable,
    split_lines,
    text_blocks,
    text_lines,
    wrong_encoding,
)
from streammetrics.tables.formats.quoting import DOUBLE, Dialect, csv_reader
from streammetrics.tables.names import caseless, folded
from streammetrics.values.text import PADDING

SEPARATORS = ",;\t|"
HEADER_WITHIN = 1000
LONGEST_CELL = 2**21
MOST_HEADER_LINES = 100
LONGEST_HEADER = 10_000_000
MOST_COLUMNS = 2**20
UNFILTERED_CHARACTERS = 100_000  # At the start of a file, every line is tried as the header.

_SAMPLED_ROWS = 20
_BLANK = PADDING + SEPARATORS + '"\r\n'


class Header(NamedTuple):
    row: int  # its last line, if a cell has a line break
    separator: str
    cells: list[str]
    text: str


class UnclosedQuote(Exception):  # noqa: N818
    """A quoted cell runs to the end of the file, or past the longest that a cell may be."""

    def __init__(self, block: Block) -> None:
        super().__init__()
        self.block = block


def find_header(path: Readable, encoding: str, names: Iterable[Any]) -> Header:
    """The first row that holds the wanted columns, or else the one that comes closest."""
    wanted, closest, best = set(map(folded, names)), Header(0, ",", [], ""), (0, 0)
    wanted = wanted or set(map(folded, _likely_names(path, encoding)))
    words, searched = {word for name in wanted for word in re.split('[ "]', name)}, 0
    for row, line, following in islice(_with_following(text_lines(path, encoding)), HEADER_WITHIN):
        if "\0" in line:
            raise wrong_encoding(path, row, encoding)
        if excess := _exceeded_limit(line):
            if closest.cells:
                break
            raise LimitError(
                f"{path}, row {row}: a header cannot have over {excess}. "
                "Put each row on a line of its own."
            )
        # Splitting is slow, and a mistyped name would have it done to a thousand wide rows.
        if searched > UNFILTERED_CHARACTERS and not all(map(caseless(line).__contains__, words)):
            continue
        searched += len(line)
        lines = _up_to_closing_quote(line, following)
        for separator in SEPARATORS:
            header = _header_at(row, line, lines, separator)
            fit = len(wanted.intersection(map(folded, header.cells))), sum(map(bool, header.cells))
            if fit > best:
                closest, best = header, fit
        if best[0] == len(wanted):
            return _with_row_names(path, encoding, closest)
    return closest


def _likely_names(path: Readable, encoding: str) -> list[str]:
    """Where no column is named: the first well-filled row that is as wide as those after it."""
    lines, length = [], 0
    for _, line, _ in islice(text_lines(path, encoding), HEADER_WITHIN):
        if (length := length + len(line)) > LONGEST_HEADER or "\0" in line:
            break
        lines.append(line)
    found = []
    for separator in SEPARATORS:
        rows = [own for own in split_rows("".join(lines), 0, separator) if not is_blank(own[1])]
        for index, (number, _, cells) in enumerate(rows):
            names = [cell for cell in cells if cell.strip(PADDING)]
            is_filled = len(cells) > 1 and (2 * len(names) > len(cells) or cells[-1] in names)
            if is_filled and all(len(own[2]) == len(cells) for own in rows[index:][:_SAMPLED_ROWS]):
                found.append((number, -len(cells), names))
                break
    return [name.strip(PADDING).strip('"') for name in min(found)[2]] if found else []


def _with_following(
    lines: Iterator[tuple[int, str, float]],
) -> Iterator[tuple[int, str, Iterator[str]]]:
    """Each line's number and text, and a look at the lines after it, which are read only once."""
    ahead: deque[tuple[int, str, float]] = deque()

    def following() -> Iterator[str]:
        yield from (text for _, text, _ in ahead)
        for line in lines:
            ahead.append(line)
            yield line[1]

    while line := ahead.popleft() if ahead else next(lines, None):
        yield line[0], line[1], following()


def _exceeded_limit(line: str) -> str | None:
    """The limit that a line would exceed as a header."""
    if len(line) > LONGEST_HEADER:
        return f"{LONGEST_HEADER:,} characters"
    if max(map(line.count, SEPARATORS)) >= MOST_COLUMNS:
        return f"{MOST_COLUMNS:,} columns"
    return None


def _up_to_closing_quote(line: str, following: Iterator[str]) -> list[str]:
    """The line, with those after it that a quoted cell may run on into."""
    if line.count('"') % 2:
        lines, length = [line], len(line)
        for more in islice(following, MOST_HEADER_LINES):
            if (length := length + len(more)) > LONGEST_HEADER:
                break
            lines.append(more)
            if more.count('"') % 2:
                return lines
    return [line]


def _header_at(row: int, line: str, lines: list[str], separator: str) -> Header:
    """The row that starts with this line. It spans all `lines` if they are valid CSV."""
    if len(lines) > 1:
        dialect, text = Dialect(separator, DOUBLE), "".join(lines)
        if dialect.is_well_formed(line + '"') and dialect.is_well_formed(text):
            row, line = row + len(lines) - 1, text
    (cells,) = csv_reader([line], separator, skipinitialspace=True)
    return Header(row, separator, cells, line)


def _with_row_names(path: Readable, encoding: str, header: Header) -> Header:
    """Adds the cell that R's `write.table` leaves out above its row names.

    A decimal comma or a final separator also gives each row a cell too many, so the names must
    be quoted like the header, or count from 1 in a file that is not separated by commas.
    """
    separator, after = header.separator, header.row
    lines, length, is_cut = [], 0, False
    for _, line, _ in islice(text_lines(path, encoding), after, after + _SAMPLED_ROWS):
        if is_cut := (length := length + len(line)) > LONGEST_HEADER:
            break
        lines.append(line)
    rows = [row for row in split_rows("".join(lines), 0, separator) if not is_blank(row[1])]
    if is_cut or len(lines) == _SAMPLED_ROWS:
        rows = rows[:-1]  # The sample may end inside a cell.
    if not any(cells[-1].strip() for *_, cells in rows) or any(
        len(cells) != len(header.cells) + 1 for *_, cells in rows
    ):
        return header
    names = [cells[0] for *_, cells in rows]
    are_quoted = all(text.startswith('"') for text in (header.text, *(row[1] for row in rows)))
    are_counted = separator != "," and names == [str(i + 1) for i in range(max(len(names), 2))]
    if not (are_counted or (are_quoted and len(set(names)) == len(names))):
        return header
    return header._replace(cells=["", *header.cells], text=separator + header.text)


class Body(NamedTuple):
    """All that follows the header. Each method reads it anew."""

    path: Readable
    encoding: str
    header: Header

    def line_blocks(self) -> Iterator[Block]:
        for block in text_blocks(self.path, self.encoding):
            if block.first_line > self.header.row:
                yield block
            elif text := "".join(
                islice(split_lines(block.text), self.header.row + 1 - block.first_line, None)
            ):
                yield Block(text, self.header.row + 1, block.share)

    def row_blocks(self, dialect: Dialect) -> Iterator[Block]:
        return whole_rows(self.line_blocks(), dialect)

    def rows(self, dialect: Dialect) -> Iterator[tuple[int, list[str]]]:
        """The data rows with their line numbers. This is slow, and serves to word messages."""
        header = [cell.strip(PADDING) for cell in self.header.cells]
        for block in self.row_blocks(dialect):
            text = dialect.standardized(block.text)
            for line, _, cells in split_rows(text, block.first_line, dialect.separator):
                trimmed = [cell.strip(PADDING) for cell in cells]
                if len(cells) == len(header) and any(trimmed) and trimmed != header:
                    yield line, cells

    def has_a_row_on_each_line(self) -> bool:
        """Whether every line, taken without quoting, has as many cells as the header."""
        separator, count = self.header.separator, len(self.header.cells) - 1
        lines = (line for block in self.line_blocks() for line in split_lines(block.text))
        return all(line.count(separator) == count or is_blank(line) for line in lines)

    def error(self, line: int, problem: str) -> InputError:
        return InputError(f"{self.path}, row {line}: {problem}")


def whole_rows(blocks: Iterable[Block], dialect: Dialect) -> Iterator[Block]:
    """Moves the end of each block forward until it is not inside a quoted cell."""
    unfinished: Block | None = None
    for block in blocks:
        if unfinished:
            count, rest_of_row, closed = _rest_of_row(block.text, dialect)
            unfinished = unfinished._replace(text=unfinished.text + rest_of_row)
            if not closed:
                if len(unfinished.text) > LONGEST_CELL:
                    break
                continue
            yield unfinished
            block = Block(block.text[len(rest_of_row) :], block.first_line + count, block.share)
        unfinished = block if dialect.ends_in_quotes(block.text) else None
        if block.text and not unfinished:
            yield block
    if unfinished:
        raise UnclosedQuote(unfinished)


def split_rows(text: str, first_line: int, separator: str) -> Iterator[tuple[int, str, list[str]]]:
    """Each row's line number, text and cells, for text with doubled quotes."""
    lines, start = split_lines(text), 0
    reader = csv_reader(lines, separator)
    for cells in reader:
        yield first_line + start, "".join(lines[start : reader.line_num]), cells
        start = reader.line_num


def is_blank(text: str) -> bool:
    return not text.strip(_BLANK)


def _rest_of_row(text: str, dialect: Dialect) -> tuple[int, str, bool]:
    """For text that starts in a quoted cell: the row's lines, its text, and whether it ended."""
    lines = []
    for line in split_lines(text):
        lines.append(line)
        if '"' in line and not dialect.ends_in_quotes('"' + line):
            return len(lines), "".join(lines), True
    return len(lines), text, False
