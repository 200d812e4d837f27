"""The ways in which delimited text quotes its cells.

Whole blocks are checked with Arrow's regular expressions, which are many times faster than
Python's. Python's are used to rewrite cells and to locate them.
"""

import csv
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import pyarrow as pa

from streammetrics.tables import compute as pc
from streammetrics.tables.formats.content import count_lines

DOUBLE, BACKSLASH, NONE = QUOTE_STYLES = "double", "backslash", "none"

_ESCAPES = {DOUBLE: '""', BACKSLASH: r"\\[\s\S]"}
_ORDINARY = {DOUBLE: '[^"]', BACKSLASH: r'[^"\\]'}


class Cell(NamedTuple):
    """A cell as written: its quoted part with the quotes, if any, and then its unquoted part."""

    line: int
    column: int
    quoted: str
    unquoted: str


class Dialect(NamedTuple):
    """A separator, and how a quoted cell holds a quote: as `""`, as `\\"`, or no cell is quoted."""

    separator: str
    quotes: str
    multiline: bool = True  # False once it is known that no cell holds a line break

    def is_simple(self, text: str) -> bool:
        """Whether it is well formed, and no quoted cell holds a line break or a backslash."""
        return self._all_cells(text, rf'"(?:[^"\\\r\n]|"")*" *|[^"{self._ends}]*')

    def is_well_formed(self, text: str) -> bool:
        """Whether quotes occur only around whole cells, and escaped inside those."""
        return self._all_cells(text, f'{self._quoted} *|[^"{self._ends}]*')

    def closes_quotes_at_cell_ends(self, text: str) -> bool:
        """As `is_well_formed`, but an unquoted cell may hold a quote."""
        return self._all_cells(text, f"{self._quoted} *|{self._unquoted}")

    def ends_in_quotes(self, text: str) -> bool:
        if self.quotes == NONE or not self.multiline:
            return False
        return not self._all_cells(text, f"(?:{self._quoted})?{self._unquoted}")

    def has_doubled_quotes(self, text: str) -> bool:
        """Whether a cell is quoted and has a doubled quote inside, as only a CSV writer does it."""
        ordinary, end = f'[^"{self._ends}]*', f"[{self._ends}]"
        return _matches(text, f'(?:^|{end})"{ordinary}(?:""{ordinary})+"(?:{end}|$)')

    def standardized(self, text: str) -> str:
        """The same cells with doubled quotes, as Arrow and Python's csv module read them."""
        if self.quotes == DOUBLE or '"' not in text:
            return text
        opening = f'"(?<![^{self._ends}]")'
        if self.quotes == NONE:
            return re.sub(f"{opening}[^{self._ends}]*", lambda cell: _quote(cell[0]), text)
        # Spark leaves backslashes alone outside quotes, so a parser's escape option will not do.
        return re.sub(
            f'{opening}({self._content})"',
            lambda cell: _quote(re.sub(r'\\(["\\])', r"\1", cell[1])),
            text,
        )

    def cells(self, text: str, first_line: int) -> Iterator[Cell]:
        line, column = first_line, 0
        pattern = rf'("{self._content}")?([^{self._ends}]*)(\r\n|[{self._ends}]|\Z)'
        for match in re.finditer(pattern, text):
            yield Cell(line, column, match[1] or "", match[2])
            line += count_lines(match[0])
            column = column + 1 if match[3] == self.separator else 0

    @property
    def _ends(self) -> str:
        return rf"{self.separator}\r\n"

    @property
    def _quoted(self) -> str:
        return f'"(?:{_ORDINARY[self.quotes]}|{_ESCAPES[self.quotes]})*"'

    @property
    def _content(self) -> str:
        """What lies between the quotes, for Python, which must not backtrack into an escape."""
        return f"(?:{_ORDINARY[self.quotes]}++|{_ESCAPES[self.quotes]})*+"

    @property
    def _unquoted(self) -> str:
        return f'(?:[^"{self._ends}][^{self._ends}]*)?'

    def _all_cells(self, text: str, cell: str) -> bool:
        return '"' not in text or _matches(text, f"^(?:(?:{cell})[{self._ends}])*(?:{cell})$")


def csv_reader(lines: Iterable[str], separator: str, **settings: Any) -> Any:
    csv.field_size_limit(2**31 - 1)
    return csv.reader(lines, delimiter=separator, **settings)


def _matches(text: str, pattern: str) -> bool:
    return bool(pc.match_substring_regex(pa.scalar(text.encode()), pattern).as_py())


def _quote(content: str) -> str:
    return '"' + content.replace('"', '""') + '"'
