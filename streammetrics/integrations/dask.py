"""Scoring a Dask data frame on its workers."""

import uuid
from collections.abc import Iterable
from functools import partial
from typing import Any

from streammetrics.arrays.adapters import held_by_arrow
from streammetrics.core.accumulator import Accumulator
from streammetrics.core.locks import Lock
from streammetrics.errors import InputError
from streammetrics.extras import import_extra
from streammetrics.tables.columns import Request, request
from streammetrics.tables.findings import Findings
from streammetrics.tables.frames import score_frames
from streammetrics.tables.names import find_columns
from streammetrics.tables.nested import find_fields, pick
from streammetrics.tables.scoring import Scored, merge_scored

__all__ = ["evaluate"]

_FAN_IN = 8
_PROCESS = uuid.uuid4()  # Process ids can repeat across machines.
_RECORDING = Lock()


def evaluate(
    source: Any, metric: Accumulator, *, y_true: Any = None, y_pred: Any = None, **columns: Any
) -> Any:
    """Like `streammetrics.evaluate`, for a Dask data frame. Only states leave the workers."""
    delayed = import_extra("dask", "dask").delayed
    if not hasattr(source, "to_delayed"):
        problem = (
            f"is a {type(source).__name__}, not a Dask data frame. Use streammetrics.evaluate."
        )
        raise InputError(problem, "source")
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
    for name, (position, inner) in find_fields(names, list(source.columns)).items():
        if inner is not None:
            field = source[source.columns[position]].map_partitions(
                _field, name, meta=(name, object), enforce_metadata=False
            )
            source = source.assign(**{name: field})
    return source[_named(source, names)]


def _named(frame: Any, names: Iterable[Any]) -> list[Any]:
    """The frame's own spelling of these names."""
    present = list(frame.columns)
    return [present[at] for at in dict.fromkeys(find_columns(names, present).values())]


def _field(column: Any, name: str) -> Any:
    pandas, values = import_extra("pandas", "dask"), pick(name, [(column.name, column)])
    # Left to itself, pandas would turn integers with a null among them into floats.
    kind = object if held_by_arrow(values) is None else pandas.ArrowDtype(values.type)
    return pandas.Series(values, column.index, dtype=kind)


def _score(wanted: Request, caller: uuid.UUID, partition: Any) -> Scored:
    findings = Findings()
    if caller == _PROCESS:  # The caller sees this process's warnings anyway.
        return score_frames([partition], wanted, findings)
    with _RECORDING, findings.recording_warnings():
        return score_frames([partition], wanted, findings)
