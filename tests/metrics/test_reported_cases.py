"""Small inputs that other libraries get wrong, as one batch, row by row, and in shards."""

import json
import math

import numpy as np
import pytest

import streammetrics as sm
from tests.helpers import close


def as_batch(metric, columns):
    return metric.update(*columns)


def by_row(metric, columns):
    for row in zip(*columns, strict=True):
        metric.update(*row)
    return metric


def in_shards(metric, columns):
    return metric.merge(*(metric.empty().update(*row) for row in zip(*columns, strict=True)))


pytestmark = pytest.mark.parametrize("feed", [as_batch, by_row, in_shards])


@pytest.mark.parametrize(
    ("metric", "columns", "expected"),
    [
        (sm.ROCAUC(), ([0, 1, 0, 1], [1e-300, 2e-300, 3e-300, 4e-300]), 3 / 4),
        (sm.ROCAUC(), ([0, 1, 1], [400, 500, 600]), 1),
        (sm.ROCAUC(), ([0, 1], [-0.0, 0.0]), 1 / 2),
        (sm.AveragePrecision(), ([0, 1, 0, 0], [7, 7, 7, 7]), 1 / 4),
        (sm.R2(), (1e12 + np.array([0, 2, 4]), 1e12 + np.array([1, 2, 4])), 7 / 8),
        (sm.MAE(), (np.uint8([1, 200]), np.uint8([3, 100])), 51),
        (sm.MSE(), (np.float16([1000]), np.float16([0])), 1e6),
        (sm.MAE(), ([0, 0], [5, 1], [0, 2]), 1),
        (sm.F1(), ([-1, 1, 1], [1, 1, -1]), 1 / 2),
        (sm.LogLoss(), (["x"], [{"y": 1.0}]), 52 * math.log(2)),
        (sm.LogLoss(labels=[9, 4]), ([4], [[0.75, 0.25]]), math.log(4)),
    ],
)
def test_right_values(feed, metric, columns, expected):
    assert feed(metric.empty(), columns).result() == close(expected)


@pytest.mark.parametrize(
    ("metric", "columns", "word"),
    [
        (sm.Accuracy(), (["a", 1], ["a", 1]), "string"),
        (sm.LogLoss(), (["a", 1], [{"a": 1}, {1: 1}]), "string"),
        (sm.Rand(), ([0, 1], ["a", 1]), "string"),
        (sm.F1(), ([0, 1, 2], [0, 1, 1]), "pos_label"),
        (sm.F1(), ([0, 1, -1], [0, 1, -1]), "If -1 means unknown"),
        (sm.ROCAUC(), ([0, 1, -1], [0.1, 0.2, 0.3]), "If -1 means unknown"),
        (sm.LogLoss(), ([0, 1, -1], [0.1, 0.2, 0.3]), "If -1 means unknown"),
    ],
)
def test_labels_that_do_not_go_together(feed, metric, columns, word):
    with pytest.raises(sm.StreamMetricsError, match=word):
        feed(metric.empty(), columns)


def test_collected_cases(shared, feed):
    for case in json.loads((shared / "cases.json").read_text()):
        metric = getattr(sm, case["metric"])(**case["settings"])
        columns = [case[name] for name in ("y_true", "y_pred", "sample_weight") if name in case]
        if "dtype" in case:
            columns = [np.array(column, case["dtype"]) for column in columns]
        if "error_names" not in case:
            expected = math.nan if case["expect"] is None else case["expect"]
            assert feed(metric, columns).result() == close(expected), case["kind"]
        elif len(columns[0]) == len(columns[1]) or feed is as_batch:
            with pytest.raises(sm.StreamMetricsError, match=case["error_names"]):
                feed(metric, columns)
