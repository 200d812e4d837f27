import gzip
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import sacrebleu
from sklearn.metrics import roc_auc_score

import streammetrics as sm
from streammetrics.cli.specs import parse_metric
from tests import catalog
from tests.freeze import filled
from tests.helpers import close

COLUMNS = "--true", "y", "--pred", "p"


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


def test_an_empty_file_beside_others_is_no_duplicate(run):
    Path("empty.csv").write_text("y,p\n")
    for name in "ab":
        options = *COLUMNS, "-m", "mae", "--omit-missing", "--save", f"{name}.sm"
        run("eval", f"{name}.csv", "empty.csv", *options)
    assert run("merge", "a.sm", "b.sm").startswith("4 rows")


@pytest.mark.parametrize("copy", [shutil.copy, os.link])
def test_eval_warns_of_one_content_under_two_names(warned, copy):
    copy("a.csv", "copy.csv")
    command = "eval", "a.csv", "copy.csv", *COLUMNS, "-m", "mae"
    (warning,) = warned(*command)
    assert "a.csv and copy.csv have the same content" in warning
    assert "--allow-duplicates" in warning
    assert not warned(*command, "--allow-duplicates")


def test_merge_warns_of_a_copied_state_from_python(warned):
    for name, error in [("one.sm", 1), ("copy.sm", 1), ("other.sm", 2)]:
        sm.MAE().update(0, error).save(name, metadata={"scored_columns": "a program's own"})
    assert not warned("merge", "one.sm", "other.sm", "--save", "both.sm")
    (warning,) = warned("merge", "both.sm", "copy.sm")
    assert "both.sm and copy.sm both cover" in warning
    assert not warned("merge", "both.sm", "copy.sm", "--allow-duplicates")


def test_merge_warns_of_hypotheses_scored_twice(warned):
    for name in ("hyp", "A", "B"):
        Path(name).write_text(f"we saw {name}\n")
    for order in ("AB", "BA"):
        warned("eval", "--references", *order, "--hypotheses", "hyp", "-m", "chrf", "--save", order)
    (warning,) = warned("merge", "AB", "BA")
    assert "both cover hyp" in warning


@pytest.mark.parametrize(
    ("options", "difference"),
    [
        ("--true y --pred q --by shop", "--pred p, but c.sm with --pred q"),
        ("--true q --pred p --by shop", "--true y, but c.sm with --true q"),
        ("--true y --pred p --by town", "--by shop, but c.sm with --by town"),
        ("--true y --pred p --by shop --weight q", "no --weight, but c.sm with --weight q"),
        ("--true Y --pred P --by Shop", None),
    ],
)
def test_merge_warns_of_different_columns(warned, options, difference):
    Path("c.csv").write_text("y,p,q,shop,town\n1,0.5,0.25,x,Ely\n")
    warned("eval", "a.csv", *COLUMNS, "--by", "shop", "-m", "mae", "--save", "a.sm")
    warned("eval", "c.csv", *options.split(), "-m", "mae", "--save", "c.sm")
    warned("merge", "a.sm", "--save", "merged.sm")
    found = warned("merge", "merged.sm", "c.sm")
    assert [difference in warning for warning in found] == ([True] if difference else [])
    assert not warned("merge", "merged.sm", "c.sm", "--ignore-columns")


def test_states_that_name_no_columns_still_merge(run):
    run("eval", "a.csv", *COLUMNS, "-m", "mae", "--save", "a.sm")
    old = sm.Collection({"mae": sm.MAE()}).update(0, 1)
    old.save("old.sm", metadata={"inputs": [["0" * 64, "old.csv"]], "name": None})
    assert run("merge", "old.sm", "a.sm").startswith("4 rows")


def test_merge_words_its_remedy_for_the_command_line(run):
    for name, metric in [("a.sm", "mae"), ("b.sm", "rmse")]:
        run("eval", "a.csv", *COLUMNS, "-m", metric, "--save", name)
    assert run("merge", "a.sm", "b.sm", status=1).endswith("the same options, in order.\n")


