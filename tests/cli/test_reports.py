"""Periods, intervals, CSV, the page, and what text metrics print."""

import io
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sacrebleu
from sklearn import metrics

import streammetrics as sm
from tests.helpers import close

RANDOM = np.random.default_rng(0)
TRUTH = RANDOM.integers(0, 2, 900)
LOGS = pd.DataFrame(
    {
        "y": TRUTH,
        "score": (RANDOM.random(900) + 0.4 * TRUTH) / 1.4,
        "ts": pd.date_range("2026-03-27 23:00", periods=900, freq="4min", tz="UTC"),
        "country": RANDOM.choice(["de", "fr"], 900),
        "user": np.arange(900) // 3,
    }
)
EVAL = "eval", "logs", "--true", "y", "--pred", "score"
DAILY = "--time", "ts", "--every", "day", "--tz", "Europe/Berlin", "--by", "country"


@pytest.fixture(autouse=True)
def _logs(run):
    nested = LOGS.assign(out=[{"score": score} for score in LOGS.score])
    nested.to_parquet("logs", partition_cols=["country"])


def test_a_folder_by_day_and_country(run):
    arguments = *EVAL[:-1], "out.score", "-m", "roc_auc", *DAILY, "--interval"
    table = pd.read_csv(io.StringIO(run(*arguments, "--csv", "--html", "report.html")))
    groups = LOGS.groupby([LOGS.ts.dt.tz_convert("Europe/Berlin").dt.date.astype(str), "country"])
    assert list(table)[:5] == ["ts", "country", "metric", "rows", "value"]
    assert list(zip(table.ts, table.country, strict=True)) == list(groups.groups)
    assert table.rows.tolist() == groups.size().tolist()
    assert table.value.tolist() == close([metrics.roc_auc_score(g.y, g.score) for _, g in groups])
    own = [sm.ROCAUC().update(g.y, g.score).interval() for _, g in groups]
    assert table[["interval_low", "interval_high"]].to_numpy() == close(np.array(own))
    assert "2026-03-29" in Path("report.html").read_text(encoding="utf-8")
    lines = run(*arguments).splitlines()
    assert lines[2].split() == ["ts", "country", "rows", "roc_auc", "95%", "interval"]
    assert lines[3].split()[:2] == ["2026-03-28", "de"]


def test_intervals_are_a_metrics_own_or_else_the_jackknifes(run):
    both = *EVAL, "-m", "roc_auc", "-m", "mae", "--interval", "--confidence", "0.9", "--json"
    printed = json.loads(run(*both))
    assert printed["confidence"] == 0.9
    assert printed["intervals"]["roc_auc"] == close(
        sm.ROCAUC().update(TRUTH, LOGS.score).interval(0.9)
    )
    errors = (LOGS.y - LOGS.score).abs()
    reach = 1.645 * errors.sem()
    assert printed["intervals"]["mae"] == pytest.approx(
        [errors.mean() - reach, errors.mean() + reach], abs=reach / 3
    )
    assert "bounds" not in printed
    keyed = sm.Jackknife(sm.ROCAUC()).update(TRUTH, LOGS.score, key=LOGS.user)
    assert json.loads(run(*both, "--key", "user"))["intervals"]["roc_auc"] == close(
        keyed.interval(0.9)
    )
    assert "intervals" not in json.loads(run(*EVAL, "-m", "roc_auc", "--json"))


def test_a_saved_state_reports_as_the_run_did(run):
    arguments = *EVAL, "-m", "roc_auc", "-m", "brier", *DAILY, "--interval"
    assert run(*arguments, "--save", "state") == run("show", "state", "--interval")
    assert run(*arguments, "--csv") == run("show", "state", "--interval", "--csv")


def test_a_metric_without_an_interval_is_named(run, warned):
    run(*EVAL, "-m", "brier", "-m", "roc_auc", "--save", "state")
    (warning,) = warned("show", "state", "--interval")
    assert "brier has no interval, since the state was saved without" in warning
    (warning,) = warned(*EVAL, "-m", "calibration_error", "--interval")
    assert "too biased" in warning


def test_shards_that_were_scored_differently(run, warned):
    for name, options in {"a": ["x"], "b": ["y"], "c": ["x", "--interval"]}.items():
        run(*EVAL, "-m", "mae", "--by", "country", "--save", name, "--missing-group", *options)
    (warning,) = warned("merge", "a", "b", "--allow-duplicates")
    assert "--missing-group x" in warning
    assert "--interval" in run("merge", "a", "c", "--allow-duplicates", status=1)


def test_a_zone_behind_utc_and_one_column_for_two_keys(run):
    options = "--time", "ts", "--every", "day", "--tz", "-05:00", "--by", "ts", "--csv"
    header, first, *_ = run(*EVAL, "-m", "mae", *options).splitlines()
    assert header.startswith("ts,ts (group),metric")
    assert first.startswith("2026-03-27,")


