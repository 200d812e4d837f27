"""The base for any function of sums."""

import ast
import math
import pickle
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import streammetrics as sm
from streammetrics.testing import check_accumulator
from tests.helpers import close
from tests.own_metrics import (
    AbsoluteError,
    Bias,
    Centre,
    LengthRatio,
    Longest,
    MissedCost,
    SameKeys,
    Words,
)

ORDERS, SCORES = [(1, 10), (1, 30), (0, 99), (1, 60)], [0.9, 0.2, 0.1, 0.7]
SAID, MEANT = ["a b", "", "c d e f", "g"], ["ab", "cd", "efgh", "ijklmnop"]
LISTS = [[1, 5], [], [2.5], [0, 3, 1]]
CASES = [
    (AbsoluteError(), {"y_true": [1, 2, 3, 4], "y_pred": [2, 2, 0, 4]}, 1),
    (MissedCost(), {"y_true": ORDERS, "y_pred": SCORES}, 0.3),
    (Words(), {"y_pred": SAID}, 7 / 4),
    (LengthRatio(), {"y_true": MEANT, "y_pred": SAID}, 11 / 16),
    (SameKeys(), {"y_true": [{"a": 1}] * 4, "y_pred": [{"a": 2}, {}, {"b": 1}, ["a"]]}, 0.5),
    (Centre(), {"y_pred": ORDERS}, {0: 0.75, 1: 49.75}),
    (Longest(), {"y_pred": LISTS}, {"mean": 2.625, "total": 10.5}),
]
WRAPPERS = [
    (lambda metric: metric, {}),
    (lambda metric: sm.Grouped(sm.Jackknife(metric)), {"group": [("a", 1), ("b", 1)] * 2}),
    (lambda metric: sm.TimeWindow(sm.Collection([metric]), 10, 1), {"time": [3, 1, 2, 3]}),
    (lambda metric: sm.Fading(metric, half_life=2), {"time": [3, 1, 2, 3]}),
]
each_case = pytest.mark.parametrize(("metric", "rows", "value"), CASES, ids=lambda x: repr(x)[:20])


def fed(metric, rows, **keys):
    return metric.empty().update(*rows.values(), **keys)


def defined(terms, score=lambda self, sums, weight: 0, **attributes):
    return type("Own", (sm.SumMetric,), {"terms": terms, "score": score} | attributes)


@each_case
def test_each_kind_of_row(metric, rows, value):
    scored = fed(metric, rows)
    assert scored.result() == close(value)
    assert pickle.loads(pickle.dumps(scored)) == sm.from_bytes(scored.to_bytes()) == scored
    assert math.isnan(metric.result())
    assert scored.revert(*rows.values()) == metric
    columns = {argument: argument for argument in rows}
    assert sm.evaluate(pd.DataFrame(rows), metric, **columns) == fed(metric, rows)


@each_case
@pytest.mark.parametrize(("wrap", "keys"), WRAPPERS)
def test_laws(metric, rows, value, wrap, keys):
    check_accumulator(wrap(metric), **rows, **keys, sample_weight=[1, 0.1, 3, 2])


@each_case
def test_rolling_and_monitor(metric, rows, value):
    if isinstance(metric, SameKeys):
        for keeping_rows in (lambda: sm.Rolling(metric, 2), lambda: sm.Monitor(metric, 60, 60)):
            with pytest.raises(sm.SettingError, match="cannot keep"):
                keeping_rows()
        return
    check_accumulator(sm.Rolling(metric, 2), **rows)
    last = {argument: column[2:] for argument, column in rows.items()}
    assert fed(sm.Rolling(metric, 2), rows).result() == fed(metric, last).result()


@each_case
def test_comparison(metric, rows, value):
    compared = sm.Comparison(metric, ["a", "b"])
    both = rows | {"y_pred": {"a": rows["y_pred"], "b": rows["y_pred"]}}
    assert fed(compared, both).result() == {"a": close(value), "b": close(value)}


def test_sums_are_exact_and_weighted():
    values, weights = [1e16, 1.0, -1e16, 0.1], [1, 3, 1, 0.5]
    expected = sum(Fraction(v) * Fraction(w) for v, w in zip(values, weights, strict=True)) / 5.5
    assert Bias().update([0] * 4, values, weights).result() == float(expected)


def test_a_zero_division_is_nan():
    assert math.isnan(MissedCost().update([(0, 5)], [0.1]).result())


def test_one_row_and_several_columns():
    by_row = MissedCost()
    for order, score in zip(ORDERS, SCORES, strict=True):
        by_row.update(order, score)
    frame = pd.DataFrame(ORDERS, columns=["fraud", "cost"]).assign(p=SCORES)
    assert by_row == MissedCost().update(frame[["fraud", "cost"]], frame.p)
    assert by_row == sm.evaluate(frame, MissedCost(), y_true=["fraud", "cost"], y_pred="p")


def test_faded_totals_are_as_of_the_newest_row():
    faded = sm.Fading(Longest(), half_life=1).update([[8], [1]], time=[1000, 1002])
    assert faded.result(at=1002) == close({"total": 8 / 4 + 1, "mean": 3 / 1.25})


def test_beside_built_in_metrics():
    texts = sm.Collection([LengthRatio(), sm.ExactMatch(), Words()]).update(
        ["x", "b"], ["x", "c d"]
    )
    assert list(texts.result().values()) == [2, 0.5, 1.5]
    numbers = sm.Collection([Bias(), sm.MAE()]).update([1, 1], [0, 3])
    assert numbers.result() == {"bias": 0.5, "mae": 1.5}
    assert sm.MultiOutput(Bias()).update([[0, 0]], [[1, 4]]).result() == 2.5
    assert sm.Elementwise(Bias()).update([[0, 0], [0]], [[1, 4], [4]]).result() == 3