@pytest.mark.parametrize(
    ("arguments", "dropped"),
    [
        ("--references a.csv --hypotheses b.csv --hypotheses a.csv -m chrf", "b.csv"),
        ("a.csv --true y --pred p -m mae --weight y --weight p", "y"),
        ("a.csv --true y --pred p -m mae --save one.sm --save two.sm", "one.sm"),
        ("a.csv --true y --pred p -m mae --encoding utf-16 --encoding utf-8", "utf-16"),
    ],
)
def test_a_repeated_option_names_the_value_it_drops(warned, arguments, dropped):
    (warning,) = warned("eval", *arguments.split())
    assert f"takes one value, so {dropped} is ignored" in warning


def test_warnings_from_workers_are_printed_once(warned):
    for name, label in [("a.csv", 0), ("b.csv", 1)]:
        Path(name).write_text(f"y,old,new\n{label},0.9,0.8\n")
    options = "--true", "y", "--pred", "old", "--pred", "new", "-m", "roc_auc", "--jobs", "2"
    (warning,) = warned("eval", "a.csv", "b.csv", *options)
    assert warning.startswith("streammetrics: warning: a.csv, column 'old', 'new'")


def test_quotes_can_be_named(run):
    Path("a.csv").write_text('y,p\n"a,"a\nb,b\n"c,c\n')
    assert run("eval", "a.csv", *COLUMNS, "-m", "accuracy", "--quotes", "none").startswith("3 rows")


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
    ("options", "dots"),
    [
        (["-m", "mae"], [(0.1 + 0.6 + 0.6) / 3]),
        (["-m", "brier", "--by", "shop"], [(0.1**2 + 0.6**2) / 2, 0.6**2]),
    ],
)
def test_a_plot_has_a_dot_for_each_value(run, drawn, options, dots):
    run("eval", "a.csv", *COLUMNS, *options, "--plot", "out.png")
    (ax,) = drawn("out.png")
    assert (ax.get_title(), list(ax.lines[0].get_xdata())) == (options[1], close(dots))


def test_a_plot_has_the_curve_and_the_matrix_behind_the_metrics(run, drawn):
    run("eval", "a.csv", *COLUMNS, "-m", "roc_auc", "-m", "f1(threshold=0.5)", "--plot", "out.png")
    curve, matrix = drawn("out.png")
    assert (curve.get_title(), matrix.get_title()) == ("ROC curve", "confusion at 0.5")
    assert curve.lines[0].get_xydata().tolist() == [[0, 0], [0, 0.5], [1, 0.5], [1, 1]]
    assert matrix.images[0].get_array().tolist() == [[0, 1], [1, 1]]


def test_list(run):
    listed = run("list")
    assert "f_beta(beta, *, nan_policy='raise'" in listed
    assert listed.count("\n    ") == len(catalog.public_classes(sm.Metric)) + 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["eval", "gone.csv", *COLUMNS, "-m", "mae"], "gone.csv: No such file"),
        (["eval", "*.tsv", *COLUMNS, "-m", "mae"], "matches no data files"),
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


def test_watch_says_that_windows_lacks_its_locks(run, monkeypatch):
    flags = "--id id --pred p --true y --time t --length 1h --step 1m --state state -m mae --once"
    monkeypatch.setattr("streammetrics.cli.commands.sys", SimpleNamespace(platform="win32"))
    assert "Windows" in run("watch", ".", *flags.split(), status=1)


def test_too_many_options_are_refused(run):
    assert "over 25,000 options" in run("history", "h.db", *["--by=a"] * 25_001, status=1)


def test_two_dashes_can_be_a_value(answer):
    Path("c.csv").write_text("y,p,shop\n1,3,x\n1,6,\n")
    found = answer("eval c.csv --true y --pred p -m mae --by shop --missing-group=--")
    assert found["groups"]["--"]["results"] == {"mae": 5}