def test_an_interval_stands_apart_from_bounds(run):
    lines = run(*EVAL, "-m", "roc_auc(max_bins=256)", "--interval").splitlines()
    assert lines[2].split() == ["metric", "value", "95%", "interval"]
    assert lines[3].index("(bounds") < lines[3].rindex(")  0.") + 3 == lines[2].index("95%")


def test_bounds_that_are_far_narrower_than_the_interval_are_left_to_json(run):
    command = *EVAL, "-m", "roc_auc(max_bins=800)"
    assert "(bounds" in run(*command)
    assert "(bounds" not in run(*command, "--interval")
    assert "bounds" in json.loads(run(*command, "--interval", "--json"))
    assert "(bounds" not in run("compare", *command[1:], "--pred", "user")


def test_names_are_printed_as_they_are_unless_they_would_mislead(run):
    groups = ["東京\u3000本店", "می\u200cخواهم", "", " ", "a\x1bb"]
    sm.Grouped(sm.MAE()).update([0] * 5, [1] * 5, group=groups).save("named.sm")
    shown = {line.rsplit(maxsplit=2)[0] for line in run("show", "named.sm").split("\n")[3:8]}
    assert shown == {*groups[:2], "''", "' '", r"'a\x1bb'"}


def test_csv_keeps_text_as_text(run):
    names = ["=1+1", " @SUM(A1)", "-2+3", 'a,"b"', "x\r=y", "plain"]
    pd.DataFrame({"y": 1.0, "p": 3.0, "value": names}).to_parquet("odd.parquet")
    printed = run(
        "eval",
        "odd.parquet",
        "--true",
        "y",
        "--pred",
        "p",
        "-m",
        "mean_error",
        "--by",
        "value",
        "--csv",
    )
    table = pd.read_csv(io.StringIO(printed))
    assert set(table["value (group)"]) == {
        "'=1+1",
        "' @SUM(A1)",
        "'-2+3",
        'a,"b"',
        "x\n=y",
        "plain",
    }
    assert table.value.tolist() == [2] * 6


def test_csv_of_labels_fairness_and_no_rows(run):
    by_label = run(*EVAL, "-m", "recall(threshold=0.5, average=None)", "--csv")
    expected = metrics.recall_score(TRUTH, LOGS.score >= 0.5, average=None)
    assert pd.read_csv(io.StringIO(by_label), index_col="label").value.tolist() == close(expected)
    gap = run(
        *EVAL, "-m", "equalized_odds(threshold=0.5)", "--by", "country", "--csv", "--interval"
    )
    assert pd.read_csv(io.StringIO(gap)).metric.tolist() == ["equalized_odds(threshold=0.5)"]
    Path("none.csv").write_text("y,p,shop\n")
    no_rows = run(
        "eval", "none.csv", "--true", "y", "--pred", "p", "-m", "mae", "--by", "shop", "--csv"
    )
    assert no_rows == "shop,metric,rows,value\n"


def test_text_metrics_print_their_settings_and_details(run):
    reference, hypothesis = "we saw the old ship at dawn", "we saw the old boat at"
    Path("ref").write_text(reference)
    Path("hyp").write_text(hypothesis)
    arguments = "eval", "--references", "ref", "--hypotheses", "hyp", "-m", "bleu", "-m", "wer"
    printed = json.loads(run(*arguments, "--json"))
    assert printed["settings"]["bleu"]["tokenizer"] == "13a"
    expected = sacrebleu.corpus_bleu([hypothesis], [[reference]])
    assert printed["details"]["bleu"]["brevity_penalty"] == close(expected.bp)
    table = run(*arguments)
    assert "tokenizer='13a'" in table
    assert "substitutions=1, deletions=1, insertions=0" in table


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--every", "day"], "--every needs --time"),
        (["--time", "ts"], "--time needs --every"),
        (["--tz", "UTC"], "--tz needs --every"),
        (["--missing-group", "none"], "--missing-group needs --by"),
        (["--key", "user"], "--key needs --interval"),
        (["--html", "a.csv"], "must end in .html"),
    ],
)
def test_options_that_would_do_nothing_or_harm(run, options, message):
    assert message in run(*EVAL, "-m", "mae", *options, status=1)


def test_released_abbreviations_still_work(run):
    short = run("eval", "a.csv", "--t", "y", "--pred", "p", "--m=mae", "--e", "cp1252")
    assert short == run("eval", "a.csv", "--true", "y", "--pred", "p", "-m", "mae")


def test_output_survives_a_cp1252_pipe(run):
    Path("cats.csv").write_text("y,p,name\n1,2,猫\n1,2,é\n", encoding="utf-8")
    arguments = "eval", "cats.csv", "--true", "y", "--pred", "p", "-m", "mae", "--by", "name"
    printed = subprocess.check_output(
        [sys.executable, "-m", "streammetrics", *arguments],
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
    ).decode("cp1252")
    assert "é" in printed
    assert "\\u732b" in printed
