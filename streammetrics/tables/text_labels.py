"""Cells as text labels, with a warning where they look like a slip."""

import warnings
from collections.abc import Iterable
from pathlib import Path

from streammetrics.inputs.scalars import quote
from streammetrics.tables import cells
from streammetrics.tables.columns import folded


class TextLabels:
    """One label space of one file. Such labels can be real, so they are never refused or joined."""

    def __init__(self, path: Path, declared: Iterable[str] = ()) -> None:
        self._path, self._declared = path, set(declared)
        self._truth_words = {x.lower(): x for x in self._declared if x.lower() in cells.TRUTH_WORDS}
        self._spellings = {_essence(label): label for label in self._declared}
        self._numbers: dict[object, set[str]] = {}  # by column; two are enough
        self._wordy: set[object] = set()
        self._warned = False

    def labels(self, column: object, distinct: list[str]) -> list[str | None]:
        labels = [self.label(cell) for cell in distinct]
        numbers = self._numbers.setdefault(column, set())
        for label in filter(None, labels):
            if not isinstance(cells.read_cell(label), int):
                self._wordy.add(column)
            elif len(numbers) < 2:
                numbers.add(label)
        return self.watched(column, labels)

    def label(self, cell: str) -> str | None:
        if cell in self._declared:
            return cell
        label = cells.label_text(cell)
        return label and self._truth_words.get(label, label)

    def watched(self, column: object, names: list[str | None]) -> list[str | None]:
        for name in filter(None, names):
            twin = self._spellings.setdefault(_essence(name), name)
            if twin != name:
                self._warn(
                    f"column {column!r}: {quote(name)} and {quote(twin)} count as different "
                    "values. If they are the same, spell them alike."
                )
        return names

    def finish(self) -> None:
        numeric = [
            c for c, found in self._numbers.items() if len(found) > 1 and c not in self._wordy
        ]
        worded = [column for column in self._wordy if not self._numbers[column]]
        if numeric and worded:
            self._warn(
                f"column {numeric[0]!r} holds only numbers and {worded[0]!r} only text, "
                "so their labels never match."
            )

    def _warn(self, problem: str) -> None:
        if not self._warned:
            self._warned = True
            warnings.warn(f"{self._path}, {problem}", stacklevel=2)


def _essence(name: str) -> str:
    word = folded(name).rstrip(".")
    return str(cells.TRUTH_WORDS.get(word, word))
