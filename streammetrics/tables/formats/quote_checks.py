"""Tells how a delimited file is quoted, and is loud where the file leaves that open."""

from collections.abc import Callable, Collection, Iterator
from itertools import zip_longest

from streammetrics.errors import InputError
from streammetrics.tables.findings import Findings
from streammetrics.tables.formats.content import count_lines
from streammetrics.tables.formats.quoting import BACKSLASH, DOUBLE, NONE, Cell, Dialect
from streammetrics.tables.formats.rows import LONGEST_CELL, Body, UnclosedQuote
from streammetrics.values.scalars import quote
from streammetrics.values.text import MISSING_WORDS

IF_RAW = 'If quotes are just text in this file, pass --quotes none or quotes="none".'
_IF_DOUBLE = 'If it was read correctly, pass --quotes double or quotes="double".'
_SAMPLED_CELLS = 1000


class QuoteChecks:
    """Each check is a pass over the file, which ends as soon as its answer is known."""

    def __init__(self, body: Body, wanted: Collection[int], findings: Findings) -> None:
        self._body, self._wanted, self._findings = body, wanted, findings
        self._double, self._backslash, self._none = (
            Dialect(body.header.separator, quotes) for quotes in (DOUBLE, BACKSLASH, NONE)
        )
        self._may_be_raw = body.header.separator == "\t" and '"' not in body.header.text

    def dialect(self, quotes: str | None) -> Dialect:
        """The dialect that the user named, or else the one that fits."""
        if quotes is not None:
            named = Dialect(self._body.header.separator, quotes)
            if quotes != NONE:
                self._check_closing_quotes(named)
            return named
        single_line = self._double._replace(multiline=False)
        if self._holds(single_line, Dialect.is_simple):
            self._check_for_quotation_marks()
            return single_line
        if not self._holds(self._double, Dialect.is_well_formed):
            if self._holds(self._backslash, Dialect.is_well_formed):
                return self._backslash
            if self._is_raw_tsv():
                return self._none
            self._check_closing_quotes(self._double)
        self._check_for_joined_rows()
        self._check_for_quotation_marks()
        self._compare_with_backslashes()
        return self._double

    def quotes_all_text(self, column: int, dialect: Dialect) -> bool:
        """Whether the writer quoted every string in a column, so that a bare NA is no string."""
        if dialect.quotes == NONE:
            return False
        header = list(dialect.cells(self._body.header.text, 0))[column : column + 1]
        quoted = [cell.quoted for cell in header if cell.quoted]
        for cell in self._cells(dialect):
            if cell.column != column:
                continue
            if cell.quoted:
                quoted.append(cell.quoted)
            elif cell.unquoted.strip().lower() not in MISSING_WORDS:
                return False
            if len(quoted) > _SAMPLED_CELLS:
                break
        # Any writer quotes an empty string, or one with these characters.
        special = set(f'"\r\n{dialect.separator}')
        return any(len(text) > 2 and special.isdisjoint(text[1:-1]) for text in quoted)

    def _holds(self, dialect: Dialect, check: Callable[[Dialect, str], bool]) -> bool:
        try:
            return all(check(dialect, block.text) for block in self._body.row_blocks(dialect))
        except UnclosedQuote:
            return False

    def _cells(self, dialect: Dialect) -> Iterator[Cell]:
        for block in self._body.row_blocks(dialect):
            yield from dialect.cells(block.text, block.first_line)

    def _is_raw_tsv(self) -> bool:
        """Whether the file cannot be read as quoted, and has no sign that it was meant to be."""
        return (
            self._may_be_raw
            and not self._holds(self._double, Dialect.closes_quotes_at_cell_ends)
            and self._body.has_a_row_on_each_line()
            and not self._has_doubled_quotes()
            and not any(map(self._is_always_in_quotes, self._wanted))
        )

    def _has_doubled_quotes(self) -> bool:
        blocks = self._body.line_blocks()
        return any(self._double.has_doubled_quotes(block.text) for block in blocks)

    def _is_always_in_quotes(self, column: int) -> bool:
        return all(_is_in_quotes(cell) for _, cell in self._raw_cells(column))

    def _raw_cells(self, column: int) -> Iterator[tuple[int, str]]:
        rows = self._body.rows(self._none)
        return ((line, cells[column]) for line, cells in rows)

    def _check_closing_quotes(self, dialect: Dialect) -> None:
        try:
            for block in self._body.row_blocks(dialect):
                if not dialect.closes_quotes_at_cell_ends(block.text):
                    for cell in dialect.cells(block.text, block.first_line):
                        if cell.quoted and cell.unquoted.strip(" "):
                            self._report_early_close(cell)
        except UnclosedQuote as unclosed:
            cells = dialect.cells(unclosed.block.text, unclosed.block.first_line)
            line = next(cell.line for cell in cells if cell.unquoted.startswith('"'))
            raise self._unclosed(line) from None

    def _report_early_close(self, cell: Cell) -> None:
        """A cell goes on after its closing quote, so the quotes probably belong to the text."""
        later_lines = count_lines(cell.quoted)
        separators = cell.quoted.count(self._body.header.separator)
        if later_lines and separators >= later_lines * (len(self._body.header.cells) - 1):
            raise self._unclosed(cell.line)  # It has swallowed whole rows.
        if later_lines or cell.column in self._wanted:
            self._warn(
                cell.line,
                f"{quote(cell.quoted + cell.unquoted)} goes on after its closing quote, and loses "
                f"its quotes. {IF_RAW} Otherwise quote the whole cell, and double those inside.",
            )

    def _check_for_joined_rows(self) -> None:
        if not self._body.has_a_row_on_each_line():
            return
        for cell in self._cells(self._double):
            if lines := count_lines(cell.quoted):
                problem = f"a quoted cell joins {lines + 1} lines that each look like a row."
                self._warn(cell.line, f"{problem} {IF_RAW} {_IF_DOUBLE}")
                return

    def _check_for_quotation_marks(self) -> None:
        """Where only some sentences of a TSV are in quotes, those may be part of the text."""
        if (
            self._may_be_raw
            and not self._has_doubled_quotes()
            and self._body.has_a_row_on_each_line()
        ):
            for column in self._wanted:
                self._check_for_quoted_sentences(column)

    def _check_for_quoted_sentences(self, column: int) -> None:
        quoted, has_bare_sentence = None, False
        for line, cell in self._raw_cells(column):
            if _is_in_quotes(cell):
                quoted = quoted or (line, cell)
            elif " " in cell.strip():
                has_bare_sentence = True
            if quoted and has_bare_sentence:
                problem = f"{quote(quoted[1])} loses its quotes, though other cells have none."
                self._warn(quoted[0], f"{problem} {IF_RAW} {_IF_DOUBLE}")
                return

    def _compare_with_backslashes(self) -> None:
        texts = (block.text for block in self._body.line_blocks())
        has_escapes = any("\\\\" in text or '\\"' in text for text in texts)
        if not (has_escapes and self._holds(self._backslash, Dialect.is_well_formed)):
            return
        readings = map(self._wanted_cells, (self._double, self._backslash))
        for doubled, escaped in zip_longest(*readings):
            if doubled != escaped:
                self._warn(
                    (doubled or escaped)[0],
                    "a backslash in a quoted cell is read as text. If it is an escape, as Spark "
                    f'writes them, pass --quotes backslash or quotes="backslash". {_IF_DOUBLE}',
                )
                return

    def _wanted_cells(self, dialect: Dialect) -> Iterator[tuple[int, list[str]]]:
        for line, cells in self._body.rows(dialect):
            yield line, [cell for column, cell in enumerate(cells) if column in self._wanted]

    def _warn(self, line: int, problem: str) -> None:
        self._findings.warn("quotes", f"{self._body.path}, row {line}: {problem}")

    def _unclosed(self, line: int) -> InputError:
        return self._body.error(
            line,
            f"a quote is not closed at the end of its cell. {IF_RAW} Otherwise the file is cut "
            f"short, or the cell has over {LONGEST_CELL // 2:,} characters.",
        )


def _is_in_quotes(cell: str) -> bool:
    return len(cell) > 1 and cell[0] == cell[-1] == '"'
