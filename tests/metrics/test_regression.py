import math
import sys
from fractions import Fraction
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as sk

import streammetrics as sm
from tests import catalog
from tests.helpers import close, quietly


def averaged(term):
    return lambda y, p, sample_weight: np.average(term(y, p), weights=sample_weight)


def pearson(y, p, sample_weight):
    (yy, yp), (_, pp) = np.cov(y, p, aweights=sample_weight)
    return yp / math.sqrt(yy * pp)


def wape(y, p, sample_weight):
    error = sk.mean_absolute_error(y, p, sample_weight=sample_weight)
    return error / np.average(abs(y), weights=sample_weight)


def adjusted_r2(y, p, sample_weight):
    return 1 - (1 - sk.r2_score(y, p, sample_weight=sample_weight)) * (len(y) - 1) / (len(y) - 4)


ORACLES = [
    (sm.MAE, sk.mean_absolute_error),
    (sm.MSE, sk.mean_squared_error),
    (sm.RMSE, sk.root_mean_squared_error),
    (sm.RMSLE, sk.root_mean_squared_log_error),
    (sm.MAPE, sk.mean_absolute_percentage_error),
    (sm.SMAPE, averaged(lambda y, p: 2 * abs(y - p) / (abs(y) + abs(p)))),
    (sm.WAPE, wape),
    (sm.MeanError, averaged(lambda y, p: p - y)),
    (partial(sm.PinballLoss, 0.9), partial(sk.mean_pinball_loss, alpha=0.9)),
    (sm.R2, sk.r2_score),
    (partial(sm.AdjustedR2, 3), adjusted_r2),
    (sm.ExplainedVariance, sk.explained_variance_score),
    (sm.Pearson, pearson),
]


@pytest.mark.parametrize(("ours", "oracle"), ORACLES)
@pytest.mark.parametrize("weighted", [False, True])
def test_against_oracle(ours, oracle, weighted):
    rng = np.random.default_rng(0)
    y = rng.lognormal(0, 2, 5000) - 0.5
    p = (y + 0.6) * rng.lognormal(0, 0.3, len(y)) - 0.5
    weights = rng.lognormal(0, 3, len(y)) * (rng.random(len(y)) < 0.9) if weighted else None
    kept = weights > 0 if weighted else slice(None)
    expected = oracle(y[kept], p[kept], sample_weight=weights[kept] if weighted else None)
    assert ours().update(y, p, weights).result() == close(expected)


@pytest.mark.parametrize(
    ("ours", "oracle"), [(sm.R2, sk.r2_score), (sm.ExplainedVariance, sk.explained_variance_score)]
)
@pytest.mark.parametrize("rows", [([2, 2], [2, 2]), ([2, 2], [1, 4]), ([2, 2], [3, 3]), ([1], [2])])
def test_constant_truth(ours, oracle, rows):
    assert ours().update(*rows).result() == close(quietly(oracle, *rows))


FLOATS = st.floats(allow_nan=False, allow_infinity=False)


@given(st.lists(FLOATS, min_size=1, max_size=40), st.sampled_from([1, 37]))
def test_sums_are_exact_over_the_whole_range(values, repeats):
    values = values * repeats
    exact = sum(map(Fraction, values))
    batch = sm.MeanError().update(np.zeros(len(values)), np.array(values))
    assert batch._states[0].exact_mean() == exact / len(values)
    assert batch.result() == pytest.approx(float(exact / len(values)), rel=3e-16, abs=5e-324)
    assert sm.from_bytes(batch.to_bytes()) == batch


@pytest.mark.parametrize("decades", [0, 3, 30, 140])
@pytest.mark.parametrize("weighted", [False, True])
def test_blocks_give_the_bytes_of_rows(decades, weighted):
    rng = np.random.default_rng(decades)
    y, p = np.abs(rng.normal(size=(2, 1300))) * 10.0 ** rng.uniform(-decades, decades, (2, 1300))
    weights = 10.0 ** rng.uniform(-9, 5, len(y)) if weighted else np.ones(len(y))
    classes = [cls for cls in catalog.public_classes(sm.Metric) if cls.family == "regression"]
    by_row = sm.Collection([catalog.with_defaults(cls) for cls in classes])
    batch = by_row.empty().update(y, p, weights if weighted else None)
    for row in zip(y, p, weights, strict=True):
        by_row.update(*row)
    assert by_row == batch


def test_a_total_is_rounded_correctly():
    total = sm.MeanError().update([0, 0, 0, 0], [2.0**53, 1, 2.0**-200, 0])
    assert total.result() * 4 == 2.0**53 + 2


def test_a_large_weighted_mean_does_not_cancel():
    rng = np.random.default_rng(1)
    y = 1e15 + rng.integers(0, 9, 50)
    p, weights = y + rng.integers(-2, 3, 50), rng.random(50) + 0.1
    rows = [list(map(Fraction, row)) for row in zip(y, p, weights, strict=True)]
    centre = sum(w * y for y, _, w in rows) / sum(w for _, _, w in rows)
    residual = sum(w * (y - p) ** 2 for y, p, w in rows)
    spread = sum(w * (y - centre) ** 2 for y, _, w in rows)
    assert sm.R2().update(y, p, weights).result() == close(float(1 - residual / spread))
    shifted = pearson(y - 1e15, p - 1e15, weights)
    assert sm.Pearson().update(y, p, weights).result() == close(shifted)


def test_undefined_is_nan():
    assert math.isnan(sm.Pearson().update([1, 1], [1, 2]).result())
    assert math.isnan(sm.WAPE().update([0, 0], [1, 2]).result())
    assert math.isnan(sm.AdjustedR2(1).update([1, 2, 3], [1, 2, 3], [1, 1, 0]).result())


def test_extreme_values():
    assert sm.SMAPE().update([1e308, 5e-324], [-1e308, 0]).result() == 2
    assert sm.MAE().update([1e308] * 4, [0] * 4).result() == 1e308
    largest = sm.MAE().update([0, 0], [sys.float_info.max] * 2, [0.3, 0.4])
    assert sm.from_bytes(largest.to_bytes()).result() == sys.float_info.max


@pytest.mark.parametrize("exponents", [(-33, -10), (-14, 20), (15, 45)])
def test_blocks_of_weights_count_as_row_by_row(exponents):
    rng = np.random.default_rng(0)
    rows = rng.integers(0, 2, 1024), rng.random(1024), np.exp2(rng.uniform(*exponents, 1024))
    template = sm.Collection([sm.MAE(), sm.R2(), sm.ROCAUC(max_bins=64), sm.F1(threshold=0.5)])
    whole, by_row = template.empty().update(*rows), template.empty()
    for row in zip(*(column.tolist() for column in rows), strict=True):
        by_row.update(*row)
    assert whole == by_row
    assert whole._tally.units == sum(round(Fraction(weight) * 2**64) for weight in rows[2])
