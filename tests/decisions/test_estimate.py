import json
import math
import pickle

import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn import metrics
from sklearn.isotonic import IsotonicRegression

import streammetrics as sm
from streammetrics.decisions.estimate import rising_rates
from tests.decisions.drift_simulations import auc_errors, labelled

TRUTH, SCORES = labelled(np.random.default_rng(0), 2000)
_, NEW = labelled(np.random.default_rng(1), 500, spread=1.0)
CURVE, CURRENT = sm.ROCCurve().update(TRUTH, SCORES), sm.Distribution().update(NEW)


def at_threshold(score):
    return lambda truth, scores, **weights: score(truth, scores >= 0.4, **weights)


def expected(score, new=NEW, reference=(TRUTH, SCORES)):
    rates = IsotonicRegression(out_of_bounds="clip").fit(*reference[::-1]).predict(new)
    truth = np.repeat([0, 1], len(new))
    return score(truth, np.tile(new, 2), sample_weight=np.append(1 - rates, rates))


def test_isotonic_regression_is_scikit_learns():
    random = np.random.default_rng(0)
    x, weights = np.arange(500), random.lognormal(size=500)
    rates = random.random(500) * x / 500
    fitted = IsotonicRegression().fit_transform(x, rates, sample_weight=weights)
    assert rising_rates(rates * weights, weights) == pytest.approx(fitted)


@pytest.mark.parametrize(
    ("kind", "settings", "score"),
    [
        (sm.ROCAUC, {}, metrics.roc_auc_score),
        (sm.AveragePrecision, {}, metrics.average_precision_score),
        (sm.LogLoss, {}, metrics.log_loss),
        (sm.Brier, {}, metrics.brier_score_loss),
        (sm.F1, {"threshold": 0.4}, at_threshold(metrics.f1_score)),
        (sm.MCC, {"threshold": 0.4}, at_threshold(metrics.matthews_corrcoef)),
    ],
)
def test_against_scikit_learn(kind, settings, score):
    value = expected(score)
    assert sm.estimate(kind(**settings), CURVE, CURRENT) == pytest.approx(value)
    curve = sm.ROCCurve(from_logits=True).update(TRUTH, logit(SCORES))
    log_odds = sm.Distribution().update(logit(NEW))
    from_logits = sm.estimate(kind(from_logits=True, **settings), curve, log_odds)
    assert from_logits == pytest.approx(value, abs=1e-5)


@pytest.mark.parametrize(
    "metric", [sm.RecallAtFPR(0.1), sm.BestFBeta(), sm.Recall(threshold=0.3), sm.Gini()], ids=repr
)
def test_binned_scores_give_nearly_what_exact_ones_do(metric):
    random = np.random.default_rng(0)
    before, (_, new) = labelled(random, 50_000), labelled(random, 20_000, spread=1.0)
    estimate = sm.estimate(metric, sm.ROCCurve().update(*before), sm.Distribution().update(new))
    exact = expected(
        lambda *rows, **more: metric.copy().update(*rows, **more).result(), new, before
    )
    assert estimate == pytest.approx(exact, abs=1e-3)


@pytest.mark.parametrize("from_logits", [False, True])
def test_a_threshold_divides_its_cell(from_logits):
    scores = np.linspace(0.25, 0.5, 10_000, endpoint=False)
    curve, coarse = sm.ROCCurve().update(1, 0.3), sm.Distribution(max_bins=8).update(scores)
    recall = sm.Recall(threshold=expit(0.3) if from_logits else 0.3, from_logits=from_logits)
    assert sm.estimate(recall, curve, coarse) == pytest.approx(0.8, abs=1e-3)


@pytest.mark.parametrize(("negative", "positive"), [("ham", "spam"), (1, 0), (7, 3)])
def test_the_positive_label_is_the_references(negative, positive):
    curve = sm.ROCCurve(pos_label=positive).update(np.where(TRUTH, positive, negative), SCORES)
    for named in (
        {},
        {"pos_label": positive},
        {"pos_label": positive, "labels": [negative, positive]},
    ):
        estimate = sm.estimate(sm.F1(threshold=0.4, **named), curve, CURRENT)
        assert estimate == pytest.approx(expected(at_threshold(metrics.f1_score)))


@pytest.mark.parametrize("unit", [1e-10, 1, 1e9])
def test_a_weight_is_a_repeat(unit):
    repeats = np.arange(len(NEW)) % 3
    current = sm.Distribution().update(NEW, sample_weight=repeats * unit)
    value = expected(metrics.roc_auc_score, np.repeat(NEW, repeats))
    assert sm.estimate(sm.ROCAUC(), CURVE, current) == pytest.approx(value)


def test_groups_windows_and_collections():
    both = sm.Collection([sm.ROCAUC(), sm.Brier()])
    plain = {name: sm.estimate(both[name], CURVE, CURRENT) for name in both}
    current = sm.TimeWindow(sm.Grouped(sm.Collection([sm.Mean(), sm.Distribution()])), 10, 1)
    current.update(NEW, group="a", time=0).update(NEW, group="b", time=0)
    assert sm.estimate(both, CURVE, current) == {"a": plain, "b": plain}
    by_group = sm.estimate(
        both, sm.Grouped(sm.ROCCurve()).update(TRUTH, SCORES, group="a"), current
    )
    assert by_group["a"] == plain
    assert math.isnan(by_group["b"]["brier"])
    assert both.count == 0


def test_it_is_a_float_that_says_what_it_is():
    value = pickle.loads(pickle.dumps(sm.estimate(sm.ROCAUC(), CURVE, CURRENT)))
    assert repr(value) == str(value) == f"{value}" == f"{float(value)} (estimate)"
    assert json.loads(json.dumps(value)) == value + 0
    assert str(sm.estimate(sm.ROCAUC(), CURVE, CURRENT.empty())) == "nan (estimate)"


def test_mistakes():
    by_group = sm.Grouped(sm.ROCCurve())
    for arguments, message in [
        ((sm.F1(), CURVE, CURRENT), "threshold=0.5"),
        ((sm.MAE(), CURVE, CURRENT), "must judge binary scores"),
        ((sm.ROCAUC(average="macro"), CURVE, CURRENT), "must judge binary scores"),
        ((sm.DefectivePairs(), CURVE, CURRENT), "takes no weights"),
        ((sm.PRCurve(), CURVE, CURRENT), "one number"),
        ((sm.ROCAUC(pos_label=0), CURVE, CURRENT), "positive label of reference is 1"),
        ((sm.Grouped(sm.ROCAUC()), CURVE, CURRENT), "wrap current"),
        ((sm.ROCAUC(), CURRENT, CURVE), "reference is .* hold a ROCCurve"),
        ((sm.ROCAUC(), by_group, CURRENT), "reference is split by group"),
        ((sm.Brier(), CURVE, sm.Distribution().update(3.0)), "from_logits=True"),
        ((sm.F1(threshold=0.5), sm.ROCCurve(from_logits=True), sm.Distribution()), "log-odds"),
    ]:
        with pytest.raises(sm.SettingError, match=message):
            sm.estimate(*arguments)


def test_it_follows_the_scores_but_not_their_meaning():
    error, unchanged = auc_errors(5, spread=1.0)
    assert error < 0.01 < 0.1 < unchanged
    assert auc_errors(1, signal=0.4)[0] > 0.1
