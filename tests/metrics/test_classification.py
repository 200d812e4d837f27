import json
import math
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics as sk

import streammetrics as sm
from tests.helpers import close, quietly


@pytest.fixture(params=[(9, False), (9, True), (3000, False), (3000, True)], ids=str)
def sample(request):
    size, weighted = request.param
    rng = np.random.default_rng(size)
    truth = rng.integers(0, 5, size)
    prediction = np.where(rng.random(size) < 0.5, truth, rng.integers(1, 7, size))
    return truth, prediction, rng.lognormal(0, 3, size) if weighted else None


AVERAGED = [
    (sm.Precision, sk.precision_score),
    (sm.Recall, sk.recall_score),
    (sm.F1, sk.f1_score),
    (partial(sm.FBeta, 0.5), partial(sk.fbeta_score, beta=0.5)),
    (sm.Jaccard, sk.jaccard_score),
]


@pytest.mark.parametrize(("ours", "oracle"), AVERAGED)
@pytest.mark.parametrize("average", ["macro", "micro", "weighted", None])
@pytest.mark.parametrize("labels", [None, [6, 0, 9]])
def test_averages(sample, ours, oracle, average, labels):
    truth, prediction, weights = sample
    for zero_division in (0, 1) if ours is sm.Jaccard else (0, 1, np.nan):
        settings = {"average": average, "labels": labels, "zero_division": zero_division}
        result = ours(**settings).update(*sample).result()
        expected = oracle(truth, prediction, sample_weight=weights, **settings)
        assert (list(result.values()) if average is None else result) == close(expected)


@pytest.mark.parametrize(("ours", "oracle"), AVERAGED)
def test_binary_is_one_label_against_the_rest(sample, ours, oracle):
    truth, prediction, weights = sample
    expected = close(oracle(truth == 2, prediction == 2, sample_weight=weights, zero_division=0))
    assert ours(pos_label=2).update(*sample).result() == expected
    assert ours().update(truth == 2, prediction == 2, weights).result() == expected
    scores = np.where(prediction == 2, 0.3, 0.29)
    assert ours(pos_label=2, threshold=0.3).update(truth, scores, weights).result() == expected


def test_rates(sample):
    truth, prediction, weights = sample
    binary = truth > 2, prediction > 2
    (tn, fp), (fn, tp) = sk.confusion_matrix(*binary, sample_weight=weights)
    for metric, expected in [
        (sm.Specificity(), tn / (tn + fp)),
        (sm.FalsePositiveRate(), fp / (tn + fp)),
        (sm.FalseNegativeRate(), fn / (tp + fn)),
        (sm.NegativePredictiveValue(), tn / (tn + fn)),
    ]:
        assert metric.update(*binary, weights).result() == close(expected)


def geometric_mean(truth, prediction, sample_weight):
    settings = {"labels": np.unique(truth), "average": None, "sample_weight": sample_weight}
    return stats.gmean(sk.recall_score(truth, prediction, **settings))


WHOLE_TABLE = [
    (sm.Accuracy, sk.accuracy_score),
    (sm.BalancedAccuracy, sk.balanced_accuracy_score),
    (sm.MCC, sk.matthews_corrcoef),
    (sm.CohenKappa, sk.cohen_kappa_score),
    (partial(sm.CohenKappa, labels=[0, 1, 3]), partial(sk.cohen_kappa_score, labels=[0, 1, 3])),
    (sm.GeometricMean, geometric_mean),
]


@pytest.mark.parametrize(("ours", "oracle"), WHOLE_TABLE)
def test_whole_table_scores(sample, ours, oracle):
    truth, prediction, weights = sample
    expected = quietly(oracle, truth, prediction, sample_weight=weights)
    assert ours().update(*sample).result() == close(expected)
    constant = quietly(oracle, [1, 1], [1, 1], sample_weight=None)
    assert ours().update([1, 1], [1, 1]).result() == close(constant)


@pytest.mark.parametrize("labels", [None, [4, 1, 8]])
def test_confusion_matrix(sample, labels):
    truth, prediction, weights = sample
    table = sm.ConfusionMatrix(labels=labels).update(*sample).result()
    expected = quietly(sk.confusion_matrix, truth, prediction, labels=labels, sample_weight=weights)
    assert table.counts == close(expected)
    assert table.support == close(expected.sum(axis=1))
    assert (table.counts.dtype == np.int64) == (weights is None)


def test_teaching_table():
    names = ["pos", "neg", "neutral"]
    counts = [[15, 10, 100], [10, 15, 10], [10, 100, 1000]]
    rows = np.repeat(names, 3), np.tile(names, 3), np.ravel(counts)
    table = sm.ConfusionMatrix(labels=names).update(*rows).result()
    assert table.counts.tolist() == counts
    assert table.one_vs_rest("pos")._asdict() == {"tp": 15, "fp": 20, "fn": 110, "tn": 1125}
    assert str(table).splitlines() == [
        "true \\ predicted  pos  neg  neutral",
        "pos                15   10      100",
        "neg                10   15       10",
        "neutral            10  100     1000",
    ]
    report = sm.ClassificationReport(labels=names).update(*rows).result()
    assert str(report).splitlines() == [
        "                  precision  recall     f1  support",
        "pos                   0.429   0.120  0.188      125",
        "neg                   0.120   0.429  0.188       35",
        "neutral               0.901   0.901  0.901     1110",
        "",
        "micro average         0.811   0.811  0.811     1270",
        "macro average         0.483   0.483  0.425     1270",
        "weighted average      0.833   0.811  0.811     1270",
        "accuracy                             0.811",
    ]


