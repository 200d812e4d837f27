import math
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, log_softmax, logit, softmax
from sklearn import metrics as sk

import streammetrics as sm
from streammetrics.testing import check_accumulator
from tests import catalog
from tests.helpers import close

RNG = np.random.default_rng(0)
LOGITS = 2 * RNG.normal(size=(700, 4)) + 5 * RNG.normal(size=(700, 1))
CLASSES = (LOGITS + 2 * RNG.normal(size=LOGITS.shape)).argmax(axis=1)
MASKED = np.where(
    (RNG.random(LOGITS.shape) < 0.4) & (np.arange(4) != CLASSES[:, None]), -np.inf, LOGITS
)
INF = math.inf


def test_two_columns_are_ranked_by_their_difference():
    rows = [0, 0, 1, 1], [[5, 3], [4, 1], [-3, 0], [-2, 2]]
    assert sm.ROCAUC(from_logits=True).update(*rows).result() == 1
    with pytest.warns(sm.InputWarning, match=r"y_pred\[0\] is \[5.0, 3.0\].*from_logits=True"):
        assert sm.ROCAUC().update(*rows).result() == 0.25


@pytest.mark.parametrize("logits", [[40, 50], [[0, 40], [0, 50]], [[0, -900], [0, -800]]])
def test_probabilities_that_round_alike_keep_their_order(logits):
    assert sm.ROCAUC(from_logits=True).update([0, 1], logits).result() == 1


def readers_of_scores():
    for cls in catalog.public_classes(sm.Metric):
        if cls is sm.SubsetAccuracy:
            continue
        if cls.family == "labels":
            yield partial(catalog.with_defaults, cls, threshold=0.3)
        elif cls.family == "scores" and cls is not sm.TopKAccuracy:
            yield partial(catalog.with_defaults, cls, pos_label=1)


@pytest.mark.parametrize("make", [*readers_of_scores()], ids=lambda make: make.args[0].__name__)
def test_every_binary_metric_equals_itself_on_the_probabilities(make):
    truth, pair = CLASSES == 1, LOGITS[:, :2]
    expected = pd.DataFrame(make().update(truth, softmax(pair, axis=1)).records())
    for logits in (pair, pair[:, 1] - pair[:, 0], [dict(enumerate(row)) for row in pair.tolist()]):
        found = pd.DataFrame(make(from_logits=True).update(truth, logits).records())
        pd.testing.assert_frame_equal(found, expected, rtol=1e-9)


@pytest.mark.parametrize("logits", [LOGITS, MASKED], ids=["finite", "masked"])
def test_several_classes(logits):
    p, hot, on = softmax(logits, axis=1), np.eye(4)[CLASSES], {"from_logits": True}
    for metric, expected in [
        (sm.ROCAUC(average="macro", **on), sk.roc_auc_score(hot, p)),
        (sm.ROCAUC(average="micro", **on), sk.roc_auc_score(hot, p, average="micro")),
        (sm.AveragePrecision(average="macro", **on), sk.average_precision_score(hot, p)),
        (sm.ROCAUC(pos_label=2, **on), sk.roc_auc_score(CLASSES == 2, p[:, 2])),
        (sm.F1(pos_label=2, threshold=0.2, **on), sk.f1_score(CLASSES == 2, p[:, 2] >= 0.2)),
        (sm.Accuracy(**on), sk.accuracy_score(CLASSES, p.argmax(axis=1))),
        (sm.TopKAccuracy(2, **on), sk.top_k_accuracy_score(CLASSES, p, k=2)),
        (sm.LogLoss(**on), sk.log_loss(CLASSES, p)),
    ]:
        assert metric.update(CLASSES, logits).result() == close(expected)
        # A class that a dict leaves out is one whose logit is -inf.
        dicts = [{c: z for c, z in enumerate(row) if z > -INF} for row in logits.tolist()]
        assert metric.empty().update(CLASSES, dicts) == metric
        check_accumulator(metric, CLASSES[:30], logits[:30].tolist())
        check_accumulator(sm.Rolling(metric.empty(), 5), CLASSES[:30], logits[:30])


def test_infinite_log_odds_stay_exact_on_a_coarse_grid():
    auc = sm.ROCAUC(average="macro", from_logits=True, max_bins=128).update(CLASSES, MASKED)
    low, high = sm.from_bytes(auc.to_bytes()).bounds()
    assert low < sk.roc_auc_score(np.eye(4)[CLASSES], softmax(MASKED, axis=1)) < high < low + 0.02


