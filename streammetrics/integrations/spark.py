"""Scoring a Spark data frame on its executors."""

import pickle
from collections.abc import Iterator
from functools import partial
from typing import Any

from streammetrics.core.accumulator import Accumulator
from streammetrics.core.structure import has_layer
from streammetrics.errors import SettingError, StreamMetricsError
from streammetrics.extras import import_extra
from streammetrics.tables.columns import Request, find_columns, request
from streammetrics.tables.evaluation import score_frames
from streammetrics.tables.findings import Findings
from streammetrics.tables.scoring import Scored, merge_scored
from streammetrics.wrappers.rolling import Rolling

__all__ = ["evaluate"]


def evaluate(
    source: Any, metric: Accumulator, *, y_true: Any = None, y_pred: Any, **columns: Any
) -> Any:
    """Like `streammetrics.evaluate`, for a Spark data frame. Only states leave the executors."""
    import_extra("pyspark", "spark")
    wanted = request(metric, y_true=y_true, y_pred=y_pred, **columns)
    if has_layer(wanted.template, Rolling):
        raise SettingError("metric has a Rolling in it, but Spark keeps no order. Use TimeWindow.")
    positions = sorted({*find_columns(wanted.names, source.columns).values()})
    # By position and under plain names, since Spark reads dots and backticks in a name as syntax.
    plain = source.toDF(*(f"c{position}" for position in range(len(source.columns))))
    needed = plain.select(*(f"c{position}" for position in positions))
    if "query" in wanted.arguments:
        ids = [f"c{at}" for at in find_columns(wanted.arguments["query"], source.columns).values()]
        needed = needed.repartition(*ids).sortWithinPartitions(*ids)
    score = partial(_score, wanted, [source.columns[position] for position in positions])
    outcomes = needed.mapInArrow(score, "outcome binary").rdd
    combine = partial(_combine, wanted.template)
    outcome = outcomes.map(lambda row: pickle.loads(row.outcome)).treeAggregate(
        (wanted.template.__getstate__(), Findings()), combine, combine
    )
    if isinstance(outcome, StreamMetricsError):
        raise outcome
    return _unpacked(wanted.template, outcome).reported()


# An outcome is a state's bytes with its findings, or the error that bad rows caused. Returned as a
# value, that error is not retried, and reaches the caller without a Java stack trace around it.
Outcome = tuple[bytes, Findings] | StreamMetricsError


def _score(wanted: Request, names: list[str], batches: Iterator[Any]) -> Iterator[Any]:
    outcome: Outcome
    frames, findings = (batch.rename_columns(names) for batch in batches), Findings()
    try:
        with findings.recording_warnings():
            outcome = _packed(score_frames(frames, wanted, findings))
    except StreamMetricsError as error:
        outcome = error
        for _ in batches:  # Spark expects its input to be consumed.
            pass
    yield import_extra("pyarrow", "spark").record_batch({"outcome": [pickle.dumps(outcome)]})


def _combine(template: Accumulator, left: Outcome, right: Outcome) -> Outcome:
    if not isinstance(left, tuple) or not isinstance(right, tuple):
        return right if isinstance(left, tuple) else left
    try:
        return _packed(merge_scored([_unpacked(template, left), _unpacked(template, right)]))
    except StreamMetricsError as error:
        return error


def _packed(scored: Scored) -> tuple[bytes, Findings]:
    return scored.accumulator.__getstate__(), scored.findings


def _unpacked(template: Accumulator, outcome: tuple[bytes, Findings]) -> Scored:
    accumulator = template.empty()
    accumulator.__setstate__(outcome[0])
    return Scored(accumulator, outcome[1])
