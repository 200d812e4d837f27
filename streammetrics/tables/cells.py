"""Cells of text as numbers, labels and times."""

import contextlib
import datetime as dt
import re
import unicodedata
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from streammetrics.inputs.arrays import Array, object_array
from streammetrics.inputs.scalars import INTEGERS, Scalar, quote

MISSING_WORDS = frozenset(["", "na", "n/a", "#n/a", "nan", "null", "none", "<na>", "\\n"])
TRUTH_WORDS = {"true": 1, "false": 0}

_NUMBER = re.compile(r"[+-]?((\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?|inf|infinity)", re.ASCII)
# Leading zeros mark a code, such as 01, that is not the number 1.
_WHOLE = re.compile(r"([+-]?(?:0|[1-9]\d{0,19}))([.,](?:0|00|0000+))?", re.ASCII)
_CODE = re.compile(r"[+-]?(0\d+|\d{20,})", re.ASCII)
_THOUSANDS = r"^\s*[+-]?[1-9]\d{0,2},\d{3}\s*$"


class CellError(Exception):
    """A cell that cannot be read, by its index in the chunk."""

    def __init__(self, index: int, cell: object, problem: str) -> None:
        super().__init__(index, f"is {quote(cell)}, {problem}")


def trimmed(cell: str) -> str:
    bare = unicodedata.normalize("NFC", cell).strip().strip("\ufeff")
    # After a separator and a space, Arrow takes quotes to be part of the cell.
    return bare[1:-1] if cell[:1] == " " and len(bare) > 1 and bare[0] == bare[-1] == '"' else bare


def read_cell(cell: str) -> Scalar:
    """A cell as a whole number, a float, or None if it is missing; failing that, as text."""
    text = trimmed(cell)
    word = text.lower().replace("\N{MINUS SIGN}", "-")
    if word in MISSING_WORDS or word in TRUTH_WORDS:
        return TRUTH_WORDS.get(word)
    if (whole := _WHOLE.fullmatch(word)) and int(whole[1]) in INTEGERS:
        return int(whole[1])
    if _NUMBER.fullmatch(word) and not _CODE.fullmatch(word):
        return float(word.replace(",", "."))
    return text


def label_text(cell: str) -> str | None:
    """A cell among text labels, where 1.0 is still 1, and TRUE is still true."""
    text = trimmed(cell)
    if text.lower() in TRUTH_WORDS:
        return text.lower()
    whole = _WHOLE.fullmatch(text)
    return whole[1] if whole else text or None


def distinct_cells(column: Any) -> tuple[list[str], Array]:
    """The distinct texts of a column, where null is empty, and which of them each row has."""
    encoded = column.fill_null("").dictionary_encode()
    return encoded.dictionary.to_pylist(), np.asarray(encoded.indices)


def read_numbers(column: Any) -> Any:
    with contextlib.suppress(pa.ArrowInvalid):
        return column.cast(pa.float64())
    with contextlib.suppress(pa.ArrowInvalid):
        return pc.replace_substring(pc.utf8_trim_whitespace(column), ",", ".").cast(pa.float64())
    cells, codes = distinct_cells(column)
    numbers = [read_cell(cell) for cell in cells]
    for code, number in enumerate(numbers):
        if isinstance(number, str) and not _CODE.fullmatch(number):
            problem = "which is not a number. Leave out units and thousands separators."
            raise CellError(int(np.argmax(codes == code)), number, problem)
    return np.array(numbers, np.float64)[codes]


def read_times(column: Any) -> Any:
    for kind in (pa.float64(), pa.timestamp("us"), pa.timestamp("us", "UTC")):
        with contextlib.suppress(pa.ArrowInvalid):
            return column.cast(kind)
    cells, codes = distinct_cells(column)
    times: list[object] = []
    for code, cell in enumerate(map(read_cell, cells)):
        try:
            times.append(_iso_time(cell) if isinstance(cell, str) else cell)
        except ValueError:
            problem = "but a time must be epoch seconds or start with its year: 2024-03-31 14:05."
            raise CellError(int(np.argmax(codes == code)), cell, problem) from None
    return object_array(times)[codes]


def _iso_time(text: str) -> dt.datetime:
    text = re.sub(r"^(\d{4})[/.](\d\d)[/.]", r"\1-\2-", text)
    return dt.datetime.fromisoformat(text.upper().replace(" UTC", "Z"))


class DecimalMarks:
    """Watches one file's numbers for a comma or a point that might be a thousands separator."""

    def __init__(self) -> None:
        self.first: dict[str, tuple[int, Any, str]] = {}  # row, column and cell of each sighting

    def watch(self, column: Any, name: Any, first_row: int) -> None:
        for mark in ".,":
            if mark not in self.first:
                self._note(mark, column, pc.match_substring(column, mark), name, first_row)
        if "," in self.first and "proof" not in self.first:
            doubtful = pc.match_substring_regex(column, _THOUSANDS)
            proofs = pc.and_not(pc.match_substring(column, ","), doubtful)
            self._note("proof", column, proofs, name, first_row)

    def _note(self, kind: str, column: Any, matches: Any, name: Any, first_row: int) -> None:
        if (index := pc.index(matches, True).as_py()) >= 0:
            self.first[kind] = first_row + index, name, column[index].as_py()

    def doubt(self, separator: str) -> tuple[int, Any, str] | None:
        """At the end of the file: the row, column and problem of a number that is ambiguous."""
        if "," not in self.first:
            return None
        row, name, cell = self.first[","]
        advice = "Save the file with one decimal mark and no thousands separators."
        if "." in self.first:
            return row, name, f"is {cell!r}, but {self.first['.'][2]!r} has a point. {advice}"
        if "proof" in self.first or separator == ";":
            return None
        return row, name, f"is {cell!r}, whose comma may mark decimals or thousands. {advice}"
