"""Files that are one valid JSON object, and so no table as they are."""

import json
import shlex
from collections.abc import Iterable
from typing import Any

from streammetrics.tables.formats.content import Readable, text_pieces
from streammetrics.tables.names import folded

LONGEST_DOCUMENT = 50_000_000  # characters

_BY_COLUMN_AND_ID = (
    ". as $table | first(.[]) | keys_unsorted[] as $id | {id: $id} + ($table | map_values(.[$id]))"
)
_BY_COLUMN = "[to_entries[] | [{(.key): .value[]}]] | transpose[] | add"


def whole_object(path: Readable, encoding: str) -> dict[str, Any]:
    """The file's only value, if that is an object. Otherwise an empty one."""
    text = ""
    try:
        for piece, _ in text_pieces(path, encoding):
            if len(text := text + piece) > LONGEST_DOCUMENT:
                return {}
        document = json.loads(text.lstrip("\ufeff"))
    except (ValueError, RecursionError):
        return {}
    return document if isinstance(document, dict) else {}


def has_columns(document: dict[str, Any], names: Iterable[str]) -> bool:
    return not set(map(folded, document)).isdisjoint(folded(name).split(".")[0] for name in names)


def how_to_read(path: Readable, document: dict[str, Any], names: Iterable[str]) -> str:
    """Names the object's shape, and a command that makes rows of it."""
    shape, program = _shape(document, has_columns(document, names))
    return (
        f"{path} is one JSON object, {shape}. Put each row on a line of its own, with: "
        f"jq -c {shlex.quote(program)} < {shlex.quote(str(path))} > rows.jsonl"
    )


def _shape(document: dict[str, Any], has_columns: bool) -> tuple[str, str]:
    kinds = set(map(type, document.values()))
    if has_columns and kinds == {dict}:
        return "keyed by column and then by id", _BY_COLUMN_AND_ID
    if has_columns:
        return ("with a list for each column", _BY_COLUMN) if kinds == {list} else ("a row", ".")
    with_rows = [
        key
        for key, own in document.items()
        if isinstance(own, list) and {*map(type, own)} == {dict}
    ]
    if len(with_rows) == 1:
        return f"with its rows under {with_rows[0]!r}", f".[{json.dumps(with_rows[0])}][]"
    if kinds == {dict}:
        return "keyed by id", "to_entries[] | {id: .key} + .value"
    return "keyed by id", "to_entries[] | {id: .key, value}"
