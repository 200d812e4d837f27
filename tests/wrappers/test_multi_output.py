import json
import math
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import metrics as sk

import streammetrics as sm
from streammetrics.cli.main import main
from streammetrics.testing import check_accumulator
from tests.helpers import close, quietly

RNG = np.random.default_rng(0)
SCORES = RNG.random((700, 4))
TRUTH = (RNG.random(SCORES.shape) < SCORES * [1, 0.5, 0.3, 0.1]).astype(int)
NAMES = ["news", "sport", "art", "tech"]
SMALL = [[0, 0, 0], [1, 0, 1], [0, 1, 0]], [[0, 0, 0], [1, 0, 0], [1, 0, 0]]


def test_reported_cases():
    assert sm.MultiOutput(sm.F1(), average="samples").update(*SMALL).result() == close(2 / 9)
    assert sm.SubsetAccuracy().update(*SMALL).result() == 1 / 3
    assert sm.MultiOutput(sm.RMSE()).update(np.zeros((5, 2)), [[1, 7]] * 5).result() == 4


@pytest.mark.parametrize("weights", [None, RNG.random(700).round(1)], ids=["1", "w"])
@pytest.mark.parametrize("average", ["macro", "micro", "weighted", "samples", None])
def test_multilabel_matches_scikit_learn(average, weights):
    pairs = [
        (sm.Precision(threshold=0.7), sk.precision_score),
        (sm.Recall(threshold=0.7, zero_division=1), partial(sk.recall_score, zero_division=1)),
        (sm.F1(threshold=0.7, zero_division=math.nan), partial(sk.f1_score, zero_division=np.nan)),
        (sm.FBeta(2, threshold=0.7), partial(sk.fbeta_score, beta=2)),
        (sm.Jaccard(threshold=0.7), sk.jaccard_score),
    ]
    cases = [(metric, oracle, SCORES >= 0.7) for metric, oracle in pairs]
    if average != "samples":
        cases += [(sm.ROCAUC(), sk.roc_auc_score, SCORES)]
        cases += [(sm.AveragePrecision(), sk.average_precision_score, SCORES)]
    together = sm.MultiOutput(sm.Collection([case[0] for case in cases]), average=average)
    results = together.update(TRUTH, SCORES, weights).result()
    for metric, oracle, predicted in cases:
        expected = quietly(oracle, TRUTH, predicted, average=average, sample_weight=weights)
        found = (
            [each[metric.name] for each in results.values()]
            if average is None
            else results[metric.name]
        )
        assert found == close(expected)
    expected = sk.accuracy_score(TRUTH, SCORES >= 0.7, sample_weight=weights)
    assert sm.SubsetAccuracy(threshold=0.7).update(TRUTH, SCORES, weights).result() == close(
        expected
    )
    assert together.count == 700


def test_regression_matches_scikit_learn():
    truth = SCORES + RNG.normal(size=SCORES.shape)
    assert sm.MultiOutput(sm.R2()).update(truth, SCORES).result() == close(
        sk.r2_score(truth, SCORES)
    )


def test_every_form_of_the_same_rows():
    template, rows = sm.MultiOutput(sm.F1(), outputs=NAMES), (TRUTH[:30], (SCORES[:30] > 0.5) + 0)
    expected = template.empty().update(*rows)
    frames = [pd.DataFrame(side, columns=NAMES) for side in rows]
    dicts = [frame.to_dict("records") for frame in frames]
    sets = [[{name for name in row if row[name]} for row in side] for side in dicts]
    for truth, predicted in [
        (frames[0], frames[1][NAMES[::-1]]),
        (pl.from_pandas(frames[0]), frames[1].add_prefix("p_")),
        (rows[0].tolist(), rows[1].astype(bool)),
        dicts,
        sets,
        (sets[0], rows[1]),
        ([sorted(row) for row in sets[0]], dicts[1]),
    ]:
        assert template.empty().update(truth, predicted) == expected
    for sides in (dicts, sets, [[row for _, row in frame.iterrows()] for frame in frames]):
        by_row = template.empty()
        for row in zip(*sides, strict=True):
            by_row.update(*row)
        assert by_row == expected
    assert list(expected.details()) == NAMES
    assert expected["art"] == sm.F1().update(frames[0].art, frames[1].art)


