import gzip
import itertools
import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import ndcg_score, roc_auc_score

import streammetrics as sm
from streammetrics.cli.main import main
from tests.helpers import close

SPECS = {
    "map": "map",
    "recip_rank": "mrr",
    "P_10": "precision_at_k(10)",
    "recall_100": "recall_at_k(100)",
    "ndcg": "ndcg",
    "ndcg_cut_10": "ndcg(10)",
    "success_5": "hit_rate(5)",
}
RELEVANCE, SCORES = np.random.default_rng(0).integers(0, 4, (2, 30, 25))
TABLE = pd.DataFrame({"q": np.arange(750) // 25, "y": RELEVANCE.ravel(), "p": SCORES.ravel()})
COLUMNS = {"y_true": "y", "y_pred": "p"}


def everything(k, **settings):
    kinds = sm.NDCG, sm.MRR, sm.MeanAveragePrecision, sm.PrecisionAtK, sm.RecallAtK, sm.HitRate
    return sm.Collection([*(kind(k, **settings) for kind in kinds), sm.QueryAUC(**settings)])


@pytest.mark.parametrize(
    ("metric", "relevance", "scores", "expected"),
    [
        (sm.NDCG(), [[3, 0, 1, 0]], [[1] * 4], 0.705496),
        (sm.MRR(), [[3, 0, 1, 0]], [[1] * 4], 0.722222),
        (sm.MRR(), [[0, 1, 0]], [[-2, -0.5, -3]], 1),
        (sm.MeanAveragePrecision(3), [[1, 0, 1, 1, 1]], [[5, 4, 3, 2, 1]], 0.416667),
        (sm.RecallAtK(3), [[1, 0, 1, 1, 1]], [[5, 4, 3, 2, 1]], 0.5),
        (sm.NDCG(), [[0, 2, 1], [0, 0, 0]], [[3, 2, 1]] * 2, 0.334836),
        (sm.NDCG(no_relevant="skip"), [[0, 2, 1], [0, 0, 0]], [[3, 2, 1]] * 2, 0.669672),
    ],
)
def test_known_values(metric, relevance, scores, expected):
    assert metric.update(relevance, scores).result() == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("k", [None, 1, 7])
def test_agrees_with_scikit_learn(k):
    weights = np.arange(30) / 7
    for gain, gains in [("linear", RELEVANCE), ("exponential", 2**RELEVANCE - 1)]:
        expected = ndcg_score(gains, SCORES, k=k, sample_weight=weights)
        assert sm.NDCG(k, gain).update(RELEVANCE, SCORES, weights).result() == pytest.approx(
            expected
        )
    expected = np.mean(list(map(roc_auc_score, RELEVANCE > 0, SCORES)))
    assert sm.QueryAUC().update(RELEVANCE, SCORES).result() == pytest.approx(expected)


@pytest.mark.parametrize("k", [1, 2, 4, 9])
def test_ties_are_the_mean_over_all_orders(k):
    for relevance, scores in zip(RELEVANCE[:8, :5] // 2, SCORES[:8, :5] // 2, strict=True):
        truth = dict(enumerate(relevance)) | {9: 2}
        orders = [sorted(o, key=lambda i: -scores[i]) for o in itertools.permutations(range(5))]
        expected = everything(k).update([truth] * len(orders), orders).result()
        tied = everything(k).update(truth, dict(enumerate(scores))).result()
        assert tied == pytest.approx(expected, nan_ok=True)


def test_a_matrix_and_dicts_in_any_order_give_the_same_bits():
    relevance, rng = RELEVANCE * np.linspace(0.1, 1, 25), np.random.default_rng(1)
    one_by_one = everything(10)
    for truth, scores in zip(relevance, SCORES, strict=True):
        one_by_one.update(*({i: side[i] for i in rng.permutation(25)} for side in (truth, scores)))
    assert one_by_one.to_bytes() == everything(10).update(relevance, SCORES).to_bytes()


@pytest.mark.parametrize(
    ("y_true", "y_pred", "message"),
    [
        ([1, 0], [0.5, 0.2], "not a whole query"),
        ([[1, 0]], [[0.5]], "has 1 scores"),
        ({"a"}, ["a", "a"], "twice"),
        ({"a"}, {"a", "b"}, "no order"),
        ({"1"}, [1], "mix strings and numbers"),
        ([["a"]], [["a"]], "lists="),
        (np.ones((1, 2)), np.array([[1, np.nan]]), "missing"),
    ],
)
def test_refusals(y_true, y_pred, message):
    with pytest.raises(sm.InputError, match=message):
        sm.NDCG().update(y_true, y_pred)


def test_rolling_and_monitor():
    rolling = sm.from_bytes(sm.Rolling(sm.NDCG(), 9).update(RELEVANCE, SCORES).to_bytes())
    rolling.update(RELEVANCE[:2], SCORES[:2])
    last = np.arange(-7, 2)
    assert rolling.result() == sm.NDCG().update(RELEVANCE[last], SCORES[last]).result()
    monitor = sm.Monitor(sm.MRR(), 60, 10)
    monitor.log_prediction(1, ["b", "a"], time=1)
    monitor.log_label(1, {"a"}, time=2)
    assert monitor.snapshot().result() == {"all": 0.5}


def test_rows_are_gathered_into_queries(tmp_path, capsys):
    table = TABLE.assign(q=TABLE.q.map("q{}".format), shop=TABLE.q % 2, w=TABLE.q / 4)
    table.to_csv(path := tmp_path / "rows.csv")
    rows = np.arange(30)
    expected = sm.Grouped(sm.NDCG()).update(RELEVANCE, SCORES, rows / 4, group=rows % 2)
    columns = COLUMNS | {"query": "q", "group": "shop", "sample_weight": "w"}
    for source in (table, [table[:40], table[40:45], table[45:]], path):
        assert sm.evaluate(source, sm.NDCG(), **columns) == expected
    assert not main(
        ["eval", str(path), *["-m", "ndcg", "--true", "y", "--pred", "p", "--query", "q", "--json"]]
    )
    assert repr(sm.NDCG().update(RELEVANCE, SCORES).result()) in capsys.readouterr().out
    for source, message in [
        ([table, table], "row 750, column 'q' is 'q0', a query that has already ended"),
        ([path, path], "already ended"),
        (table.assign(w=table.p), "changes within a query"),
        (table.assign(p=np.nan), "^query 'q0', column 'p' is missing"),
    ]:
        with pytest.raises(sm.InputError, match=message):
            sm.evaluate(source, sm.NDCG(), **columns)


def test_two_columns_of_lists_must_be_explained(tmp_path):
    (path := tmp_path / "queries.jsonl").write_text('{"y": [0, 1], "p": [1, 0]}\n')
    with pytest.raises(sm.InputError, match="lists='ids'"):
        sm.evaluate(path, sm.MRR(), **COLUMNS)
    assert sm.evaluate(path, sm.MRR(lists="ids"), **COLUMNS).result() == 1
    assert sm.evaluate(path, sm.MRR(lists="scores"), **COLUMNS).result() == 0.5


def read_trec(path, field):
    queries = {}
    with gzip.open(path, "rt") as lines:
        for fields in map(str.split, lines):
            queries.setdefault(fields[0], {})[fields[2]] = float(fields[field])
    return queries


@pytest.mark.parametrize("name", ["MU03rob01", "humR03dc"])
def test_agrees_with_trec_eval(name, tmp_path, shared):
    folder = shared / "data/retrieval"
    expected = json.loads((folder / "expected.json").read_text())[name]
    qrels, run, state = folder / "robust03.qrels.gz", folder / f"{name}.run.gz", tmp_path / "run.sm"
    arguments = ["eval", "--qrels", qrels, "--run", run, "--save", state]
    assert not main([*map(str, arguments), *(f"-m{spec}" for spec in SPECS.values())])
    scored = sm.load(state)
    assert scored.count == expected["queries"]
    assert scored.result() == pytest.approx({SPECS[key]: expected[key] for key in SPECS}, abs=1e-12)
    judged, retrieved = read_trec(qrels, 3), read_trec(run, 4)
    assert scored == scored.empty().update([judged[q] for q in retrieved], [*retrieved.values()])


def test_frames_and_series_are_matched_by_their_names():
    truth = pd.DataFrame({"a": [1, 0], "b": [0, 1]})
    scores = truth[["b", "a"]]
    assert sm.MRR().update(truth, scores).result() == 1
    assert sm.MRR().update([truth.iloc[0]], [scores.iloc[0]]).result() == 1


@pytest.mark.parametrize("k", [1, 10, 64, 65])
@pytest.mark.parametrize("distinct", [7, 10**9])
def test_long_queries_of_which_only_the_top_is_sorted(k, distinct):
    random = np.random.default_rng(k)
    relevance, scores = random.integers(0, 4, (30, 200)), random.integers(0, distinct, (30, 200))
    assert sm.NDCG(k).update(relevance, scores).result() == close(
        ndcg_score(relevance, scores, k=k)
    )
    for kind in (sm.MRR, sm.MeanAveragePrecision, sm.PrecisionAtK, sm.RecallAtK, sm.HitRate):
        fully_sorted = sm.Collection({"all": sm.NDCG(), "top": kind(k)})
        expected = fully_sorted.update(relevance, scores).result()["top"]
        assert kind(k).update(relevance, scores).result() == expected
