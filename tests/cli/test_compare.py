import gzip
import json
import os
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_rel

import streammetrics as sm
from streammetrics.cli.main import main
from tests.helpers import close, quietly

RNG = np.random.default_rng(0)
ROWS = 600
TRUTH = RNG.normal(size=ROWS)
FRAME = pd.DataFrame(
    {
        "y": TRUTH,
        "old": TRUTH + RNG.normal(0, 1, ROWS),
        "new": TRUTH + RNG.normal(0, 0.5, ROWS),
        "user": np.arange(ROWS) // 2,
        "shop": RNG.choice(["x", "z"], ROWS),
        "w": RNG.random(ROWS),
    }
)
BETTER = "--true", "y", "--pred", "old", "--pred", "new"
WORSE = "--true", "y", "--pred", "new", "--pred", "old"
MAE = "-m", "mae"


@pytest.fixture(autouse=True)
def _files(run):
    FRAME.to_parquet("all.parquet")
    FRAME[:250].to_csv("a.csv", index=False)
    FRAME[250:].to_csv("b.csv", index=False)


@pytest.fixture
def compare(run):
    return lambda *arguments: json.loads(run("compare", *map(str, arguments), "--json"))


@pytest.fixture
def gate(capsys):
    """The exit status and the verdict."""

    def gate(*arguments, max_drop):
        status = main([*arguments, f"--max-drop={max_drop}"])
        return status, capsys.readouterr().out.split("\n\n")[-1]

    return gate


def test_the_interval_is_close_to_the_paired_t_interval(compare):
    found = compare("all.parquet", *BETTER, *MAE, "--confidence", 0.9)
    old, new = ((FRAME[model] - FRAME.y).abs() for model in ("old", "new"))
    assert found["results"] == {
        "old": {"mae": close(old.mean())},
        "new": {"mae": close(new.mean())},
    }
    ends = pytest.approx(tuple(ttest_rel(new, old).confidence_interval(0.9)), abs=0.015)
    difference = found["differences"]["new"]["mae"]
    assert (difference["low"], difference["high"]) == ends
    assert list(difference) == ["value", "low", "high", "p_value"]


def test_keys_groups_and_weights_give_what_the_library_gives(compare):
    options = "--key", "user", "--by", "shop", "--weight", "w", "--confidence", 0.8
    found = compare("a.csv", "b.csv", *BETTER, *MAE, *options)
    expected = sm.Grouped(sm.Comparison(sm.MAE(), ["old", "new"]))
    expected.update(FRAME.y, FRAME[["old", "new"]], FRAME.w, group=FRAME.shop, key=FRAME.user)
    for part, scored in [(found, expected.overall()), (found["groups"]["z"], expected["z"])]:
        assert part["differences"] == {"new": {"mae": scored.differences(0.8)["new"]._asdict()}}


def test_jobs_order_names_and_merging_change_nothing(run):
    Path("c.csv.gz").write_bytes(gzip.compress(Path("a.csv").read_bytes()))
    whole = run("compare", "a.csv", "b.csv", *BETTER, *MAE, "--save", "whole.sm")
    run("compare", "b.csv", "c.csv.gz", *BETTER, *MAE, "--jobs", "2", "--save", "jobs.sm")
    for name in "ab":
        run("compare", f"{name}.csv", *BETTER, *MAE, "--save", f"{name}.sm")
    assert run("merge", "b.sm", "a.sm", "--save", "merged.sm") == run("show", "whole.sm") == whole
    assert sm.load("whole.sm") == sm.load("jobs.sm") == sm.load("merged.sm")
    assert "counted twice" in run("merge", "a.sm", "whole.sm", status=1)


def test_row_keys_do_not_depend_on_the_size_of_batches(compare, monkeypatch):
    expected = compare("a.csv", *BETTER, *MAE)
    monkeypatch.setattr("streammetrics.tables.formats.content.BLOCK_SIZE", 4000)
    assert compare("a.csv", *BETTER, *MAE) == expected


def test_files_of_one_row_spread_over_buckets(compare):
    for row in range(12):
        FRAME[row : row + 1].to_csv(f"{row}.csv")
    found = compare(*(f"{row}.csv" for row in range(12)), *BETTER, *MAE)
    assert found["differences"]["new"]["mae"]["low"] is not None


