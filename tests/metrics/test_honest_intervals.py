"""Intervals where the plain methods would be too sure."""

import math

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import normalized_mutual_info_score

import streammetrics as sm
from tests.helpers import close
from tests.oracles import buckets_of, jackknife
from tests.reports.pages import Page

RANDOM = np.random.default_rng(0)
ERRORS = RANDOM.lognormal(size=200)
TRUTH, RIGHT = np.arange(200) % 2, RANDOM.random(200) < 0.8


@pytest.mark.parametrize("q", [0.1, 0.5, 0.9])
def test_a_quantile_lies_between_order_statistics(q):
    lower, upper = stats.binom.ppf([0.025, 0.975], 200, q).astype(int)
    quantile = sm.Jackknife(sm.ErrorQuantile(q)).update(0 * ERRORS, ERRORS)
    assert quantile.interval() == tuple(np.sort(ERRORS)[[lower - 1, upper]])


def test_a_quantile_beyond_the_rows_is_open_in_every_output():
    far = sm.Grouped(sm.Jackknife(sm.ErrorQuantile(0.99))).update(0 * ERRORS, ERRORS, group=TRUTH)
    assert far.interval()[0][1] == far.records(intervals=True)[0]["interval_high"] == math.inf
    assert "error_quantile" in Page(far.to_html()).text
    assert np.isfinite(far.plot().get_xlim()).all()


def test_a_biased_metric_reaches_to_the_corrected_value():
    truth, clusters = RANDOM.integers(20, size=(2, 2000))  # The true NMI is 0.
    buckets = buckets_of(range(2000), 16)
    value, *without = (
        normalized_mutual_info_score(truth[buckets != b], clusters[buckets != b])
        for b in range(-1, 16)
    )
    error, freedom, bias = jackknife(value, without, np.bincount(buckets))
    nmi = sm.Jackknife(sm.NormalizedMutualInfo(), 16).update(truth, clusters, key=range(2000))
    assert value - stats.t.ppf(0.975, freedom) * error > 0.01
    assert value - bias < 0
    assert nmi.interval()[0] == 0


@pytest.mark.parametrize("metric", [sm.Mean(), sm.MAE()], ids=repr)
def test_rows_that_do_not_vary_give_no_interval_in_an_open_range(metric):
    zeros = sm.Jackknife(metric).update(*[[0] * 30] * (1 + isinstance(metric, sm.MAE)))
    with pytest.warns(sm.IntervalWarning, match="do not vary"):
        zeros.interval()
    assert math.isnan(zeros.records(intervals=True)[0]["interval_high"])


@pytest.mark.parametrize("metric", [sm.Accuracy(), sm.Recall(), sm.ROCAUC(), sm.Gini()], ids=repr)
def test_fractional_weights_are_no_counts(metric):
    rows = TRUTH, np.where(RIGHT, TRUTH, 1 - TRUTH)
    weighted = metric.empty().update(*rows, ERRORS)
    with pytest.warns(sm.WeightWarning, match="wrap the metric in Jackknife"):
        weighted.interval()
    with pytest.warns(sm.WeightWarning):
        sm.worse_segments(sm.Grouped(metric).update(*rows, ERRORS, group=np.arange(200) // 100))
    small, large = (sm.Jackknife(metric).update(*rows, ERRORS * by).interval() for by in (1, 1024))
    assert small == close(large)
    counted = metric.empty().update(*rows, [3] * 200)
    assert counted.interval() == close(metric.empty().update(*np.tile(rows, 3)).interval())


def test_the_error_for_a_missing_interval_can_be_caught_by_name():
    with pytest.raises(sm.NoIntervalError):
        sm.Grouped(sm.MAE()).update(1, 2, group="a")["a"].interval()


def test_a_gap_that_chance_explains_reaches_down_to_none():
    def parity(*selected):
        """Of 400 rows in each group, in random order."""
        order = RANDOM.permutation(400 * len(selected))
        rows = np.concatenate([np.arange(400) < each for each in selected])[order]
        return sm.Jackknife(sm.DemographicParity()).update(rows, rows, group=order // 400)

    counts = 106, 112, 120, 128, 134
    assert stats.chi2_contingency([counts, 400 - np.array(counts)]).pvalue > 0.05
    assert parity(*counts).interval()[0] == 0
    error = math.sqrt((0.25 * 0.75 + 0.5 * 0.5) / 400)
    assert parity(100, 200).interval()[0] == pytest.approx(0.25 - 1.96 * error, abs=0.015)


def test_a_mean_of_quantiles_warns():
    rows = np.zeros((100, 2)), ERRORS.reshape(100, 2)
    with pytest.warns(sm.IntervalWarning, match="set average=None"):
        sm.Jackknife(sm.MultiOutput(sm.ErrorQuantile(0.5))).update(*rows).interval()
    each = sm.Jackknife(sm.MultiOutput(sm.ErrorQuantile(0.5), average=None)).update(*rows)
    assert each.interval()[0] == tuple(np.sort(rows[1][:, 0])[[39, 60]])
