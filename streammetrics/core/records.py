"""Result rows as dicts, for data frames."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeAlias

from streammetrics.core.result_rows import ResultRow
from streammetrics.errors import SettingError
from streammetrics.values.scalars import quote

Record: TypeAlias = dict[str, Any]

_OF_A_DIFFERENCE = "difference", "difference_low", "difference_high", "p_value"


def records_of(
    results: Iterable[ResultRow],
    *,
    rows: bool,
    bounds: bool,
    intervals: bool,
    thresholds: bool = False,
) -> list[Record]:
    """A record for each number, and those of each result that knows its own."""
    records: list[Record] = []
    for row in results:
        columns = path_columns(row.metric_path) | ({"rows": row.rows} if rows else {})
        if hasattr(row.value, "records"):
            own = with_bounds(row.value) if bounds else row.value.records()
            records += (columns | record for record in own)
        elif not isinstance(row.value, dict | None):
            records.append(columns | _record_of_number(row, bounds, intervals))
            if thresholds and (threshold := row.threshold) is not None:
                records[-1]["threshold"] = threshold
    return with_every_column(records)


def with_bounds(result: Any) -> Iterator[Record]:
    """A result's own rows, with bounds if it has some by statistic."""
    bounds = getattr(result, "bounds", None)
    for row in result.records():
        if bounds is not None:
            row["bound_low"], row["bound_high"] = bounds.get(row["statistic"], [row["value"]] * 2)
        yield row


def _record_of_number(row: ResultRow, bounds: bool, intervals: bool) -> Record:
    """An exact value is its own bounds, and one without an interval has NaN."""
    record = ({} if row.label is None else {"label": row.label}) | {"value": row.value}
    if intervals:
        record["interval_low"], record["interval_high"] = row.interval or (math.nan, math.nan)
    if bounds:
        record["bound_low"], record["bound_high"] = row.bounds or (row.value, row.value)
    if intervals and row.difference:
        record.update(zip(_OF_A_DIFFERENCE, row.difference, strict=True))
    return record


def path_columns(path: dict[str, Any]) -> Record:
    """A path with a column for each of a group's keys: `group_0`, `group_1` and so on."""
    columns: Record = {}
    for name, key in path.items():
        if isinstance(key, tuple):
            columns |= {f"{name}_{position}": part for position, part in enumerate(key)}
        else:
            columns[name] = key
    return columns


def key_columns(columns: Iterable[str]) -> list[str]:
    return [name for name in columns if name.partition("_")[0] == "group"]


def with_key_names(records: list[Record], names: Sequence[str]) -> list[Record]:
    if not (isinstance(names, list | tuple) and all(isinstance(name, str) for name in names)):
        raise SettingError(f"key_names is {quote(names)}, but it must be a list of names.")
    columns = list(records[0]) if records else []
    keys = key_columns(columns)
    if records and len(keys) != len(names):
        raise SettingError(
            f"key_names is {quote(names)}, but it must name each of a group's {len(keys)} keys, "
            "any period's first."
        )
    new_names = dict(zip(keys, names, strict=False))
    if len({new_names.get(name, name) for name in columns}) < len(columns):
        raise SettingError(f"key_names would repeat one of the columns {columns}. Choose others.")
    return [{new_names.get(name, name): cell for name, cell in own.items()} for own in records]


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
