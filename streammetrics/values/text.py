"""Text as a number or a label: the one set of rules for cells, JSON strings and names."""

import json
import re
import unicodedata
from collections.abc import Collection

from streammetrics.values.scalars import INTEGERS, LARGEST_FLOAT_LABEL, Scalar

PADDING = " \t\xa0"
MISSING_WORDS = frozenset(["", "na", "n/a", "#n/a", "nan", "null", "none", "<na>", "\\n"])
TRUTH_WORDS = {"true": 1, "false": 0}
MAYBE_THOUSANDS = r"^\s*[+-]?[1-9]\d{0,2},\d{3}\s*$"
NOT_A_NUMBER = (
    "which is not a number. Leave out units and thousands separators, and write 90% as 0.9."
)

_NUMBER = re.compile(r"[+-]?((\d++[.,]?\d*|[.,]\d+)(e[+-]?\d+)?|inf|infinity)", re.ASCII)
# Leading zeros mark a code, such as 01, that is not the number 1.
_WHOLE = re.compile(r"([+-]?(?:0|[1-9]\d{0,19}))([.,](?:0|00|0000+))?", re.ASCII)
_CODE = re.compile(r"[+-]?(0\d+|\d{20,})", re.ASCII)
_GAP = "[ '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{RIGHT SINGLE QUOTATION MARK}]"
_WITH_GAPS = re.compile(rf"[+-]?[1-9]\d{{0,2}}({_GAP}\d{{3}})+([.,]\d*)?", re.ASCII)


def trimmed(cell: str) -> str:
    bare = unicodedata.normalize("NFC", cell).strip()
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


def whole_number(cell: str) -> int | None:
    """The integer that text spells, such as `1`, `1.0` or `True`, if any."""
    return number if isinstance(number := read_cell(cell), int) else None


def read_number(cell: str) -> Scalar:
    """A cell where only a number will do, so that 007 is 7. Text if it is none."""
    if _WITH_GAPS.fullmatch(cell.strip()):  # Spaces and apostrophes can only separate thousands.
        cell = re.sub(_GAP, "", cell)
    number = read_cell(cell)
    return float(number) if isinstance(number, str) and _CODE.fullmatch(number) else number


def label_text(cell: str, declared: Collection[str] = ()) -> str | None:
    """A cell among text labels, where 1.0 is still 1, and TRUE is still true."""
    if cell in declared:
        return cell
    text = trimmed(cell)
    if (word := text.lower()) in TRUTH_WORDS:
        return next((label for label in declared if label.lower() == word), word)
    whole = _WHOLE.fullmatch(text)
    return whole[1] if whole else text or None


def is_fraction(value: object) -> bool:
    """Whether it is a float that stands for no integer label."""
    return isinstance(value, float) and not (
        value.is_integer() and abs(value) <= LARGEST_FLOAT_LABEL
    )


def json_text(value: object) -> str | None:
    """A JSON value as the cell that would hold it."""
    if isinstance(value, str):
        return value.encode(errors="backslashreplace").decode()
    return None if value is None or value != value else json.dumps(value)
