"""Hive partitions: folders such as `country=DE`, which give a column to the files below them."""

import os
from pathlib import Path
from typing import TypeAlias
from urllib.parse import unquote

from streammetrics.tables.names import folded
from streammetrics.values.text import whole_number

Partition: TypeAlias = tuple[tuple[str, str | None], ...]  # columns and their values, by name

_MISSING = "__HIVE_DEFAULT_PARTITION__"


def partition_of(folder: Path) -> Partition:
    """The whole path counts, so that a file has the same columns however it is reached."""
    parts = (part.partition("=") for part in Path(os.path.abspath(folder)).parts)  # noqa: PTH100
    values = {
        _unescaped(name): _unescaped(value) for name, is_set, value in parts if name and is_set
    }
    return tuple(
        (name, None if values[name] == _MISSING else values[name]) for name in sorted(values)
    )


def partition_values(partition: Partition, names: list[str]) -> dict[str, str | None]:
    """The value of each of the names that the partition has."""
    values = {folded(name): value for name, value in partition}
    return {name: values[folded(name)] for name in names if folded(name) in values}


def typed(text: str | None, is_key: bool) -> bool | int | str | None:
    """A value as a number or a truth value, only if that would be spelled the same again."""
    if text is None or (number := whole_number(text)) is None or abs(number) >= 2**63:
        return text
    spellings = {str(number): number, "true": True, "false": False}
    doubles = {} if is_key else {f"{number}.0": number}  # as Spark's labels are
    return (spellings | doubles).get(text, text)


def _unescaped(text: str) -> str:
    return unquote(os.fsencode(text).decode(errors="replace"))
