import inspect
import math
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest

import streammetrics as sm
from streammetrics.core._core import Plan
from tests import catalog


def test_names_and_directions():
    metrics = [sm.ROCAUC(), sm.F1(), sm.RMSE(), sm.MeanError(), sm.ConfusionMatrix()]
    assert [metric.name for metric in metrics[:3]] == ["roc_auc", "f1", "rmse"]
    assert [metric.higher_is_better for metric in metrics] == [True, True, False, None, None]


def test_repr_shows_settings_and_rows():
    f2 = sm.FBeta(2, average="macro")
    assert repr(f2) == "FBeta(2.0, average='macro')"
    assert repr(f2.update([0, 1], [0, 1])) == "<FBeta(2.0, average='macro'): 2 rows>"


def test_settings_are_keyword_only_checked_and_fixed():
    assert next(iter(inspect.signature(sm.FBeta).parameters)) == "beta"
    with pytest.raises(TypeError, match="positional"):
        sm.F1("macro")
    with pytest.raises(TypeError, match="avg"):
        sm.F1(avg="macro")
    with pytest.raises(AttributeError, match="cannot change"):
        sm.F1().threshold = 0.5


@pytest.mark.parametrize(
    ("cls", "settings"),
    [
        (sm.F1, {"average": "mean"}),
        (sm.F1, {"threshold": math.nan}),
        (sm.F1, {"labels": [1, True]}),
        (sm.F1, {"labels": "ab"}),
        (sm.F1, {"labels": [1, "a"]}),
        (sm.F1, {"pos_label": 0.5}),
        (sm.F1, {"pos_label": 3, "labels": [1, 2]}),
        (sm.ROCAUC, {"max_bins": 1}),
        (sm.LogLoss, {"from_logits": "no"}),
        (sm.PinballLoss, {"alpha": 2}),
        (sm.TopKAccuracy, {"k": 1.5}),
        (sm.MAE, {"nan_policy": None}),
    ],
)
def test_bad_settings_are_named(cls, settings):
    with pytest.raises(sm.SettingError, match=next(iter(settings))):
        cls(**settings)


def test_equal_settings_have_one_spelling():
    assert sm.F1(pos_label=True, labels=np.array([0.0, 1])) == sm.F1(pos_label=1, labels=(0, 1))
    assert sm.F1(zero_division=math.nan).merge(sm.F1(zero_division=float("nan"))).count == 0
    assert sm.F1() != sm.F1(threshold=0.5)


def test_merge_names_the_difference_and_changes_nothing():
    f1 = sm.F1().update(1, 1)
    for other, message in [
        (sm.Recall(), "Recall into F1"),
        (sm.F1(threshold=0.5), "threshold=0.5 into F1 with threshold=None"),
        (sm.F1().update(-1, 1), "-1"),
        ([sm.F1()], r"merge\(\*shards\)"),
    ]:
        with pytest.raises(sm.MergeError, match=message):
            f1.merge(sm.F1().update(0, 0), other)
    assert f1 == sm.F1().update(1, 1)
    with pytest.raises(sm.MergeError, match="at least one"):
        sm.merge([])


def test_totals_that_overflow_are_refused():
    heavy = sm.MAE().update(0, 1, 5e18)
    for action in (lambda: heavy.merge(heavy), lambda: heavy.update(0, 1, 5e18)):
        with pytest.raises(sm.LimitError):
            action()
    assert heavy.count == 1


@pytest.mark.parametrize(
    ("metric", "rows", "stranger"),
    [
        (sm.Accuracy(), ([0, 1], [0, 1]), (0, 1)),
        (sm.Accuracy(), ([0, 1], [0, 1]), (0, 0, 1.5)),
        (sm.ROCAUC(), ([0, 1], [0.25, 0.5]), (1, 0.25)),
        (sm.ROCAUC(average="macro"), ([0], [{0: 0.5, 1: 0.5}]), (0, {0: 0.5})),
        (sm.MAE(), ([0, 0], [1, 1]), (0, 5)),
        (sm.MAE(), ([0], [2]), (0, 1)),
        (sm.LogLoss(), ([0], [0.5]), (1, 0.5)),
        (sm.MAE(), ([0], [0]), (0, 0, 0)),
        (sm.CalibrationError(), ([1, 1], [0.1, 0.1]), (1, 0.9)),
    ],
)
def test_reverting_a_row_that_was_never_added(metric, rows, stranger):
    before = metric.update(*rows).to_bytes()
    for arguments in (stranger, [[value] for value in stranger]):
        with pytest.raises(sm.InputError, match="cannot be reverted"):
            metric.revert(*arguments)
    assert metric.to_bytes() == before


def test_a_table_survives_many_insertions_and_removals():
    rng = np.random.default_rng(0)
    rows = [(f"class {a}", b) for a, b in rng.integers(0, 60, (5000, 2)).tolist()]
    rand = sm.Rand()
    for index, row in enumerate(rows):
        rand.update(*row)
        if index >= 300:
            rand.revert(*rows[index - 300])
    assert rand == sm.Rand().update(*zip(*rows[-300:], strict=True))


