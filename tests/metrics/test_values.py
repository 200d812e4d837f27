import json
import math
import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest

import streammetrics as sm
from streammetrics.cli.main import main
from streammetrics.testing import check_accumulator

LEVELS = [0, 0.01, 0.07, 0.1, 0.25, 1 / 3, 0.5, 0.9, 0.99, 1]

WRAPPED = [
    (lambda metric: metric, {}),
    (sm.Grouped, {"group": "fr"}),
    (lambda metric: sm.Grouped(sm.Jackknife(metric)), {"group": "fr", "key": 7}),
    (lambda metric: sm.Collection([metric, sm.Distribution()]), {}),
    (lambda metric: sm.TimeWindow(metric, 60, 10), {"time": 5}),
    (lambda metric: sm.Rolling(metric, 5), {}),
]


def numpy_quantile(values, q):
    # At q=0, NumPy 1.26 gives a wrong value by this method.
    return np.quantile(values, q, method="averaged_inverted_cdf") if q else np.min(values)


@pytest.mark.parametrize(
    ("weights", "median"), [(None, 4), ([3, 1, 1, 1], 1.5), (0.1, 4), ([1, 1, 1, 0], 2)]
)
def test_median_errors(weights, median):
    metric = sm.ErrorQuantile(0.5).update([1, 2, 3, 4], [2, 0, 9, -16], weights)
    assert (metric.result(), metric.bounds()) == (median, (median, median))


@pytest.mark.parametrize("max_bins", [8, 40, 8192])
@pytest.mark.parametrize("size", [1, 10, 100, 300])
@pytest.mark.parametrize("weighted", [False, True])
def test_quantiles_agree_with_numpy(max_bins, size, weighted):
    rng = np.random.default_rng(size)
    truth, values = rng.normal(size=(2, size)).round(2)
    weights = rng.integers(1, 4, size) if weighted else None
    repeated = partial(np.repeat, repeats=weights if weighted else 1)
    distribution = sm.Distribution(max_bins=max_bins).update(values, sample_weight=weights)
    for q in LEVELS:
        error = sm.ErrorQuantile(q, max_bins=max_bins).update(truth, values, weights)
        for found, (low, high), numbers in [
            (distribution.quantile(q), distribution.bounds(q), values),
            (error.result(), error.bounds(), abs(values - truth)),
        ]:
            assert low - 1e-15 <= numpy_quantile(repeated(numbers), q) <= high + 1e-15
            assert low <= found <= high
            assert low == high or size > max_bins
    summary = distribution.result()
    expected = repeated(values).mean(), repeated(values).std(), distribution.quantile(0.5)
    assert (summary.mean, summary.std, summary.median) == pytest.approx(expected)


def test_large_batches_have_tight_bounds_and_the_bytes_of_small_ones():
    truth, values = np.random.default_rng(0).lognormal(size=(2, 140_000))
    whole = sm.Collection([sm.Distribution(), sm.ErrorQuantile(0.9)]).update(truth, values)
    assert whole == whole.empty().update(truth, values, np.ones(len(truth)))
    low, high = whole.bounds()["distribution"]["p99"]
    assert low < numpy_quantile(values, 0.99) < high < low * 1.005


def test_extreme_values():
    assert sm.ErrorQuantile(0.5).update([0, 0], [1.5e308, 1.7e308]).result() == 1.6e308
    assert sm.Mean().update([1e300, 3, -1e300]).result() == 1
    assert sm.Distribution().update([1, 2], sample_weight=[1e18, 1e-9]).result().max == 2
    assert math.isnan(sm.Distribution().result().median)
    with pytest.raises(sm.InputError, match=r"y_pred\[1\].*overflows"):
        sm.ErrorQuantile(0.5).update([0, -1e308], [0, 1e308])
    with pytest.raises(sm.SettingError, match="q is 95"):
        sm.Distribution().quantile(95)


def test_categories_agree_with_pandas():
    column = pd.Series(np.random.default_rng(0).choice(["a", "b", "é"], 2000))
    for values in (column, column.astype("category"), column.tolist(), column.map(ord)):
        expected = pd.Series(values).value_counts(normalize=True).to_dict()
        assert sm.Categories().update(values).result() == pytest.approx(expected)


def test_categories_are_of_one_kind():
    grouped = sm.Grouped(sm.Categories()).update("a", group=1)
    with pytest.raises(sm.InputError, match=r"^values is 3, which mixes"):
        grouped.update(3, group=2)
    with pytest.raises(sm.InputError, match=r"^values\[1\] is 0.5.*Distribution"):
        sm.Categories().update([1, 0.5])
    with pytest.raises(sm.MergeError, match="strings"):
        sm.Categories().update("a").merge(sm.Categories().update(1))