def test_an_undefined_output_is_left_out_and_shown():
    auc = sm.MultiOutput(sm.ROCAUC()).update([[0, 1], [1, 1]], [[0.1, 0.5], [0.9, 0.5]])
    assert (auc.result(), auc.bounds(), auc.details()) == (1, (1, 1), close({0: 1, 1: math.nan}))


def test_a_missing_cell_drops_only_itself():
    mae = sm.MultiOutput(sm.MAE(nan_policy="omit"), average=None)
    mae.update([[0, 0], [0, np.nan], [None, None]], [[1, 5], [3, 9], [9, 9]])
    assert (mae.result(), mae.count, mae.skipped, mae[1].skipped) == ({0: 2, 1: 5}, 2, 1, 1)
    exact = sm.SubsetAccuracy(nan_policy="omit").update([["a", None], ["a", "b"]], [["a", "c"]] * 2)
    assert exact.result() == 0.5


def test_rows_may_mention_different_outputs():
    rows = [{"a": 0}, {"b": 0}, {"a": 0, "b": 0}], [{"a": 1}, {"b": 2}, {"b": 4, "a": 3}]
    assert sm.MultiOutput(sm.MAE()).update(*rows).details() == {"a": 2, "b": 3}
    check_accumulator(sm.MultiOutput(sm.MAE()), *rows)


def test_in_groups_and_with_intervals():
    groups = RNG.integers(0, 3, 700)
    by_group = sm.Grouped(sm.Jackknife(sm.MultiOutput(sm.F1(threshold=0.5), average="samples")))
    by_group.update(TRUTH, SCORES, group=groups)
    mine = TRUTH[groups == 1], SCORES[groups == 1] >= 0.5
    low, high = by_group.interval()[1]
    assert low < by_group.result()[1] == close(quietly(sk.f1_score, *mine, average="samples"))
    assert by_group.result()[1] < high
    each = sm.Grouped(sm.MultiOutput(sm.Collection([sm.ROCAUC()]), average=None))
    each.update(TRUTH, SCORES, group=groups)
    assert list(each.records()[0]) == ["group", "output", "metric", "value"]
    assert each.bounds()[1][2] == {
        "roc_auc": close((sk.roc_auc_score(mine[0][:, 2], SCORES[groups == 1, 2]),) * 2)
    }


def test_groups_cannot_hold_outputs_that_would_not_merge():
    grouped = sm.Grouped(sm.MultiOutput(sm.Accuracy())).update({"a": 1}, {"a": 1}, group=1)
    for row in ({"a": "x"}, {0: 1}):
        with pytest.raises(sm.StreamMetricsError, match="strings"):
            grouped.update(row, row, group=2)
    assert grouped.overall().count == 1


@pytest.mark.parametrize("average", ["macro", "micro", "weighted", "samples", None])
def test_laws(average):
    template = sm.MultiOutput(sm.F1(threshold=0.5), average=average)
    check_accumulator(template)
    check_accumulator(sm.Grouped(template), TRUTH[:20], SCORES[:20], group=[0, 1] * 10)


