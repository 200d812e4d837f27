"""Ready-made scores, lists in cells, means of groups, and thresholds."""

import csv
import json
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import streammetrics as sm
from tests.helpers import close

SAMPLES = [
    {"target": "Paris", "resps": [["Paris"]], "filtered": ["Paris"], "logs": [-1, -2, -0.5]},
    {"target": "Rome", "resps": [["Milan"]], "filtered": ["Milan"], "logs": [-3]},
]


def results(run, *arguments):
    return json.loads(run(*arguments, "--json"))


@pytest.fixture(params=["jsonl", "parquet"])
def samples(request, run):
    frame = pd.DataFrame(SAMPLES)
    frame.to_json("samples.jsonl", orient="records", lines=True)
    frame.to_parquet("samples.parquet")
    return f"samples.{request.param}"


@pytest.fixture
def graded(run):
    random = np.random.default_rng(0)
    tasks = np.repeat(["law", "maths"], [3000, 1000])
    old = random.random(4000) < np.where(tasks == "law", 0.9, 0.5)
    frame = pd.DataFrame({"task": tasks, "old": old, "same": old})
    frame = frame.assign(same=old ^ (np.arange(4000) < 2), worse=old & (random.random(4000) < 0.9))
    frame.to_csv("graded.csv", index=False)
    return frame


@pytest.mark.parametrize("column", ["resps.0.0", "resps.0", "resps", "filtered.0", "filtered"])
def test_a_hypothesis_in_a_list(run, samples, column):
    scored = results(
        run, "eval", samples, "--true", "target", "--pred", column, "-m", "exact_match"
    )
    assert scored["results"] == {"exact_match": 0.5}


def test_elements_and_whole_lists(run, samples):
    scored = results(run, "eval", samples, "--pred", "logs", "-m", "log_prob_perplexity")
    assert scored["results"]["log_prob_perplexity"] == close(math.exp(6.5 / 4))
    assert results(run, "eval", samples, "--pred", "logs.0", "-m", "mean")["results"]["mean"] == -2
    second = "eval", samples, "--pred", "logs.1", "-m", "mean"
    assert "row 2" in run(*second, status=1)
    assert results(run, *second, "--omit-missing")["skipped"] == 1


def test_a_column_of_numbers_is_a_row_each(run):
    Path("tokens.csv").write_text("p\n-1\n-2\n")
    scored = results(run, "eval", "tokens.csv", "--pred", "p", "-m", "log_prob_perplexity")
    assert (scored["count"], *scored["results"].values()) == (2, close(math.exp(1.5)))


def test_attempts_are_gathered_by_problem(run):
    Path("tries.csv").write_text("task,passed\n" + "a,True\n" + "a,False\n" * 3 + "b,False\n" * 4)
    command = "eval", "tries.csv", "--pred", "passed", "-m", "pass_at_k(2)"
    assert "(--query)" in run(*command, status=1)
    assert results(run, *command, "--query", "task")["results"] == {"pass_at_k(2)": 0.25}


def test_pairs_from_two_columns(run):
    Path("f.csv").write_text("y,low,high\n1,0,2\n5,2,4\n")
    metrics = "-m", "interval_coverage", "-m", "interval_score(0.2)"
    scored = results(
        run, "eval", "f.csv", "--true", "y", "--pred", "low", "--pred", "high", *metrics
    )
    assert list(scored["results"].values()) == [0.5, 7]
    scored = results(run, "eval", "f.csv", "--pred", "y", "--pred", "high", "-m", "ratio")
    assert scored["results"] == {"ratio": 1}


def test_ready_made_scores_are_gated(run, graded):
    gate = "compare", "graded.csv", "--max-drop", "0.01", "--pred", "old", "--pred"
    assert "use -m mean_score" in run(*gate, "same", "-m", "mean", status=1)
    run(*gate, "same", "-m", "mean_score")
    run(*gate, "worse", "-m", "mean_score", status=3)
    run(*gate, "worse", "-m", "mean_score(higher_is_better=false)")


