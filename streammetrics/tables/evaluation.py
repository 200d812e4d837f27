"""`evaluate`: the one path from a table, in memory or in files, to an accumulator."""

import os
from typing import Any

from streammetrics.core.accumulator import Accumulator
from streammetrics.errors import InputError
from streammetrics.extras import import_extra
from streammetrics.inputs.arrays import frame_columns, is_from
from streammetrics.tables.columns import Request, find_columns, request


def evaluate(
    source: Any,
    metric: Accumulator,
    *,
    y_true: Any,
    y_pred: Any,
    sample_weight: Any = None,
    group: Any = None,
    time: Any = None,
    key: Any = None,
    encoding: str = "utf-8",
) -> Any:
    """A new accumulator like `metric`, with the rows of a table and no others.

    `source` is a pandas, polars or Arrow table, or the path of a CSV, TSV, JSON Lines or Parquet
    file, or a list of paths. The keywords name its columns: a list of them for class scores,
    several references or several group keys.

    >>> import pyarrow
    >>> from streammetrics import MAE
    >>> table = pyarrow.table({"sold": [3, 5], "forecast": [2, 8], "shop": ["a", "b"]})
    >>> evaluate(table, MAE(), y_true="sold", y_pred="forecast", group="shop").result()
    {'a': 1.0, 'b': 3.0}
    """
    asked = request(
        metric,
        y_true=y_true,
        y_pred=y_pred,
        sample_weight=sample_weight,
        group=group,
        time=time,
        key=key,
    )
    paths = source if isinstance(source, list | tuple) else [source]
    if all(isinstance(path, str | os.PathLike) for path in paths):
        import_extra("pyarrow", "files")
        from streammetrics.tables.files import score_files

        return score_files(paths, asked, encoding)
    return score_frames(source if is_from(source, "pyarrow", "RecordBatchReader") else paths, asked)


def score_frames(frames: Any, asked: Request) -> Any:
    accumulator, done = asked.template.empty(), 0
    for frame in frames:
        _add_frame(accumulator, frame, asked, done)
        done += len(frame)
    return accumulator


def _add_frame(accumulator: Accumulator, frame: Any, asked: Request, first_row: int) -> None:
    named = frame_columns(frame)
    if named is None:
        raise InputError(
            f"is a {type(frame).__name__}. Pass a pandas, polars or Arrow table, or file paths.",
            "source",
        )
    positions = find_columns(asked.names, [name for name, _ in named])
    columns = {
        argument: [named[positions[name]][1] for name in names]
        for argument, names in asked.arguments.items()
    }
    asked.update(
        accumulator, columns, lambda row: "" if row is None else f"row {first_row + row}, "
    )
