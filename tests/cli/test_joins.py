"""Truth in other files, a file for each model, and SQL, against pandas and scikit-learn."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk

from tests.helpers import close
from tests.reports.pages import MARKUP, Page

RANDOM = np.random.default_rng(0)
FRAUD = (
    "eval predictions/ --truth chargebacks.csv --id order --true fraud --pred score "
    "--default-label 0 --repeats last -m roc_auc"
)
COMMAND = [sys.executable, "-m", "streammetrics"]


@pytest.fixture
def orders(run):
    """Two shards, a retry of part of one, and chargebacks of which two are for other orders."""
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"order": [f"o-{own:x}" for own in random.integers(0, 2**60, 2002)]})
    rows["fraud"] = ((random.random(2002) < 0.05) | (rows.index >= 2000)).astype(int)
    rows["score"] = 0.3 * rows.fraud + 0.7 * random.random(2002)
    shards = [rows[:1000], rows[1000:2000], rows[1900:2000].assign(score=random.random(100))]
    Path("predictions").mkdir()
    for number, shard in enumerate(shards):
        shard[["order", "score"]].to_parquet(f"predictions/{number}.parquet")
    rows[rows.fraud == 1][["order", "fraud"]].to_csv("chargebacks.csv", index=False)
    return pd.concat(shards).drop_duplicates("order", keep="last")


def test_chargebacks_are_joined_and_every_row_is_accounted_for(ran, orders):
    status, printed, messages = ran(f"{FRAUD} --json --html page.html")
    found, frauds = json.loads(printed), orders.fraud.sum()
    assert found["results"]["roc_auc"] == close(sk.roc_auc_score(orders.fraud, orders.score))
    counts = {"matched": frauds, "defaulted": 2000 - frauds, "omitted": 0, "repeated": 100}
    assert (status, found["join"]) == (0, counts | {"left_over": 2})
    assert "predictions lacks 2 of the" in messages
    assert "join: repeated" in Page(Path("page.html").read_text("utf-8")).text
    line = f"{frauds} matched, {2000 - frauds:,} defaulted, 0 omitted, 100 repeated, 2 left over"
    assert line in ran(FRAUD)[1]
    assert line in ran(f"{FRAUD} --csv")[2]


def test_a_retried_shard_is_not_counted_twice(refusal, orders):
    message = refusal(FRAUD.replace("--repeats last", ""))
    assert re.search(r"1\.parquet, row 901, and again in .*2\.parquet, row 1\.", message)


def test_a_file_for_each_model_is_compared_and_gated(ran, answer):
    old = pd.DataFrame({"doc_id": range(3000), "exact_match": RANDOM.random(3000) < 0.7})
    new = old.assign(exact_match=old.exact_match | (RANDOM.random(3000) < 0.1))
    for name, rows in {"old": old, "new": new.sample(frac=1)}.items():
        rows.astype(int).to_json(f"{name}.jsonl", orient="records", lines=True)
    options = "--id doc_id --pred exact_match -m mean_score --max-drop 0.01"
    found = answer(f"compare old.jsonl new.jsonl {options}")
    gain = new.exact_match.mean() - old.exact_match.mean()
    assert found["differences"]["new.jsonl"]["mean_score"]["value"] == close(gain)
    assert ran(f"compare new.jsonl old.jsonl {options}")[0] == 3
    status, _, messages = ran(f"compare old.jsonl ./old.jsonl {options}")
    assert (status, "compared with itself" in messages) == (3, True)


def test_an_id_that_one_model_lacks_is_omitted_and_not_left_over(answer):
    Path("old.csv").write_text("id,p\n1,1\n2,1\n3,1\n")
    Path("new.csv").write_text("id,p\n1,2\n2,3\n")
    Path("y.csv").write_text("id,y\n1,1\n2,1\n3,1\n")
    options = "--truth y.csv --id id --true y --pred p -m mae --omit-missing"
    counts = answer(f"compare old.csv new.csv {options}")["join"]
    assert (counts["matched"], counts["omitted"], counts["left_over"]) == (2, 1, 0)


def test_sql_filters_and_reshapes(answer):
    games = pd.DataFrame({"outcome": RANDOM.choice([0, 0.5, 1], 500), "p": RANDOM.random(500)})
    games.to_csv("games.csv", index=False)
    decided = games[games.outcome != 0.5]
    query = "select * from 'games.csv' where outcome <> 0.5"
    found = answer(f'eval --sql "{query}" --true outcome --pred p -m roc_auc')
    assert found["results"]["roc_auc"] == close(sk.roc_auc_score(decided.outcome, decided.p))
    Path("long.csv").write_text("id,y,model,p\n1,1,a,2\n1,1,b,4\n2,2,a,2\n2,2,b,3\n")
    query = "pivot 'long.csv' on model using first(p)"
    found = answer(f'compare --sql "{query}" --true y --pred a --pred b -m mae')
    assert found["results"] == {"a": {"mae": 0.5}, "b": {"mae": 2}}


def test_sql_spells_ids_alike(answer, refusal):
    Path("p.csv").write_text("id,p\norder-1,1\norder-2,2\n")
    Path("y.csv").write_text("id,y\n2,6\n1,1\n")
    options = "--truth y.csv --id id --true y --pred p -m mae"
    assert "with --sql" in refusal(f"eval p.csv {options}")
    query = "select replace(id, 'order-', '') as id, p from 'p.csv'"
    assert answer(f'eval --sql "{query}" {options}')["results"] == {"mae": 2}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--sql 'selec 1'", "--sql failed"),
        ("--sql ' '", "End it with a SELECT"),
        ("--sql 'select 1 as y, 2 as q'", "'p'"),
        ("--sql \"select 1 as y, error('late') as p\"", "late"),
        ("--sql 'select 1 as y, null::double as p'", "the result of --sql, row 1, column 'p'"),
        ("a.csv --sql 'select 1'", "takes the place of FILE"),
        ("a.csv --truth b.csv", "--truth needs --id"),
        ("a.csv --id shop --default-label 0", "--default-label needs --truth"),
        ("a.csv --all-queries", "needs --qrels"),
    ],
)
def test_what_cannot_be_scored_is_refused(refusal, options, message):
    assert message in refusal(f"eval {options} --true y --pred p -m mae")


def test_duckdb_may_not_download_extensions(answer):
    setting = "current_setting('autoinstall_known_extensions')::int"
    assert answer(f'eval --sql "select {setting} as p" --pred p -m mean')["results"] == {"mean": 0}


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.thorough
@pytest.mark.parametrize(
    ("query", "options"),
    [
        ("select range as id, 0 as p from range(300000000)", ["--id", "id"]),
        ("select range as p from range(20000000000)", []),
        ("select sum(hash(range)) as p from range(20000000000)", []),
    ],
)
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_a_query_or_join_and_removes_its_files(tmp_path, query, options, number):
    command = [*COMMAND, "eval", "--sql", query, "--pred", "p", "-m", "mean", *options]
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": str(tmp_path)}) as process:
        try:
            while process.poll() is None and not list(tmp_path.iterdir()):
                time.sleep(0.05)
            time.sleep(1)
            process.send_signal(number)
            assert process.wait(20) == 128 + number
        finally:
            process.kill()
    assert not list(tmp_path.iterdir())


ROWS = [{"id": "a", "y": 1, "p": 2}, {"id": "b", "y": 1, "p": 5}]


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    ("shape", "document"),
    [
        ("keyed by id", {row["id"]: {"y": row["y"], "p": row["p"]} for row in ROWS}),
        ("keyed by column and then by id", pd.DataFrame(ROWS).to_dict()),
        ("with a list for each column", pd.DataFrame(ROWS).to_dict("list")),
        ("with its rows under 'it'", {"model": "m", "it": ROWS}),
    ],
)
def test_the_remedy_for_one_json_object_makes_rows(refusal, answer, shape, document, indent):
    Path("it's.json").write_text(json.dumps(document, indent=indent))
    message = refusal("""eval "it's.json" --true y --pred p -m mae""")
    assert f"is one JSON object, {shape}." in message
    subprocess.run(message[message.index("jq -c") :], shell=True, check=True)
    assert answer("eval rows.jsonl --true y --pred p -m mae")["results"] == {"mae": 2.5}


def test_judged_queries_without_an_answer_are_counted_or_scored_as_zero(ran, answer):
    Path("qrels").write_text("1 0 a 1\n2 0 a 1\n3 0 a 1\n4 0 a 1\n")
    Path("run").write_text("1 Q0 a 1 1 mine\n")
    command = "eval --qrels qrels --run run -m map"
    assert "3 of the 4 judged" in ran(command)[1]
    assert answer(command)["results"] == {"map": 1}
    assert answer(f"{command} --all-queries")["results"] == {"map": 0.25}


@pytest.mark.parametrize("form", ["--csv", "--json"])
def test_data_is_printed_as_utf8_in_any_locale(run, form):
    Path("pets.csv").write_text("y,p,pet\n1,1,猫\n", "utf-8")
    arguments = ["eval", "pets.csv", "--true", "y", "--pred", "p", "--by", "pet", "-m", "mae", form]
    environment = os.environ | {"PYTHONIOENCODING": "ascii", "LC_ALL": "C"}
    printed = subprocess.check_output([*COMMAND, *arguments], env=environment).decode()
    assert "猫" in (json.loads(printed)["groups"] if form == "--json" else printed)


def test_a_title_names_the_page_as_text(run):
    command = "eval", "a.csv", "--true", "y", "--pred", "p", "-m", "mae", "--title", MARKUP
    run(*command, "--html", "page.html")
    assert MARKUP in Page(Path("page.html").read_text("utf-8")).text
    assert "needs --html" in run(*command, status=1)


def test_abbreviations_of_a_release_keep_their_meaning(answer):
    short = answer("eval a.csv --tru y --pr p --m mae --i --conf 0.8 --all")
    assert short == answer("eval a.csv --true y --pred p -m mae --interval --confidence 0.8")


@pytest.mark.thorough
@pytest.mark.parametrize("flags", ["--true i --pred n", "--true n --pred n --by i"])
def test_an_interval_of_sql_is_refused_by_a_process_without_pandas(flags):
    query = "select interval 1 day as i, 1 as n"
    command = [sys.executable, "-m", "streammetrics", "eval", "--sql", query, "-m", "mae"]
    ended = subprocess.run([*command, *flags.split()], capture_output=True, text=True, check=False)
    assert ended.returncode == 1
    assert "column 'i' has values that Python cannot hold (intervals" in ended.stderr


def test_an_interval_of_sql_is_scored_once_converted(answer):
    query = "select epoch(interval 1 minute) as seconds, 58 as p"
    found = answer(f"eval --sql '{query}' --true seconds --pred p -m mae")
    assert found["results"] == {"mae": 2}
