"""The streaming sink on a real local Spark."""

import json
import shutil
import subprocess
import sys

import pyarrow as pa
import pytest

import streammetrics as sm
from streammetrics.errors import InputWarning
from streammetrics.integrations.spark import StreamSink
from tests.freeze import FOLDER

# Spark's own deprecations and unclosed sockets are not ours to fail on.
pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore")]


@pytest.fixture
def sink(classic_spark, tmp_path):
    return StreamSink(tmp_path / "states" / "mean.sm", sm.Mean(), y_pred="v")


@pytest.fixture
def batch(classic_spark):
    def of(*values):
        rows = pa.table({"v": pa.array(values, pa.float64())})
        return classic_spark.createDataFrame(rows).coalesce(1)

    return of


def saved(sink):
    return sm.load(sink.path), sm.load_metadata(sink.path)["spark_batch_id"]


def test_restart_replay_and_lost_checkpoint(spark, sink, tmp_path):
    source, checkpoint = tmp_path / "source", tmp_path / "checkpoint"
    source.mkdir()

    def run_with(*values):
        lines = "\n".join(json.dumps({"v": value}) for value in values)
        (source / f"{values[0]}.json").write_text(lines)
        # This keeps state in Spark, which a replay has to rebuild.
        stream = spark.readStream.schema("v double").json(str(source)).dropDuplicates()
        writer = stream.writeStream.foreachBatch(StreamSink(sink.path, sm.Mean(), y_pred="v"))
        writer = writer.option("checkpointLocation", str(checkpoint))
        writer.trigger(availableNow=True).start().awaitTermination()

    run_with(1, 2)
    run_with(4, 1)
    assert saved(sink) == (sm.Mean().update([1, 2, 4]), 1)
    for commit in checkpoint.glob("commits/*1*"):  # as after a crash between our save and Spark's
        commit.unlink()
    run_with(8, 4)
    assert (checkpoint / "commits" / "1").exists()
    assert saved(sink) == (sm.Mean().update([1, 2, 4, 8]), 2)

    shutil.rmtree(checkpoint)
    with pytest.raises(Exception, match=r"back at batch 0.*ends at batch 2"):
        run_with(16)
    sink.reset()
    run_with(32)
    assert sm.load(sink.path) == sm.Mean().update([1, 2, 4, 8, 16, 32])


def test_a_checkpoint_that_is_restored_one_batch_back(classic_spark, sink, tmp_path):
    source, checkpoint, backup = (tmp_path / name for name in ("source", "checkpoint", "backup"))
    source.mkdir()

    def run_with(value):
        (source / f"{value}.json").write_text(json.dumps({"v": value}))
        stream = classic_spark.readStream.schema("v double").json(str(source))
        writer = stream.writeStream.foreachBatch(sink).option("checkpointLocation", str(checkpoint))
        writer.trigger(availableNow=True).start().awaitTermination()

    run_with(1)
    shutil.copytree(checkpoint, backup)
    run_with(2)
    shutil.rmtree(checkpoint)
    backup.rename(checkpoint)
    run_with(4)  # Batch 1 now has both 2 and 4.
    assert saved(sink) == (sm.Mean().update([1, 2, 4]), 1)


def test_the_file_of_an_earlier_release_goes_on(batch, tmp_path):
    shutil.copyfile(FOLDER / "v1/1540dd2/sink.state", tmp_path / "state")
    sink = StreamSink(tmp_path / "state", sm.MAE(), y_true="v", y_pred="v")
    with pytest.warns(InputWarning, match="keeps its first run"):
        sink(batch(9), 1)
    sink(batch(9), 2)
    assert saved(sink) == (sm.MAE().update([0, 0, 0], [1, 2, 0]), 2)


def test_first_batch_twice(sink, batch):
    sink(batch(1), 0)
    with pytest.warns(InputWarning, match="counts it once"):
        sink(batch(1), 0)
    with pytest.raises(sm.StateError, match="batch 0 with other rows"):
        sink(batch(2), 0)
    sink.forget_batch_id()
    sink(batch(2), 0)
    assert saved(sink) == (sm.Mean().update([1, 2]), 0)


def test_lost_and_stale_files(sink, batch):
    with pytest.raises(sm.StateError, match=r"batch 5.*is missing"):
        sink(batch(1), 5)
    sink.reset()
    sink(batch(1), 5)
    with pytest.raises(sm.StateError, match="lacks rows"):
        sink(batch(2), 7)
    sink(batch(), 6)
    assert saved(sink) == (sm.Mean().update([1]), 6)
    command = [sys.executable, "-m", "streammetrics", "show", sink.path]
    assert "mean" in subprocess.run(command, capture_output=True, text=True, check=True).stdout
    sink.path.write_bytes(sink.path.read_bytes()[:-1])
    with pytest.raises(sm.StateError, match=r"mean\.sm.*cut short"):
        sink(batch(2), 7)


def test_bad_rows_and_another_metric_change_nothing(sink, batch):
    sink(batch(1), 0)
    before = sink.path.read_bytes()
    with pytest.raises(sm.InputError, match=r"Batch 1 .* column 'v' is missing or NaN\. Spark"):
        sink(batch(2, None), 1)
    with pytest.raises(sm.MergeError, match=r"another metric.*nan_policy"):
        StreamSink(sink.path, sm.Mean(nan_policy="omit"), y_pred="v")(batch(2), 1)
    assert sink.path.read_bytes() == before
    sink(batch(2, None).dropna(), 1)
    assert saved(sink) == (sm.Mean().update([1, 2]), 1)


def test_refused_settings(sink):
    with pytest.raises(sm.SettingError, match="local or mounted"):
        StreamSink("dbfs:/mean.sm", sm.Mean(), y_pred="v")
    with pytest.raises(sm.SettingError, match="split a query"):
        StreamSink(sink.path, sm.NDCG(3), y_true="y", y_pred="p", query="q")
    with pytest.raises(sm.SettingError, match="keeps no order"):
        StreamSink(sink.path, sm.Rolling(sm.Mean(), 5), y_pred="v")
