"""A gate passes, and an interval is narrow, only as far as the rows show it."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import streammetrics as sm
from tests.freeze import FOLDER
from tests.helpers import close, quietly
from tests.reports.pages import Page

RANDOM = np.random.default_rng(0)
TRUTH = np.arange(2000) % 2
ROWS = pd.DataFrame({"id": range(2000), "y": TRUTH, "pred": TRUTH})
AMOUNTS = ROWS.assign(pred=TRUTH ^ (RANDOM.random(2000) < 0.2), w=RANDOM.integers(100, 300, 2000))
GATE = "-m accuracy --max-drop 0.01"
WEIGHTED = "eval amounts.csv --true y --pred pred -m accuracy --weight w"


@pytest.fixture(autouse=True)
def _files(run):
    ROWS.to_csv("old.csv", index=False)
    ROWS.assign(pred=1 - TRUTH).to_csv("new.csv", index=False)
    AMOUNTS.to_csv("amounts.csv", index=False)


def test_a_file_for_each_model_is_joined_by_id(ran):
    status, _, message = ran(f"compare old.csv new.csv --true y --pred pred {GATE}")
    assert (status, "with --id" in message, "Repeat" in message) == (1, True, False)
    status, printed, _ = ran(f"compare old.csv new.csv --id id --true y --pred pred {GATE} --json")
    assert (status, json.loads(printed)["differences"]["new.csv"]["accuracy"]["value"]) == (3, -1)


@pytest.mark.parametrize(
    "models",
    [
        "old.csv new.csv --true y --pred pred --pred pred -m accuracy",
        "old.csv new.csv --true y --pred pred --pred PRED --name a --name b -m accuracy --jobs 2",
        "--references new.csv --hypotheses old.csv --hypotheses ./old.csv -m exact_match",
        "--qrels qrels --run run --run run -m mrr",
    ],
)
def test_a_model_against_itself_passes_no_gate(ran, models):
    Path("qrels").write_text("".join(f"{query} 0 a 1\n" for query in range(400)))
    Path("run").write_text("".join(f"{query} Q0 a 1 1 x\n" for query in range(400)))
    for command in (f"compare {models} --save state", "show state", "merge state --save state"):
        status, printed, messages = ran(f"{command} --max-drop 0.01")
        assert (status, messages.count("compared with itself")) == (3, 1)
        assert "read from the baseline's own input" in printed


def test_a_model_against_itself_is_noted_on_the_page_in_python_and_in_an_old_state(ran):
    ran("compare old.csv --true y --pred pred --pred pred -m accuracy --html page.html")
    assert "compared with itself" in Page(Path("page.html").read_text("utf-8")).text
    with pytest.warns(sm.InputWarning, match="compared with itself"):
        sm.evaluate(ROWS, sm.Accuracy(), y_true="y", y_pred={"a": "pred", "b": "pred"})
    Path("state").write_bytes((FOLDER / "v1/1540dd2/itself.state").read_bytes())
    assert ran("show state --max-drop 1")[0] == 3


@pytest.mark.parametrize(("name", "column"), [("copy", TRUTH), ("PRED", TRUTH | (ROWS.id == 0))])
def test_other_columns_pass_however_alike(ran, name, column):
    ROWS.assign(**{name: column.astype(int)}).to_csv("both.csv")
    status, _, messages = ran(f"compare both.csv --true y --pred pred --pred {name} {GATE}")
    assert (status, messages) == (0, "")


def test_the_gate_says_how_many_positives_it_needs(ran):
    def gate(positives):
        truth = np.arange(10 * positives) < positives
        old = RANDOM.normal(3 * truth)
        new = old + RANDOM.normal(0, 0.01, len(old))
        pd.DataFrame({"y": truth, "old": old, "new": new}).to_csv("scores.csv")
        return ran("compare scores.csv --true y --pred old --pred new -m roc_auc --max-drop 0.01")

    status, printed, _ = gate(20)
    assert status == 3
    assert "takes at least 300, or about 3,000 rows like these" in printed
    assert (gate(299)[0], gate(300)[0]) == (3, 0)


def test_the_kind_of_weight_decides_the_interval(ran):
    def interval(options):
        _, printed, messages = ran(f"{WEIGHTED} --interval --json {options}")
        return tuple(json.loads(printed)["intervals"]["accuracy"]), messages

    is_right, weights = AMOUNTS.y == AMOUNTS.pred, AMOUNTS.w
    wilson = stats.binomtest(weights[is_right].sum(), weights.sum()).proportion_ci(method="wilson")
    assert interval("--weight-kind count") == (close(tuple(wilson)), "")
    assert "--weight-kind importance" in interval("")[1]
    (low, high), messages = interval("--weight-kind importance")
    residuals = weights * (is_right - np.average(is_right, weights=weights))
    error = np.linalg.norm(residuals) / weights.sum()
    assert ((high - low) / 2, messages) == (pytest.approx(1.96 * error, rel=0.3), "")


def test_weights_are_warned_of_wherever_intervals_are_shown(ran):
    assert ran(f"{WEIGHTED} --save state")[2] == ""
    for command in (
        f"{WEIGHTED} --plot a.svg",
        "show state --interval",
        "show state --html a.html",
    ):
        assert ran(command)[2].count("--weight-kind importance") == 1
    assert "--weight-kind importance" in Page(Path("a.html").read_text("utf-8")).text
    for kind in ("count", "importance"):
        ran(f"{WEIGHTED} --weight-kind {kind} --save state")
        assert ran("show state --interval")[2] == ""


def test_weight_kind_needs_weights_and_leaves_abbreviations_alone(ran):
    plain = WEIGHTED.removesuffix(" --weight w")
    assert "needs --weight" in ran(f"{plain} --weight-kind count")[2]
    assert ran(f"{plain} --weig w") == ran(WEIGHTED) != ran(plain)


def test_estimated_quantiles_are_printed_with_bounds(ran):
    pd.DataFrame({"v": range(30_001)}).to_csv("values.csv")
    summary = sm.Distribution().update(range(30_001)).result()
    low, high = summary.bounds["max"]
    assert low <= 30_000 <= high
    command = "eval values.csv --pred v -m distribution"
    printed = str(summary), repr(summary), ran(command)[1], ran(f"{command} --csv --html a.html")[1]
    assert all(repr(low) in text for text in printed)
    assert Page(Path("a.html").read_text("utf-8")).table("statistic", "value", "bound_low")
    assert "bounds" not in str(sm.Distribution().update(range(9)).result())


def test_a_checkpoint_is_shown_with_its_lag(ran):
    """One prediction in four is right, and only those get a label."""
    monitor = sm.Monitor(sm.Precision(), 3600, 60, timeout=1800, default_label=0)
    for id in range(7200):
        monitor.log_prediction(id, 1, time=id)
        if id % 4 == 0:
            monitor.log_label(id, 1, time=id)
    monitor.save("state")
    for command in ("show state", "merge state --save merged", "show merged"):
        assert json.loads(ran(f"{command} --json")[1])["results"] == {"precision": 0.25}
    for load in (lambda: sm.load("state"), lambda: sm.from_bytes(Path("state").read_bytes())):
        with pytest.warns(sm.InputWarning, match=r"Monitor.load\(path\).snapshot\(\)"):
            assert load().result()["all"] > 0.3
    assert sm.Monitor.load("state").snapshot().result() == {"all": 0.25}


def test_metadata_of_a_program_is_no_checkpoint(ran):
    sm.MAE().update(1, 3).save("state", metadata={"monitor": "prices"})
    assert json.loads(ran("show state --json")[1])["results"] == {"mae": sm.load("state").result()}


def test_partitions_that_were_scored_apart_merge(ran):
    for name in ("09", "10", "fw.crc"):
        Path(f"all/month={name}").mkdir(parents=True)
        Path(f"all/month={name}/a.csv").write_text(f"y,p\n0,{len(name)}\n")
        ran(f"eval all/month={name} --true y --pred p --by month -m mae --save {name}")
    ran("eval all --true y --pred p --by month -m mae --save whole")
    assert quietly(ran, "merge 10 fw.crc 09 --save merged")[0] == 0
    assert list(sm.load("whole")) == ["09", "10", "fw.crc"]
    assert (sm.load("merged"), list(sm.load("10"))) == (sm.load("whole"), [10])
