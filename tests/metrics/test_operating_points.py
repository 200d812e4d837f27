import math

import numpy as np
import pytest
from scipy.special import expit
from sklearn import metrics as sk

import streammetrics as sm

TRUTH, SCORES = [0, 1, 1, 0, 1, 1, 0, 0], [0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.4, 0.1]
TARGETS = [
    *(
        (cls, target)
        for cls in (sm.RecallAtPrecision, sm.PrecisionAtRecall, sm.RecallAtFPR)
        for target in (0, 0.25, 0.6, 0.8, 1)
    ),
    *((sm.BestFBeta, beta) for beta in (0, 0.5, 1, 2)),
]
quiet = pytest.mark.filterwarnings("ignore::streammetrics.ResolutionWarning")


def brute_force(cls, target, truth, scores, weights=None):
    """The best value and its highest threshold, over the points that have a threshold."""
    curve = sk.roc_curve(truth, scores, sample_weight=weights, drop_intermediate=False)
    fpr, recall, thresholds = (column[1:] for column in curve)
    precision = sk.precision_recall_curve(truth, scores, sample_weight=weights)[0][-2::-1]
    square = target**2
    values, meets = {
        sm.RecallAtPrecision: (recall, precision >= target),
        sm.PrecisionAtRecall: (precision, recall >= target),
        sm.RecallAtFPR: (recall, fpr <= target),
        sm.BestFBeta: (
            (1 + square) * precision * recall / np.maximum(square * precision + recall, 1e-300),
            recall >= 0,
        ),
    }[cls]
    if not meets.any():
        return math.nan, math.nan
    best = values[meets].max()
    return best, thresholds[meets & (values >= best - 1e-13)].max()


def at_its_threshold(metric):
    settings = {"threshold": metric.threshold(), "from_logits": metric.from_logits}
    if isinstance(metric, sm.BestFBeta):
        return sm.FBeta(metric.beta, **settings)
    return (sm.Precision if isinstance(metric, sm.PrecisionAtRecall) else sm.Recall)(**settings)


def sample(seed, size, decimals):
    rng = np.random.default_rng(seed)
    truth = np.append([0, 1], rng.integers(0, 2, size))
    scores = (rng.normal(size=len(truth)) + truth).round(decimals)
    return truth, scores, rng.integers(1, 9, len(truth)) / 4 if seed % 2 else None


@pytest.mark.parametrize("weight", [None, 0.1, 1 / 3, 1e15])
def test_a_target_that_is_met_exactly_counts(weight):
    best = sm.BestFBeta().update(TRUTH, SCORES, weight)
    assert (best.result(), best.threshold()) == (8 / 11, 0.4)
    recall = sm.RecallAtPrecision(0.6).update(TRUTH, SCORES, weight)
    assert (recall.result(), recall.threshold(), recall.bounds()) == (0.75, 0.5, (0.75, 0.75))


@pytest.mark.parametrize(
    "metric",
    [
        sm.RecallAtPrecision(0.9).update(TRUTH, SCORES),
        sm.RecallAtFPR(0.1).update(TRUTH, SCORES),
        sm.RecallAtFPR(0.5).update([1, 1], [0.2, 0.3]),
        sm.PrecisionAtRecall(0).update([0, 0], [0.2, 0.3]),
        sm.BestFBeta(),
    ],
    ids=repr,
)
def test_no_threshold_is_nan(metric):
    assert np.isnan([metric.result(), metric.threshold(), *metric.bounds()]).all()


@pytest.mark.parametrize(("cls", "target"), TARGETS)
def test_exact_values_agree_with_brute_force(cls, target):
    for seed in range(6):
        rows = sample(seed, 38, 1)
        metric = cls(target).update(*rows)
        found = metric.result(), metric.threshold()
        assert found == pytest.approx(brute_force(cls, target, *rows), abs=1e-12, nan_ok=True)
        if not math.isnan(metric.result()):
            assert at_its_threshold(metric).update(*rows).result() == metric.result()


@quiet
@pytest.mark.parametrize(("cls", "target"), TARGETS)
def test_bounds_contain_the_unbinned_value(cls, target):
    for seed, max_bins in enumerate([8, 8, 30, 30, 200, 200]):
        rows = sample(seed, 600, 9)
        metric = cls(target, max_bins=max_bins, from_logits=seed % 3 == 0).update(*rows)
        (exact, _), (low, high) = brute_force(cls, target, *rows), metric.bounds()
        assert math.isnan(exact) or low - 1e-12 <= exact <= high + 1e-12
        if not math.isnan(metric.result()):
            assert at_its_threshold(metric).update(*rows).result() == metric.result() == low


def test_bounds_are_tight_by_default_and_loud_when_wide():
    rows = sample(0, 50_000, 9)
    low, high = sm.BestFBeta().update(*rows).bounds()
    assert 0 < high - low < 0.002
    with pytest.warns(sm.ResolutionWarning, match="BestFBeta"):
        sm.BestFBeta(max_bins=8).update(*rows).result()


@pytest.mark.parametrize(("logits", "threshold"), [([-1, 1, 2], expit(2)), ([-1, 40, 50], 1)])
def test_a_threshold_from_logits_is_a_probability_that_works(logits, threshold):
    best = sm.BestFBeta(from_logits=True).update([0, 0, 1], logits)
    assert best.threshold() == pytest.approx(threshold)
    assert at_its_threshold(best).update([0, 0, 1], logits).result() == best.result()


def test_they_share_the_histogram_of_a_collection():
    members = [sm.ROCAUC(), sm.BestFBeta(), sm.RecallAtFPR(0.5)]
    collection = sm.Collection(members).update(TRUTH, SCORES)
    assert len(collection._states) == len(sm.ROCAUC()._states)
    assert collection["best_f_beta"].threshold() == 0.4
