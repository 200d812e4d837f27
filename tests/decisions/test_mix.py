"""The intervals of mix and rate, against the delta method and the jackknife."""

import numpy as np
import pytest
from scipy import optimize, stats

import streammetrics as sm
from tests.decisions.change_simulations import day_names


def mix_and_rate(counts):
    """`counts` is by side, segment, and hits or misses. A new segment has no change of rate."""
    rows = counts.sum(axis=2)
    shares, rates = rows / rows.sum(axis=1, keepdims=True), counts[..., 0] / np.maximum(rows, 1)
    rates[0] = np.where(rows[0] >= 1, rates[0], rates[1])
    return np.array(
        [np.diff(shares, axis=0)[0] @ rates.mean(0), shares.mean(0) @ np.diff(rates.T)[:, 0]]
    )


def explained(metric, days):
    state = sm.Grouped(metric)
    for day, segments in zip(day_names(8), days, strict=True):
        for name, (hits, misses) in enumerate(segments):
            rows = hits + misses
            state.update([1] * rows, [1] * hits + [0] * misses, group=[(day, name)] * rows)
    return sm.explain(state, "2026-06-05")


def assert_intervals(found, values, variances, freedoms):
    """`variances` is by side, and then by mix or rate."""
    total = variances.sum(axis=0)
    welch = total**2 / (variances**2 / np.c_[freedoms]).sum(axis=0)
    expected = np.c_[values, *stats.t.interval(0.95, welch, values, np.sqrt(total))]
    assert np.array([found.mix, found.rate]) == pytest.approx(expected, rel=1e-5)


def test_a_shares_intervals_follow_the_delta_method():
    daily = np.array([[[18, 2], [3, 2], [0, 0]], [[7, 3], [5, 10], [1, 4]]])
    counts = 4.0 * daily
    slopes = optimize.approx_fprime(
        counts.ravel(), lambda flat: mix_and_rate(flat.reshape(counts.shape)), 1e-6
    )
    variances = (slopes**2 * counts.ravel()).reshape(2, 2, -1).sum(axis=2).T
    found = explained(sm.Accuracy(), daily.repeat(4, axis=0))
    assert_intervals(found, mix_and_rate(counts), variances, [100 - 1, 120 - 1])


def test_without_variances_each_period_is_left_out_in_turn():
    before = [[[18, 2], [3, 2]], [[12, 3], [4, 6]]]
    after = [[[7, 3], [5, 15]], [[11, 3], [7, 9]]]
    days = np.array([before * 2, after * 2])
    errors = days[..., ::-1]  # A miss is an absolute error of 1.
    counts = errors.sum(axis=1)
    values, variances = mix_and_rate(counts), np.zeros((2, 2))
    for side, day in np.ndindex(2, 4):
        rest = counts.copy()
        rest[side] -= errors[side, day]
        variances[side] += 3 / 4 * (mix_and_rate(rest) - values) ** 2
    assert_intervals(explained(sm.MAE(), days.reshape(8, 2, 2)), values, variances, [3, 3])
