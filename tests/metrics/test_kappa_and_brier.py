"""Weighted kappa and the multiclass Brier score against scikit-learn."""

import math
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn import metrics as sk

import streammetrics as sm
from tests.helpers import close

RNG = np.random.default_rng(0)
TRUTH, OTHER = RNG.integers(0, 4, (2, 300))
WEIGHTS, LOGITS = RNG.random(300) + 0.1, 3 * RNG.normal(size=(300, 4))


@pytest.mark.parametrize("weights", ["linear", "quadratic"])
@pytest.mark.parametrize("labels", [None, [9, 0, 4], [0, 1, 2, 3, 4, 9]])
def test_weighted_kappa(weights, labels):
    rows = TRUTH**2, np.where(WEIGHTS > 0.6, TRUTH, OTHER) ** 2
    expected = sk.cohen_kappa_score(*rows, weights=weights, labels=labels, sample_weight=WEIGHTS)
    kappa = sm.CohenKappa(weights=weights, labels=labels)
    assert math.isnan(kappa.result())
    assert kappa.update(*rows, WEIGHTS).result() == close(expected)
    assert math.isnan(kappa.empty().update(0, 0).result())


@pytest.mark.parametrize("from_logits", [False, True])
def test_multiclass_brier(from_logits):
    shares, names = softmax(LOGITS, axis=1), np.array(list("abcd"))
    expected = sk.brier_score_loss(TRUTH, shares, sample_weight=WEIGHTS)
    scores, brier = LOGITS if from_logits else shares, sm.MulticlassBrier(from_logits=from_logits)
    frame = pd.DataFrame(scores, columns=names).iloc[:, ::-1]
    found = {
        brier.empty().update(*rows, WEIGHTS).result()
        for rows in [
            (TRUTH, scores),
            (names[TRUTH], frame),
            (names[TRUTH], frame.to_dict("records")),
        ]
    }
    assert list(found) == [close(expected)]


@pytest.mark.parametrize("from_logits", [False, True])
def test_brier_has_the_same_bits_in_any_order_of_a_dict(from_logits):
    brier = sm.MulticlassBrier(from_logits=from_logits)
    for shares in softmax(LOGITS[:10], axis=1).tolist():
        orders = permutations(enumerate(shares))
        assert len({brier.empty().update(1, dict(order)).to_bytes() for order in orders}) == 1


def test_brier_at_its_ends():
    def brier(*row, **settings):
        return sm.MulticlassBrier(**settings).update(*row).result()

    assert brier("absent", {"a": 1.0}) == 2
    assert brier(0, [1.0, 0.0, 0.0]) == 0
    assert brier(0, [1.0, 2.0**-80, 0.0]) == 2.0**-160
    assert brier(2, [1e300, -1e300, -math.inf], from_logits=True) == 2
    assert brier([1, 0], [0.75, 0.5]) == 2 * sk.brier_score_loss([1, 0], [0.75, 0.5])
    with pytest.raises(sm.InputError, match="from_logits=True"):
        brier(0, [3.0, -2.0])


@pytest.mark.parametrize("classes", [255, 256, 1000])
def test_brier_of_many_classes(classes):
    shares = np.full(classes, 1 / classes)
    for scores in (shares, dict(enumerate(shares))):
        assert sm.MulticlassBrier().update(7, scores).result() == close(1 - 1 / classes)
    assert sm.MulticlassBrier().update(-1, scores).result() == close(1 + 1 / classes)
