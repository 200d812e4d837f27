"""Data frames on a real local Spark, in a classic session and through Connect."""

import importlib

import pandas as pd
import pyarrow as pa
import pytest

import streammetrics as sm
from streammetrics.integrations.spark import evaluate
from tests.integrations import test_engines as engines

# Spark's own deprecations and unclosed sockets are not ours to fail on.
pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore")]


def test_equals_a_single_pass(spark, tmp_path):
    # Three values over six partitions leave some empty.
    frame = spark.createDataFrame(pa.Table.from_pandas(engines.FRAME)).repartition(6, "shop")
    engines.check_engine(evaluate, frame, frame.filter("weight < 0"), tmp_path / "failed")


def test_large_arrow_types(spark):
    spark.conf.set(setting := "spark.sql.execution.arrow.useLargeVarTypes", "true")
    try:
        frame = spark.sql("SELECT 2D AS v, 'a' AS g")
        assert evaluate(frame, sm.Mean(), y_pred="v", group="g").result() == {"a": 2}
    finally:
        spark.conf.unset(setting)


def test_warnings(spark):
    engines.check_warnings_reach_the_caller(evaluate, spark.createDataFrame)


def test_queries(spark):
    engines.check_queries_are_shuffled_together(evaluate, spark.createDataFrame)


def test_a_users_sums(spark):
    engines.check_a_users_sums(evaluate, spark.createDataFrame)


def test_nested_fields(spark):
    engines.check_nested_fields(evaluate, spark.createDataFrame)
    maps = spark.sql("SELECT map('score', 2D) AS out")
    assert evaluate(maps, sm.Mean(), y_pred="out.score").result() == 2


@pytest.mark.parametrize("zone", ["America/Los_Angeles", "GMT+8"])
def test_dates_and_times(spark, zone):
    def from_arrow(table):
        frame = spark.createDataFrame(table)
        spark.conf.set("spark.sql.session.timeZone", zone)
        return frame

    try:
        engines.check_dates_and_times(evaluate, from_arrow)
    finally:
        spark.conf.unset("spark.sql.session.timeZone")


def test_a_timestamp_without_a_zone_is_in_utc(spark):
    frame = spark.sql("SELECT 1 AS v, timestamp_ntz'2024-03-31 02:30' AS at")
    assert list(evaluate(frame, sm.Mean(), y_pred="v", group="at")) == ["2024-03-31T02:30:00+00:00"]


def test_a_stream_is_refused(spark):
    with pytest.raises(sm.SettingError, match="StreamSink"):
        evaluate(spark.readStream.format("rate").load(), sm.Mean(), y_pred="value")


def test_vectors(spark):
    from pyspark.ml.linalg import Vectors, VectorUDT
    from pyspark.sql.types import StructType

    vectors = [Vectors.dense(0.2, 0.8), None, Vectors.sparse(2, {1: 1}), Vectors.dense(0.7, 0.3)]
    labels, schema = [1.0, 0.0, 1.0, 0.0], StructType().add("y", "double").add("p", VectorUDT())
    frame = spark.createDataFrame(list(zip(labels, vectors, strict=True)), schema)
    metric = sm.Collection([sm.ROCAUC(nan_policy="omit"), sm.LogLoss(nan_policy="omit")])
    scored = evaluate(frame.selectExpr("y", "struct(p) AS out"), metric, y_true="y", y_pred="out.p")
    assert (scored.count, scored.skipped) == (3, 1)
    assert list(scored.result().values()) == pytest.approx([1, 0.193273], abs=1e-6)
    with pytest.raises(sm.InputError, match="column 'p' is missing"):
        evaluate(frame, sm.LogLoss(), y_true="y", y_pred="p")


def test_the_driver_gets_few_states(classic_spark, monkeypatch):
    frame, collected = classic_spark.range(100, numPartitions=18), []
    collect = type(frame).collect

    def recording_collect(self):
        collected.extend(rows := collect(self))
        return rows

    monkeypatch.setattr(type(frame), "collect", recording_collect)
    assert evaluate(frame, sm.Mean(), y_pred="id") == sm.Mean().update(list(range(100)))
    assert len(collected) == 1


def test_csv_written_by_spark(classic_spark, tmp_path):
    meant = ['he said "hi", twice', '"Stop', "C:\\dir, or \\\\host", "C:\\dir\\", "a\nb", 'a\\"']
    said = [text[::-1] for text in meant]
    frame = classic_spark.createDataFrame(pd.DataFrame({"y": meant, "p": said}))
    frame.coalesce(1).write.csv(str(tmp_path / "out"), header=True)
    scored = sm.evaluate(list(tmp_path.glob("out/*.csv")), sm.ChrF(), y_true="y", y_pred="p")
    assert scored == sm.ChrF().update(meant, said)


def test_examples(classic_spark, tmp_path, capsys):
    importlib.import_module("spark_shards").main(classic_spark)
    importlib.import_module("spark_stream_join").main(classic_spark, tmp_path)
    assert capsys.readouterr().out.count("Equal to a single pass: True") == 2


def test_a_job_that_is_run_again_counts_once_in_a_history(spark, tmp_path):
    engines.check_a_retried_job_counts_once(evaluate, spark.createDataFrame, tmp_path)
