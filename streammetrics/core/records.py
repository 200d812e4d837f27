"""Results as flat rows."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeAlias

from streammetrics.core.readings import Reading, by_label

Record: TypeAlias = dict[str, Any]

_OF_A_DIFFERENCE = "difference", "difference_low", "difference_high", "p_value"


class ExtraColumns(NamedTuple):
    rows: bool = False
    confidence: float | None = None
    bounds: bool = False


def records_of(reading: Reading, extra: ExtraColumns) -> Iterator[Record]:
    """The rows of a score, a dict of scores by label, or a result that knows its own."""
    result = reading.metric.result()
    columns = path_columns(reading.path) | ({"rows": reading.metric.count} if extra.rows else {})
    if hasattr(result, "records"):
        rows = with_bounds(result) if extra.bounds else result.records()
        return (columns | row for row in rows)
    more = _about_numbers(reading, extra) if extra.confidence or extra.bounds else {}
    return (
        columns
        | ({} if label is None else {"label": label})
        | {"value": value}
        | more.get(label, {})
        for label, value in by_label(result).items()
    )


def with_bounds(result: Any) -> Iterator[Record]:
    """A result's own rows, with bounds if it has some by statistic."""
    bounds = getattr(result, "bounds", None)
    for row in result.records():
        if bounds is not None:
            row["bound_low"], row["bound_high"] = bounds.get(row["statistic"], [row["value"]] * 2)
        yield row


def _about_numbers(reading: Reading, extra: ExtraColumns) -> dict[Any, Record]:
    """By label. An exact value is its own bounds, and one without an interval has NaN."""
    records: dict[Any, Record] = {}
    differences = {}
    if extra.confidence and reading.difference:
        differences = by_label(reading.difference(extra.confidence, None))
    for path, value, bounds, interval in reading.numbers(extra.confidence):
        record = records[label := path.get("class")] = {}
        if extra.confidence:
            record["interval_low"], record["interval_high"] = interval or (math.nan, math.nan)
        if extra.bounds:
            record["bound_low"], record["bound_high"] = bounds or (value, value)
        if label in differences:
            record.update(zip(_OF_A_DIFFERENCE, differences[label], strict=True))
    return records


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