@pytest.mark.parametrize(
    ("metric", "rows", "message"),
    [
        (sm.MultiOutput(sm.F1()), ([1, 0], [1, 0]), r"\(n, k\)"),
        (sm.MultiOutput(sm.F1()), (np.ones(2), np.ones(2)), r"\(n, k\)"),
        (sm.MultiOutput(sm.F1()), (TRUTH, TRUTH[:, :3]), "same outputs"),
        (sm.MultiOutput(sm.F1()), (TRUTH, TRUTH[:3]), "length 3"),
        (sm.MultiOutput(sm.F1()), ([[1, 0], [1]], [[1, 0]] * 2), "other rows have 2"),
        (
            sm.MultiOutput(sm.F1()),
            ([[1, 0], [1, 0]], [[1, 0], [1, 0.5]]),
            r"y_pred\[1\] at 1 is 0.5",
        ),
        (sm.MultiOutput(sm.F1()), ({"a": 1, "b": 1}, {"a": 1}), "y_pred at 'b' is missing"),
        (sm.MultiOutput(sm.F1()), ({"a"}, {"a"}), "outputs="),
        (sm.MultiOutput(sm.F1(), outputs=["a"]), ({"b"}, {"a"}), "lacks 'b'"),
        (sm.MultiOutput(sm.F1(), outputs=["a"]), ({"a": 1, "b": 1}, {"a": 1}), "'b'"),
        (sm.SubsetAccuracy(), (TRUTH, SCORES), "threshold"),
    ],
)
def test_refusals(metric, rows, message):
    with pytest.raises(sm.InputError, match=message):
        metric.update(*rows)
    assert metric == metric.empty()


@pytest.mark.parametrize(
    ("metric", "average"),
    [(sm.ROCAUC(), "samples"), (sm.MAE(), "weighted"), (sm.ConfusionMatrix(), "macro")],
)
def test_averages_that_do_not_fit(metric, average):
    with pytest.raises(sm.SettingError, match=average):
        sm.MultiOutput(metric, average=average)


def test_doubts_reach_the_caller():
    with pytest.warns(sm.InputWarning, match=r"y_pred\[0\] at 1 .*set the threshold"):
        sm.MultiOutput(sm.F1(threshold=0.7)).update([[1, 1]], np.float32([[0.9, 0.7]]))


def test_a_monitor_joins_rows_of_outputs(tmp_path):
    template = sm.MultiOutput(sm.F1(threshold=0.5), outputs=NAMES)
    monitor = sm.Monitor(template, 60, 60)
    monitor.log_prediction(1, SCORES[0], time=0)
    monitor.save(tmp_path / "monitor.sm")
    monitor = sm.Monitor.load(tmp_path / "monitor.sm")
    monitor.log_label(1, {"news", "art"})
    assert monitor.snapshot().overall() == template.update([[1, 0, 1, 0]], SCORES[:1])


def test_tables_and_the_command(tmp_path, capsys):
    predicted = [f"p_{name}" for name in NAMES]
    frame = pd.DataFrame(TRUTH, columns=NAMES).join(pd.DataFrame(SCORES, columns=predicted))
    frame.to_csv(tmp_path / "a.csv")
    expected = dict(zip(NAMES, sk.roc_auc_score(TRUTH, SCORES, average=None), strict=True))
    for source in (frame, tmp_path / "a.csv"):
        auc = sm.evaluate(source, sm.MultiOutput(sm.ROCAUC()), y_true=NAMES, y_pred=predicted)
        assert auc.details() == close(expected)
    columns = [word for name in NAMES for word in ("--true", name, "--pred", f"p_{name}")]
    command = ["eval", str(source), *columns, "-m", spec := "multi_output(roc_auc, average=none)"]
    assert main([*command, "--json"]) == main(command) == 0
    printed = capsys.readouterr().out
    assert json.loads(printed.splitlines()[0])["results"] == {spec: close(expected)}
    assert f"{spec} [art]" in printed
    (tmp_path / "a.jsonl").write_text('{"y": ["a"], "p": ["a"]}\n{"y": [], "p": ["b"]}\n')
    columns = ["--true", "y", "--pred", "p", "-m", "subset_accuracy(outputs=[a, b])"]
    assert main(["eval", str(tmp_path / "a.jsonl"), *columns]) == 0
    assert capsys.readouterr().out.endswith(" 0.5\n")


