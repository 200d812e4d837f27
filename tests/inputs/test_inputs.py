import collections
import decimal
import math

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import streammetrics as sm


def unaligned(values):
    return np.frombuffer(b"\0" + np.array(values, float).tobytes(), offset=1)


ANY_VALUES = {
    "tuple": tuple,
    "deque": collections.deque,
    "array": np.array,
    "objects": lambda values: np.array(values, object),
    "strided": lambda values: np.repeat(values, 2)[::2],
    "column": lambda values: np.array(values)[:, None],
    "nested": lambda values: [[value] for value in values],
    "numpy scalars": lambda values: list(np.array(values)),
    "masked": np.ma.array,
    "pandas": lambda values: pd.Series(values, index=range(len(values), 0, -1)),
    "pandas nullable": pd.array,
    "pandas categorical": pd.Categorical,
    "pandas arrow": lambda values: pd.Series(pd.arrays.ArrowExtensionArray(pa.array(values))),
    "pandas index": pd.Index,
    "pandas frame": lambda values: pd.DataFrame({"y": values}),
    "polars": pl.Series,
    "arrow": pa.array,
    "arrow chunks": lambda values: pa.chunked_array(
        [values[:1], values[1:]], pa.array(values).type
    ),
    "arrow dictionary": lambda values: pa.array(values).dictionary_encode(),
}
NUMBERS = {
    **{code: lambda values, code=code: np.array(values, code) for code in "bBHQefg"},
    "big-endian": lambda values: np.array(values, ">i4"),
    "unaligned": unaligned,
    "decimals": lambda values: [decimal.Decimal(value) for value in values],
}
STRINGS = {
    "bytes": lambda values: np.array(values, "S"),
    "polars categorical": lambda values: pl.Series(values, dtype=pl.Categorical),
}


@pytest.mark.parametrize("form", ANY_VALUES | NUMBERS)
@pytest.mark.parametrize("repeats", [1, 100])
def test_numbers_in_any_container(form, repeats):
    convert = (ANY_VALUES | NUMBERS)[form]
    columns = [column * repeats for column in ([1, 0, 1, 1], [3, 0, 1, 100], [1, 2, 0, 4])]
    metrics = sm.Collection([sm.Accuracy(), sm.R2(), sm.ROCAUC(), sm.F1(threshold=2)])
    by_row = metrics.empty()
    for row in zip(*columns, strict=True):
        by_row.update(*row)
    assert metrics.update(*map(convert, columns)) == by_row


@pytest.mark.parametrize("form", ANY_VALUES | STRINGS)
def test_strings_in_any_container(form):
    convert = (ANY_VALUES | STRINGS)[form]
    recall = sm.Recall(average=None).update(convert(["a", "b", "b"]), convert(["a", "a", "b"]))
    assert recall.result() == {"a": 1.0, "b": 0.5}
    assert {type(label) for label in recall.result()} == {str}


@pytest.mark.parametrize(
    "form", [form for form in ANY_VALUES if form not in ("pandas", "pandas index", "pandas frame")]
)
@pytest.mark.parametrize("label", ["a", True, 7, 2**62 + 1])
def test_missing_values_in_any_container(form, label):
    truth = ANY_VALUES[form]([label, None, label])
    with pytest.raises(sm.InputError, match=r"y_true\[1\] is missing.*nan_policy"):
        sm.Accuracy().update(truth, [label] * 3)
    accuracy = sm.Accuracy(nan_policy="omit").update(truth, [label] * 3)
    assert (accuracy.result(), accuracy.count, accuracy.skipped) == (1.0, 2, 1)


@pytest.mark.parametrize("missing", [None, math.nan, np.float32("nan"), pd.NA, np.ma.masked])
def test_missing_scalars(missing):
    mae = sm.MAE(nan_policy="omit").update(1, missing).update([1, missing], [3, 3])
    assert (mae.result(), mae.count, mae.skipped) == (2.0, 1, 2)
    loss = sm.LogLoss(nan_policy="omit").update(1, {1: missing}).update([1], [[0.5, missing]])
    assert loss.update([0, 1], [missing, [0.5, 0.5]]).skipped == 3