@pytest.mark.parametrize(
    ("labelled", "truth"), [(sm.ROCAUC(pos_label="b"), ["a", "b", "b"]), (sm.MAE(), [0.5, 1, 2])]
)
def test_beside_labelled_metrics_they_read_the_predictions(labelled, truth):
    members = [sm.Mean(), sm.Distribution(), sm.Categories()]
    collection = sm.Collection([*members, labelled]).update(truth * 300, [1, 4, 4] * 300)
    for member in members:
        assert collection[member.name] == member.update([1, 4, 4] * 300)
    with pytest.raises(TypeError, match="y_pred is missing"):
        collection.update(truth)
    with pytest.raises(TypeError, match="not values"):
        sm.Grouped(labelled).update(values=truth, group=1)


@pytest.mark.parametrize(("wrap", "keys"), WRAPPED)
def test_one_argument_through_every_wrapper(wrap, keys):
    accumulator = wrap(sm.Mean()).update([1, 2], **keys).update(values=4, sample_weight=2, **keys)
    assert accumulator.records()[0]["value"] == 2.75
    for change in filter(None, (accumulator.update, getattr(accumulator, "revert", None))):
        with pytest.raises(TypeError, match="one argument, values"):
            change(1, 2, **keys)
        for values, weights, message in [
            ([1, "a"], None, r"^values\[1\] is 'a'"),
            (None, None, "^values is missing"),
            ([[1, 2]], None, "^values has shape"),
            ([1, 2], [1], "^sample_weight has length 1, but values has 2"),
        ]:
            with pytest.raises(sm.InputError, match=message) as caught:
                change(values, sample_weight=weights, **keys)
            assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)
    assert accumulator.count == 3
    check_accumulator(wrap(sm.Mean()))


def test_the_law_check_takes_values():
    check_accumulator(sm.Categories(), ["a", "b", "a"])
    check_accumulator(sm.Categories(), values=["a", "b", "a"])


@pytest.mark.parametrize("template", [sm.Mean(), sm.Rolling(sm.Mean(), 3)], ids=repr)
def test_a_monitor_scores_the_predictions_that_get_a_label(template):
    monitor = sm.Monitor(template, 60, 10)
    for number, label in enumerate(["a", 0.5]):
        monitor.log_prediction(number, 3 + number, time=1)
        monitor.log_label(number, label, time=2)
    assert monitor.snapshot().records()[0]["value"] == 3.5


def test_tables_need_only_the_prediction_column(tmp_path, capsys):
    frame, path = pd.DataFrame({"ms": [1, 2, 6, None], "shop": list("aabb")}), tmp_path / "a.csv"
    frame.to_csv(path, index=False)
    for source in (frame, path):
        means = sm.evaluate(source, sm.Mean(nan_policy="omit"), y_pred="ms", group="shop")
        assert means.result() == {"a": 1.5, "b": 6}
        assert sm.evaluate(source, sm.Categories(), y_pred="shop").result() == {"a": 0.5, "b": 0.5}
        with pytest.raises(sm.InputError, match="column 'ms' is missing"):
            sm.evaluate(source, sm.Mean(), y_pred="ms")
        with pytest.raises(sm.SettingError, match="y_true"):
            sm.evaluate(source, sm.MAE(), y_pred="ms")
        with pytest.raises(sm.SettingError, match="y_pred"):
            sm.evaluate(source, sm.Mean(), y_pred=["ms", "shop"])
    command = ["eval", str(path), "--pred", "ms", "--omit-missing", "-m", "distribution"]
    assert main([*command, "-m", "mean", "--json", "--save", str(tmp_path / "a.sm")]) == 0
    results = json.loads(capsys.readouterr().out)["results"]
    assert (results["mean"], results["distribution"]["median"]) == (3, 2)
    assert main([*command, "-m", "mae"]) == 1
    assert "--true" in capsys.readouterr().err


def test_the_limit_on_categories_is_worded_for_them(monkeypatch):
    monkeypatch.setattr("streammetrics.states.labels.pairs.MOST_PAIRS", 2)
    full = sm.Categories().update(["a", "b"])
    for action in (lambda: full.update("c"), lambda: full.merge(sm.Categories().update("c"))):
        with pytest.raises(sm.LimitError, match="more than 2 distinct categories"):
            action()
    assert full.count == 2


def test_errors_name_values_but_quote_the_users_text_unchanged():
    with pytest.raises(sm.InputError, match=r"^values\[0\] is 'but y_true is'"):
        sm.Mean().update(["but y_true is"])
    with pytest.raises(sm.InputError, match=r"^group has length 1, but values has 2"):
        sm.Grouped(sm.Mean()).update([1, 2], group=["a"])
