"""Scoring a Dask data frame on its workers."""

import threading
import uuid
from functools import partial
from typing import Any

from streammetrics.core.accumulator import Accumulator
from streammetrics.extras import import_extra
from streammetrics.tables.columns import Request, find_columns, request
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
    present = list(source.columns)
    needed = [present[position] for position in {*find_columns(wanted.names, present).values()}]
    # Dask would take the request, a dataclass, apart if it were an argument.
    score = delayed(partial(_score, wanted, _PROCESS))
    frame = source[needed]
    if "query" in wanted.arguments:
        ids = [present[at] for at in find_columns(wanted.arguments["query"], present).values()]
        frame = frame.shuffle(on=ids).map_partitions(_sorted_by, ids)
    parts = list(map(score, frame.to_delayed()))
    while len(parts) > 1:
        parts = [
            delayed(merge_scored)(parts[i : i + _FAN_IN]) for i in range(0, len(parts), _FAN_IN)
        ]
    return parts[0].compute().reported() if parts else wanted.template


def _sorted_by(partition: Any, columns: list[Any]) -> Any:
    return partition.sort_values(columns)


def _score(wanted: Request, caller: uuid.UUID, partition: Any) -> Scored:
    findings = Findings()
    if caller == _PROCESS:  # The caller sees this process's warnings anyway.
        return score_frames([partition], wanted, findings)
    with _RECORDING, findings.recording_warnings():
        return score_frames([partition], wanted, findings)