def test_masked_values_are_missing_whatever_they_hide():
    masked = np.ma.array([1.0, math.inf], mask=[False, True])
    assert sm.MAE(nan_policy="omit").update(masked, [2, 2]).result() == 1


def test_class_scores_in_any_container():
    matrix = np.array([[0.25, 0.75], [0.5, 0.5], [1.0, 0.0]])
    columns = {"1": matrix[:, 1], "0": matrix[:, 0]}
    expected = sm.LogLoss().update([1, 0, 0], matrix)
    for form in [
        matrix.tolist(),
        list(matrix),
        np.asfortranarray(matrix).astype(np.float16),
        [collections.OrderedDict(enumerate(row)) for row in matrix],
        pd.DataFrame(matrix),
        pl.DataFrame(columns),
        pa.table(columns),
        pa.array(matrix.tolist()),
        pl.Series(matrix),
        pd.Series(matrix.tolist()),
        [row for _, row in pd.DataFrame(matrix)[[1, 0]].iterrows()],
    ]:
        assert sm.LogLoss().update([1, 0, 0], form) == expected


def test_torch_tensors():
    torch = pytest.importorskip("torch", reason="torch is not installed")
    tracked = torch.tensor([0.5, 2.0], requires_grad=True)
    for prediction in (tracked, tracked.bfloat16(), list(tracked)):
        assert sm.MAE().update(torch.tensor([0, 1]), prediction).result() == 0.75
    assert sm.MAE().update(torch.tensor(1), tracked[0]).result() == 0.5


def test_many_float32_numbers_count_as_their_float64_values():
    rng = np.random.default_rng(0)
    numbers = (rng.normal(size=6000) * 10.0 ** rng.integers(-44, 37, 6000)).astype(np.float32)
    odd_address = np.frombuffer(b"\0" + numbers.tobytes(), np.float32, offset=1)
    for given in (numbers, numbers[::2], odd_address):
        wide = given.astype(np.float64)
        assert sm.R2().update(given, given[::-1]) == sm.R2().update(wide, wide[::-1])
    for bad in (np.nan, -np.nan, np.inf, -np.inf):
        numbers[-1] = bad
        with pytest.raises(sm.InputError, match=r"y_pred\[5999\]"):
            sm.MAE().update(np.zeros(6000), numbers)
    with pytest.raises(sm.InputError, match="y_true"):  # too large to be an exact label
        sm.Accuracy().update(np.full(2000, 2.0**54, np.float32), np.zeros(2000, int))


def test_exact_ids_stay_exact():
    assert sm.Accuracy().update(decimal.Decimal(2**53 + 1), 2**53).result() == 0
    assert sm.Accuracy().update(pl.Series([2**63], dtype=pl.Int128), [2**63]).result() == 1


def test_rows_that_do_not_count_are_not_read():
    auc = sm.ROCAUC(average="macro", nan_policy="omit").update([None], [1])
    assert auc.update([0, -100], [{0: 1.0}, 0.3], [1, 0]).count == 2


def test_a_scalar_weight_is_the_one_thing_that_broadcasts():
    assert sm.MAE().update([0, 0], [1, 3], 2) == sm.MAE().update([0, 0], [1, 3], [2, 2])


