import itertools
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import streammetrics as sm
from streammetrics.testing import check_accumulator
from tests import catalog

CASES = catalog.all_cases()


def test_every_public_accumulator_has_a_case():
    covered = {type(layer) for accumulator, _ in CASES for layer in accumulator._layers()}
    assert covered == set(catalog.public_classes(sm.Accumulator))


@pytest.mark.parametrize(("accumulator", "kind"), CASES, ids=catalog.case_id)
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
