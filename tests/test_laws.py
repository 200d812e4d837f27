import itertools
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import streammetrics as sm
from streammetrics.testing import check_accumulator
from tests import catalog

CASES = catalog.all_cases()


def test_every_public_accumulator_has_a_case():
    covered = {cls for accumulator, _ in CASES for cls in catalog.classes_in(accumulator)}
    assert covered == set(catalog.public_classes(sm.Accumulator))


def marked_cases():
    """The default run has the first case of each class."""
    seen = set()
    for accumulator, kind in CASES:
        marks = [pytest.mark.thorough] if type(accumulator) in seen else []
        seen.add(type(accumulator))
        yield pytest.param(accumulator, kind, marks=marks)


@pytest.mark.parametrize(("accumulator", "kind"), list(marked_cases()), ids=catalog.case_id)
@settings(max_examples=12)
@given(data=st.data(), seed=st.integers(0, 999))
def test_laws(accumulator, kind, data, seed):
    check_accumulator(accumulator, seed=seed, **data.draw(catalog.batches(accumulator, kind)))


@pytest.mark.parametrize("cls", catalog.public_classes(sm.Metric))
def test_laws_on_made_up_rows(cls):
    check_accumulator(catalog.with_defaults(cls))


@pytest.mark.parametrize("cls", catalog.public_classes(sm.Metric))
def test_no_rows_is_undefined(cls):
    result = catalog.with_defaults(cls).result()
    assert not isinstance(result, float | int) or math.isnan(result)


def test_the_check_catches_a_metric_that_remembers_reads():
    reads = itertools.count()

    class Drifting(sm.MAE):
        def result(self):
            return next(reads)

    with pytest.raises(AssertionError, match="breaks a law"):
        check_accumulator(Drifting())


class Reciprocal(sm.MeanMetric):
    """Like MAPE it refuses a zero target, but only once a part computes its terms."""

    def term(self, y_true, y_pred):
        return y_pred / y_true


@pytest.mark.parametrize("order", catalog.ORDERS, ids="-".join)
@pytest.mark.parametrize(
    "inner", [sm.MAPE(), Reciprocal(), sm.Rolling(sm.MAPE(), 3)], ids=catalog.case_id
)
def test_laws_where_only_a_state_refuses_a_row(order, inner):
    check_accumulator(catalog.nested(order, inner))


# Just past: max_bins, the cells that a histogram holds before it coarsens, a block of terms, the
# rows from which labels are condensed and scores are counted, and what one such counter holds.
@pytest.mark.parametrize("size", [513, 8193, 9000, 9217, 16_385, 65_537])
@pytest.mark.parametrize(
    ("metric", "classes"),
    [
        *((sm.ROCAUC(average=average), 3) for average in ("macro", "micro", None)),
        (sm.AveragePrecision(average="weighted"), 3),
        (sm.Collection([sm.ROCAUC(), sm.F1(threshold=0.5), sm.LogLoss(), sm.R2()]), None),
        (sm.Collection([sm.Accuracy(), sm.CalibrationError(), sm.TopKAccuracy(2)]), 3),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_results_agree_before_bytes_just_past_each_threshold(metric, classes, size):
    rng = np.random.default_rng(size)
    truth = rng.integers(0, classes or 2, size)
    scores = rng.dirichlet(np.ones(classes), size) if classes else rng.random(size)
    whole = metric.empty().update(truth, scores)
    result = whole.result()
    for count in (2, 7, 40):
        shards = np.array_split(rng.permutation(size), count)
        merged = sm.merge(metric.empty().update(truth[rows], scores[rows]) for rows in shards)
        assert merged.result() == result
        assert merged.to_bytes() == whole.to_bytes()
    assert whole.result() == sm.from_bytes(whole.to_bytes()).result() == result
