import math
from fractions import Fraction
from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn import metrics as sk

import streammetrics as sm
from tests.helpers import close, quietly

SHAPES = {
    "tiny": lambda z: expit(z - 14),
    "near one": lambda z: expit(z + 14),
    "logits": lambda z: 3 * z,
    "narrow band": lambda z: 0.5 + 1e-6 * z,
    "overconfident": lambda z: expit(12 * z),
}


def scored(size, seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.random(size) < 0.3
    return truth, rng.normal(size=size) + 1.4 * truth - 0.7


def kolmogorov_smirnov(*rows, sample_weight=None):
    fpr, tpr, _ = sk.roc_curve(*rows, sample_weight=sample_weight)
    return abs(tpr - fpr).max()


SCORES = [
    (sm.ROCAUC, sk.roc_auc_score),
    (sm.AveragePrecision, sk.average_precision_score),
    (sm.Gini, lambda *rows, **weights: 2 * sk.roc_auc_score(*rows, **weights) - 1),
    (sm.KolmogorovSmirnov, kolmogorov_smirnov),
]


@pytest.mark.parametrize(("ours", "oracle"), SCORES)
@pytest.mark.parametrize("weighted", [False, True])
def test_exact_up_to_max_bins(ours, oracle, weighted):
    truth, scores = map(partial(np.resize, new_shape=10_000), scored(8192))
    weights = np.random.default_rng(1).lognormal(size=len(truth)) if weighted else None
    metric = ours().update(truth, scores, weights)
    assert metric.result() == close(oracle(truth, scores, sample_weight=weights))
    assert metric.bounds() == (metric.result(), metric.result())


@pytest.mark.parametrize("shape", SHAPES)
def test_a_million_scores(shape):
    truth, logits = scored(1_000_000)
    scores = SHAPES[shape](logits)
    both = sm.Collection([sm.ROCAUC(), sm.AveragePrecision()]).update(truth, scores)
    auc, (low, high) = sk.roc_auc_score(truth, scores), both["roc_auc"].bounds()
    assert both["roc_auc"].result() == pytest.approx(auc, abs=1e-5)
    assert low <= auc <= high <= low + 1e-3
    low, high = both["average_precision"].bounds()
    assert low <= sk.average_precision_score(truth, scores) <= high
    assert len(both.to_bytes()) < 400_000


ANY_SCORE = st.floats(allow_nan=False, allow_infinity=False) | st.floats(0, 1) | st.floats(0.99, 1)


@given(
    st.lists(st.tuples(st.booleans(), ANY_SCORE, st.floats(0.01, 100)), min_size=20), st.randoms()
)
def test_coarse_histograms_keep_their_promises(rows, chance):
    rows = [*rows, (True, 1.0, 1.0), (False, -0.0, 1.0)]
    truth, scores, weights = map(np.array, zip(*rows, strict=True))
    ranks = np.unique(scores, return_inverse=True)[1]  # scikit-learn overflows on huge scores.
    template = sm.Collection([ours(max_bins=8) for ours, _ in SCORES] + [sm.ROCCurve(max_bins=8)])
    whole = template.empty().update(truth, scores, weights)
    for name, (_, oracle) in zip(whole, SCORES, strict=False):
        low, high = whole[name].bounds()
        assert low - 1e-14 <= oracle(truth, ranks, sample_weight=weights) <= high + 1e-14
    curve = whole["roc_curve"].result()
    found = [weights[truth & (scores >= edge)].sum() for edge in curve.thresholds]
    assert curve.tpr == close(np.array(found) / weights[truth].sum())
    chance.shuffle(rows)
    shards = [template.empty() for _ in range(3)]
    for row in rows:
        chance.choice(shards).update(*row)
    assert sm.from_bytes(sm.merge(shards).to_bytes()) == whole


def test_large_shards_and_rows_coarsen_alike():
    truth, scores = scored(40_000)
    whole, by_row = sm.ROCAUC().update(truth, scores), sm.ROCAUC()
    for row in zip(truth.tolist(), scores.tolist(), strict=True):
        by_row.update(*row)
    shards = np.array_split(np.argsort(scores), 7)
    assert whole == by_row == sm.merge(sm.ROCAUC().update(truth[s], scores[s]) for s in shards)


def test_bounds_hold_after_reverting_from_a_coarse_histogram():
    truth, scores = scored(30_000)
    auc = sm.ROCAUC().update(truth, scores).revert(truth[5000:], scores[5000:])
    for row in zip(truth[4000:5000], scores[4000:5000], strict=True):
        auc.revert(*row)
    low, high = auc.bounds()
    assert low < sk.roc_auc_score(truth[:4000], scores[:4000]) < high


@pytest.mark.parametrize("size", [64, 65, 72, 73, 74, 500])
def test_looking_does_not_change_where_a_histogram_coarsens(size):
    truth, scores = scored(size)
    watched, unwatched = sm.ROCCurve(max_bins=64), sm.ROCCurve(max_bins=64)
    for row in zip(truth, scores, strict=True):
        assert len(watched.update(*row).result().thresholds) <= 65
        unwatched.update(*row)
    assert watched.revert(truth[:9], scores[:9]) == unwatched.copy().revert(truth[:9], scores[:9])
    for row in zip(truth[:9], scores[:9], strict=True):
        unwatched.revert(*row)
    assert watched == unwatched


def test_wide_bounds_warn():
    truth, logits = scored(50_000)
    scores = np.where(np.arange(len(truth)) % 5, 0.3 + 1e-12 * logits, 1e3 * logits)
    with pytest.warns(sm.ResolutionWarning, match="max_bins"):
        sm.ROCAUC().update(truth, scores).result()


def test_defective_pairs():
    truth, scores = scored(300)
    scores = scores.round(1)
    gaps = scores[truth][:, None] - scores[~truth]
    expected = ((gaps < 0).sum() + (gaps == 0).sum() / 2) / math.comb(300, 2)
    assert sm.DefectivePairs().update(truth, scores).result() == close(expected)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("only", [None, False, True])
def test_curves(weighted, only):
    truth, scores = scored(500)
    rows = truth if only is None else np.full(500, only), scores.round(1)
    weights = np.random.default_rng(2).random(500) if weighted else None
    settings = {"sample_weight": weights, "drop_intermediate": False}
    for ours, oracle in [(sm.ROCCurve, sk.roc_curve), (sm.PRCurve, sk.precision_recall_curve)]:
        curve = vars(ours().update(*rows, weights).result()).values()
        for array, expected in zip(curve, quietly(oracle, *rows, **settings), strict=True):
            assert array == close(expected)


def test_one_class():
    assert math.isnan(sm.ROCAUC().update([1, 1], [0.1, 0.2]).result())
    expected = quietly(sk.average_precision_score, [0, 0], [0.1, 0.2])
    assert sm.AveragePrecision().update([0, 0], [0.1, 0.2]).result() == expected


@pytest.mark.parametrize(("ours", "oracle"), SCORES[:2])
@pytest.mark.parametrize("average", ["macro", "micro", "weighted", None])
def test_one_against_rest(ours, oracle, average):
    rng = np.random.default_rng(3)
    truth, weights = rng.integers(0, 4, 400), rng.random(400)
    scores = rng.dirichlet(np.ones(4), 400) * (rng.random((400, 4)) < 0.7)
    scores[:50, 3] = 0
    expected = close(oracle(np.eye(4)[truth], scores, average=average, sample_weight=weights))
    sparse = [{label: p for label, p in enumerate(row) if p} for row in scores]
    for form in (scores, sparse):
        result = ours(average=average).update(truth, form, weights).result()
        assert (list(result.values()) if average is None else result) == expected


def test_an_absent_label_is_a_score_of_zero():
    auc = sm.ROCAUC(average="micro")
    assert auc.copy().update([0, 1], [{0: 1}, {1: 1}]) == auc.update([0, 1], np.eye(3)[:2])


def test_macro_auc_runs_over_the_labels_in_the_truth():
    rows = [0, 1], [[0.6, 0.3, 0.1], [0.2, 0.7, 0.1]]
    assert sm.ROCAUC(average="macro").update(*rows).result() == 1
    assert math.isnan(sm.ROCAUC(average="macro", labels=[0, 1, 2]).update(*rows).result())


@pytest.mark.parametrize(("ours", "oracle"), SCORES[:2])
def test_real_classifiers(shared, ours, oracle):
    folder = shared / "data/classifiers"
    games = pd.read_csv(folder / "nfl_make_superbowl.csv.gz")
    reviews, images = (
        [np.load(folder / f"{name}_{part}.npy") for part in ("labels", "probs")]
        for name in ("imdb", "cifar10")
    )
    for average, rows, expected in [
        ("binary", (games.label, games.prob), oracle(games.label, games.prob)),
        ("binary", reviews, oracle(reviews[0], reviews[1][:, 1])),
        ("macro", images, oracle(np.eye(10)[images[0]], images[1])),
    ]:
        low, high = ours(average=average).update(*rows).bounds()
        assert low - 1e-14 <= expected <= high + 1e-14
        assert ours(average=average, max_bins=30_000).update(*rows).result() == close(expected)


@pytest.mark.parametrize("shape", SHAPES)
def test_counting_a_large_batch_equals_adding_its_rows(shape):
    truth, logits = scored(150_000)
    scores = SHAPES[shape](logits)
    scores[::50] = np.resize([0.0, -0.0, 1.0, 0.5, 5e-324, -1e300, np.nextafter(1, 2)], 3000)
    counted = sm.ROCAUC().update(truth, scores)
    assert counted == sm.ROCAUC().update(truth, scores, np.ones(len(truth)))


@pytest.mark.parametrize("weightless", [None, 0, 1])
def test_a_weighted_batch_equals_its_rows_and_the_exact_total(weightless):
    rng = np.random.default_rng(0)
    truth, scores = rng.integers(0, 2, 1500), rng.random(1500)
    weights = 2.0 ** np.r_[rng.uniform(-13, -9, 700), rng.uniform(-30, 40, 800)]
    weights[truth == weightless] = 0
    batch, singly = sm.ROCAUC().update(truth, scores, weights), sm.ROCAUC()
    for row in zip(truth.tolist(), scores.tolist(), weights.tolist(), strict=True):
        singly.update(*row)
    assert batch == singly
    assert batch._states[1].bins.units == sum(round(Fraction(w) * 2**64) for w in weights)
    if weightless == 0:  # The negative label is still free.
        batch.update(-1, 0.5)


def test_counters_do_not_overflow():
    truth, scores = scored(20_000)
    auc = sm.ROCAUC().update(truth, scores)
    same = np.ones(200_000, int), np.full(200_000, 0.3)
    assert auc.copy().update(*same).revert(*same) == auc
