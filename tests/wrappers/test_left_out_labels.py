"""`background=` and `ignore_index=`."""

import numpy as np
import pytest
from sklearn import metrics as sk

import streammetrics as sm
from tests.helpers import close

RANDOM = np.random.default_rng(0)
MASKS = RANDOM.choice(4, (2, 5, 6, 6), p=[0.6, 0.2, 0.1, 0.1])
TOPICS, TAGGED = RANDOM.integers(0, 2, (2, 200, 3))
KNOWN = RANDOM.random((200, 3)) < 0.7
PADDED = np.where(KNOWN, TOPICS, -1)


def test_painting_the_background_is_an_error():
    metric = sm.Elementwise(sm.Jaccard(average="macro"), background=0)
    assert metric.update([0, 0, 0, 1], [1, 1, 1, 1]).result() == 0.25


@pytest.mark.parametrize("average", ["macro", "micro", "weighted"])
@pytest.mark.parametrize(
    ("kind", "oracle"),
    [(sm.Jaccard, sk.jaccard_score), (sm.F1, sk.f1_score), (sm.Recall, sk.recall_score)],
)
def test_averages_leave_the_background_out(kind, oracle, average):
    truth, guess = MASKS.reshape(2, -1)
    expected = oracle(truth, guess, labels=[1, 2, 3], average=average)
    metric = sm.Elementwise(kind(average=average), background=0)
    assert metric.empty().update(*MASKS).result() == close(expected)
    by_scores = sm.Elementwise(kind(average=average), background=0, class_axis=-1)
    assert by_scores.update(MASKS[0], np.eye(4)[MASKS[1]]).result() == close(expected)


def test_a_background_that_cannot_be_meant():
    with pytest.raises(sm.InputError, match="never background='0'"):
        sm.Elementwise(sm.Jaccard(average="macro"), background="0").update(*MASKS)
    with pytest.raises(sm.SettingError, match="also pos_label"):
        sm.Elementwise(sm.F1(pos_label=0), background=0)


def test_ignored_cells_are_dropped():
    columns = [(TOPICS[KNOWN[:, i], i], TAGGED[KNOWN[:, i], i]) for i in range(3)]
    metric = sm.MultiOutput(sm.F1(), average=None, ignore_index=-1).update(PADDED, TAGGED)
    assert metric.result() == close({i: sk.f1_score(*own) for i, own in enumerate(columns)})
    micro = sm.MultiOutput(sm.F1(), average="micro", ignore_index=-1).update(PADDED, TAGGED)
    assert micro.result() == close(sk.f1_score(TOPICS[KNOWN], TAGGED[KNOWN]))
    some = KNOWN.any(axis=1)
    assert (micro.count, micro.skipped) == (some.sum(), 200 - some.sum())


def test_a_row_is_judged_by_its_other_cells():
    some = KNOWN.any(axis=1)
    right = ((TOPICS == TAGGED) | ~KNOWN).all(axis=1)[some].mean()
    assert sm.SubsetAccuracy(ignore_index=-1).update(PADDED, TAGGED).result() == close(right)
    expected = sk.f1_score(
        *(own * KNOWN for own in (TOPICS, TAGGED)), average="samples", zero_division=0
    )
    by_row = sm.MultiOutput(sm.F1(), average="samples", ignore_index=-1).update(PADDED, TAGGED)
    assert by_row.result() == close(expected * 200 / some.sum())


def test_an_ignored_cell_needs_no_prediction():
    metric = sm.MultiOutput(sm.MAE(), ignore_index=-1).update(
        [[1, -1], [2, 5]], [[2, None], [2, 9]]
    )
    assert metric.details() == {0: 0.5, 1: 4}
