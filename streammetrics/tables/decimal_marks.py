"""Finds numbers whose comma or point might be a thousands separator."""

from typing import Any, NamedTuple

import pyarrow.compute as pc

_MAYBE_THOUSANDS = r"^\s*[+-]?[1-9]\d{0,2},\d{3}\s*$"
_ADVICE = "Save the file with one decimal mark and no thousands separators."


class Number(NamedTuple):
    row: int
    column: Any
    text: str


class DecimalMarks:
    """Remembers the first number of one file with a point, and the first with a comma."""

    def __init__(self) -> None:
        self._point: Number | None = None
        self._comma: Number | None = None
        self._comma_is_decimal = False

    def add(self, texts: Any, name: Any, first_row: int) -> None:
        self._point = self._point or _first_with(".", texts, name, first_row)
        self._comma = self._comma or _first_with(",", texts, name, first_row)
        if self._comma and not self._comma_is_decimal:
            maybe_thousands = pc.match_substring_regex(texts, _MAYBE_THOUSANDS)
            decimal = pc.and_not(pc.match_substring(texts, ","), maybe_thousands)
            self._comma_is_decimal = bool(pc.any(decimal).as_py())

    def ambiguity(self, separator: str) -> tuple[Number, str] | None:
        """At the end of the file: a number that can be read in two ways, and why."""
        if self._comma and self._point:
            return self._comma, f"but {self._point.text!r} has a point. {_ADVICE}"
        if self._comma and not self._comma_is_decimal and separator != ";":
            return self._comma, f"whose comma may mark decimals or thousands. {_ADVICE}"
        return None


def _first_with(mark: str, texts: Any, name: Any, first_row: int) -> Number | None:
    index = pc.index(pc.match_substring(texts, mark), True).as_py()
    return Number(first_row + index, name, texts[index].as_py()) if index >= 0 else None
