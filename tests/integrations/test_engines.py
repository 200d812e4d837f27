"""Real Dask workers and real gloo ranks on loopback, and the checks that Spark shares."""

import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import streammetrics as sm
from streammetrics.errors import InputWarning
from tests.history.rows import orders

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


def always_warning():
    class Doubtful(sm.MeanMetric):
        def term(self, y_true, y_pred):
            warnings.warn(f"{np.max(y_true)} is odd", InputWarning, stacklevel=1)
            return abs(y_true - y_pred)

    return Doubtful()


def check_warnings_reach_the_caller(evaluate, from_pandas):
    rows = pd.DataFrame({"y": [0, 1], "old": 0.9, "new": 0.8, "said": "a b", "meant": "['a b']"})
    frame = from_pandas(rows.assign(day=pd.Timestamp("2024-03-31", tz="UTC")))
    for metric, y_true, y_pred, message in [
        (sm.ROCAUC(), "y", ["old", "new"], "run of its own"),
        (sm.ChrF(), "meant", "said", "turned into text"),
        (always_warning(), "y", "old", "is odd"),
    ]:
        with pytest.warns(InputWarning, match=message) as caught:
            scored = evaluate(frame, metric, y_true=y_true, y_pred=y_pred, group="day")
        assert [warning.category for warning in caught].count(InputWarning) == 1
        assert list(scored) == ["2024-03-31"]


def check_engine(evaluate, frame, empty_frame, marker):
    assert evaluate(frame, METRICS, **COLUMNS).to_bytes() == SINGLE_PASS.to_bytes()
    assert evaluate(empty_frame, METRICS, **COLUMNS) == SINGLE_PASS.empty()
    with pytest.raises(sm.InputError, match="column 'truth' is missing"):
        evaluate(frame, sm.Accuracy(), y_true="truth", y_pred="truth")
    with pytest.raises(sm.SettingError, match="join"):
        evaluate(frame, METRICS, id="shop", **COLUMNS)
    profile = sm.Profile(numeric=["p.spam"], categorical=["truth", "shop"])
    assert evaluate(frame, profile) == profile.empty().update(FRAME)
    flaky = failing_once(marker)
    retried = evaluate(frame, flaky, y_true="weight", y_pred="Weight")
    assert marker.exists()
    assert retried == flaky.empty().update(FRAME.weight, FRAME.weight)


def check_a_retried_job_counts_once(evaluate, from_pandas, folder):
    rows, history = (
        orders(days=3, size=600)[["ts", "country", "y", "p"]],
        sm.History(folder / "h.db"),
    )
    periods = {"every": "day", "tz": "Europe/Berlin"}
    columns = {"y_true": "y", "y_pred": "p", "time": "ts", "group": "country"} | periods
    for attempt in (rows[:200], rows, rows):  # The first saw only some of its input.
        state = evaluate(from_pandas(attempt), sm.ROCAUC(), **columns)
        history.put("nightly", state, keys=["country"], **periods)
    assert history.get(every="day", by=["country"]) == sm.evaluate(rows, sm.ROCAUC(), **columns)