def test_merge_warns_of_different_keys(warned):
    warned("compare", "a.csv", *BETTER, *MAE, "--save", "a.sm")
    warned("compare", "b.csv", *BETTER, *MAE, "--key", "user", "--save", "b.sm")
    (warning,) = warned("merge", "a.sm", "b.sm")
    assert "no --key, but b.sm with --key user" in warning


def test_queries_are_keyed_by_their_id(compare):
    FRAME.assign(y=FRAME.y > 0).to_csv("q.csv")
    options = "q.csv", *BETTER, "-m", "ndcg", "--query", "user"
    assert compare(*options) == compare(*options, "--key", "user")
    assert compare(*options)["count"] == ROWS // 2


@pytest.mark.parametrize("metric", ["mae", "r2"])
def test_the_gate_minds_the_direction(gate, compare, metric):
    better, worse = (("all.parquet", *models, "-m", metric) for models in (BETTER, WORSE))
    difference = compare(*worse)["differences"]["old"][metric]
    least, most = sorted(abs(difference[end]) for end in ("low", "high"))
    assert gate("compare", *better, max_drop=0) == (
        0,
        "Passed: every interval rules out a loss above 0.\n"
        f"  {metric}: 600 rows cannot show a failure that is rarer than 3 in 600, however large "
        "it is.\n",
    )
    assert gate("compare", *worse, max_drop=most)[0] == 0
    for max_drop, reason in [(0, f"is at least {least:.4g}"), (most - 1e-9, "may be as large as")]:
        status, verdict = gate("compare", *worse, max_drop=max_drop)
        assert status == 3
        assert f"old, {metric}: the loss {reason}" in verdict


@pytest.mark.parametrize(
    ("rows", "options", "reason"),
    [
        ("", ["-m", "mae"], "no rows"),
        ("", ["-m", "mae", "--by", "y"], "no rows"),
        ("1,0.5,\n", ["-m", "mae", "--omit-missing"], "no rows"),
        (
            "1,0.5,0.6\n" * 99,
            ["-m", "brier", "-m", "roc_auc"],
            "roc_auc: the difference is undefined",
        ),
        ("1,0.5,0.6\n", ["-m", "mae"], "no interval"),
        ("1,1,1\n" * 5, ["-m", "accuracy"], "new, accuracy"),
    ],
    ids=range(6),
)
def test_the_gate_fails_without_evidence(gate, rows, options, reason):
    Path("few.csv").write_text(f"y,old,new\n{rows}")
    status, verdict = gate("compare", "few.csv", *BETTER, *options, max_drop=0.1)
    assert status == 3
    assert reason in verdict


def test_one_broken_group_fails_the_gate_of_a_saved_comparison(run, gate, capsys):
    broken = FRAME.index < 60
    FRAME.assign(new=FRAME.new + 2 * broken, shop=np.where(broken, "x\x1b[2J", "z")).to_csv("a.csv")
    assert gate("compare", "a.csv", *BETTER, *MAE, max_drop=0)[0] == 0
    assert "\x1b" not in run("compare", "a.csv", *BETTER, *MAE, "--by", "shop", "--save", "a.sm")
    status, verdict = gate("merge", "a.sm", max_drop=0)
    assert (status, verdict.count("\n"), "\x1b" in verdict) == (3, 2, False)
    assert main(["show", "a.sm", "--max-drop", "0", "--json"]) == 3
    printed = capsys.readouterr()
    assert json.loads(printed.out)["gate"]["failures"][0].startswith("In x\x1b[2J: new, mae")
    assert printed.err == verdict


def test_a_closed_ascii_pipe_does_not_change_the_verdict():
    reader, writer = os.pipe()
    os.close(reader)
    names = "--name", "é", "--name", "è"
    with os.fdopen(writer, "w", encoding="ascii") as pipe, redirect_stdout(pipe):
        assert main(["compare", "a.csv", *WORSE, *MAE, *names, "--max-drop", "0"]) == 3


