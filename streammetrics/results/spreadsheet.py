"""`--csv`: a row for each group and metric, safe to open in a spreadsheet."""

import csv
import io
import math
from collections.abc import Iterable, Sequence
from typing import Any

from streammetrics.core.records import key_columns, records_of
from streammetrics.core.result_rows import ResultRow
from streammetrics.results.text import MEAN
from streammetrics.results.views import Results

# A spreadsheet runs a cell that starts with one of these as a formula.
_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def as_csv(
    results: Results,
    typed_name: str | None,
    key_names: Sequence[str],
    with_intervals: bool,
    with_mean: bool = False,
) -> str:
    """`key_names` are the columns that the groups came from."""
    rows = [*results.rows, *(_rows_of_mean(results) if with_mean else ())]
    records = records_of(rows, rows=True, bounds=True, intervals=with_intervals, thresholds=True)
    columns = list(records[0]) if records else ["metric", "rows", "value"]
    keys = key_columns(columns)
    others = sorted((name for name in columns if name not in keys), key="threshold".__eq__)
    headings = key_names if len(key_names) == len(keys) or not records else keys
    for record in records:
        record["metric"] = typed_name or record["metric"]
    cells = ([record[name] for name in (*keys, *others)] for record in records)
    return csv_text([[*unlike(others, headings), *others], *cells])


def csv_text(rows: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_cell, row) for row in rows)
    return text.getvalue().removesuffix("\n")


def _rows_of_mean(results: Results) -> list[ResultRow]:
    if (first := next(iter(results.groups), None)) is None:
        return []
    group = (MEAN, *[None] * (len(first) - 1)) if isinstance(first, tuple) else MEAN
    return [row._replace(path={"group": group} | row.path) for row in results.mean.rows]


def unlike(others: Sequence[str], names: Sequence[str]) -> list[str]:
    """The names, changed where they would repeat a heading."""
    distinct: list[str] = []
    for name in names:
        while name in others or name in distinct:
            name += " (group)"
        distinct.append(name)
    return distinct


def _cell(value: Any) -> Any:
    if isinstance(value, float) and math.isnan(value):
        return None
    if not isinstance(value, str):
        return value
    # `csv` quotes only the line end that it writes, and a bare \r would start a row.
    text = value.replace("\r\n", "\n").replace("\r", "\n")
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
