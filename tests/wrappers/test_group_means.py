"""The interval of the mean of groups, and its differences between models."""

import math

import numpy as np
import pytest
from scipy import stats

import streammetrics as sm
from tests.helpers import close

RANDOM = np.random.default_rng(0)
GROUPS = np.repeat([0, 1, 2], [400, 1500, 20_000])
OLD = RANDOM.normal(GROUPS, 3 - GROUPS)
NEW = OLD + RANDOM.normal(0.1 * GROUPS, 0.5)
SCORE = sm.MeanScore(-math.inf, math.inf)


def stratified(values):
    """The mean of the groups' means, and its standard error."""
    parts = [values[group == GROUPS] for group in range(3)]
    return np.mean(list(map(np.mean, parts))), math.hypot(*map(stats.sem, parts)) / 3


@pytest.mark.parametrize("confidence", [0.8, 0.95])
def test_the_interval_is_the_stratified_one(confidence):
    grouped, (mean, error) = sm.Grouped(SCORE).update(OLD, group=GROUPS), stratified(OLD)
    assert grouped.mean() == close(mean)
    low, high = grouped.mean_interval(confidence)
    assert (low + high) / 2 == close(mean)
    assert (high - low) / 2 == pytest.approx(stats.norm.ppf((1 + confidence) / 2) * error, rel=0.01)


def test_differences_are_paired():
    compared = sm.Grouped(sm.Comparison(SCORE, ["old", "new"], buckets=256))
    compared.update({"old": OLD, "new": NEW}, group=GROUPS)
    (mean, error), gain = stratified(NEW - OLD), compared.mean_differences()["new"]
    assert isinstance(gain, sm.Difference)
    assert gain.value == close(mean)
    assert (gain.high - gain.low) / 2 == pytest.approx(1.96 * error, rel=0.15)
    assert gain.p_value < 1e-9
    assert list(compared.mean_interval()) == ["old", "new"]


def test_a_key_in_several_groups_counts_once():
    errors, metric = RANDOM.exponential(size=500), sm.Jackknife(sm.MAE())
    once = metric.empty().update(0 * errors, errors, key=range(500)).interval()
    copies = sm.Grouped(metric)
    for group in range(9):
        copies.update(0 * errors, errors, key=range(500), group=group)
    assert copies.mean_interval() == pytest.approx(once, rel=0.01)


def test_perfect_and_tiny_groups_are_not_taken_as_certain():
    hits = np.arange(1000) % 2
    steady = sm.Grouped(sm.Accuracy()).update(np.ones(1000), hits, group="large")
    widths = [
        np.ptp(steady.copy().update([1] * rows, [1] * rows, group="small").mean_interval())
        for rows in (1, 3, 100_000)
    ]
    assert widths[0] > 0.5
    assert widths[1] > 3 * widths[2]


def test_shapes_follow_the_result():
    metrics = sm.Collection([sm.Accuracy(), sm.Recall(average=None)])
    truth, guess = RANDOM.integers(0, 2, (2, len(GROUPS)))
    grouped = sm.TimeWindow(sm.Grouped(metrics), 5, 1).update(truth, guess, group=GROUPS, time=1)
    means, intervals = grouped.mean(), grouped.mean_interval()
    assert intervals["accuracy"][0] < means["accuracy"] < intervals["accuracy"][1]
    assert intervals["recall"][1][0] < means["recall"][1] < intervals["recall"][1][1]
    assert all(map(math.isnan, sm.Grouped(sm.Accuracy()).mean_interval()))


def test_what_has_no_interval_or_difference():
    grouped = sm.Grouped(sm.MAE()).update([0, 0], [1, 2], group="a")
    with pytest.raises(sm.SettingError, match="Jackknife"):
        grouped.mean_interval()
    with pytest.raises(sm.SettingError, match="Use a Comparison"):
        grouped.mean_differences()