def test_records_make_a_data_frame():
    metrics = [sm.Accuracy(), sm.F1(average=None), sm.ClassificationReport(), sm.ConfusionMatrix()]
    records = sm.Collection(metrics).update(["a", "b"], ["a", "a"]).records()
    assert pd.DataFrame(records).shape == pl.DataFrame(records).shape == (12, 10)
    assert sm.MAE().update(1, 3).records() == [{"metric": "mae", "value": 2.0}]


def test_polars_takes_records_whose_columns_fill_late():
    metrics = [sm.ROCCurve(), sm.ROCAUC(), sm.F1(threshold=0.5, average=None)]
    records = sm.Collection(metrics).update([0, 1] * 100, np.linspace(0, 1, 200)).records()
    frame = pl.DataFrame(records)
    assert frame["label"].drop_nulls().to_list() == [0, 1]
    assert frame.filter(metric="roc_curve")["fpr"].is_sorted()


def test_results_are_frozen_and_comparable():
    curve = sm.ROCCurve().update([1, 1], [0.1, 0.2]).result()
    assert curve == pickle.loads(pickle.dumps(curve))
    with pytest.raises(ValueError, match="read-only"):
        curve.tpr[0] = 1
    with pytest.raises(AttributeError):
        curve.tpr = None


def test_there_is_no_plus_and_no_length():
    assert not hasattr(sm.MAE(), "__add__")
    assert not hasattr(sm.Collection([sm.MAE()]), "__len__")


@pytest.mark.parametrize("cls", catalog.public_classes(sm.Metric))
def test_an_empty_metric_is_small(cls):
    template = catalog.with_defaults(cls)
    tracemalloc.start()
    held = [template.empty() for _ in range(100)]
    size, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert size / len(held) < 2048


def test_collection_members_share_states_and_match_their_own_results():
    members = [sm.Accuracy(), sm.F1(), sm.MCC(), sm.MSE(), sm.RMSE(), sm.ROCAUC(), sm.Gini()]
    rows = [0, 1, 1, 0], [0, 1, 0, 0], [1, 2, 3, 4]
    collection = sm.Collection(members).update(*rows)
    kinds = [type(state).__name__ for state in collection._states]
    assert kinds == ["LabelKinds"] * 3 + ["LabelPairs", "RegressionSum", "Histogram"]
    for member in members:
        assert collection[member.name] == member.update(*rows)
        assert collection.result()[member.name] == member.result()
    collection["mse"].update(0, 100)
    assert collection["mse"].count == 4


def test_a_collection_takes_a_row_for_all_members_or_none():
    collection = sm.Collection([sm.MAE(), sm.MAPE(nan_policy="omit")])
    for rows in [(0, 1), ([1, 0], [1, 1]), (None, 1)]:
        with pytest.raises(sm.InputError):
            collection.update(*rows)
    assert collection == collection.empty()


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ([sm.F1(), sm.F1(average="macro")], "dict"),
        ([sm.Collection([sm.F1()])], "plain metrics"),
        ([sm.F1], "plain metrics"),
        ([sm.F1().update(1, 1)], "empty"),
        ([], "from 1"),
        (sm.F1(), "list or a dict"),
    ],
)
def test_bad_members(members, message):
    with pytest.raises(sm.SettingError, match=message):
        sm.Collection(members)


def test_collections_merge_only_with_their_like():
    with pytest.raises(sm.MergeError, match="rmse"):
        sm.Collection([sm.MSE()]).merge(sm.Collection([sm.RMSE()]))
    with pytest.raises(sm.MergeError, match="average"):
        sm.Collection([sm.F1()]).merge(sm.Collection([sm.F1(average="macro")]))


@pytest.mark.parametrize(
    ("step", "cause"),
    [((divmod, 1, 0), "An earlier error"), ((bytearray, 2**62), "Memory ran out")],
)
def test_a_failed_commit_is_reported_by_its_cause(step, cause):
    plan = Plan(metric := sm.MAE())
    plan.then(*step)
    with pytest.raises((ZeroDivisionError, MemoryError)):
        plan.commit()
    with pytest.raises(sm.StateError, match=cause):
        metric.result()
    assert metric.reset().update(1, 3).result() == 2


@pytest.mark.parametrize(
    "wrap", [sm.Grouped, sm.Jackknife, sm.MultiOutput, lambda metric: sm.Collection([metric])]
)
def test_a_wrapper_warns_that_it_bypasses_an_own_update(wrap):
    class InCents(sm.MAE):
        def update(self, y_true, y_pred):
            return super().update(100 * y_true, 100 * y_pred)

    with pytest.warns(sm.InputWarning, match=r"InCents overrides update\(\)"):
        wrap(InCents())


@pytest.mark.parametrize("method", ["mean", "rollup"])
def test_fading_without_groups_says_so(method):
    with pytest.raises(sm.SettingError, match="has no groups"):
        getattr(sm.Fading(sm.MAE(), 10), method)()
