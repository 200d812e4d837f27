import json
from fractions import Fraction
from functools import partial
from math import comb

import numpy as np
import pytest
from sklearn import metrics as sk

import streammetrics as sm
from tests.helpers import close


def purity(truth, clusters):
    return sk.cluster.contingency_matrix(truth, clusters).max(axis=0).sum() / len(truth)


ORACLES = [
    (sm.Rand, sk.rand_score),
    (sm.AdjustedRand, sk.adjusted_rand_score),
    (sm.FowlkesMallows, sk.fowlkes_mallows_score),
    (sm.Purity, purity),
    (sm.MutualInfo, sk.mutual_info_score),
    (sm.Homogeneity, sk.homogeneity_score),
    (sm.Completeness, sk.completeness_score),
    (partial(sm.VMeasure, beta=2), partial(sk.v_measure_score, beta=2)),
    (sm.NormalizedMutualInfo, sk.normalized_mutual_info_score),
    (sm.AdjustedMutualInfo, sk.adjusted_mutual_info_score),
]


def noisy(size, clusters):
    rng = np.random.default_rng(size)
    truth = rng.integers(0, clusters, size)
    return truth, np.where(rng.random(size) < 0.6, truth // 2, rng.integers(0, clusters, size))


SAMPLES = [
    noisy(20, 4),
    noisy(20_000, 3),
    noisy(3000, 200),
    ([0], [0]),
    ([0, 0, 0], [1, 1, 1]),
    ([0, 1, 2], [5, 6, 7]),
    ([0, 0, 0], [0, 1, 2]),
    ([0, 1, 2], [0, 0, 0]),
    ([0, 0, 1, 1], [0, 1, 0, 1]),
    ([0, 0, 1, 1], [0, 1, 2, 3]),
]


@pytest.mark.parametrize(("ours", "oracle"), ORACLES)
def test_against_scikit_learn(ours, oracle):
    for sample in SAMPLES:
        assert ours().update(*sample).result() == close(oracle(*sample), abs=1e-10)


@pytest.mark.parametrize("method", ["geometric", "min", "max"])
def test_average_methods(method):
    for ours, oracle in ORACLES[-2:]:
        expected = oracle(*SAMPLES[0], average_method=method)
        assert ours(average_method=method).update(*SAMPLES[0]).result() == close(expected)


def test_pair_counts():
    (dd, sd), (ds, ss) = sk.pair_confusion_matrix(*SAMPLES[2]) // 2
    pairs = sm.PairCounts().update(*SAMPLES[2]).result()
    assert (pairs.ss, pairs.sd, pairs.ds, pairs.dd) == (ss, sd, ds, dd)
    assert sm.PairJaccard().update(*SAMPLES[2]).result() == close(ss / (ss + sd + ds))


def test_small_and_large_cluster_numbers_together():
    names = np.array([0, 1, 5, 127, 128, -1, -7, 10**6, 2**62])
    truth, clusters = names[np.random.default_rng(0).integers(0, len(names), (2, 150))]
    for ours, oracle in ORACLES:
        assert ours().update(truth, clusters).result() == close(oracle(truth, clusters))


def test_a_hundred_thousand_clusters():
    truth, clusters = noisy(300_000, 100_000)
    rand = sm.AdjustedRand().update(truth, clusters * 2**40)
    assert rand.result() == close(sk.adjusted_rand_score(truth, clusters))


def test_adjusted_rand_past_a_billion_rows():
    truth, clusters = noisy(1000, 5)
    rand = sm.AdjustedRand().update(truth, clusters)
    for _ in range(32):
        rand.merge(rand)
    table = sk.cluster.contingency_matrix(truth, clusters).astype(object) * 2**32
    both, rows, columns = (
        sum(comb(n, 2) for n in counts) for counts in (table.ravel(), table.sum(1), table.sum(0))
    )
    chance = Fraction(rows * columns, comb(rand.count, 2))
    assert rand.count == 1000 * 2**32
    assert rand.result() == float((both - chance) / (Fraction(rows + columns, 2) - chance))


def test_adjusted_mutual_information_states_its_limit():
    sizes = np.repeat(np.arange(700), np.arange(1, 701))
    with pytest.raises(sm.LimitError, match="AdjustedRand"):
        sm.AdjustedMutualInfo().update(sizes, sizes[::-1]).result()


def test_amigo_figure(shared):
    for case in json.loads((shared / "data/clusters/amigo2009.json").read_text()):
        rows = case["classes"], case["clusters"]
        cubed = [sm.BCubed(measure=m).update(*rows).result() for m in ("precision", "recall", "f")]
        assert cubed == close(case["bcubed_precision_recall_f"])
        pairs = sm.Collection([sm.Rand(), sm.PairJaccard(), sm.FowlkesMallows()])
        assert pairs.update(*rows).result() == pytest.approx(case["printed"], abs=0.01)


@pytest.mark.parametrize("kinds", [300, 5000])
@pytest.mark.parametrize("spread", [1, -(2**40)])
def test_many_integer_labels_count_as_row_by_row(kinds, spread):
    rng = np.random.default_rng(kinds)
    truth = rng.integers(0, kinds, 9000)
    clusters = np.where(rng.random(9000) < 0.8, 7 * truth % kinds, rng.integers(0, kinds, 9000))
    whole, by_row = sm.AdjustedRand().update(truth * spread, clusters), sm.AdjustedRand()
    for row in zip((truth * spread).tolist(), clusters.tolist(), strict=True):
        by_row.update(*row)
    assert whole == by_row
    assert whole.result() == close(sk.adjusted_rand_score(truth, clusters))
