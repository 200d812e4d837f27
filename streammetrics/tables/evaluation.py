"""`evaluate`: the one path from a table, in memory or in files, to an accumulator."""

import os
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import chain, islice
from typing import Any, Literal, Unpack, overload

from streammetrics.arrays.adapters import is_from
from streammetrics.core.accumulator import A, Accumulator
from streammetrics.extras import import_extra
from streammetrics.tables.columns import KEY_ARGUMENTS, ColumnKeywords, Request, request
from streammetrics.tables.findings import Findings
from streammetrics.tables.nested import find_fields, pick_all
from streammetrics.tables.scoring import Scored, Scorer
from streammetrics.tables.streams import count_rows, frames_of, named_columns
from streammetrics.tables.temporal import as_periods, period_frequency


class _Keywords(ColumnKeywords, total=False):
    encoding: str
    quotes: Literal["double", "backslash", "none"] | None


@overload
def evaluate(
    source: Any,
    metric: Accumulator,
    *,
    y_pred: Mapping[str, Any],
    group: Any = None,
    **keywords: Unpack[_Keywords],
) -> Any: ...
@overload
def evaluate(
    source: Any, metric: A, *, y_pred: Any, group: None = None, **keywords: Unpack[_Keywords]
) -> A: ...
@overload
def evaluate(
    source: Any, metric: Accumulator, *, y_pred: Any, group: Any, **keywords: Unpack[_Keywords]
) -> Any: ...
def evaluate(
    source: Any, metric: Accumulator, *, y_pred: Any, group: Any = None, **keywords: Any
) -> Any:
    """A new accumulator like `metric`, with the rows of a table and no others.

    `source` is a pandas, polars or Arrow table, a dict of columns, a DuckDB relation, a polars
    lazy frame, a pyarrow dataset or an Arrow stream, or an iterable of those. Or it is one or more
    paths: CSV, TSV, JSON, Parquet or Arrow files, folders, globs, or `-` for stdin.

    The keywords `y_true`, `y_pred`, `sample_weight`, `group`, `time`, `key` and `query` name its
    columns, or nested fields as `a.b`: a list of them for class scores, several references or
    several group keys. Metrics that need no labels read only `y_pred`. For retrieval metrics,
    `query` gathers consecutive rows into queries. With `y_pred={model: column}`, the metric is put
    in a `Comparison` of those models.

    `every` groups by "hour", "day", "week" or "month" in the zone `tz`, `time_format` says how
    times are written, and `missing_group` names the group of rows that have none. A file's
    `encoding` is by default UTF-8. `quotes` is "double", "backslash" or "none", where a delimited
    file leaves open how it quotes its cells.

    >>> import pyarrow
    >>> from streammetrics import MAE
    >>> table = pyarrow.table({"sold": [3, 5], "forecast": [2, 8], "shop": ["a", "b"]})
    >>> evaluate(table, MAE(), y_true="sold", y_pred="forecast", group="shop").result()
    {'a': 1.0, 'b': 3.0}
    """
    encoding, quotes = keywords.pop("encoding", "utf-8"), keywords.pop("quotes", None)
    wanted = request(metric, y_pred=y_pred, group=group, **keywords)
    if isinstance(source, Iterator) and not hasattr(source, "__arrow_c_stream__"):
        source = _listed_if_paths(source)
    paths = source if isinstance(source, list | tuple) else [source]
    if paths and all(map(_is_path, paths)):
        return _score_paths(paths, wanted, encoding, quotes).reported()
    return score_frames(frames_of(source, wanted.names), wanted, Findings()).reported()


def score_frames(frames: Any, request: Request, findings: Findings) -> Scored:
    scorer, first_row = Scorer(request, findings), 0
    for frame in frames:
        columns, rows = _columns(frame, request)
        scorer.add(columns, partial(_place, first_row))
        first_row += rows
    scorer.end_table(partial(_place, 0))
    return scorer.scored


def _is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def _listed_if_paths(items: Iterator[Any]) -> Any:
    """Paths may come from `Path.glob`. Frames must stay in their iterator."""
    first = list(islice(items, 1))
    return [*first, *items] if all(map(_is_path, first)) else chain(first, items)


def _score_paths(paths: Any, request: Request, encoding: str, quotes: str | None) -> Scored:
    import_extra("pyarrow", "files")
    from streammetrics.tables.files import pieces_of, score_pieces
    from streammetrics.tables.fingerprints import warn_of_copies
    from streammetrics.tables.formats.sources import ReadOptions
    from streammetrics.tables.listing import data_files, list_files

    options = ReadOptions(encoding, quotes)
    options.check()
    with data_files(list_files(paths)) as files:
        scored, with_rows = score_pieces(pieces_of(files, request), request, options)
        warn_of_copies(with_rows, scored.findings, "evaluate them apart and merge the results")
    return scored


def _columns(frame: Any, request: Request) -> tuple[dict[str, list[Any]], int]:
    """Each argument's columns, and their length."""
    named = named_columns(frame) or []
    found = find_fields(request.names, [name for name, _ in named])
    rows = count_rows(dict(named[position] for position, _ in found.values()))
    picked = pick_all(request.names, named)
    is_arrow = is_from(frame, "pyarrow", "Table", "RecordBatch")

    def column(argument: str, name: Any) -> Any:
        may_be_periods = is_arrow and argument in ("time", *KEY_ARGUMENTS)
        position = found[name].position
        if may_be_periods and (frequency := period_frequency(frame.schema.field(position))):
            return as_periods(picked[name], frequency)
        return picked[name]

    return {
        argument: [column(argument, name) for name in names]
        for argument, names in request.arguments.items()
    }, rows


def _place(first_row: int, row: int | None) -> str:
    return "" if row is None else f"row {first_row + row}, "