def test_river():
    river = pytest.importorskip("river", reason="river is not installed")
    from river import evaluate, linear_model, metrics, multioutput

    from streammetrics.integrations.river import to_river

    rows = [
        (dict(enumerate(x)), dict(enumerate(y)))
        for x, y in zip(SCORES[:200], TRUTH[:200].astype(bool).tolist(), strict=True)
    ]
    chain = partial(multioutput.ClassifierChain, linear_model.LogisticRegression())
    regressors = partial(multioutput.RegressorChain, linear_model.LinearRegression())
    theirs = river.metrics.multioutput
    for model, ours, oracle in [
        (chain, sm.SubsetAccuracy(), theirs.ExactMatch()),
        (chain, sm.MultiOutput(sm.F1()), theirs.MacroAverage(metrics.F1())),
        (regressors, sm.MultiOutput(sm.MAE()), theirs.MacroAverage(metrics.MAE())),
    ]:
        found, expected = (
            evaluate.progressive_val_score(rows[1:], warmed(model(), rows[0]), metric).get()
            for metric in (to_river(ours), oracle)
        )
        assert found == close(expected)


def warmed(model, row):
    model.learn_one(*row)
    return model


def test_columns_that_go_by_position_stay_with_their_truth():
    truth, metric = pd.DataFrame({"b": [0, 1], "a": [1, 0]}), sm.SubsetAccuracy(outputs=["a", "b"])
    assert metric.empty().update(truth, truth.add_prefix("p_")).result() == 1
    assert metric.empty().update(truth.add_prefix("t_"), truth).result() == 1
    table = truth.join(truth.add_prefix("p_"))
    assert sm.evaluate(table, metric, y_true=["b", "a"], y_pred=["p_b", "p_a"]).result() == 1
    with pytest.raises(sm.InputError, match="another order"):
        metric.update(truth, truth.to_numpy())


def test_a_list_with_an_unknown_label_is_refused():
    metric = sm.MultiOutput(sm.Accuracy(), outputs=["a", "b"])
    with pytest.raises(sm.InputError, match="lacks 'z'"):
        metric.update([["a", "z"]], [["z", "a"]])
    for prediction, message in [(["z"], "lacks 'z'"), ([1, 0, 1], "has 2 outputs")]:
        with pytest.raises(sm.InputError, match=message):
            sm.Monitor(metric, 60, 60).log_prediction("x", prediction, time=1)


def test_values_without_labels():
    means = sm.MultiOutput(sm.Mean(), average=None).update(SCORES)
    assert means.result() == close(dict(enumerate(SCORES.mean(axis=0))))
    check_accumulator(sm.Grouped(means.empty()))


def test_river_prints_every_adapter():
    pytest.importorskip("river", reason="river is not installed")
    from streammetrics.integrations.river import to_river

    for metric, shown in [(sm.MAE(), "0.25"), (sm.Brier(), "0.0625")]:
        adapter = to_river(sm.MultiOutput(metric))
        adapter.update({"a": 1}, {"a": 0.75})
        assert repr(adapter).endswith(f": {shown}")


@pytest.mark.parametrize("spec", ["multi_output(roc_curve, average=None)", "elementwise(roc_auc)"])
def test_the_command_draws_curves(spec, tmp_path):
    (tmp_path / "a.jsonl").write_text(
        '{"y": [0, 1], "p": [0.2, 0.7]}\n{"y": [1, 0], "p": [1, 0]}\n'
    )
    command = ["eval", str(tmp_path / "a.jsonl"), "--true", "y", "--pred", "p", "-m", spec]
    assert main([*command, "--plot", str(tmp_path / "a.svg")]) == 0
    assert "false positive rate" in (tmp_path / "a.svg").read_text().lower()


def test_groups_merge_where_members_differ_in_their_labels():
    both = {own: sm.SubsetAccuracy(pos_label=own, threshold=0.5) for own in "ba"}
    grouped = sm.Grouped(sm.Collection(both))
    parts = [grouped.empty().update([["a", "b"]], [[0.9, 0.1]], group=own) for own in (1, 2)]
    assert sm.merge(parts).overall().result() == {"a": 1, "b": 0}
    check_accumulator(sm.Grouped(sm.Comparison(sm.Collection(both), ["old", "new"])))