@pytest.mark.parametrize(
    ("metric", "arguments", "message"),
    [
        (sm.MAE(), ([1, 2], [1]), "y_pred has length 1, but y_true has 2"),
        (sm.MAE(), ([1, 2], 1), "y_pred is 1, but y_true is a batch"),
        (sm.MAE(), (1, [1, 2]), r"y_pred is \[1.0, 2.0\], which is not one number"),
        (sm.MAE(), (np.ones((2, 2)), np.ones((2, 2))), r"y_true has shape \(2, 2\)"),
        (sm.MAE(), ([1, "2"], [1, 2]), r"y_true\[1\] is '2', which is not one number"),
        (sm.MAE(), (np.ones(2), np.array([1, np.inf])), r"y_pred\[1\] is inf, which is not finite"),
        (sm.MAE(nan_policy="omit"), (math.inf, 1), "y_true is inf"),
        (sm.MAE(), (10**5000, 1), "y_true is an integer of 16610 bits"),
        (sm.MAE(), (1j, 1), "neither a real number"),
        (sm.MAE(), (np.array(["2020"], "M8[ns]"), [1]), "holds datetime64"),
        (sm.MAE(), (iter([1]), [1]), "no fixed rows"),
        (sm.MAE(), ({1, 2}, [1, 2]), "no fixed rows"),
        (sm.MAE(), (1, 1, -1), "sample_weight is -1.0, but weights cannot be negative"),
        (sm.MAE(), ([1, 1], [1, 1], [1, 1e-11]), r"sample_weight\[1\] is 1e-11"),
        (sm.MAE(), (1, 1, 1e300), "Rescale the weights"),
        (sm.MAE(), (1, 1, "1"), "not a number"),
        (sm.MAE(), ([1] * 9, [1] * 9, 9e18), "total of sample_weight"),
        (sm.MAE(), (1e308, -1e308), "overflows"),
        (sm.MSE(), (np.zeros(2), np.array([1, 1e200])), r"y_pred\[1\] is 1e\+200.*overflows"),
        (sm.R2(), (1e200, 1e200), "overflows"),
        (sm.MAPE(), ([1, 0], [1, 1]), r"y_true\[1\] is 0.*WAPE"),
        (sm.RMSLE(), (1, -1), "y_pred is -1.*above -1"),
        (sm.F1(), ([1] * 200, [1] * 17 + [0.83] * 183), r"y_pred\[17\] is 0.83.*threshold=0.5"),
        (sm.F1(), (np.arange(500) // 200, np.ones(500)), r"y_true\[400\] is 2.*pos_label"),
        (sm.F1(pos_label="spam"), (1, 1), "'spam', which mixes strings and numbers"),
        (sm.Accuracy(), (0.5, 1), "y_true is 0.5, which is not a label"),
        (sm.Accuracy(), (2.0**60, 1), "not a label"),
        (sm.Accuracy(), ("\ud800", "a"), "not valid Unicode"),
        (sm.Accuracy(), (1, {}), "no label to choose"),
        (sm.Accuracy(), ([1, 3], np.eye(3)[:2]), r"y_true\[1\] is 3, which has no column"),
        (sm.Accuracy(), ([0, 1], [[1, 0], [1, 0, 0]]), r"y_pred\[1\].*other rows hold 2"),
        (sm.Accuracy(labels=[0, 1, 2]), (0, [1, 0]), "labels= names 3 columns"),
        (sm.ROCAUC(), (1, {"1": 0.5}), "mixes strings and numbers"),
        (sm.ROCAUC(), (1, "high"), "not a score"),
        (sm.ROCAUC(pos_label="b"), ("a", [0.5, 0.5]), "no column for pos_label"),
        (sm.ROCAUC(average="macro"), (1, 0.5), "a score for each class"),
        (sm.LogLoss(), (["a"], pd.DataFrame({"p_a": [1], "p_b": [0]})), "no column"),
        (sm.Brier(), (1, 1.002), "from_logits=True"),
        (sm.CalibrationError(), (0, [2, -1]), "from_logits=True"),
        (sm.Rand(), (1, 1, 2), "Rand takes no weights"),
        (sm.DefectivePairs(), (np.ones(2), np.ones(2), np.ones(2)), "takes no weights"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_explained_and_changes_nothing(metric, arguments, message):
    with pytest.raises(sm.StreamMetricsError, match=message):
        metric.update(*arguments)
    assert metric == metric.empty()