def test_results_by_output_and_label(run, compare):
    rows = [
        {"y": [1, 0], "old": [1, 1], "new": [1, 0]},
        {"y": [0, 1], "old": [0, 1], "new": [0, 1]},
    ]
    Path("a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    spec = "multi_output(recall(average=none), average=none)"
    by_output = compare("a.jsonl", *BETTER, "-m", spec)["differences"]["new"][spec]
    assert by_output["1"]["0"]["value"] == 1
    assert f"{spec} [1] [0]  new" in run("compare", "a.jsonl", *BETTER, "-m", spec)


@pytest.mark.parametrize(
    ("hypotheses", "options", "names"),
    [
        (["v1/out", "v2/other"], [], ["out", "other"]),
        (["v1/out", "v2/out"], [], [str(Path("v1/out")), str(Path("v2/out"))]),
        (["out", "out"], [], ["out (1)", "out (2)"]),
        (["v1/out", "v2/out"], ["--name", "old", "--name", "new"], ["old", "new"]),
    ],
)
def test_files_name_their_models(compare, hypotheses, options, names):
    for path in map(Path, ["ref", *hypotheses]):
        path.parent.mkdir(exist_ok=True)
        path.write_text("we saw it\n")
    files = (f"--hypotheses={name}" for name in hypotheses)
    found = quietly(compare, "--references", "ref", *files, "-m", "chrf", *options)
    assert list(found["results"]) == names


def test_a_run_gains_nothing_by_skipping_a_query(compare, warned):
    Path("qrels").write_text("1 0 a 1\n2 0 a 1\n3 0 a 1\n")
    Path("old").write_text("1 Q0 a 1 1 x\n2 Q0 a 1 1 x\n2 Q0 b 1 2 x\n")
    Path("new").write_text("1 Q0 a 1 1 x\n9 Q0 a 1 1 x\n")
    options = "--qrels", "qrels", "--run", "old", "--run", "new", "-m", "mrr"
    found = compare(*options, "--omit-missing")
    assert (found["count"], found["skipped"], found["results"]["old"]) == (1, 1, {"mrr": 1})
    assert quietly(compare, *options)["results"] == {"old": {"mrr": 0.75}, "new": {"mrr": 0.5}}
    (warning,) = warned("compare", *options)
    assert "new lacks 1 of the queries that another run answers, such as '2'" in warning


def test_wmt22(compare, shared):
    names = "de-en.ref.A.txt.gz", "de-en.hyp.LT22.txt.gz", "de-en.hyp.Lan-Bridge.txt.gz"
    reference, old, new = paths = [shared / "data/translation" / name for name in names]
    found = compare(
        "--references", reference, "--hypotheses", old, "--hypotheses", new, "-m", "bleu"
    )
    lines = (gzip.decompress(path.read_bytes()).decode().split("\n")[:-1] for path in paths)
    frame = pd.DataFrame(dict(zip(["y", "a", "b"], lines, strict=True)))
    scored = sm.evaluate(frame, sm.BLEU(), y_true="y", y_pred={"old": "a", "new": "b"})
    for own in (found["differences"][new.name]["bleu"], scored.differences()["new"]._asdict()):
        assert (own["low"], own["high"]) == pytest.approx((0.0677, 0.0811), abs=0.002)


@pytest.mark.parametrize("options", [[], ["--by", "shop"]])
def test_plot(run, options):
    names = "--name", "$old", "--name", r"$\new$"
    run("compare", "a.csv", *BETTER, *MAE, *names, *options, "--plot", "out.svg")
    assert r"$\new$" in Path("out.svg").read_text().replace(r"\$", "$")


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("a.csv --true y --pred old -m mae", 1, "two or more models"),
        ("a.csv --true y --pred old --pred gone -m mae", 1, "no column 'gone'"),
        ("a.csv --true y --pred old --pred shop -m mae", 1, "row 2, column 'shop'"),
        ("a.csv --true y --pred old --pred new -m mae --name a", 1, "--name of its own"),
        ("a.csv --true y --pred old --pred new -m mean_error --max-drop 1", 1, "neither higher"),
        ("a.csv --true y --pred old --pred new -m confusion_matrix", 1, "number"),
        ("a.csv --true y --pred old --pred new -m mae --max-drop nan", 2, "finite number"),
        ("a.csv --true y --pred old --pred new -m mae --confidence 95", 2, "between 0 and 1"),
        ("--qrels a.csv --run a.csv --run b.csv -m mrr --key y", 1, "only tables"),
        ("--references a.csv --hypotheses a.csv --hypotheses b.csv -m chrf", 1, "no line 252"),
    ],
)
def test_an_error_is_one_message(run, arguments, status, message):
    (line,) = run("compare", *arguments.split(), status=status).splitlines()
    assert message in line


def test_only_a_comparison_has_a_gate(run):
    sm.MAE().save("plain.sm")
    assert "needs a comparison" in run("show", "plain.sm", "--max-drop", "0", status=1)