def check_queries_are_shuffled_together(evaluate, from_pandas):
    rng = np.random.default_rng(1)
    relevance, scores = rng.integers(0, 3, (2, 20, 6))
    rows = pd.DataFrame({"q": np.arange(120) // 6, "y": relevance.ravel(), "p": scores.ravel()})
    frame = from_pandas(rows.sample(frac=1, random_state=0).reset_index(drop=True))
    scored = evaluate(frame, sm.NDCG(3), y_true="y", y_pred="p", query="q")
    assert scored == sm.NDCG(3).update(relevance, scores)
    models = {"old": "p", "new": "y"}
    compared = evaluate(frame, sm.NDCG(3), y_true="y", y_pred=models, query="q", key="q")
    expected = sm.Comparison(sm.NDCG(3), list(models))
    assert compared == expected.update(relevance, {"old": scores, "new": relevance}, key=range(20))


def check_a_users_sums(evaluate, from_pandas):
    class MissedCost(sm.SumMetric):  # It travels by value, as a notebook's class does.
        truth = "vector"

        def terms(self, y_true, y_pred):
            cost = y_true.prod(axis=1)
            return {"all": cost, "missed": cost * (y_pred < 0.5)}

        def score(self, sums, weight):
            return sums["missed"] / sums["all"]

    cost, p, luck = np.random.default_rng(2).random((3, 120))
    rows = pd.DataFrame({"y": luck < p, "cost": cost, "p": p, "q": np.arange(120) % 30})
    scored = evaluate(from_pandas(rows), MissedCost(), y_true=["y", "cost"], y_pred="p")
    assert scored == MissedCost().update(rows[["y", "cost"]], p)
    assert scored.result() == pytest.approx(cost[rows.y & (p < 0.5)].sum() / cost[rows.y].sum())
    passed = evaluate(from_pandas(rows), sm.PassAtK(4), y_pred="y", query="q")
    assert passed.result() == rows.groupby("q").y.any().mean()


def check_nested_fields(evaluate, from_arrow):
    big = 2**53 + 1
    out = [
        {"score": 1.0, "old": 9.0, "for": {"shop": big}},
        {"score": 4.0, "old": 9.0, "for": None},
        {"score": 8.0, "old": 9.0, "for": {"shop": big}},
        None,
    ]
    frame = from_arrow(pa.table({"out": out, "out.old": [2.0] * 4, "y": [1, 0, 0, 0]}))
    mae, shops = sm.MAE(nan_policy="omit"), [big, None, big, None]
    columns = {"y_true": "out.old", "y_pred": "OUT.score", "group": "out.for.shop"}
    expected = sm.Grouped(mae).update([2] * 4, [1, 4, 8, None], group=shops)
    assert evaluate(frame, mae, **columns) == expected
    with pytest.raises(sm.InputError, match=r"no column '(out\.)?scor'.*score"):
        evaluate(frame, mae, y_true="y", y_pred="out.scor")
    frame = from_arrow(pa.table({"out": [{"p.v1": 1.0}, {"p.v1": 4.0}]}))
    assert evaluate(frame, sm.Mean(), y_pred="out.p.v1").result() == 2.5
    frame = from_arrow(pa.table({"out": [{"p": [1.0, 2.0]}, {"p": [4.0, 8.0]}]}))
    assert evaluate(frame, sm.Mean(), y_pred="out.p.1").result() == 5
    frame = from_arrow(pa.table({"r": [{"q": i % 2, "y": i // 3, "p": i} for i in range(4)]}))
    scored = evaluate(frame, sm.NDCG(2), y_true="r.y", y_pred="r.p", query="r.q")
    assert scored == sm.NDCG(2).update([[0, 0], [0, 1]], [[0, 2], [1, 3]])


def check_dates_and_times(evaluate, from_arrow):
    """With a metric that needs no y_true."""
    midnight = 1_711_843_200  # 2024-03-31 in UTC
    seconds, values = [midnight, midnight + 86_400 + 1800], [1.0, 3.0]
    naive = pa.array(seconds, pa.timestamp("s")).cast(pa.timestamp("us"))
    zoned = naive.cast(pa.timestamp("us", "Asia/Tokyo"))
    frame = from_arrow(pa.table({"v": values, "at": zoned, "day": naive.cast(pa.date32())}))
    metric = sm.Grouped(sm.TimeWindow(sm.Mean(), length=7 * 86_400, step=1800))
    for column, keys, times in [
        ("at", ["2024-03-31", "2024-04-01T00:30:00+00:00"], seconds),
        ("day", ["2024-03-31", "2024-04-01"], [midnight, midnight + 86_400]),
    ]:
        scored = evaluate(frame, metric, y_pred="v", group=column, time=column)
        assert scored == metric.empty().update(values, group=keys, time=times)


@pytest.mark.thorough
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
        check_warnings_reach_the_caller(evaluate, lambda rows: dataframe.from_pandas(rows, 2))
        check_queries_are_shuffled_together(evaluate, lambda rows: dataframe.from_pandas(rows, 2))
        check_a_users_sums(evaluate, lambda rows: dataframe.from_pandas(rows, 2))
        check_a_retried_job_counts_once(
            evaluate, lambda rows: dataframe.from_pandas(rows, 2), tmp_path
        )


def test_dask_turns_lists_into_text_unless_told_not_to(tmp_path):
    dask = pytest.importorskip("dask", reason="Dask is not installed")
    from dask import dataframe

    from streammetrics.integrations.dask import evaluate

    said = "we saw the old boat"
    rows, columns = (
        pd.DataFrame({"y": [["a", said]] * 2, "p": said}),
        {"y_true": "y", "y_pred": "p"},
    )
    with dask.config.set(scheduler="synchronous"):
        frame = dataframe.from_pandas(rows, 2)
        frame.to_parquet(tmp_path)
        with pytest.warns(InputWarning, match="convert-string"):
            evaluate(frame, sm.BLEU(), **columns)
        with pytest.warns(InputWarning, match="convert-string"):
            sm.evaluate(tmp_path / "part.0.parquet", sm.BLEU(), **columns)
        with dask.config.set({"dataframe.convert-string": False}):
            frame = dataframe.from_pandas(rows.copy(), 1)
            assert evaluate(frame, sm.BLEU(), **columns).result() == pytest.approx(1)


@pytest.mark.parametrize("as_structs", [False, True])
def test_dask_reads_nested_fields_and_times(as_structs):
    dask = pytest.importorskip("dask", reason="Dask is not installed")
    from dask import dataframe

    from streammetrics.integrations.dask import evaluate

    def from_arrow(table):
        types = {"types_mapper": pd.ArrowDtype} if as_structs else {"integer_object_nulls": True}
        return dataframe.from_pandas(table.to_pandas(**types), 2)

    with dask.config.set({"scheduler": "synchronous", "dataframe.convert-string": False}):
        check_nested_fields(evaluate, from_arrow)
        check_dates_and_times(evaluate, from_arrow)
    frame = dataframe.from_pandas(pd.DataFrame({"out": [{"score": 1}]}), 1)
    with pytest.raises(sm.InputError, match="convert-string"):
        evaluate(frame, sm.Mean(), y_pred="out.score")


def gloo_rank(rank, rendezvous):
    from torch import distributed

    from streammetrics.integrations.torch import all_merge

    distributed.init_process_group("gloo", rendezvous, rank=rank, world_size=2)
    for mine in (FRAME[rank::2], FRAME[: ROWS * rank]):  # evenly, then with an empty rank
        local = sm.evaluate(mine, METRICS, **COLUMNS)
        before = local.to_bytes()
        assert all_merge(local).to_bytes() == all_merge(local).to_bytes() == SINGLE_PASS.to_bytes()
        assert local.to_bytes() == before
    counts = {"rows": local, "error": sm.MAE().update(0, 1 + 2 * rank)}
    merged = all_merge(dict(reversed(counts.items())) if rank else counts)
    assert (merged["rows"], merged["error"].result()) == (SINGLE_PASS, 2)
    with pytest.raises(sm.MergeError, match="other names"):
        all_merge({rank: local})
    distributed.destroy_process_group()


@pytest.mark.thorough
def test_torch(tmp_path, monkeypatch):
    torch = pytest.importorskip("torch", reason="torch is not installed")
    from streammetrics.integrations.torch import all_merge

    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    torch.multiprocessing.spawn(gloo_rank, ((tmp_path / "rendezvous").as_uri(),), nprocs=2)
    assert all_merge(SINGLE_PASS) == SINGLE_PASS
