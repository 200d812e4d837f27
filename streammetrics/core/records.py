"""Results as flat rows."""

import math
from collections.abc import Iterator
from typing import Any, TypeAlias

from streammetrics.core.readings import Reading

Record: TypeAlias = dict[str, Any]


def records_of(reading: Reading) -> Iterator[Record]:
    """The rows of a score, a dict of scores by label, or a result that knows its own."""
    result, columns = reading.metric.result(), path_columns(reading.path)
    if isinstance(result, dict):
        rows = [{"label": label, "value": value} for label, value in result.items()]
    else:
        rows = result.records() if hasattr(result, "records") else [{"value": result}]
    return (columns | row for row in rows)


def path_columns(path: dict[str, Any]) -> Record:
    """A path with a column for each of a group's keys: `group_0`, `group_1` and so on."""
    columns: Record = {}
    for name, key in path.items():
        if isinstance(key, tuple):
            columns |= {f"{name}_{position}": part for position, part in enumerate(key)}
        else:
            columns[name] = key
    return columns


def with_every_column(records: list[Record]) -> list[Record]:
    """Give every row every column, in a way that shows each column's type early.

    polars settles the types on the first hundred rows. So blanks among floats are NaN, and a row
    moves to the front if it is the first to fill another column.
    """
    first_filled: dict[str, int] = {}
    for index, record in enumerate(records):
        for column, cell in record.items():
            if cell is not None:
                first_filled.setdefault(column, index)
    floats = {name for name, row in first_filled.items() if isinstance(records[row][name], float)}
    blanks = {name: math.nan if name in floats else None for record in records for name in record}
    early = {row for name, row in first_filled.items() if name not in floats}
    if max(early, default=0) >= 100:
        order = sorted(range(len(records)), key=lambda row: row not in early)
        records = [records[row] for row in order]
    return [blanks | record for record in records]
