"""String and categorical columns, as labels and as groups."""

import tracemalloc
from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import streammetrics as sm

NAMES = ["cat", "dog", "", "猫"]
RNG = np.random.default_rng(0)
FORMS = {
    "arrow": pa.array,
    "large": lambda items: pa.array(items, pa.large_string()),
    "view": lambda items: pa.array(items, pa.string_view()),
    "chunked": lambda items: pa.chunked_array([items[:7], [], items[7:]], pa.string()),
    "sliced": lambda items: pa.array(["x", *items]).dictionary_encode()[1:],
    "null in the dictionary": lambda items: pa.array(items).dictionary_encode("encode"),
    "chunked dictionaries": lambda items: pa.chunked_array(
        [pa.array(part, pa.string()).dictionary_encode() for part in (items[:7], items[7:])]
    ),
    "pandas": lambda items: pd.Series(items, dtype="string[pyarrow]"),
    "pandas categories": lambda items: pd.Series(pd.Categorical(items, ["unused", *NAMES])),
    "polars": pl.Series,
    "polars categories": lambda items: pl.Series(items, dtype=pl.Categorical),
    "polars enum": lambda items: pl.Series(items, dtype=pl.Enum(["unused", *NAMES])),
}


@pytest.mark.parametrize("size", [20, 3000])
@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_form_counts_as_its_strings_do(form, size):
    columns = [RNG.choice([*NAMES, None], size).tolist() for _ in range(4)]
    truth, prediction, *keys = map(form, columns)
    template = sm.Grouped(sm.ConfusionMatrix(nan_policy="omit"))
    grouped = template.empty().update(truth, prediction, group=tuple(keys))
    whole = [row for row in zip(*columns, strict=True) if None not in row]
    counted = {
        (row["true"], row["predicted"], row["group_0"], row["group_1"]): row["value"]
        for row in grouped.records()
        if row["value"]
    }
    assert (counted, grouped.skipped) == (Counter(whole), size - len(whole))
    plain = template.metric.empty()
    assert plain.copy().update(truth, prediction) == plain.update(*columns[:2])
    with pytest.raises(sm.InputError, match=rf"y_true\[{columns[0].index(None)}\] is missing"):
        sm.Accuracy().update(truth, prediction)


def test_errors_quote_the_string():
    with pytest.raises(sm.InputError, match=r"y_pred\[0\] is 'cat'.*not a score"):
        sm.ROCAUC().update([0] * 600, pa.array(["cat"] * 600))


def test_a_category_that_no_row_has_may_be_anything():
    groups = pd.Categorical([1, 1, 2], categories=[0.5, 1, 2])
    assert sm.Grouped(sm.MAE()).update([0] * 3, [1, 3, 5], group=groups).result() == {1: 2, 2: 5}


def test_integer_groups_far_apart():
    keys = np.array([2**63 - 1, -(2**63), 7, 7])
    grouped = sm.Grouped(sm.MAE()).update([0] * 4, [1, 2, 3, 5], group=keys)
    assert grouped.result() == {2**63 - 1: 1, -(2**63): 2, 7: 4}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_no_string_is_made_for_each_row(form):
    column = form(RNG.choice(NAMES, 50_000).tolist())
    grouped = sm.Grouped(sm.Accuracy()).update(column[:9], column[:9], group=column[:9])
    tracemalloc.start()
    grouped.update(column, column, group=column)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak / 50_000 < 60  # Three codes, an order and two reordered columns take 48.
