"""Real Dask workers, a real Spark session and real gloo ranks, all on loopback."""

import importlib
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import streammetrics as sm

# The engines' own deprecations and unclosed sockets are not ours to fail on.
pytestmark = pytest.mark.filterwarnings("ignore")

RNG = np.random.default_rng(0)
ROWS = 12_000
FRAME = pd.DataFrame(
    {
        "truth": RNG.choice(["ham", "spam", None], ROWS, p=[0.6, 0.39, 0.01]),
        "p.spam": np.where(RNG.random(ROWS) < 0.01, np.nan, RNG.random(ROWS)),
        "weight": RNG.random(ROWS),
        # Past 2**53, so that a null which turned them into floats would show.
        "shop": pd.array(RNG.choice([2**53, 2**53 + 1, None], ROWS), "Int64"),
    }
)
COLUMNS = {"y_true": "truth", "y_pred": "p.spam", "sample_weight": "weight", "group": "shop"}
SPAM = {"pos_label": "spam", "nan_policy": "omit"}
METRICS = sm.Collection([sm.ROCAUC(max_bins=512, **SPAM), sm.LogLoss(**SPAM)])
SINGLE_PASS = sm.Grouped(METRICS).update(
    FRAME.truth, FRAME["p.spam"], FRAME.weight, group=FRAME.shop
)


def failing_once(marker):
    """Made in a function, so that it travels to workers by value."""

    def trip():
        try:
            marker.mkdir()
        except FileExistsError:
            return
        raise ConnectionError("a worker's bad day")

    class Flaky(sm.MeanMetric):
        def term(self, y_true, y_pred):
            trip()
            return abs(y_true - y_pred)

    return Flaky()


def check_engine(evaluate, frame, empty_frame, marker):
    assert evaluate(frame, METRICS, **COLUMNS).to_bytes() == SINGLE_PASS.to_bytes()
    assert evaluate(empty_frame, METRICS, **COLUMNS) == SINGLE_PASS.empty()
    with pytest.raises(sm.InputError, match="column 'truth' is missing"):
        evaluate(frame, sm.Accuracy(), y_true="truth", y_pred="truth")
    flaky = failing_once(marker)
    retried = evaluate(frame, flaky, y_true="weight", y_pred="Weight")
    assert marker.exists()
    assert retried == flaky.empty().update(FRAME.weight, FRAME.weight)


def test_dask(tmp_path):
    dask = pytest.importorskip("dask", reason="Dask is not installed")
    from dask import dataframe
    from dask.distributed import Client, LocalCluster

    from streammetrics.integrations.dask import evaluate

    parts = [FRAME[:0], *(FRAME[i::10] for i in range(10)), FRAME[:0]]
    frame = dataframe.from_delayed(list(map(dask.delayed, parts)), meta=FRAME[:0])
    loopback = {"host": "127.0.0.1", "dashboard_address": None}
    with (
        LocalCluster(n_workers=2, processes=True, **loopback) as cluster,
        Client(cluster),
        dask.annotate(retries=1),
    ):
        check_engine(evaluate, frame, frame[frame.weight < 0], tmp_path / "failed")


def test_spark(tmp_path, monkeypatch, capsys):
    pytest.importorskip("pyspark", reason="Spark is not installed")
    if not shutil.which("java"):
        pytest.skip("Spark needs Java, which is not installed")
    import pyarrow as pa

    from streammetrics.integrations.spark import evaluate

    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "examples")
    monkeypatch.chdir(tmp_path)
    example = importlib.import_module("spark_shards")
    with example.local_session() as spark:
        # Three values over six partitions leave some empty.
        frame = spark.createDataFrame(pa.Table.from_pandas(FRAME)).repartition(6, "shop")
        check_engine(evaluate, frame, frame.filter("weight < 0"), tmp_path / "failed")
        example.main(spark)
    assert "Equal to a single pass: True" in capsys.readouterr().out


def gloo_rank(rank, rendezvous):
    from torch import distributed

    from streammetrics.integrations.torch import all_merge

    distributed.init_process_group("gloo", rendezvous, rank=rank, world_size=2)
    for mine in (FRAME[rank::2], FRAME[: ROWS * rank]):  # evenly, then with an empty rank
        local = sm.evaluate(mine, METRICS, **COLUMNS)
        before = local.to_bytes()
        assert all_merge(local).to_bytes() == all_merge(local).to_bytes() == SINGLE_PASS.to_bytes()
        assert local.to_bytes() == before
    distributed.destroy_process_group()


def test_torch(tmp_path, monkeypatch):
    torch = pytest.importorskip("torch", reason="torch is not installed")
    from streammetrics.integrations.torch import all_merge

    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    torch.multiprocessing.spawn(gloo_rank, ((tmp_path / "rendezvous").as_uri(),), nprocs=2)
    assert all_merge(SINGLE_PASS) == SINGLE_PASS
