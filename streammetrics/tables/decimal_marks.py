"""Tells a file's decimal mark from its thousands separator."""

from typing import Any, NamedTuple

from streammetrics.tables import compute as pc
from streammetrics.values.text import MAYBE_THOUSANDS

# By thousands separator. India groups the higher digits in pairs.
_GROUPED = {
    ",": r"^\s*[+-]?[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d*)?\s*$",
    ".": r"^\s*[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?\s*$",
}
_TWO_MARKS = r"[.,].*[.,]"
_ADVICE = "Save the file with one decimal mark and no thousands separators."


class ThousandsFound(Exception):  # noqa: N818
    """A mark that was read as decimal separates thousands, so all files must be read again."""


class Number(NamedTuple):
    row: int
    column: Any
    text: str


class DecimalMarks:
    """Remembers the first number of one file with a point, and the first with a comma.

    A mark is taken as decimal until a number such as `1,370.24` shows that it is not.
    """

    def __init__(self) -> None:
        self._point: Number | None = None
        self._comma: Number | None = None
        self._comma_is_decimal = self._has_decimal_point = False
        self._thousands = self._evidence = ""

    def look_for_thousands(self, texts: Any) -> bool:
        """Whether the separator of thousands is known, from these numbers or earlier ones."""
        if self._thousands or not pc.any(pc.match_substring(texts, ",")).as_py():
            return bool(self._thousands)
        with_two_marks = texts.filter(pc.match_substring_regex(texts, _TWO_MARKS))
        for mark, pattern in _GROUPED.items():
            if grouped := with_two_marks.filter(pc.match_substring_regex(with_two_marks, pattern)):
                if self._first_decimal(mark):
                    raise ThousandsFound
                self._thousands, self._evidence = mark, grouped[0].as_py()
                return True
        return False

    def without_thousands(self, texts: Any) -> Any:
        if not self._thousands:
            return texts
        is_grouped = pc.match_substring_regex(texts, _GROUPED[self._thousands])
        return pc.if_else(is_grouped, pc.replace_substring(texts, self._thousands, ""), texts)

    @property
    def point_is_decimal(self) -> bool:
        return self._thousands != "."

    def add_points(self, texts: Any, name: Any, first_row: int) -> None:
        """`add` for numbers that have no commas."""
        self._point = self._point or _first_with(".", texts, name, first_row)
        if self._point and not self._has_decimal_point:
            pointed = texts.filter(pc.match_substring(texts, "."))
            grouped = pointed.filter(pc.match_substring_regex(pointed, _GROUPED["."]))
            self._has_decimal_point = len(grouped) < len(pointed)

    def add(self, texts: Any, name: Any, first_row: int) -> None:
        """Takes numbers as they were read, without thousands separators."""
        self.add_points(texts, name, first_row)
        self._comma = self._comma or _first_with(",", texts, name, first_row)
        if self._comma and not self._comma_is_decimal:
            maybe_thousands = pc.match_substring_regex(texts, MAYBE_THOUSANDS)
            decimal = pc.and_not(pc.match_substring(texts, ","), maybe_thousands)
            self._comma_is_decimal = bool(pc.any(decimal).as_py())

    def ambiguity(self, separator: str) -> tuple[Number, str] | None:
        """At the end of the file: a number that can be read in two ways, and why."""
        if misread := self._first_decimal(self._thousands):
            return misread, f"but that mark separates thousands in {self._evidence!r}. {_ADVICE}"
        if self._comma and self._point:
            return self._comma, f"but {self._point.text!r} has a point. {_ADVICE}"
        if self._comma and not (self._comma_is_decimal or self._thousands or separator == ";"):
            return self._comma, f"whose comma may mark decimals or thousands. {_ADVICE}"
        return None

    def doubtful_point(self, separator: str) -> Number | None:
        """Semicolons go with decimal commas, so there `1.234` may well be a thousand."""
        is_settled = separator != ";" or self._thousands or self._has_decimal_point
        return None if is_settled else self._point

    def _first_decimal(self, mark: str) -> Number | None:
        return {",": self._comma, ".": self._point}.get(mark)


def _first_with(mark: str, texts: Any, name: Any, first_row: int) -> Number | None:
    index = pc.index(pc.match_substring(texts, mark), True).as_py()
    return Number(first_row + index, name, texts[index].as_py()) if index >= 0 else None
