"""`evaluate`: the one path from a table, in memory or in files, to an accumulator."""

import os
from collections.abc import Mapping
from functools import partial
from typing import Any, Literal, overload

from streammetrics.core.accumulator import A, Accumulator
from streammetrics.errors import InputError
from streammetrics.extras import import_extra
from streammetrics.inputs.arrays import frame_columns, is_from
from streammetrics.tables.columns import KEY_ARGUMENTS, Request, find_columns, request
from streammetrics.tables.findings import Findings
from streammetrics.tables.scoring import Scored, Scorer
from streammetrics.tables.temporal import as_periods, period_frequency


@overload
def evaluate(
    source: Any,
    metric: Accumulator,
    *,
    y_true: Any = None,
    y_pred: Mapping[str, Any],
    sample_weight: Any = None,
    group: Any = None,
    time: Any = None,
    key: Any = None,
    query: Any = None,
    every: Literal["hour", "day", "week", "month"] | None = None,
    tz: str | None = None,
    time_format: str | None = None,
    missing_group: str | None = None,
    encoding: str = "utf-8",
    quotes: Literal["double", "backslash", "none"] | None = None,
) -> Any: ...
@overload
def evaluate(
    source: Any,
    metric: A,
    *,
    y_true: Any = None,
    y_pred: Any,
    sample_weight: Any = None,
    group: None = None,
    time: Any = None,
    key: Any = None,
    query: Any = None,
    every: Literal["hour", "day", "week", "month"] | None = None,
    tz: str | None = None,
    time_format: str | None = None,
    missing_group: str | None = None,
    encoding: str = "utf-8",
    quotes: Literal["double", "backslash", "none"] | None = None,
) -> A: ...
@overload
def evaluate(
    source: Any,
    metric: Accumulator,
    *,
    y_true: Any = None,
    y_pred: Any,
    sample_weight: Any = None,
    group: Any,
    time: Any = None,
    key: Any = None,
    query: Any = None,
    every: Literal["hour", "day", "week", "month"] | None = None,
    tz: str | None = None,
    time_format: str | None = None,
    missing_group: str | None = None,
    encoding: str = "utf-8",
    quotes: Literal["double", "backslash", "none"] | None = None,
) -> Any: ...
def evaluate(
    source: Any,
    metric: Accumulator,
    *,
    y_true: Any = None,
    y_pred: Any,
    sample_weight: Any = None,
    group: Any = None,
    time: Any = None,
    key: Any = None,
    query: Any = None,
    every: Literal["hour", "day", "week", "month"] | None = None,
    tz: str | None = None,
    time_format: str | None = None,
    missing_group: str | None = None,
    encoding: str = "utf-8",
    quotes: Literal["double", "backslash", "none"] | None = None,
) -> Any:
    """A new accumulator like `metric`, with the rows of a table and no others.

    `source` is a pandas, polars or Arrow table, or the path of a CSV, TSV, JSON Lines or Parquet
    file, or a list of paths. The keywords name its columns: a list of them for class scores,
    several references or several group keys. `quotes` says how a delimited file quotes its cells,
    where the file itself leaves that open. Metrics that need no labels read only `y_pred`.
    For retrieval metrics, `query` gathers consecutive rows into queries. With
    `y_pred={model: column}`, the metric is put in a `Comparison` of those models.

    >>> import pyarrow
    >>> from streammetrics import MAE
    >>> table = pyarrow.table({"sold": [3, 5], "forecast": [2, 8], "shop": ["a", "b"]})
    >>> evaluate(table, MAE(), y_true="sold", y_pred="forecast", group="shop").result()
    {'a': 1.0, 'b': 3.0}
    """
    wanted = request(
        metric,
        y_true=y_true,
        y_pred=y_pred,
        sample_weight=sample_weight,
        group=group,
        time=time,
        key=key,
        query=query,
        every=every,
        tz=tz,
        time_format=time_format,
        missing_group=missing_group,
    )
    paths = source if isinstance(source, list | tuple) else [source]
    if all(isinstance(path, str | os.PathLike) for path in paths):
        return _score_paths(paths, wanted, encoding, quotes).reported()
    frames = source if is_from(source, "pyarrow", "RecordBatchReader") else paths
    return score_frames(frames, wanted, Findings()).reported()


def score_frames(frames: Any, request: Request, findings: Findings) -> Scored:
    scorer, first_row = Scorer(request, findings), 0
    for frame in frames:
        scorer.add(_columns(frame, request), partial(_place, first_row))
        first_row += len(frame)
    scorer.end_table(partial(_place, 0))
    return scorer.scored


def _score_paths(paths: Any, request: Request, encoding: str, quotes: str | None) -> Scored:
    import_extra("pyarrow", "files")
    from streammetrics.tables.files import score_files
    from streammetrics.tables.fingerprints import warn_of_copies
    from streammetrics.tables.formats.sources import ReadOptions

    scored, with_rows = score_files(paths, request, ReadOptions(encoding, quotes))
    warn_of_copies(with_rows, scored.findings, "evaluate them apart and merge the results")
    return scored


def _columns(frame: Any, request: Request) -> dict[str, list[Any]]:
    named = frame_columns(frame)
    if named is None:
        raise InputError(
            f"is a {type(frame).__name__}. Pass a pandas, polars or Arrow table, or file paths.",
            "source",
        )
    positions = find_columns(request.names, [name for name, _ in named])
    is_arrow = is_from(frame, "pyarrow", "Table", "RecordBatch")

    def column(argument: str, position: int) -> Any:
        may_be_periods = is_arrow and argument in ("time", *KEY_ARGUMENTS)
        if may_be_periods and (frequency := period_frequency(frame.schema.field(position))):
            return as_periods(named[position][1], frequency)
        return named[position][1]

    return {
        argument: [column(argument, positions[name]) for name in names]
        for argument, names in request.arguments.items()
    }


def _place(first_row: int, row: int | None) -> str:
    return "" if row is None else f"row {first_row + row}, "
