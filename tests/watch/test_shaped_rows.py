"""Metrics of vectors, and those that need no labels."""

import json
from pathlib import Path

import pytest

from streammetrics.cli.main import main
from tests.helpers import close
from tests.watch.conftest import COMMAND, append

UNLABELLED = [word for word in COMMAND if word not in ("--true", "y")]


def test_a_vector_in_several_fields_waits_in_a_checkpoint(once):
    flags, metric = ("--pred", "high"), "interval_score(0.2)"
    append("a.jsonl", {"id": 1, "p": 0, "high": 2, "t": 0}, {"id": 2, "p": 2, "high": 4, "t": 1})
    append("a.jsonl", {"id": 3, "high": 4, "t": 2}, {"id": 1, "y": 1, "t": 3})
    first = once(*flags, metric=metric)
    assert first.result["results"] == {metric: 2}
    assert "line 3: field 'p, high'" in first.messages
    append("a.jsonl", {"id": 2, "y": 5, "t": 4})
    assert once(*flags, metric=metric).result["results"] == {metric: close(7)}


def test_a_truth_in_several_fields(once):
    append("a.jsonl", {"id": 1, "p": 7, "t": 0}, {"id": 1, "y": 10, "scale": 2, "t": 1})
    assert once("--true", "scale", metric="mase").result["results"] == {"mase": 1.5}


@pytest.mark.filterwarnings("always")
def test_other_metrics_take_the_last_field(once):
    append("a.jsonl", {"id": 1, "p": 0, "other": 1, "y": 1, "t": 0})
    outcome = once("--pred", "other")
    assert outcome.result["results"] == {"accuracy": 1}
    assert "--pred takes one value, so p is ignored" in outcome.messages


def test_ready_made_scores_wait_for_no_label(capsys):
    append("a.jsonl", *({"id": id, "p": id / 4, "t": id} for id in range(4)), {"id": 9, "t": 5})
    assert main([*UNLABELLED, "-m", "mean_score", "--once", "--json"]) == 0
    printed = capsys.readouterr()
    assert json.loads(printed.out)["results"] == {"mean_score": 0.375}
    assert "line 5: it has no 'p'" in printed.err


@pytest.mark.parametrize("flags", ["-m mae", "-m mean_score --default-label 0"])
def test_labels_need_their_field(capsys, flags):
    assert main([*UNLABELLED, *flags.split(), "--once"]) == 1
    assert "with --true" in capsys.readouterr().err


def test_vectors_have_no_drift(once):
    Path("old.csv").write_text("p,high,y\n" + "".join(f"{i},{i + 2},1\n" for i in range(200)))
    append(
        "a.jsonl", *({"id": i, "p": i + 500, "high": i + 502, "y": 1, "t": i} for i in range(200))
    )
    flags = "--pred", "high", "--reference", "old.csv"
    assert "-m distribution" in once(*flags, metric="interval_coverage", status=1)
    assert "predictions: drifted" in once("--reference", "old.csv", metric="distribution").messages
