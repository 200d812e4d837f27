"""Cells as text labels, with a warning where they look like a mistake."""

from collections.abc import Iterable
from pathlib import Path

from streammetrics.tables.findings import Findings
from streammetrics.tables.names import folded
from streammetrics.values.scalars import quote
from streammetrics.values.text import TRUTH_WORDS, label_text, whole_number


class TextLabels:
    """The labels of one space. Odd ones can be real, so they only draw a warning."""

    path: Path  # of the file that is being read

    def __init__(self, findings: Findings, declared: Iterable[str] = ()) -> None:
        self._findings, self._declared = findings, set(declared)
        self._spellings = {_loose_spelling(label): label for label in self._declared}
        self._numbers: dict[object, set[str]] = {}  # up to two for each column
        self._with_words: set[object] = set()

    def labels(self, column: object, distinct: list[str]) -> list[str | None]:
        labels = [self.label(cell) for cell in distinct]
        numbers = self._numbers.setdefault(column, set())
        for label in filter(None, labels):
            if whole_number(label) is None:
                self._with_words.add(column)
            elif len(numbers) < 2:
                numbers.add(label)
        self.check_spellings(column, labels)
        return labels

    def label(self, cell: str) -> str | None:
        return label_text(cell, self._declared)

    def check_spellings(self, column: object, names: list[str | None]) -> None:
        for name in filter(None, names):
            earlier = self._spellings.setdefault(_loose_spelling(name), name)
            if earlier != name:
                self._warn(
                    "spellings",
                    f"column {column!r}: {quote(name)} and {quote(earlier)} count as different "
                    "values. If they are the same, spell them alike.",
                )

    def finish(self) -> None:
        numeric = [
            c for c, found in self._numbers.items() if len(found) > 1 and c not in self._with_words
        ]
        worded = [column for column in self._with_words if not self._numbers[column]]
        if numeric and worded:
            self._warn(
                "kinds of label",
                f"column {numeric[0]!r} holds only numbers and {worded[0]!r} only text, "
                "so their labels never match. Name the classes alike in both.",
            )

    def _warn(self, kind: str, problem: str) -> None:
        self._findings.warn(kind, f"{self.path}, {problem}")


def _loose_spelling(name: str) -> str:
    word = folded(name).rstrip(".")
    return str(TRUTH_WORDS.get(word, word))
