"""Finding a column by its name, however the name is spelled."""

import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

from streammetrics.errors import InputError
from streammetrics.inputs.scalars import quote

PADDING = " \t\xa0"

_MOST_LISTED = 40


def folded(name: object) -> str:
    """A name in a form that ignores letter case, spacing and Unicode variants."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().strip(PADDING).split())


def find_columns(wanted: Iterable[Any], present: Sequence[Any], where: str = "") -> dict[Any, int]:
    """The position of each wanted column: by its exact name, or else by its folded one."""
    positions = {}
    for name in wanted:
        found = [i for i, other in enumerate(present) if other == name] or [
            i for i, other in enumerate(present) if folded(other) == folded(name)
        ]
        if len(found) > 1:
            raise InputError(f"{where}{len(found)} columns are named {name!r}. Rename all but one.")
        if not found:
            listed = ", ".join(map(quote, present[:_MOST_LISTED])) or "none"
            more = ", ..." * (len(present) > _MOST_LISTED)
            raise InputError(f"{where}there is no column {name!r}. The columns are {listed}{more}.")
        positions[name] = found[0]
    return positions