def test_labels_stay_text_in_a_table():
    table = sm.ConfusionMatrix().update(["猫", "a\n\x1b[2J"], ["猫", "猫"]).result()
    assert str(table).splitlines()[1:] == [
        "'a\\n\\x1b[2J'                 0   1",
        "猫                           0   1",
    ]


def test_a_threshold_predicts_the_other_label():
    def labels(truth, **settings):
        matrix = sm.ConfusionMatrix(threshold=0.5, **settings)
        return matrix.update(truth, [0.1, 0.9, 0.2]).result().labels

    assert labels([-1, 1, 1]) == (-1, 1)
    assert labels([1, 1, 1]) == (0, 1)
    assert labels(["ham", "spam", "ham"], pos_label="spam") == ("ham", "spam")
    assert labels(["a", "b", "c"], pos_label="b") == ("b", "not b")


@pytest.mark.parametrize("labels", [[1], [1, 0]])
def test_labels_mean_the_same_with_a_threshold(labels):
    for truth in ([0, 1, 1], [1, 1, 1]):
        f1 = sm.F1(threshold=0.5, labels=labels, average="macro").update(truth, [0.9] * 3)
        expected = sk.f1_score(truth, [1] * 3, labels=labels, average="macro", zero_division=0)
        assert f1.result() == close(expected)


def test_a_tie_between_class_scores_goes_to_the_smallest_label():
    assert sm.Accuracy().update("a", {"b": 0.5, "a": 0.5}).result() == 1
    assert sm.Accuracy(labels=["b", "a"]).update("a", [0.5, 0.5]).result() == 1
    assert sm.TopKAccuracy(2).update([0, 1, 2], np.full((3, 3), 1 / 3)).result() == 2 / 3


@pytest.mark.parametrize("classes", [127, 128, 129, 159, 1000])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_top_of_many_classes_is_the_first_of_the_highest(classes, dtype):
    rng = np.random.default_rng(classes)
    tied = rng.integers(-classes // 3, 1, (300, classes)) * rng.choice([1.0, 0.5], (300, classes))
    tied[tied == 0] *= rng.choice([1, -1], (tied == 0).sum())
    scores = np.vstack([tied, np.eye(classes), np.zeros((1, classes))]).astype(dtype)
    assert quietly(sm.Accuracy().update, scores.argmax(axis=1), scores).result() == 1


@pytest.mark.parametrize("name", [int, "class {}".format])
def test_reading_between_changes_of_every_kind(name):
    rng = np.random.default_rng(0)
    metric, rows = sm.Specificity(average="macro"), []
    for step in range(400):
        classes = 5 + step // 100
        row = (*map(name, rng.integers(0, classes, 2).tolist()), rng.choice([1, 0.25]))
        rows.append(row)
        if step % 50 == 7:
            metric.merge(metric.empty().update(*row))
        else:
            metric.update(*(([value] for value in row) if step % 10 == 3 else row))
        if step % 3 == 2:
            metric.revert(*rows.pop(rng.integers(len(rows))))
        found = metric.result()
        assert found == metric.copy().result()
    truth, prediction, weights = zip(*rows, strict=True)
    (tn, fp), _ = sk.multilabel_confusion_matrix(
        truth, prediction, sample_weight=weights
    ).transpose(1, 2, 0)
    assert found == close(np.mean(tn / (tn + fp)))


def test_a_label_whose_rows_are_all_reverted_leaves_the_average():
    truth, prediction = np.divmod(np.arange(100), 10)
    metric = sm.Recall(average="macro").update(truth, prediction)
    assert metric.result() == close(1 / 10)
    assert metric.update(77, 77).result() == close(2 / 11)
    assert metric.revert(77, 77).result() == close(1 / 10)


def test_a_matrix_too_large_to_be_dense_is_refused():
    matrix = sm.ConfusionMatrix().update(np.arange(10_001), np.arange(10_001))
    with pytest.raises(sm.LimitError, match="ClassificationReport"):
        matrix.result()


def test_weightless_rows_bring_no_labels():
    f1 = sm.F1(average=None).update([0, 1, 2], [0, 1, 2], [1, 1, 0])
    assert (f1.result(), f1.count) == ({0: 1.0, 1: 1.0}, 3)
    assert math.isnan(sm.Accuracy().update(1, 1, 0).result())


def test_cifar10(shared):
    folder = shared / "data/classifiers"
    truth, scores = np.load(folder / "cifar10_labels.npy"), np.load(folder / "cifar10_probs.npy")
    expected = sk.f1_score(truth, scores.argmax(axis=1), average="macro")
    assert sm.F1(average="macro").update(truth, scores).result() == close(expected)


def test_compas_tables(shared):
    folder = shared / "data/classifiers"
    people = pd.read_csv(folder / "compas_two_year.csv.gz")
    for table in json.loads((folder / "compas_published.json").read_text()):
        rows = people if table["race"] == "all" else people[people.race == table["race"]]
        matrix = sm.ConfusionMatrix(threshold=int(table["rule"].split()[-1]))
        counts = matrix.update(rows.two_year_recid, rows.decile_score).result().counts
        assert counts.ravel().tolist() == table["tn_fp_fn_tp"]


@pytest.mark.parametrize("late", [9, -3, 5000, 2**62])
def test_a_label_that_first_comes_late_in_a_batch(late):
    truth = np.append(np.arange(2000) % 3, late)
    table = sm.ConfusionMatrix().update(truth, truth[::-1]).result()
    assert table.counts.tolist() == sk.confusion_matrix(truth, truth[::-1]).tolist()


def test_many_distinct_strings():
    names = np.arange(20_000).astype(str)
    assert sm.Rand().update(names, names[::-1]) == sm.Rand().update(list(names), list(names[::-1]))