def test_the_mean_of_groups(run, graded):
    command = "eval", "graded.csv", "--pred", "old", "-m", "mean_score", "--by", "task", "--mean"
    by_task = graded.groupby("task").old
    mean, error = by_task.mean().mean(), math.hypot(*by_task.sem()) / 2
    summary = results(run, *command, "--interval")
    assert summary["mean"].keys() == summary["groups"]["law"].keys()
    assert summary["mean"]["results"] == {"mean_score": close(mean)}
    ends = stats.norm.interval(0.95, mean, error)
    assert summary["mean"]["intervals"]["mean_score"] == pytest.approx(ends, abs=5e-4)
    assert run(*command).splitlines()[-1].split() == ["(mean)", "4,000", f"{mean:.6g}"]
    *_, last = csv.DictReader(run(*command, "--csv").splitlines())
    assert (last["task"], float(last["value"])) == ("(mean)", close(mean))
    assert "--by" in run(*command[:-3], "--mean", status=1)


def test_the_mean_of_differences(run, graded):
    models = "--pred", "old", "--pred", "worse"
    run("compare", "graded.csv", *models, "-m", "mean_score", "--by", "task", "--save", "s.sm")
    means = graded.groupby("task").mean().mean()
    loss = results(run, "show", "s.sm", "--mean")["mean"]["differences"]["worse"]["mean_score"]
    assert loss["value"] == close(means.worse - means.old)
    assert tuple(loss.values()) == sm.load("s.sm").mean_differences()["worse"]["mean_score"]


def test_operating_points_print_their_threshold(run):
    command = "eval", "a.csv", "--true", "y", "--pred", "p", "-m", "recall_at_precision(0.9)"
    assert "0.5 at threshold 0.9" in run(*command)
    assert results(run, *command)["thresholds"] == {"recall_at_precision(0.9)": 0.9}
    (row,) = csv.DictReader(run(*command, "--csv").splitlines())
    assert row["threshold"] == "0.9"


def test_abbreviations_keep_their_meaning(run):
    command = "eval", "a.csv", "--true", "y", "--pred", "p"
    assert run(*command, "--me", "roc_auc", "--i") == run(*command, "-m", "roc_auc", "--interval")


def test_problem_ids_that_start_again_in_each_task(run):
    rows = ["a,0,1", "a,0,0", "a,1,0", "a,1,0", "b,0,1", "b,0,1"]
    Path("tries.csv").write_text("\n".join(["task,doc,passed", *rows]))
    command = "eval", "tries.csv", "--pred", "passed", "-m", "pass_at_k(2)", "--query", "doc"
    assert "name the task's column as a query column too" in run(*command, status=1)
    assert results(run, *command, "--query", "task")["results"] == {"pass_at_k(2)": close(2 / 3)}


def test_a_merge_of_gathered_and_single_attempts_warns(run, warned):
    command = "--pred", "y", "-m", "pass_at_k(1)"
    run("eval", "a.csv", *command, "--query", "shop", "--save", "a.sm")
    run("eval", "b.csv", *command, "--save", "b.sm")
    assert "with no --query" in warned("merge", "a.sm", "b.sm")[0]


def test_a_truth_that_is_not_read_warns(warned):
    command = "eval", "a.csv", "--pred", "p", "-m", "mean_score"
    assert "--true) is ignored" in warned(*command, "--true", "y")[0]
    assert not warned(*command)


def test_two_columns_of_scores_are_two_models(run):
    options = "a.csv", "--pred", "p", "--pred", "y", "-m", "mean_score"
    assert "streammetrics compare" in run("eval", *options, status=1)
    run("compare", *options, "--save", "both.sm")
    compared = sm.load("both.sm").result()
    assert [compared[model]["mean_score"] for model in "py"] == close([1.9 / 3, 2 / 3])
