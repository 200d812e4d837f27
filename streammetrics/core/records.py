"""Results as flat rows."""

import math
from typing import Any, TypeAlias

Record: TypeAlias = dict[str, Any]


def flatten(result: object) -> list[Record]:
    """The rows of a score, a dict of scores by label, or a result that knows its own."""
    if isinstance(result, dict):
        return [{"label": label, "value": value} for label, value in result.items()]
    records = getattr(result, "records", None)
    return [{"value": result}] if records is None else list(records())


def squared_off(records: list[Record]) -> list[Record]:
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
