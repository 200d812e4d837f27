"""Subtracting a bucket gives what the other buckets give together."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score, roc_auc_score

import streammetrics as sm
from streammetrics.core.readings import by_label
from tests import catalog
from tests.helpers import close, quietly

CASES = {
    (type(metric), getattr(metric, "average", None)): (metric, kind)
    for metric, kind in catalog.metric_cases()
    if isinstance(metric.result(), float | dict) and getattr(metric, "max_bins", 8192) >= 8192
}


def rests_of(jackknife):
    buckets = jackknife._leave_one_out()
    return [rest.result for rest in buckets._rests_of(buckets.readings[0])]


@pytest.mark.parametrize(("metric", "kind"), CASES.values(), ids=catalog.case_id)
@settings(max_examples=6)
@given(data=st.data())
def test_every_metric(metric, kind, data):
    jackknife = quietly(sm.Jackknife(metric, 3).update, **data.draw(catalog.batches(metric, kind)))
    parts = [jackknife._at(bucket) for bucket in sorted(jackknife._split.parts)]
    others = [[own for own in parts if own is not part] for part in parts if part.count]
    for rest, own in zip(quietly(rests_of, jackknife), others, strict=True):
        if own:
            assert by_label(rest) == close(by_label(quietly(sm.merge(own).result)))


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize(
    ("metric", "oracle"),
    [
        (sm.ROCAUC(max_bins=256), roc_auc_score),
        (sm.AveragePrecision(max_bins=256), average_precision_score),
    ],
)
def test_a_coarse_histogram_stays_on_the_grid_of_the_whole(metric, oracle, is_weighted):
    random, rows = np.random.default_rng(0), np.arange(3000)
    truth = random.random(3000) < 0.3
    scores, weights = random.random(3000) * 0.7 + 0.3 * truth, 1 + is_weighted * random.random(3000)
    jackknife = sm.Jackknife(metric, 16).update(truth, scores, weights, key=rows)
    edges = list(map(metric.empty().update(truth, scores)._states[1].bins.edge, scores))
    kept = (jackknife._split.axis.buckets_of(rows) != bucket for bucket in range(16))
    expected = [oracle(truth[k], np.array(edges)[k], sample_weight=weights[k]) for k in kept]
    assert quietly(rests_of, jackknife) == close(expected)
