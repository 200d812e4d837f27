import math

import numpy as np
import pytest
from scipy import stats

import streammetrics as sm
from streammetrics.metrics.intervals import student_quantile
from tests.helpers import close


@pytest.mark.parametrize(("hits", "rows"), [(0, 5), (5, 5), (81, 263)])
def test_wilson(hits, rows):
    expected = close(tuple(stats.binomtest(hits, rows).proportion_ci(0.9, method="wilson")))
    truth, prediction = np.ones(rows, int), np.arange(rows) < hits
    assert sm.Accuracy().update(truth, prediction).interval(0.9) == expected
    assert sm.Recall(average=None).update(truth, prediction).interval(0.9)[1] == expected
    assert (
        sm.TopKAccuracy(1).update(truth, np.c_[~prediction, prediction]).interval(0.9) == expected
    )
    assert sm.Precision().update([1, 0], [1, 1], [hits, rows - hits]).interval(0.9) == expected


def test_delong_by_its_definition():
    rng = np.random.default_rng(0)
    truth = rng.random(200) < 0.3
    scores = (rng.normal(size=200) + truth).round(1)
    wins = (np.sign(scores[truth][:, None] - scores[~truth]) + 1) / 2
    error = math.hypot(stats.sem(wins.mean(axis=0)), stats.sem(wins.mean(axis=1)))
    expected = np.array(stats.norm.interval(0.95, wins.mean(), error))
    assert sm.ROCAUC().update(truth, scores).interval() == close(expected)
    assert sm.Gini().update(truth, scores).interval() == close(2 * expected - 1)


@pytest.mark.parametrize("freedom", [1, 2, 3, 4, 5, 63, 9999])
def test_student_quantile(freedom):
    assert student_quantile(0.99, freedom) == close(stats.t.ppf(0.995, freedom))


def test_undefined_and_unsupported():
    for metric in (sm.Accuracy(), sm.ROCAUC(), sm.Recall(), sm.Jackknife(sm.MAE()).update(1, 2)):
        assert np.isnan(metric.interval()).all()
    assert np.isnan(sm.ROCAUC().update([0, 1, 1], [1, 2, 3]).interval()).all()
    with pytest.raises(sm.SettingError, match="Jackknife"):
        sm.Recall(average="macro").interval()
    with pytest.raises(sm.SettingError, match="confidence"):
        sm.Accuracy().interval(95)
    assert list(sm.Collection([sm.F1(), sm.Recall()]).interval()) == ["recall"]


def binormal(rng, rows=300):
    truth = rng.random(rows) < 0.5
    return truth, rng.normal(size=rows) + truth


ABOVE_HALF = stats.norm.cdf(0.5)


@pytest.mark.parametrize(
    ("template", "weighted", "true_value"),
    [
        (sm.Recall(threshold=0.5), False, ABOVE_HALF),
        (sm.ROCAUC(), False, stats.norm.cdf(1 / math.sqrt(2))),
        (sm.Jackknife(sm.F1(threshold=0.5), 16), False, ABOVE_HALF),
        (sm.Jackknife(sm.MSE(), 16), True, 1.0),
    ],
    ids=repr,
)
def test_coverage(template, weighted, true_value):
    rng, trials, covered = np.random.default_rng(1), 600, 0
    for _ in range(trials):
        weights = 1000 * rng.random(300) if weighted else None
        low, high = template.empty().update(*binormal(rng), weights).interval(0.9)
        covered += low <= true_value <= high
    assert covered / trials == pytest.approx(0.9, abs=0.04)  # three standard errors, and a little


def test_keys_allow_for_rows_that_are_alike():
    errors = np.random.default_rng(2).random(400)
    once = sm.Jackknife(sm.MAE()).update(np.zeros(400), errors, key=np.arange(400))
    repeated = sm.merge([once] * 9)
    assert repeated.interval() == close(once.interval())


def test_a_bucket_left_out_does_not_move_the_window():
    errors = np.random.default_rng(3).random(101)
    times = [0] * 50 + [10] * 50 + [20]
    keys = {"time": times, "key": range(101)}
    outside = sm.Jackknife(sm.TimeWindow(sm.MAE(), 20, 10), 8).update([0] * 101, errors, **keys)
    inside = sm.TimeWindow(sm.Jackknife(sm.MAE(), 8), 20, 10).update([0] * 101, errors, **keys)
    assert outside.interval() == close(inside.interval())


def test_all_groups_together_keep_their_interval():
    rows = np.zeros(90), np.arange(90)
    grouped = sm.Jackknife(sm.Grouped(sm.MAE())).update(*rows, group=rows[1] % 3)
    assert grouped.overall().interval() == sm.Jackknife(sm.MAE()).update(*rows).interval()
