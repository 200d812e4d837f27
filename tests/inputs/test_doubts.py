"""Rows that a release took, and that are probably a mistake."""

import math
import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import streammetrics as sm

ONES, NARROW = np.ones((3, 3)), np.float32([0.7, 0.7, 0.9, 0.2])
MANY = np.arange(2000) % 3
DOUBTFUL = [
    (sm.LogLoss(), [0, 1, 2], ONES, "add up to 1"),
    (sm.LogLoss(), [0], [[0.3, 0.3]], "add up to 1"),
    (sm.LogLoss(), ["a"], [{"a": 0.9, "b": 0.9}], "add up to 1"),
    (sm.Brier(), [0, 1], ONES[:2, :2], "add up to 1"),
    (sm.CalibrationError(), [0, 1, 2], ONES, "add up to 1"),
    (sm.ROCAUC(average="macro"), [0, 1, 2], 3 * ONES, "not probabilities"),
    (sm.PRCurve(), [0, 1], [{0: 2.0, 1: -1.0}] * 2, "not probabilities"),
    (sm.F1(threshold=0.5), [0, 1], [[2.0, 1.0]] * 2, "not probabilities"),
    (sm.Accuracy(), [1, -100], [1, 0], "padding"),
    (sm.Accuracy(), np.append(MANY, -100.0), np.append(MANY, 0), "padding"),
    (sm.F1(average="macro"), np.append(MANY, -100), np.append(MANY, 0), "padding"),
    (sm.ConfusionMatrix(labels=[0, 1]), [-100], [0], "padding"),
    (sm.ROCAUC(pos_label=1), np.append(MANY, -100), np.arange(2001.0), "padding"),
    (sm.LogLoss(), [-100], [{0: 1.0}], "padding"),
    (sm.TopKAccuracy(1), [-100], [{0: 1.0}], "padding"),
    (sm.Recall(threshold=0.7), [1, 1, 1, 0], NARROW, "set the threshold"),
    (sm.Recall(threshold=0.7), [1, 1, 1, 0], pa.array(NARROW), "set the threshold"),
    (sm.Recall(threshold=0.9), [1], np.float16([0.9]), "set the threshold"),
    (sm.Recall(threshold=0.7), [1], [0.69921875], "set the threshold"),  # as a bfloat16
    (sm.Recall(threshold=0.7), [1], np.float32([[0.3, 0.7]]), "set the threshold"),
]


@pytest.mark.parametrize(("metric", "truth", "prediction", "message"), DOUBTFUL)
def test_each_accumulator_warns_once_however_rows_come(metric, truth, prediction, message):
    rows = list(zip(truth, prediction, strict=True))[-4:]
    for accumulator, keys in [
        (metric, {}),
        (sm.Collection([metric]), {}),
        (sm.Rolling(metric, 2), {}),
        (sm.TimeWindow(sm.Grouped(metric), 9, 9), {"group": "a", "time": 0}),
    ]:
        for calls in ([(truth, prediction)] * 2, rows * 2):
            fresh = accumulator.empty()
            with pytest.warns(sm.InputWarning, match=message) as caught:  # noqa: PT031
                for call in calls:
                    fresh.update(*call, **keys)
            assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.parametrize(("metric", "truth", "prediction", "message"), DOUBTFUL)
def test_a_warning_that_is_an_error_changes_nothing(metric, truth, prediction, message):
    for accumulator, keys in ((metric.empty(), {}), (sm.Grouped(metric), {"group": "a"})):
        for _ in range(2):
            with warnings.catch_warnings(action="error"), pytest.raises(sm.InputWarning):
                accumulator.update(truth, prediction, **keys)
        assert accumulator == accumulator.empty()


def test_the_values_stay_and_the_remedies_work():
    with warnings.catch_warnings(action="ignore"):
        assert sm.Recall(threshold=0.7).update([1, 1, 1, 0], NARROW).result() == 1 / 3
        assert sm.Accuracy().update([1, -100], [1, 0]).result() == 0.5
    rounded = sm.Recall(threshold=float(np.float32(0.7)))
    assert rounded.update([1, 1, 1, 0], NARROW).result() == (NARROW[:3] >= 0.7).mean() == 1
    assert sm.Accuracy().update([1, -100], [1, 0], [1, 0]).result() == 1
    assert sm.Accuracy(labels=[-100, 1]).update([1, -100], [1, 1]).result() == 0.5
    assert sm.LogLoss(from_logits=True).update([0, 1, 2], ONES).result() == pytest.approx(
        math.log(3)
    )


def test_a_monitor_warns_at_the_join():
    monitor = sm.Monitor(sm.Recall(threshold=0.7), 60, 60)
    monitor.log_prediction(1, np.float32(0.7), time=0)
    with pytest.warns(sm.InputWarning, match="set the threshold"):
        monitor.log_label(1, 1)
    assert monitor.counts().joined == 1


@pytest.mark.parametrize(
    ("metric", "truth", "prediction"),
    [
        (sm.LogLoss(), [0], [[0.33, 0.33, 0.33]]),
        (sm.LogLoss(), ["a"], [{"a": 0.6, "b": 0.1}]),  # the top few of many classes
        (sm.LogLoss(), [0], np.full((1, 1000), 0.001, np.float16)),
        (sm.LogLoss(), ["a"], pd.DataFrame({"a": [0.2], "b": [0.8]})),
        (sm.ROCAUC(), [0, 1], [-7.0, 7.0]),
        (sm.ROCAUC(average="macro"), [0, 1], [[0.9, 0.8], [0.1, 0.3]]),  # one sigmoid a class
        (sm.Accuracy(), [0, 1], [[9.0, 8.0], [-1.0, 3.0]]),
        (sm.MAE(), [-100], [0]),
        (sm.Recall(threshold=0.7), [1], [0.7]),
        (sm.Recall(threshold=0.5), [1], np.float32([0.5])),
        (sm.Recall(threshold=0.1), [1], np.float32([0.1])),  # which rounds up
        (sm.Recall(threshold=math.nextafter(0.5, 1)), [1], [0.5]),
        (sm.Recall(threshold=1e300), [1], [0.5]),
    ],
)
def test_ordinary_rows_draw_no_warning(metric, truth, prediction):
    with warnings.catch_warnings(action="error"):
        assert metric.update(truth, prediction).count == len(truth)
