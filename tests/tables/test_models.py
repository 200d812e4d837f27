"""`y_pred={model: column}` must give what `Comparison.update` gives on the same values."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import streammetrics as sm
from streammetrics.errors import InputWarning

RNG = np.random.default_rng(0)
ROWS = 60
FRAME = pd.DataFrame(
    {
        "id": np.arange(ROWS) // 3,
        "y": RNG.integers(0, 2, ROWS),
        "a": RNG.integers(1, 64, ROWS) / 64,
        "b": RNG.integers(1, 64, ROWS) / 64,
        "w": RNG.integers(1, 4, ROWS),
        "shop": RNG.choice(["x", "z"], ROWS),
    }
)
MODELS = {"old": "a", "new": "b"}
PREDICTIONS = {"old": FRAME.a, "new": FRAME.b}


@pytest.fixture(params=["pandas", "polars", "csv", "jsonl", "parquet"])
def source(request, tmp_path):
    def source(frame):
        path = tmp_path / f"rows.{request.param}"
        match request.param:
            case "pandas":
                return frame
            case "polars":
                return pl.from_pandas(frame)
            case "csv":
                frame.to_csv(path, index=False)
            case "jsonl":
                frame.to_json(path, orient="records", lines=True)
            case "parquet":
                frame.to_parquet(path)
        return path

    return source


def compared(metric):
    return sm.Comparison(metric, list(MODELS))


def test_weights_groups_and_keys(source):
    columns = {"y_true": "y", "y_pred": MODELS, "sample_weight": "w", "group": "shop", "key": "id"}
    expected = sm.Grouped(compared(sm.ROCAUC()))
    expected.update(FRAME.y, PREDICTIONS, FRAME.w, group=FRAME.shop, key=FRAME.id)
    for metric in (sm.ROCAUC(), sm.Grouped(sm.ROCAUC()), compared(sm.ROCAUC()), expected):
        assert sm.evaluate(source(FRAME), metric, **columns) == expected


@pytest.mark.parametrize("timed", [sm.TimeWindow, sm.Fading])
def test_the_comparison_goes_inside_what_takes_time(timed):
    settings = (10, 5) if timed is sm.TimeWindow else (10,)
    scored = sm.evaluate(FRAME, timed(sm.MAE(), *settings), y_true="y", y_pred=MODELS, time="id")
    expected = timed(compared(sm.MAE()), *settings)
    assert scored == expected.update(FRAME.y, PREDICTIONS, time=FRAME.id)


def test_the_metric_says_which_model_is_first():
    swapped = {"new": "b", "old": "a"}
    scored = sm.evaluate(FRAME, compared(sm.MAE()), y_true="y", y_pred=swapped)
    assert scored == compared(sm.MAE()).update(FRAME.y, PREDICTIONS)


def test_one_model_with_class_scores_and_one_with_labels(source):
    frame = pd.DataFrame({"y": ["cat", "dog"], "dog": 0.25, "cat": 0.75, "said": ["cat", "dog"]})
    y_pred = {"old": ["dog", "cat"], "new": "said"}
    scored = sm.evaluate(source(frame), sm.Accuracy(), y_true="y", y_pred=y_pred)
    assert scored.result() == {"old": 0.5, "new": 1}


def test_one_models_text_label_makes_all_labels_text(tmp_path):
    (tmp_path / "a.csv").write_text("y,a,b\n1,1,1\n2,2,other\n")
    scored = sm.evaluate(tmp_path / "a.csv", sm.Accuracy(), y_true="y", y_pred=MODELS)
    assert scored.result() == {"old": 1, "new": 0.5}


def test_text_with_several_references(source):
    frame = pd.DataFrame({"r": ["a b c"], "s": "a b d", "a": "a b d", "b": "007"})
    scored = sm.evaluate(source(frame), sm.ChrF(), y_true=["r", "s"], y_pred=MODELS)
    assert scored.result() == {"old": 1, "new": 0}


def test_queries(source):
    scored = sm.evaluate(source(FRAME), sm.NDCG(), y_true="y", y_pred=MODELS, query="id", key="id")
    y, a, b = (FRAME[name].to_numpy().reshape(-1, 3) for name in "yab")
    assert scored == compared(sm.NDCG()).update(y, {"old": a, "new": b}, key=range(len(y)))


def test_several_outputs(source):
    y_pred = {"old": ["a", "b"], "new": ["w", "y"]}
    scored = sm.evaluate(source(FRAME), sm.MultiOutput(sm.MAE()), y_true=["y", "w"], y_pred=y_pred)
    assert scored.result() == {
        model: sm.evaluate(FRAME, sm.MultiOutput(sm.MAE()), y_true=["y", "w"], y_pred=own).result()
        for model, own in y_pred.items()
    }


def test_a_missing_value_names_its_column_or_is_left_out_for_all(source):
    table = source(FRAME.assign(b=FRAME.b.mask(FRAME.index == 4)))
    with pytest.raises(sm.InputError, match=r"row [456], column 'b' is missing"):
        sm.evaluate(table, sm.MAE(), y_true="y", y_pred=MODELS)
    scored = sm.evaluate(table, sm.MAE(nan_policy="omit"), y_true="y", y_pred=MODELS)
    assert scored.result()["old"] == pytest.approx((FRAME.y - FRAME.a).abs().drop(4).mean())


def test_each_model_is_checked_for_mistakes():
    frame = pd.DataFrame({"y": ["cat"], "a": [{"cat": 1.0}], "b": [{"label": 1.0}]})
    with pytest.warns(InputWarning, match="column 'b' holds dicts with the keys"):
        sm.evaluate(frame, sm.Accuracy(), y_true="y", y_pred=MODELS)


@pytest.mark.parametrize(
    ("metric", "y_pred", "message"),
    [
        (compared(sm.MAE()), "a", r"Pass \{model: column\}"),
        (compared(sm.MAE()), {"old": "a", "other": "b"}, "just those models"),
        (sm.MAE(), {"old": "a", "new": None}, r"y_pred\['new'\] is None"),
        (sm.MAE(), {"old": "a"}, "models"),
        (sm.NDCG(), {"old": "a", "new": ["a", "b"]}, "one column"),
    ],
)
def test_refusals(metric, y_pred, message):
    with pytest.raises(sm.SettingError, match=message):
        sm.evaluate(FRAME, metric, y_true="y", y_pred=y_pred)
