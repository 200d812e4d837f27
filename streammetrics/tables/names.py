"""Finding a column by its name, however the name is spelled."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from streammetrics.errors import InputError
from streammetrics.values.scalars import quote

_MOST_LISTED = 40


def caseless(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def folded(name: object) -> str:
    """A name in a form that ignores letter case, spacing and Unicode variants."""
    return " ".join(caseless(str(name)).split())


class ColumnIndex:
    """Positions by name, since a table may have a column for each of very many classes."""

    def __init__(self, present: Sequence[Any]) -> None:
        self._present, self._exact = present, _positions(present)

    def __contains__(self, name: Any) -> bool:
        return name in self._exact or folded(name) in self._folded

    def find(self, name: Any, where: str = "") -> int:
        """The position of a column: by its exact name, or else by its folded one."""
        found = self._exact.get(name) or self._folded.get(folded(name), [])
        if len(found) > 1:
            raise InputError(f"{where}{len(found)} columns are named {name!r}. Rename all but one.")
        if not found:
            listed = ", ".join(map(quote, self._present[:_MOST_LISTED])) or "none"
            more = ", ..." * (len(self._present) > _MOST_LISTED)
            raise InputError(f"{where}there is no column {name!r}. The columns are {listed}{more}.")
        return found[0]

    @cached_property
    def _folded(self) -> dict[Any, list[int]]:
        return _positions(map(folded, self._present))


def find_columns(wanted: Iterable[Any], present: Sequence[Any], where: str = "") -> dict[Any, int]:
    """The position of each wanted column."""
    index = ColumnIndex(present)
    return {name: index.find(name, where) for name in wanted}


def _positions(names: Iterable[Any]) -> dict[Any, list[int]]:
    positions = defaultdict(list)
    for position, name in enumerate(names):
        positions[name].append(position)
    return positions
