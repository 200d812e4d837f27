import gzip
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sacrebleu
from sklearn.metrics import roc_auc_score

import streammetrics as sm
from streammetrics.cli.main import main
from streammetrics.cli.specs import parse_metric
from tests import catalog
from tests.freeze import filled
from tests.helpers import close

COLUMNS = "--true", "y", "--pred", "p"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs the command in a folder with two small files, and returns what it printed."""
    monkeypatch.chdir(tmp_path)
    Path("a.csv").write_text("y,p,shop\n1,0.9,x\n0,0.6,x\n1,0.4,z\n")
    Path("b.csv").write_text("y,p,shop\n0,0.1,z\n1,,z\n")

    def run(*arguments, status=0):
        try:
            assert main(arguments) == status
        except SystemExit as stop:
            assert stop.code == status  # noqa: PT017
        printed = capsys.readouterr()
        return printed.err if status else printed.out

    return run


def test_json(run):
    metrics = "-m", "roc_auc", "-m", "F1(threshold=0.5, average=None)", "-m", "adjusted_r2(9)"
    assert json.loads(
        run("eval", "a.csv", "b.csv", *COLUMNS, *metrics, "--omit-missing", "--json")
    ) == {
        "count": 4,
        "skipped": 1,
        "results": {"roc_auc": 0.75, metrics[3]: {"0": 0.5, "1": 0.5}, "adjusted_r2(9)": None},
    }


def test_a_table_by_group(run):
    assert run(
        "eval", "a.csv", *COLUMNS, "-m", "roc_auc", "-m", "mae", "--by", "shop"
    ).splitlines() == [
        "3 rows",
        "",
        "group  rows    roc_auc       mae",
        "x         2          1      0.35",
        "z         1  undefined       0.6",
        "(all)     3        0.5  0.433333",
    ]
    gap = "demographic_parity(threshold=0.5)"
    run("eval", "a.csv", *COLUMNS, "-m", gap, "--by", "shop", "--save", "gap.sm")
    assert json.loads(run("show", "gap.sm", "--json"))["results"] == {gap: 1}


def test_bounds_show_where_a_result_is_not_exact(run):
    frame = pd.DataFrame({"y": np.arange(20_000) % 2, "p": np.random.default_rng(0).random(20_000)})
    frame.to_parquet("big.parquet")
    assert "(bounds 0." in run("eval", "big.parquet", *COLUMNS, "-m", "roc_auc", "--save", "big.sm")
    low, high = json.loads(run("show", "big.sm", "--json"))["bounds"]["roc_auc"]
    assert low < roc_auc_score(frame.y, frame.p) < high


def test_merge_equals_one_pass_and_counts_nothing_twice(run):
    options = *COLUMNS, "-m", "log_loss", "--omit-missing"
    Path("renamed.csv.gz").write_bytes(gzip.compress(Path("a.csv").read_bytes()))
    for name in ("a.csv", "b.csv", "renamed.csv.gz"):
        run("eval", name, *options, "--save", f"{name[0]}.sm")
    run("eval", "a.csv", "b.csv", *options, "--jobs", "2", "--save", "both.sm")
    assert run("merge", "a.sm", "b.sm", "--save", "merged.sm") == run("show", "both.sm")
    assert sm.load("merged.sm") == sm.load("both.sm")
    assert "both cover renamed.csv.gz" in run("merge", "merged.sm", "r.sm", status=1)
    assert run("merge", "merged.sm", "r.sm", "--allow-duplicates").startswith("7 rows")


def test_shards_without_rows_are_no_duplicates(run):
    for name in "ef":
        Path(f"{name}.csv").write_text("y,p\n")
        run("eval", f"{name}.csv", *COLUMNS, "-m", "mae", "--save", f"{name}.sm")
    assert run("merge", "e.sm", "f.sm").startswith("0 rows")


def test_workers_agree_on_the_type_of_labels(run):
    Path("a.csv").write_text("y,p\n1,1\n")
    Path("b.csv").write_text("y,p\n1,other\n")
    printed = run("eval", "a.csv", "b.csv", *COLUMNS, "-m", "accuracy", "--jobs", "2", "--json")
    assert json.loads(printed)["results"] == {"accuracy": 0.5}


def test_line_aligned_text(run):
    said, meant = ["we saw the old\u2028boat", ""], ["we saw the old ship", "it sank"]
    Path("hyp").write_bytes(("\ufeff" + "\r\n".join(said) + "\r\n").encode())
    Path("ref").write_text("\n".join(meant) + "\n\n")
    arguments = "eval", "--references", "ref", "ref", "--hypotheses", "hyp", "-m", "bleu", "--json"
    expected = sacrebleu.corpus_bleu(said, [meant]).score / 100
    assert json.loads(run(*arguments))["results"]["bleu"] == close(expected)
    Path("hyp").write_text("one line\n")
    assert "hyp has no line 2, but ref has" in run(*arguments, status=1)


@pytest.mark.parametrize(("accumulator", "kind"), catalog.all_cases()[::3], ids=catalog.case_id)
def test_show_opens_any_state(run, accumulator, kind):
    state = filled(accumulator, kind)
    state.save("any.sm")
    assert run("show", "any.sm").startswith(f"{state.count} row")
    assert json.loads(run("show", "any.sm", "--json"))["count"] == state.count


@pytest.mark.parametrize(
    "options",
    [["-m", "mae"], ["-m", "roc_auc", "-m", "f1(threshold=0.5)"], ["-m", "brier", "--by", "shop"]],
)
def test_plot(run, options):
    run("eval", "a.csv", *COLUMNS, *options, "--plot", "out.png")
    assert Path("out.png").read_bytes().startswith(b"\x89PNG")


def test_list(run):
    listed = run("list")
    assert "f_beta(beta, *, nan_policy='raise'" in listed
    assert listed.count("\n    ") == len(catalog.public_classes(sm.Metric)) + 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["eval", "gone.csv", *COLUMNS, "-m", "mae"], "gone.csv: No such file"),
        (["eval", ".", *COLUMNS, "-m", "mae"], "not a regular file"),
        (["eval", "b.csv", *COLUMNS, "-m", "mae"], "b.csv, row 3, column 'p' is missing"),
        (["eval", "a.csv", "./a.csv", *COLUMNS, "-m", "mae"], "counted twice"),
        (["eval", "a.csv", "-m", "mae"], "--true and --pred"),
        (["eval", "a.csv", *COLUMNS, "-m", "rocc_auc"], "Did you mean roc_auc?"),
        (["eval", "a.csv", *COLUMNS, "-m", "f1(thresold=1)"], "thresold"),
        (["eval", "a.csv", *COLUMNS, "-m", "equalized_odds"], "needs --by"),
        (["eval", "a.csv", *COLUMNS, "-m", "mae", "--save", "a.csv"], "would be overwritten"),
        (["eval", "a.csv", *COLUMNS, "-m", "mae", "--save", "no/such.sm"], "folder"),
        (["eval", "a.csv", *COLUMNS, "-m", "mae", "--plot", "out.txt"], ".png"),
        (["eval", "a.csv", *COLUMNS, "-m", "mae", "--encoding", "hex"], "unknown"),
        (["eval", "a.csv", *COLUMNS, "-m", "mae", "--save", "b.csv"], "not a state"),
        (["eval", "b.csv", *COLUMNS, "-m", "mae"], "--omit-missing"),
        (["eval", "--references", "a.csv", "--hypotheses", "a.csv", "-m", "mae"], "not score text"),
        (["show", "a.csv"], "a.csv: This is not a streammetrics state"),
    ],
)
def test_an_error_is_one_message(run, arguments, message):
    (line,) = run(*arguments, status=1).splitlines()
    assert message in line


def test_a_usage_error_is_one_message(run):
    assert run("eval", status=2).count("\n") == 1


@pytest.mark.parametrize(
    "spec",
    [
        "f1(threshold=__import__('os').mkdir('made'))",
        "f1(**{'threshold': 1})",
        "f1(threshold=9**9**9)",
        "f1(threshold=1, threshold=2)",
        "f1.__class__",
        "f1(labels=" + "[" * 5000,
        "f1(threshold=" + "-" * 50_000 + "1)",
        "f1\0",
        "grouped(mae)",
        "",
    ],
    ids=lambda spec: repr(spec[:25]),
)
def test_settings_are_parsed_never_evaluated(spec):
    with pytest.raises(sm.SettingError):
        parse_metric(spec)


def test_spellings_of_a_metric():
    assert parse_metric(" FBeta(2, average=macro, labels=[-1, 1]) ") == sm.FBeta(
        2, average="macro", labels=[-1, 1]
    )
    assert parse_metric("rouge_2(stem=true)") == sm.RougeN(2, stem=True)


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs a pseudo-terminal")
def test_the_installed_command_shows_progress_only_on_a_terminal(run):
    import termios

    program = shutil.which("streammetrics", path=Path(sys.executable).parent)
    command = [program, "eval", "a.csv", *COLUMNS, "-m", "mae"]
    assert subprocess.run(command, capture_output=True, check=True).stderr == b""
    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=terminal, check=True)
    assert b"%|" in os.read(screen, 1000)
    os.close(screen)
    os.close(terminal)
