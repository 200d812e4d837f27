"""Values as text for people."""

import re
import unicodedata
from collections.abc import Sequence

# Ordinary text in many scripts has these, though Python does not call them printable.
_SPACES_AND_JOINERS = re.compile(
    r"[\xa0\xad\u1680\u2000-\u200d\u202f\u205f\u2060\u3000\U000e0020-\U000e007f]"
)


def aligned(rows: Sequence[Sequence[object]], text_columns: int = 1) -> str:
    """A plain-text table: the first columns flush left, the others flush right."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(width_of, column)) for column in zip(*cells, strict=True)]

    def padded(column: int, cell: str) -> str:
        padding = " " * (widths[column] - width_of(cell))
        return cell + padding if column < text_columns else padding + cell

    return "\n".join(
        "  ".join(padded(column, cell) for column, cell in enumerate(row)).rstrip() for row in cells
    )


def amount(weight: float) -> str:
    """A count, or a weight to six digits."""
    return f"{weight:.0f}" if float(weight).is_integer() else f"{weight:.6g}"


def printable(cell: object) -> str:
    """Users' text must not break lines, steer a terminal or turn the text after it around."""
    text = str(cell)
    return text if _SPACES_AND_JOINERS.sub("", text).isprintable() else repr(text)


def shown_name(name: object) -> str:
    """In quotes if it is empty, blank or has spaces at an end, since it would look like another."""
    text = str(name)
    is_clear = text == text.strip() and _SPACES_AND_JOINERS.sub("", text)
    return printable(text) if is_clear else repr(text)


def width_of(text: str) -> int:
    """In a terminal's columns."""
    wide = sum(unicodedata.east_asian_width(character) in "WF" for character in text)
    return len(text) + wide - sum(unicodedata.category(own) in ("Mn", "Cf") for own in text)
