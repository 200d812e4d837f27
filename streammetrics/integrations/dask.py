"""Scoring a Dask data frame on its workers."""

import threading
import uuid
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

from streammetrics.core.accumulator import Accumulator
from streammetrics.errors import InputError
from streammetrics.extras import import_extra
from streammetrics.tables.columns import Request, find_columns, folded, request
from streammetrics.tables.evaluation import score_frames
from streammetrics.tables.findings import Findings
from streammetrics.tables.scoring import Scored, merge_scored

__all__ = ["evaluate"]

_FAN_IN = 8
_PROCESS = uuid.uuid4()  # Process ids can repeat across machines.
_RECORDING = threading.Lock()


def evaluate(
    source: Any, metric: Accumulator, *, y_true: Any = None, y_pred: Any, **columns: Any
) -> Any:
    """Like `streammetrics.evaluate`, for a Dask data frame. Only states leave the workers."""
    delayed = import_extra("dask", "dask").delayed
    wanted = request(metric, y_true=y_true, y_pred=y_pred, **columns)
    # Dask would take the request, a dataclass, apart if it were an argument.
    score = delayed(partial(_score, wanted, _PROCESS))
    frame = _select(source, wanted.names)
    if "query" in wanted.arguments:
        ids = _named(frame, wanted.arguments["query"])
        partitions = [part.sort_values(ids) for part in frame.shuffle(on=ids).to_delayed()]
    else:
        partitions = frame.to_delayed()
    parts = list(map(score, partitions))
    while len(parts) > 1:
        parts = [
            delayed(merge_scored)(parts[i : i + _FAN_IN]) for i in range(0, len(parts), _FAN_IN)
        ]
    return parts[0].compute().reported() if parts else wanted.template


def _select(source: Any, names: list[Any]) -> Any:
    """A frame of just these columns, in which each nested field is a column too."""
    present = {folded(name) for name in source.columns}
    for name in names:
        if folded(name) in present:
            continue
        steps = str(name).split(".")
        for depth in reversed(range(1, len(steps))):
            if folded(outer := ".".join(steps[:depth])) in present:
                (column,) = _named(source, [outer])
                field = source[column].map_partitions(
                    _field, steps[depth:], meta=(name, object), enforce_metadata=False
                )
                source = source.assign(**{name: field})
                break
    return source[_named(source, names)]


def _named(frame: Any, names: Iterable[Any]) -> list[Any]:
    """The frame's own spelling of these names."""
    present = list(frame.columns)
    return [present[at] for at in dict.fromkeys(find_columns(names, present).values())]


def _field(column: Any, path: list[str]) -> Any:
    """The values at a path inside a pandas column of Arrow structs or of dicts."""
    for step in path:
        where = f"in column {column.name!r}, "
        if str(column.dtype).startswith("struct"):
            inner = column.struct.field(
                find_columns([step], list(column.struct.dtypes.index), where)[step]
            )
        else:
            inner = _dict_values(column, step, where)
        column = inner.rename(f"{column.name}.{step}")
    return column


def _dict_values(column: Any, name: str, where: str) -> Any:
    rows = column.dropna()
    if not all(isinstance(row, Mapping) for row in rows):
        raise InputError(
            f"column {column.name!r} has no field {name!r}, since it does not hold dicts. If Dask "
            'turned them into strings, run dask.config.set({"dataframe.convert-string": False}) '
            "before making the frame."
        )
    keys = list(dict.fromkeys(key for row in rows for key in row))
    key = keys[find_columns([name], keys, where)[name]] if keys else name
    # As objects, since a null would turn integers into floats.
    values = [row.get(key) if isinstance(row, Mapping) else None for row in column]
    return import_extra("pandas", "dask").Series(values, column.index, dtype=object)


def _score(wanted: Request, caller: uuid.UUID, partition: Any) -> Scored:
    findings = Findings()
    if caller == _PROCESS:  # The caller sees this process's warnings anyway.
        return score_frames([partition], wanted, findings)
    with _RECORDING, findings.recording_warnings():
        return score_frames([partition], wanted, findings)
