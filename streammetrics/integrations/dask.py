"""Scoring a Dask data frame on its workers."""

from functools import partial
from typing import Any

from streammetrics.core.accumulator import Accumulator, merge
from streammetrics.extras import import_extra
from streammetrics.tables.columns import find_columns, request
from streammetrics.tables.evaluation import score_frames

__all__ = ["evaluate"]

_FAN_IN = 8


def evaluate(source: Any, metric: Accumulator, *, y_true: Any, y_pred: Any, **columns: Any) -> Any:
    """Like `streammetrics.evaluate`, for a Dask data frame. Only states leave the workers."""
    delayed = import_extra("dask", "dask").delayed
    asked = request(metric, y_true=y_true, y_pred=y_pred, **columns)
    present = list(source.columns)
    needed = [present[position] for position in {*find_columns(asked.names, present).values()}]
    # Dask would take the request, a dataclass, apart if it were an argument.
    score = delayed(partial(score_frames, asked=asked))
    states = [score([partition]) for partition in source[needed].to_delayed()]
    while len(states) > 1:
        # `merge` makes a new accumulator: a retried task must find its inputs as they were.
        states = [delayed(merge)(states[i : i + _FAN_IN]) for i in range(0, len(states), _FAN_IN)]
    return states[0].compute() if states else asked.template
