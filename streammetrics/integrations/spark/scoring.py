"""Scoring a Spark data frame, with only the calls that classic and Connect sessions share."""

import pickle
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from streammetrics.core.accumulator import Accumulator
from streammetrics.core.structure import has_layer
from streammetrics.errors import SettingError, StreamMetricsError
from streammetrics.extras import import_extra
from streammetrics.integrations.spark.columns import Field, readable, select
from streammetrics.tables.columns import Request, request
from streammetrics.tables.findings import Findings
from streammetrics.tables.frames import score_frames
from streammetrics.tables.scoring import Scored, merge_scored
from streammetrics.wrappers.rolling import Rolling

# Connect does not tell how many partitions there are, so the tree has a fixed depth. The driver
# gets one state for every 256 partitions.
_FAN_IN = 16
# The tasks at each level. Spark's default of 200 would add seconds to every batch of a stream.
_MERGE_TASKS = 16, 2

# Bad rows give an error as a value. That way it is not retried, and reaches the caller without a
# Java stack trace around it.
Outcome = Scored | StreamMetricsError


def evaluate(
    source: Any, metric: Accumulator, *, y_true: Any = None, y_pred: Any = None, **columns: Any
) -> Any:
    """Like `streammetrics.evaluate`, for a Spark data frame. Only states leave the executors."""
    return score(source, spark_request(metric, y_true=y_true, y_pred=y_pred, **columns))


def spark_request(metric: Accumulator, **columns: Any) -> Request:
    import_extra("pyspark", "spark")
    wanted = request(metric, **columns)
    if has_layer(wanted.template, Rolling):
        raise SettingError("metric has a Rolling in it, but Spark keeps no order. Use TimeWindow.")
    return wanted


def score(source: Any, wanted: Request) -> Any:
    """A new accumulator with the frame's rows, which are read once."""
    if source.isStreaming:
        raise SettingError("source is a stream. Pass a StreamSink to its writeStream.foreachBatch.")
    frame, fields = select(source, wanted)
    large = source.sparkSession.conf.get("spark.sql.execution.arrow.useLargeVarTypes", "false")
    binary = "large_binary" if large.strip().lower() == "true" else "binary"
    parts = frame.mapInArrow(partial(_score_partition, wanted, fields, binary), "outcome binary")
    parts = parts.selectExpr("bigint(spark_partition_id()) AS part", "outcome")

    def merge_branch(table: Any) -> Any:  # Spark inspects this, and takes no partial.
        return _merge_branch(wanted.template, binary, table)

    for tasks in _MERGE_TASKS:
        parts = parts.selectExpr("*", f"part DIV {_FAN_IN} AS branch")
        branches = parts.repartition(tasks, "branch").groupBy("branch")
        parts = branches.applyInArrow(merge_branch, "part long, outcome binary")
    outcome = _merged(wanted.template, (row.outcome for row in sorted(parts.collect())))
    if isinstance(outcome, StreamMetricsError):
        raise outcome
    return outcome.reported()


def _score_partition(
    wanted: Request, fields: list[Field], binary: str, batches: Iterator[Any]
) -> Iterator[Any]:
    outcome: Outcome
    frames, findings = (readable(batch, fields) for batch in batches), Findings()
    try:
        with findings.recording_warnings():
            outcome = score_frames(frames, wanted, findings)
    except StreamMetricsError as error:
        outcome = error
        for _ in batches:  # Spark expects its input to be consumed.
            pass
    yield import_extra("pyarrow", "spark").record_batch({"outcome": _column(outcome, binary)})


def _merge_branch(template: Accumulator, binary: str, table: Any) -> Any:
    # In order, so that the first error and the first warning are the same in every run.
    outcome = _merged(template, (cell.as_py() for cell in table.sort_by("part")["outcome"]))
    row = {"part": table["branch"][:1], "outcome": _column(outcome, binary)}
    return import_extra("pyarrow", "spark").table(row)


def _merged(template: Accumulator, outcomes: Iterable[bytes]) -> Outcome:
    def parts() -> Iterator[Scored]:
        yield Scored(template, Findings())  # A frame may have no partitions.
        yield from (_unpacked(template, outcome) for outcome in outcomes)

    try:
        return merge_scored(parts())
    except StreamMetricsError as error:
        return error


def _column(outcome: Outcome, binary: str) -> Any:
    """Of the Arrow type that the session has for bytes."""
    return import_extra("pyarrow", "spark").array([_packed(outcome)], binary)


def _packed(outcome: Outcome) -> bytes:
    """A state goes without its class, which plain pickle cannot find if a script defines it."""
    if isinstance(outcome, StreamMetricsError):
        return pickle.dumps(outcome)
    return pickle.dumps((outcome.accumulator.__getstate__(), outcome.findings))


def _unpacked(template: Accumulator, packed: bytes) -> Scored:
    outcome = pickle.loads(packed)
    if isinstance(outcome, StreamMetricsError):
        raise outcome
    state, findings = outcome
    accumulator = template.empty()
    accumulator.__setstate__(state)
    return Scored(accumulator, findings)