def test_a_refused_row_is_named_and_changes_nothing(tmp_path):
    metric = MissedCost().update(ORDERS, SCORES)
    with pytest.raises(sm.InputError, match=r"y_true\[2\] is .*-5.*cost cannot be negative"):
        metric.update([(1, -1), (1, 1), (1, -5)], [0, 0, 0], [0, 1, 1])
    assert metric == MissedCost().update(ORDERS, SCORES)
    (path := tmp_path / "orders.csv").write_text("y,cost,p\n1,2,0\n1,-5,0\n")
    with pytest.raises(sm.InputError, match=r"orders.csv.*row 3.*cost cannot be negative"):
        sm.evaluate(path, metric, y_true=["y", "cost"], y_pred="p")


def test_missing_values():
    rows = [(1, 10), (1, None), (1, 30)], [0.9, 0.1, None]
    with pytest.raises(sm.InputError, match=r"y_true\[1\] is missing"):
        MissedCost().update(*rows)
    kept = MissedCost(nan_policy="omit").update(*rows)
    assert (kept.count, kept.skipped, kept.result()) == (1, 2, 0)


def test_a_standard_error_gives_an_interval():
    errors = np.random.default_rng(0).normal(0.2, size=12)
    metric = Bias().update(np.zeros(12), errors)
    assert metric.stderr() == close(stats.sem(errors))
    assert metric.interval(0.9) == close(stats.ttest_1samp(errors, 0).confidence_interval(0.9))
    with pytest.raises(sm.SettingError, match="Jackknife"):
        AbsoluteError().update([0, 0], [1, 2]).interval()


def test_terms_cannot_change_the_callers_arrays():
    def terms(self, y_true, y_pred):
        y_pred -= y_true
        return {"error": y_pred}

    truth, guess = np.ones(3), np.full(3, 4.0)
    metric = defined(terms, lambda self, sums, weight: sums["error"])()
    assert metric.update(truth, guess).result() == 9
    assert guess.tolist() == [4, 4, 4]


@pytest.mark.parametrize(
    ("terms", "error", "message"),
    [
        (lambda self, y, p: p - y, sm.SettingError, "must return a dict"),
        (lambda self, y, p: {"a": p.sum()}, sm.SettingError, "one number for each row"),
        (lambda self, y, p: {"a": [[1], [1, 2]]}, sm.SettingError, "vectors of one length"),
        (lambda self, y, p: {"a": 1 / p}, sm.InputError, r"y_pred\[1\] is 0.*not finite"),
    ],
)
def test_mistakes_in_terms(terms, error, message):
    with pytest.raises(error, match=message):
        defined(terms)().update([1, 1], [1, 0])


def test_mistakes_in_a_class():
    with pytest.raises(TypeError, match="prediction is 'matrix'"):
        defined(None, prediction="matrix")
    misspelled = defined(lambda self, y, p: {"error": p}, lambda self, sums, weight: sums["eror"])
    with pytest.raises(sm.StateError, match=r"'eror', but its rows have \['error'\]"):
        misspelled().update(1, 1).result()
    with pytest.raises(sm.SettingError, match="threshold is 2"):
        MissedCost(threshold=2)


@pytest.mark.parametrize(
    ("wrap", "first", "second"),
    [(lambda metric: metric, {}, {}), (sm.Grouped, {"group": "a"}, {"group": "b"})],
)
def test_vectors_keep_their_length(wrap, first, second):
    metric = wrap(Centre()).update([(1, 2)], **first)
    with pytest.raises(sm.MergeError, match="place"):
        metric.update([(1, 2, 3)], **second)
    with pytest.raises(sm.MergeError, match="place"):
        metric.merge(wrap(Centre()).update([(1, 2, 3)], **second))
    assert metric == wrap(Centre()).update([(1, 2)], **first)


def test_a_mean_metric_keeps_its_own_use_of_the_new_names():
    class Older(sm.MeanMetric):
        truth: str = "sold"
        prediction = "of tomorrow"

        def term(self, y_true, y_pred):
            return y_pred - y_true

        terms = score = check_settings = standard_error = require = None

    assert Older().update([1, 1], [2, 5]).result() == 2.5


@pytest.mark.parametrize("module", ["scores", "language_models", "segmentation", "forecasts"])
def test_built_in_metrics_use_only_what_a_user_could(module):
    tree = ast.parse((Path(sm.__file__).parent / "metrics" / f"{module}.py").read_text("utf-8"))
    nodes = list(ast.walk(tree))
    imported = {
        name.name
        for node in nodes
        if isinstance(node, ast.ImportFrom) and node.module.startswith("streammetrics")
        for name in node.names
        if node.module != "streammetrics.settings"
    }
    assert {"SumMetric"} <= imported <= set(sm.__all__)
    used = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    used |= {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    assert not {name for name in used if name.startswith("_")} & set(dir(Bias()))


def test_a_score_that_returns_nothing():
    class Forgetful(sm.SumMetric):
        def terms(self, y_true, y_pred):
            return {"error": y_true - y_pred}

        def score(self, sums, weight):
            pass

    with pytest.raises(sm.SettingError, match="score gave None"):
        Forgetful().update(1, 2).result()
