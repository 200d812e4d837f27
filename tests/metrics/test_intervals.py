import contextlib
import math
import random

import numpy as np
import pytest
from scipy import special, stats

import streammetrics as sm
from streammetrics.core.structure import form_of
from streammetrics.forms.examples import example_rows
from streammetrics.metrics.student import student_quantile, student_tails
from streammetrics.results.views import Results
from tests import catalog
from tests.helpers import close, quietly
from tests.oracles import buckets_of, jackknife, widened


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


def on_logits(value, error, freedom):
    scale = error / value / (1 - value)
    return special.expit(stats.t.interval(0.95, freedom, special.logit(value), scale))


def test_delong_by_its_definition():
    rng = np.random.default_rng(0)
    truth = rng.random(200) < 0.3
    scores = (rng.normal(size=200) + truth).round(1)
    wins = (np.sign(scores[truth][:, None] - scores[~truth]) + 1) / 2
    error = math.hypot(stats.sem(wins.mean(axis=0)), stats.sem(wins.mean(axis=1)))
    expected = on_logits(wins.mean(), error, truth.sum() - 1)
    assert sm.ROCAUC().update(truth, scores).interval() == close(expected)
    assert sm.Gini().update(truth, scores).interval() == close(2 * expected - 1)


@pytest.mark.parametrize("freedom", [1, 1.01, 2, 2.5, 3, 4.7, 63, 9999, 1e6, 1e12])
def test_student(freedom):
    for confidence in (1e-3, 0.5, 0.95, 0.999, 1 - 1e-9):
        expected = stats.t.isf((1 - confidence) / 2, freedom)
        assert student_quantile(confidence, freedom) == pytest.approx(expected, rel=2e-6)
    for t in (0, 1e-9, 0.3, 1, 1.7, 1.74, 2, 5, 1e3, math.inf):
        assert student_tails(t, freedom) == pytest.approx(2 * stats.t.sf(t, freedom), rel=1e-4)
        if freedom < 1e4:
            assert student_tails(t, freedom) == close(2 * stats.t.sf(t, freedom))


def wilson(share, rows, confidence=0.95):
    test = stats.binomtest(round(share * rows), rows)
    return close(tuple(test.proportion_ci(confidence, method="wilson")))


def test_no_interval_is_a_point_at_the_end_of_the_range():
    reversed_rows = [0, 0, 0, 1, 1], [0.9, 0.8, 0.7, 0.2, 0.1]
    assert sm.ROCAUC().update(*reversed_rows).interval(0.999) == wilson(0, 2, 0.999)
    assert (np.add(sm.Gini().update(*reversed_rows).interval(), 1) / 2) == wilson(0, 2)
    assert sm.ROCAUC().update([0, 1] * 8, [0.5] * 16).interval() == wilson(0.5, 8)
    assert sm.Jackknife(sm.Accuracy()).update([1] * 20, [1] * 20).interval() == wilson(1, 20)
    truth = [1] * 10 + [0] * 90
    for metric in (sm.F1(), sm.ROCAUC(), sm.Recall(), sm.AveragePrecision()):
        assert sm.Jackknife(metric).update(truth, truth).interval() == wilson(1, 10)
    by_label = sm.Jackknife(sm.F1(average=None)).update(truth, truth).interval()
    assert by_label == {0: wilson(1, 90), 1: wilson(1, 10)}
    users = sm.Jackknife(sm.Accuracy(), 4).update(truth, truth, key=range(100))
    assert users.interval() == wilson(1, 4)


def test_each_scale_by_its_definition():
    rng = np.random.default_rng(4)
    truth = rng.normal(size=150)
    prediction = truth + rng.lognormal(size=150)
    buckets = buckets_of(range(150), 16)

    def spread(score):
        without = [score(buckets != bucket) for bucket in range(16)]
        return score(buckets >= 0), *jackknife(score(buckets >= 0), without, np.bincount(buckets))

    def interval(metric, *rows):
        return sm.Jackknife(metric, 16).update(*rows, key=range(150)).interval()

    value, error, freedom, _ = spread(lambda rows: (prediction - truth)[rows].mean())
    assert freedom < 15
    assert interval(sm.MeanError(), truth, prediction) == close(
        stats.t.interval(0.95, freedom, value, error)
    )
    on_logs = np.exp(stats.t.interval(0.95, freedom, math.log(value), error / value))
    assert interval(sm.MAE(), truth, prediction) == close(on_logs)
    value, error, freedom, bias = spread(
        lambda rows: np.corrcoef(truth[rows], prediction[rows])[0, 1]
    )
    expected = widened(2 * on_logits((value + 1) / 2, error / 2, freedom) - 1, bias)
    assert interval(sm.Pearson(), truth, prediction) == close(expected)
    expected = on_logits(*spread(lambda rows: (truth[rows] < 1).mean())[:3])
    assert interval(sm.Accuracy(), truth < 1, [1] * 150) == close(expected)


@pytest.mark.parametrize(("metric", "kind"), catalog.metric_cases(), ids=catalog.case_id)
def test_results_and_intervals_stay_in_the_declared_range(metric, kind):
    if not isinstance(metric.result(), float) or isinstance(
        metric, sm.Mean | sm.MeanError | sm.Ratio
    ):
        return
    least, most = metric.result_range
    assert math.isfinite(least) or math.isfinite(most)
    for rows in example_rows(form_of(metric), random.Random(0)):
        with contextlib.suppress(sm.InputError):
            jackknifed = quietly(sm.Jackknife(metric, 4).update, **rows)
            (low, high), value = quietly(jackknifed.interval), quietly(jackknifed.result)
            assert math.isnan(low) or least <= low <= value <= high <= most


def test_a_subclass_whose_results_leave_the_range():
    class Percent(sm.Accuracy):
        def result(self):
            return 100 * super().result()

    percent = sm.Jackknife(Percent()).update([1] * 200, [0, 1] * 100)
    assert np.mean(percent.interval()) == close(50)
    assert np.mean(percent.empty().update([1] * 200, [1] * 2 + [0] * 198).interval()) == close(1)


def test_rows_without_weight_are_no_evidence():
    ones, weights = [1] * 1000, [1] * 5 + [0] * 995
    assert sm.Jackknife(sm.Accuracy()).update(ones, ones, weights).interval() == wilson(1, 5)


def test_a_biased_metric_warns_and_stays_out_of_reports():
    rng = np.random.default_rng(5)
    calibration = sm.Jackknife(sm.CalibrationError()).update(rng.random(99) < 0.5, rng.random(99))
    with pytest.warns(sm.IntervalWarning, match="biased upward"):
        assert calibration.interval()[0] > 0
    assert [row.interval for row in Results(calibration).rows] == [None]


def test_a_metric_without_an_interval_names_the_remedy():
    assert not hasattr(sm.F1(), "interval")
    for metric in (sm.F1(), sm.Grouped(sm.MAE()), sm.Rolling(sm.BLEU(), 2), sm.EqualizedOdds()):
        with pytest.raises(sm.SettingError, match="Wrap it in Jackknife"):
            metric.interval()


def test_a_small_group_counts_only_the_buckets_that_hold_it():
    rows = np.zeros(300), np.random.default_rng(6).random(300)
    keys = {"group": np.arange(300) < 8, "key": range(300)}
    outside = sm.Jackknife(sm.Grouped(sm.MAE())).update(*rows, **keys).interval()
    assert outside == sm.Grouped(sm.Jackknife(sm.MAE())).update(*rows, **keys).interval()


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
