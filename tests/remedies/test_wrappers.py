"""Advice on groups, windows, intervals and monitors."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from scipy.stats import ks_2samp
from sklearn import metrics as sk

import streammetrics as sm
from tests.remedies.cases import Case, each, on

ZEROS, ERRORS, SHOPS = [0, 0, 0, 0], [1, 2, 4, 8], ["a", "a", "a", "b"]
SECONDS = 1_700_000_000 + np.array([0, 30, 70, 80])
STEPS = 3_000_000_000_000 + np.arange(4)
Y, GUESSES = [0, 1, 1, 1], [0, 1, 1, 0]
# Each score is the share of positives among its rows, so an estimate from them is exact.
TRUTH, CALIBRATED = [0, 0, 0, 1, 0, 1, 1, 1], np.repeat([0.25, 0.75], 4)
LOG_ODDS = logit(CALIBRATED)
BY_SHOP = sm.Grouped(sm.Distribution()).update(ERRORS, group=SHOPS)
LATER = sm.Distribution().update([3, 5, 9])


def estimate(metric, scores, **settings):
    reference = sm.ROCCurve(**settings).update(TRUTH, scores)
    return lambda: sm.estimate(metric, reference, sm.Distribution().update(scores))


def monitored(method):
    monitor = sm.Monitor(sm.MAE(), 60, 60)
    getattr(monitor, method)([1, 2, 3, 4], ERRORS, time=0)
    monitor.log_labels([4, 3, 2, 1], [8, 4, 2, 0], time=1)
    return monitor.snapshot().result()


def last_two_steps():
    window = sm.TimeWindow(sm.Elementwise(sm.MAE()), 2, 1)
    for step, error in enumerate(ERRORS):
        window.update([[0, 0]], [[error, 0]], time=step)
    return window.result()


def span(start):
    window = sm.TimeWindow(sm.MAE(), 60, 10).update(ZEROS, ERRORS, time=[5, 10, 29, 30])
    return window.span(start, 30).result()


CASES = [
    Case(
        "Pass a dict to name each metric yourself",
        lambda: sm.Collection([sm.F1(), sm.F1(average="macro")]),
        on(sm.Collection({"binary": sm.F1(), "macro": sm.F1(average="macro")}), Y, GUESSES),
        {"binary": sk.f1_score(Y, GUESSES), "macro": sk.f1_score(Y, GUESSES, average="macro")},
    ),
    Case(
        "Pass metric.empty()",
        lambda: sm.Grouped(sm.MAE().update(0, 99)),
        on(sm.Grouped(sm.MAE().update(0, 99).empty()), ZEROS, ERRORS, group=SHOPS),
        {"a": 7 / 3, "b": 8},
    ),
    Case(
        "Put other wrappers around it",
        lambda: sm.Rolling(sm.Grouped(sm.MAE()), 2),
        on(sm.Grouped(sm.Rolling(sm.MAE(), 2)), ZEROS, ERRORS, group=SHOPS),
        {"a": 3, "b": 8},
    ),
    Case(
        "a TimeWindow with the number of the step as time=",
        lambda: sm.Rolling(sm.Elementwise(sm.MAE()), 2),
        last_two_steps,
        (4 + 8) / 4,
    ),
    Case(
        "Use a TimeWindow",
        lambda: sm.Fading(sm.AdjustedRand(), 60),
        on(sm.TimeWindow(sm.AdjustedRand(), 600, 60), Y, SHOPS, time=SECONDS),
        sk.adjusted_rand_score(Y, SHOPS),
    ),
    Case(
        "Leave out the Grouped around it",
        lambda: sm.Grouped(sm.DemographicParity()),
        on(sm.DemographicParity(), Y, GUESSES, group=SHOPS),
        2 / 3,
    ),
    Case(
        "raise max_groups",
        on(sm.Grouped(sm.MAE(), max_groups=1), ZEROS, ERRORS, group=SHOPS),
        on(sm.Grouped(sm.MAE(), max_groups=2), ZEROS, ERRORS, group=SHOPS),
        {"a": 7 / 3, "b": 8},
    ),
    Case(
        "To group by a continuous value, bucket it first",
        on(sm.Grouped(sm.MAE()), ZEROS, ERRORS, group=[0.5, 1.5, 2.5, 3.5]),
        on(sm.Grouped(sm.MAE()), ZEROS, ERRORS, group=pd.cut([0.5, 1.5, 2.5, 3.5], [0, 2, 4])),
        {"(0, 2]": 1.5, "(2, 4]": 6},
    ),
    Case(
        "if these are milliseconds, divide them by 1000",
        on(sm.TimeWindow(sm.MAE(), 60, 10), ZEROS, ERRORS, time=SECONDS * 1000),
        on(sm.TimeWindow(sm.MAE(), 60, 10), ZEROS, ERRORS, time=SECONDS * 1000 / 1000),
        14 / 3,
    ),
    Case(
        "If they count steps, raise max_ahead",
        on(sm.TimeWindow(sm.MAE(), 2, 1), ZEROS, ERRORS, time=STEPS),
        on(sm.TimeWindow(sm.MAE(), 2, 1, max_ahead=4e12), ZEROS, ERRORS, time=STEPS),
        6,
    ),
    Case("Pass a multiple of step=10 seconds", lambda: span(5), lambda: span(10), 3),
    Case(
        "Use log_predictions()",
        lambda: monitored("log_prediction"),
        lambda: monitored("log_predictions"),
        {"all": 1 / 4},
    ),
    Case(
        "pass overall()",
        lambda: sm.drift(BY_SHOP, LATER),
        lambda: sm.drift(BY_SHOP.overall(), LATER).ks,
        ks_2samp(ERRORS, [3, 5, 9]).statistic,
    ),
    Case(
        "Give it a threshold for the scores, as in threshold=0.5",
        estimate(sm.F1(), CALIBRATED),
        estimate(sm.F1(threshold=0.5), CALIBRATED),
        sk.f1_score(TRUTH, CALIBRATED >= 0.5),
    ),
    Case(
        "Set from_logits=True, and put log-odds in current",
        estimate(sm.Brier(), LOG_ODDS, from_logits=True),
        estimate(sm.Brier(from_logits=True), LOG_ODDS, from_logits=True),
        sk.brier_score_loss(TRUTH, expit(LOG_ODDS)),
    ),
]


@each(CASES)
def test_the_advice_gives_the_right_value(case):
    assert case.follow() == pytest.approx(case.expected, rel=1e-9)


@pytest.mark.parametrize(
    ("metric", "keys", "advice"),
    [
        (sm.MeanError(), {}, "Wrap it in Jackknife"),
        (sm.Rolling(sm.MeanError(), 640), {}, "Wrap it in Jackknife"),
        (sm.Fading(sm.MeanError(), 60), {"time": 0}, r"Use Jackknife\(Fading"),
    ],
)
def test_a_jackknife_gives_about_the_normal_interval_of_a_mean(metric, keys, advice):
    errors = np.random.default_rng(0).normal(3, 1, 640)
    with pytest.raises(sm.SettingError, match=advice):
        metric.interval()
    low, high = sm.Jackknife(metric).update(np.zeros(640), errors, **keys).interval()
    assert (low + high) / 2 == pytest.approx(errors.mean())
    # The variance comes from 64 buckets, so it is only near that of the rows.
    assert (high - low) / 2 == pytest.approx(1.96 * errors.std() / 640**0.5, rel=0.25)
