import math

import numpy as np
import pytest
from scipy import stats

import streammetrics as sm
from streammetrics.testing import check_accumulator
from tests.helpers import close, quietly

SHAPES = {
    "normal": lambda values: values,
    "skewed": lambda values: np.exp(2 * values),
    "far from 0": lambda values: 1.7e9 + 100 * values,
    "uniform": stats.norm.cdf,
    "tied": lambda values: values.round(2),
    "mostly 0": lambda values: np.maximum(values - 1, 0),
}


def pairs(rows, correlation=0.6, seed=0):
    truth, noise = np.random.default_rng(seed).normal(size=(2, rows))
    return truth, correlation * truth + math.sqrt(1 - correlation**2) * noise


def test_worked_example():
    metric = sm.Spearman().update([1, 2, 2, 4], [1, 3, 2, 4])
    assert metric.result() == pytest.approx(0.948683, abs=1e-6)
    assert math.isnan(sm.Spearman().update([1, 1], [1, 2]).result())


@pytest.mark.parametrize("shape", SHAPES)
def test_it_is_exact_up_to_its_limit(shape):
    truth, guess = map(SHAPES[shape], pairs(100_000))
    metric = sm.Spearman().update(truth, guess)
    assert metric.bounds() == (metric.result(), metric.result())
    assert metric.result() == close(stats.spearmanr(truth, guess).statistic)


def test_a_weight_counts_as_rows():
    truth, guess = pairs(300)
    counts = np.arange(300) % 4
    expected = stats.spearmanr(truth.repeat(counts), guess.repeat(counts)).statistic
    for scale in (1, 0.1):
        assert sm.Spearman().update(truth, guess, scale * counts).result() == close(expected)


@pytest.mark.thorough
@pytest.mark.parametrize("shape", SHAPES)
def test_bounds_of_a_million_rows(shape):
    truth, guess = map(SHAPES[shape], pairs(1_000_000, 0.3))
    low, high = sm.Spearman().update(truth, guess).bounds()
    exact = stats.spearmanr(truth, guess).statistic
    if shape == "tied":  # Each value has a bin of its own.
        assert low == high == close(exact)
    else:
        assert low < exact < high < low + 0.03


@pytest.mark.parametrize("seed", range(30))
def test_bounds_hold_however_coarse_the_bins(seed):
    truth, guess = pairs(400, math.cos(seed), seed)
    if seed % 2:  # An order that only the cells' insides show.
        truth, guess = truth.round() + guess / 1e6, guess.round() + guess / 1e6
    metric = sm.Spearman(max_pairs=20, max_bins=8 + seed).update(truth, guess)
    low, high = metric.bounds()
    assert low <= stats.spearmanr(truth, guess).statistic <= high
    assert low <= quietly(metric.result) <= high


def test_wide_bounds_warn_and_the_remedy_holds():
    truth, guess = pairs(2000)
    with pytest.warns(sm.ResolutionWarning, match="raise max_pairs to the number of rows"):
        sm.Spearman(max_pairs=100, max_bins=16).update(truth, guess).result()
    exact = sm.Spearman(max_pairs=2000, max_bins=16).update(truth, guess)
    assert exact.result() == close(stats.spearmanr(truth, guess).statistic)


@pytest.mark.filterwarnings("ignore::streammetrics.ResolutionWarning")
def test_bins_do_not_depend_on_the_split():
    truth, guess = pairs(20_000)
    metric = sm.Spearman(max_pairs=5000, max_bins=256)
    shards = np.array_split(np.argsort(truth), 7)
    merged = sm.merge([metric.empty().update(truth[own], guess[own]) for own in shards])
    assert merged.to_bytes() == metric.empty().update(truth, guess).to_bytes()
    coarse = sm.TimeWindow(sm.Spearman(max_pairs=10, max_bins=8), 9, 1)
    check_accumulator(coarse, y_true=truth[:60], y_pred=guess[:60], time=np.arange(60) % 4)


def test_a_rolling_window_is_exact():
    truth, guess = pairs(1000)
    rolling = sm.Rolling(sm.Spearman(max_pairs=10), 300).update(truth, guess)
    assert rolling.result() == close(stats.spearmanr(truth[-300:], guess[-300:]).statistic)
