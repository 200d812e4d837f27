"""The tests behind `explain`, against SciPy's."""

import math

import numpy as np
import pytest
from scipy import linalg, signal, stats

from streammetrics.decisions.changes import (
    _autocorrelation,
    _autoregressive,
    find_change,
    is_beyond_noise,
)
from streammetrics.decisions.segment_tests import Segment
from streammetrics.metrics.intervals import Proportion
from tests.helpers import close

# Its noise alternates, so no autocorrelation is allowed for.
ZIGZAG = np.array([1.0, -1, 2, -2, 1, -1, 1, -2, 2, -1, 1, -1])


def periods(values, variance=math.nan):
    return [Segment(100, value, variance, 99, 0) for value in values]


def with_step(size, at=5):
    return ZIGZAG + size * (np.arange(len(ZIGZAG)) >= at)


@pytest.mark.parametrize(("count", "at", "dates_tried"), [(8, None, 7), (14, None, 10), (8, 3, 1)])
@pytest.mark.parametrize("hits", [878, 920])
def test_a_clean_step_in_a_share_has_fishers_p_value(count, at, dates_tried, hits):
    shares = [Proportion(900, 100)] * 3 + [Proportion(hits, 1000 - hits)] * (count - 3)
    change = find_change([Segment(1000, own.hits / 1000, 0, 999, 0, own) for own in shares], at)
    table = np.sum(shares[:3], axis=0), np.sum(shares[3:], axis=0)
    tail = min(stats.fisher_exact(table, side).pvalue for side in ("less", "greater"))
    assert change.p_value == close(max(dates_tried * 2 * tail, 0.005))
    assert (change.at, np.sign(change.step)) == (3, np.sign(hits - 900))


def test_a_clean_step_in_a_mean_has_the_p_value_of_a_z_test():
    change = find_change(periods([50] * 3 + [46] * 5, variance=4))
    assert change.p_value == close(7 * 2 * stats.norm.sf(4 / math.sqrt(4 / 3 + 4 / 5)))


@pytest.mark.parametrize(("size", "at"), [(1, 5), (2, 5), (6, 2), (30, 2)])
def test_without_variances_a_given_date_has_about_the_p_value_of_a_t_test(size, at):
    values = with_step(size, at)
    expected = stats.ttest_ind(values[:at], values[at:]).pvalue
    low, high = (1 + np.array(stats.binom.interval(0.99, 199, expected))) / 200
    assert low <= find_change(periods(values), at).p_value <= high


@pytest.mark.parametrize("size", [3, 4, 5, 20])
def test_plausible_dates_are_those_within_siegmunds_limit(size):
    values, dates = with_step(size), np.arange(1, 12)
    squares = np.array([at * values[:at].var() + (12 - at) * values[at:].var() for at in dates])
    plausible = dates[squares - squares.min() <= 7.35 * squares.min() / 10]
    assert find_change(periods(values))[1:4] == (dates[squares.argmin()], *plausible[[0, -1]])


def test_a_level_that_only_wanders_is_seldom_a_change():
    """docs/changes.md allows about 13%. Taken as independent, half of these would be changes."""
    shocks = np.random.default_rng(0).normal(size=(60, 40))
    wandering = 1000 + signal.lfilter([1], [1, -0.6], shocks)
    alarms = sum(find_change(periods(values)).p_value <= 0.05 for values in wandering)
    assert alarms <= stats.binom.isf(0.01, 60, 0.13)


def test_simulated_series_have_unit_variance_and_the_given_autocorrelation():
    random = np.random.default_rng(0)
    series = np.vstack([_autoregressive(random, 0.6, 4) for _ in range(100)])
    assert np.cov(series.T) == pytest.approx(linalg.toeplitz(0.6 ** np.arange(4)), abs=0.04)


def test_the_autocorrelation_is_raised_for_a_short_series_and_kept_within_limits():
    # Of the 19 pairs of neighbours, 10 agree and 9 differ.
    assert _autocorrelation(np.tile([0.1, 0.1, -0.1, -0.1], 5)) == close(0.05 + 3.25 / 20)
    assert [_autocorrelation(own) for own in (ZIGZAG, np.linspace(-1, 1, 20))] == [0, 0.9]


def test_a_periods_weight_allows_for_its_variance_and_the_noise_between_periods():
    """By the formulas in docs/changes.md."""
    values, rows = with_step(9), np.array([100, 400, 50] * 4)
    variances = np.array([0.4, 0.01, 2] * 4)
    floored = np.maximum(variances, np.median(variances * rows) / rows)
    weights = 1 / (floored + np.median(np.diff(values) ** 2) / 0.91 - np.median(floored))
    before, after = (np.average(values[own], weights=weights[own]) for own in np.s_[:5, 5:])
    change = find_change(
        [Segment(*own, 99, 0) for own in zip(rows, values, variances, strict=True)]
    )
    assert change.step * values.max() == close(after - before)


@pytest.mark.parametrize("variance", [math.nan, 0.1])
@pytest.mark.parametrize("at", [3, 5])
def test_beyond_noise_is_a_one_sided_t_test(variance, at):
    values = with_step(2)
    p_value = stats.ttest_ind(values[:at], values[at:], alternative="less").pvalue
    assert is_beyond_noise(periods(values, variance), at, p_value * 1.001)
    assert not is_beyond_noise(periods(values, variance), at, p_value * 0.999)


def test_noise_counts_only_if_it_is_a_standard_error_above_sampling():
    values = with_step(1)
    noise = (5 * values[:5].var() + 7 * values[5:].var()) / 10
    variance = noise / (1 + stats.chi2.std(10) / 10)
    assert is_beyond_noise(periods(values, variance * 1.001), 5, 0.05)
    assert not is_beyond_noise(periods(values, variance * 0.999), 5, 0.05)


def test_noise_is_not_judged_by_under_eight_periods_or_by_one_side():
    cases = [(7, 4), (8, 4), (8, 0), (8, 8)]
    found = [is_beyond_noise(periods(ZIGZAG[:count]), at, 0.05) for count, at in cases]
    assert found == [True, False, True, True]
