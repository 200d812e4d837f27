"""Cells of text as numbers and labels."""

import contextlib
import re
import unicodedata
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from streammetrics.arrays.adapters import Array
from streammetrics.tables.names import PADDING
from streammetrics.tables.stringified import KEEP_NESTED, MISSING_WORDS, is_stringified
from streammetrics.values.scalars import INTEGERS, Scalar

TRUTH_WORDS = {"true": 1, "false": 0}

_NUMBER = re.compile(r"[+-]?((\d++[.,]?\d*|[.,]\d+)(e[+-]?\d+)?|inf|infinity)", re.ASCII)
# Leading zeros mark a code, such as 01, that is not the number 1.
_WHOLE = re.compile(r"([+-]?(?:0|[1-9]\d{0,19}))([.,](?:0|00|0000+))?", re.ASCII)
_CODE = re.compile(r"[+-]?(0\d+|\d{20,})", re.ASCII)
_GAP = "[ '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{RIGHT SINGLE QUOTATION MARK}]"
_WITH_GAPS = re.compile(rf"[+-]?[1-9]\d{{0,2}}({_GAP}\d{{3}})+([.,]\d*)?", re.ASCII)


class CellError(Exception):
    """A cell that cannot be read, by its index in the chunk."""

    def __init__(self, index: int, cell: object, problem: str) -> None:
        super().__init__(index, cell, problem)
        self.index, self.cell, self.problem = index, cell, problem


def trimmed(cell: str) -> str:
    bare = unicodedata.normalize("NFC", cell).strip().strip(PADDING)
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


def _without_digit_gaps(cell: str) -> str:
    """Spaces and apostrophes can separate nothing but thousands."""
    return re.sub(_GAP, "", cell) if _WITH_GAPS.fullmatch(cell.strip()) else cell


def read_numbers(column: Any) -> Any:
    with contextlib.suppress(pa.ArrowInvalid):
        return column.cast(pa.float64())
    with contextlib.suppress(pa.ArrowInvalid):
        return pc.replace_substring(pc.utf8_trim_whitespace(column), ",", ".").cast(pa.float64())
    cells, codes = distinct_cells(column)
    numbers = [read_cell(_without_digit_gaps(cell)) for cell in cells]
    for code, number in enumerate(numbers):
        if isinstance(number, str) and not _CODE.fullmatch(number):
            problem = (
                "which is not a number. Leave out units and thousands separators, and write 90% "
                "as 0.9."
            )
            if is_stringified(number):
                problem = f"which is a list or dict saved as text. {KEEP_NESTED}"
            raise CellError(int(np.argmax(codes == code)), number, problem)
    return np.array(numbers, np.float64)[codes]
