from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax
from sklearn import metrics as sk

import streammetrics as sm
from tests.helpers import close, quietly

RNG = np.random.default_rng(0)
LOGITS = 3 * RNG.normal(size=(2000, 4))
CLASSES = (LOGITS + 3 * RNG.normal(size=LOGITS.shape)).argmax(axis=1)

pytestmark = pytest.mark.parametrize("weights", [None, RNG.lognormal(size=2000)], ids=["1", "w"])


def calibration_error(hits, confidences, weights, bins):
    """A confidence counts as the decimal that it prints as."""
    weights = np.ones(len(hits)) if weights is None else weights
    places = [min(int(Fraction(repr(p)) * bins), bins - 1) for p in confidences.tolist()]
    return abs(np.bincount(places, weights * (hits - confidences))).sum() / weights.sum()


def test_binary(weights):
    truth, logits = CLASSES == 0, LOGITS[:, 0]
    p = expit(logits)
    for metric, expected in [
        (sm.LogLoss, sk.log_loss(truth, p, sample_weight=weights)),
        (sm.Brier, sk.brier_score_loss(truth, p, sample_weight=weights)),
        (sm.CalibrationError, calibration_error(truth, p, weights, 15)),
    ]:
        assert metric().update(truth, p, weights).result() == close(expected)
        assert metric(from_logits=True).update(truth, logits, weights).result() == close(expected)
        names, frame = np.where(truth, "yes", "no"), pd.DataFrame({"yes": p, "no": 1 - p})
        assert metric(pos_label="yes").update(names, frame, weights).result() == close(expected)


def test_multiclass(weights):
    p = softmax(LOGITS, axis=1)
    hits = p.argmax(axis=1) == CLASSES
    for metric, expected in [
        (sm.LogLoss, sk.log_loss(CLASSES, p, sample_weight=weights)),
        (sm.CalibrationError, calibration_error(hits, p.max(axis=1), weights, 15)),
    ]:
        assert metric().update(CLASSES, p, weights).result() == close(expected)
        assert metric(from_logits=True).update(CLASSES, LOGITS, weights).result() == close(expected)
    for k in (1, 3):
        expected = sk.top_k_accuracy_score(CLASSES, LOGITS, k=k, sample_weight=weights)
        assert sm.TopKAccuracy(k).update(CLASSES, LOGITS, weights).result() == close(expected)


@pytest.mark.parametrize("bins", [10, 20, 100, 1000])
def test_a_calibration_bin_includes_its_lower_edge(weights, bins):
    edges = np.resize(np.arange(1001) / 1000, len(CLASSES))
    for p in (edges, np.nextafter(edges, 0)):
        found = sm.CalibrationError(bins=bins).update(CLASSES == 0, p, weights).result()
        assert found == close(calibration_error(CLASSES == 0, p, weights, bins))
    assert sm.CalibrationError(bins=100).update([1, 0], [0.29, 0.285]).result() == close(0.4975)


def test_certain_and_slightly_impossible_probabilities(weights):
    truth, p = CLASSES < 2, np.resize([0, 1, 1.0005, -0.0005, 0.3], len(CLASSES))
    expected = sk.log_loss(truth, p.clip(0, 1), sample_weight=weights)
    assert sm.LogLoss().update(truth, p, weights).result() == close(expected)


def test_probability_zero_is_never_in_the_top(weights):
    certain = np.tile([1.0, 0, 0, 0], (len(CLASSES), 1))
    expected = close(np.average(CLASSES == 0, weights=weights))
    assert sm.TopKAccuracy(3).update(CLASSES, certain, weights).result() == expected
    assert sm.TopKAccuracy(3).update(CLASSES, [{0: 1}] * len(CLASSES), weights).result() == expected
    assert sm.TopKAccuracy(4).update(CLASSES, -certain, weights).result() == 1


@pytest.mark.parametrize("name", ["imdb", "cifar10"])
def test_real_classifiers(shared, name, weights):
    truth, p = (np.load(shared / f"data/classifiers/{name}_{x}.npy") for x in ("labels", "probs"))
    weights = None if weights is None else np.resize(weights, len(truth))
    expected = quietly(sk.log_loss, truth, p.clip(0, 1), sample_weight=weights)
    assert sm.LogLoss().update(truth, p, weights).result() == close(expected)
