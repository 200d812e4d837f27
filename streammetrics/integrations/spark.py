"""Scoring a Spark data frame on its executors."""

import pickle
from collections.abc import Iterator
from functools import partial
from typing import Any

from streammetrics.core.accumulator import Accumulator
from streammetrics.errors import SettingError, StreamMetricsError
from streammetrics.extras import import_extra
from streammetrics.tables.columns import Request, find_columns, request
from streammetrics.tables.evaluation import score_frames
from streammetrics.wrappers.rolling import Rolling

__all__ = ["evaluate"]


def evaluate(source: Any, metric: Accumulator, *, y_true: Any, y_pred: Any, **columns: Any) -> Any:
    """Like `streammetrics.evaluate`, for a Spark data frame. Only states leave the executors."""
    import_extra("pyspark", "spark")
    asked = request(metric, y_true=y_true, y_pred=y_pred, **columns)
    if any(isinstance(layer, Rolling) for layer in asked.template._layers()):
        raise SettingError("metric has a Rolling in it, but Spark keeps no order. Use TimeWindow.")
    positions = sorted({*find_columns(asked.names, source.columns).values()})
    # By position and under plain names, since Spark reads dots and backticks in a name as syntax.
    plain = source.toDF(*(f"c{position}" for position in range(len(source.columns))))
    needed = plain.select(*(f"c{position}" for position in positions))
    score = partial(_score, asked, [source.columns[position] for position in positions])
    outcomes = needed.mapInArrow(score, "outcome binary").rdd
    combine = partial(_combine, asked.template)
    outcome = outcomes.map(lambda row: pickle.loads(row.outcome)).treeAggregate(
        asked.template.__getstate__(), combine, combine
    )
    if isinstance(outcome, StreamMetricsError):
        raise outcome
    return _revived(asked.template, outcome)


# An outcome is a state's bytes, or the error that bad rows caused. As a value, that error is not
# retried, and reaches the caller as itself instead of inside a Java stack trace.
Outcome = bytes | StreamMetricsError


def _score(asked: Request, names: list[str], batches: Iterator[Any]) -> Iterator[Any]:
    outcome: Outcome
    try:
        outcome = score_frames(
            (batch.rename_columns(names) for batch in batches), asked
        ).__getstate__()
    except StreamMetricsError as error:
        outcome = error
        for _ in batches:  # Spark expects its input to be consumed.
            pass
    yield import_extra("pyarrow", "spark").record_batch({"outcome": [pickle.dumps(outcome)]})


def _combine(template: Accumulator, left: Outcome, right: Outcome) -> Outcome:
    if not isinstance(left, bytes) or not isinstance(right, bytes):
        return right if isinstance(left, bytes) else left
    try:
        return _revived(template, left).merge(_revived(template, right)).__getstate__()
    except StreamMetricsError as error:
        return error


def _revived(template: Accumulator, state: bytes) -> Accumulator:
    accumulator = template.empty()
    accumulator.__setstate__(state)
    return accumulator