def test_thresholds_that_come_out_are_probabilities_that_go_back_in():
    truth, logits = CLASSES[:60] == 0, LOGITS[:60, 0]
    curve = sm.ROCCurve(from_logits=True).update(truth, logits).result()
    assert curve.thresholds[1:] == close(np.sort(expit(logits))[::-1])
    for threshold, rate in zip(curve.thresholds[1:], curve.tpr[1:], strict=True):
        assert (
            sm.Recall(threshold=threshold, from_logits=True).update(truth, logits).result() == rate
        )


def test_fairness_and_monitors_take_logits():
    gap = sm.DemographicParity(threshold=0.5, from_logits=True)
    assert gap.update([1, 1, 1], [0.2, -0.2, 0.3], group=["a", "a", "b"]).result() == 0.5
    monitor = sm.Monitor(sm.LogLoss(from_logits=True), 60, 60)
    for key, logits in enumerate([[0, 0, -INF], {0: 1.0, 1: 1.0, 2: -INF}]):
        monitor.log_prediction(key, logits, time=0)
        monitor.log_label(key, 0)
    assert monitor.snapshot().result() == {"all": close(math.log(2))}


def test_log_loss_without_clipping():
    exact = sm.LogLoss(from_logits=True, clip=False)
    expected = -log_softmax(30 * MASKED, axis=1)[np.arange(700), CLASSES].mean()
    assert exact.empty().update(CLASSES, 30 * MASKED).result() == close(expected)
    assert exact.empty().update([0, 1], [[0, -50, -INF]] * 2).result() == close(25)
    assert exact.empty().update([1, 0, 1], [-800, 100, logit(0.5)]).result() == close(
        (900 + math.log(2)) / 3
    )
    assert sm.LogLoss(clip=False).update(1, 1e-300).result() == close(300 * math.log(10))
    assert sm.LogLoss(from_logits=True).update(1, [0, -INF]).result() == close(52 * math.log(2))
    check_accumulator(exact, CLASSES[:30], 30 * MASKED[:30])


def test_a_class_that_is_ruled_out_is_not_in_the_top():
    assert sm.TopKAccuracy(2, from_logits=True).update(0, [-INF, 0, -INF]).result() == 0
    assert sm.TopKAccuracy(2, from_logits=True).update(0, [0, 0, 1]).result() == 1


@pytest.mark.parametrize(
    ("metric", "rows", "message"),
    [
        (
            sm.LogLoss(from_logits=True, clip=False),
            ([0, 1], [[0, 1], [0, -INF]]),
            r"\[1\].*infinite",
        ),
        (sm.LogLoss(clip=False), (1, 0.0), "infinite"),
        (sm.LogLoss(from_logits=True), ([0, 0], [[0, 1], [-INF, -INF]]), r"\[1\].*every class"),
        (sm.LogLoss(from_logits=True), (0, {0: -INF}), "every class"),
        (sm.LogLoss(from_logits=True), (0, [0, INF]), "not finite"),
        (sm.ROCAUC(from_logits=True), ([0], [-INF]), "not finite"),
        (sm.Accuracy(), (0, [0.0, -INF]), "from_logits=True"),
        (sm.Accuracy(from_logits=True), ([0, 1], [-2.0, 1.0]), "threshold=0.5"),
    ],
)
def test_refusals(metric, rows, message):
    with pytest.raises(sm.InputError, match=message):
        metric.update(*rows)
    assert metric.count == 0


def test_thresholds_and_cuts_must_be_probabilities():
    for make in (partial(sm.F1, threshold=2), partial(sm.ROCAUC, cuts=[-1])):
        with pytest.raises(sm.SettingError, match="probabilit"):
            make(from_logits=True)


def test_an_unclipped_loss_keeps_a_tiny_score_of_a_negative():
    assert sm.LogLoss(clip=False).update(0, 1e-20).result() == 1e-20


def test_a_frame_of_logits_is_read_by_its_column_names():
    frame = pytest.importorskip("pandas").DataFrame({1: [3.0, -2.0], 0: [0.0, 0.0]})
    accuracy = sm.Accuracy(from_logits=True)
    for metric in (accuracy, sm.Elementwise(accuracy, class_axis=-1)):
        assert metric.empty().update([1, 0], frame).result() == 1
    assert (
        sm.Elementwise(accuracy, class_axis=1, ignore_index=9).update([1, 9], frame).result() == 1
    )
