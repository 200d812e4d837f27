"""`--history`, `streammetrics history` and its server."""

import re
import shutil
import subprocess
import sys
import urllib.error
import urllib.request
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk

import streammetrics as sm
from streammetrics.history.answers import Budget, reading
from streammetrics.history.question import Question
from tests.decisions.change_simulations import fraud_month
from tests.reports.pages import MARKUP, Page

MONTH = pd.DataFrame(fraud_month(np.random.default_rng(0)))
CONFIG = "true = 'y'\npred = 'p'\nmetric = 'roc_auc'\ntime = 'day'\nevery = 'day'\nby = 'country'"
EVAL = "eval --config fraud.toml"
DAY = "logs/day=2026-06-25"


@pytest.fixture(autouse=True)
def _files(run):
    MONTH.to_parquet("logs", partition_cols=["day"])
    Path("fraud.toml").write_text(CONFIG)


def auc(rows):
    return pytest.approx(sk.roc_auc_score(rows.y, rows.p), abs=1e-4)


def test_a_corrected_day_replaces_the_old_one(ran, answer):
    rows = MONTH[MONTH.day == "2026-06-25"]
    rows[:100].to_csv("partial.csv")
    assert "replaces nothing" in ran(f"{EVAL} partial.csv --history h.db --as 25")[2]
    assert "replaces 100 rows of 2026-06-25" in ran(f"{EVAL} {DAY} --history h.db --as 25")[2]
    answer(f"{EVAL} logs/day=2026-06-26 --history h.db --as 26")
    found = answer("history h.db --start 2026-06-25 --stop 2026-06-26 --where country=br -m auc")
    assert found["results"] == {"roc_auc": auc(rows[rows.country == "br"])}
    assert found["count"] == (rows.country == "br").sum()


def test_every_output_is_that_of_eval(ran):
    ran(f"{EVAL} logs --history h.db --as june")
    for options in (
        "--every week",
        "--every week --csv --interval",
        "--every day --json --explain",
    ):
        assert ran(f"history h.db --by country {options}")[1] == ran(f"{EVAL} logs {options}")[1]
    assert ran("history h.db --by country --require 'roc_auc>=0.85'")[0] == 3
    assert ran("history h.db --where country=de --where country=fr --require 'auc>=0.85'")[0] == 0


def test_a_change_is_explained_in_text_in_json_and_on_the_page(ran, answer):
    sentence = "on 24 June. It fell in br. No fall was shown in the other five countries."
    assert sentence in ran(f"{EVAL} logs --explain --history h.db --as june")[1]
    assert "fell" not in ran(f"{EVAL} logs")[1]
    assert "takes 8 periods" in ran(f"{EVAL} {DAY} --explain")[1]
    command = "history h.db --every day --by country"
    assert sentence in ran(f"{command} --html page.html")[1]
    assert sentence in Page(Path("page.html").read_text("utf-8")).text
    found = answer(command)["explanation"]["roc_auc"]
    assert (found["at"], found["segments"][0]["group"]) == ("2026-06-24", "br")
    assert found["after"] == auc(MONTH[MONTH.day >= "2026-06-24"])


def test_a_file_that_is_stored_under_another_name_is_refused(answer, refusal):
    rows = answer(f"{EVAL} {DAY} --history h.db --as first")["count"]
    assert "under the name 'first'" in refusal(f"{EVAL} logs --history h.db --as second")
    assert answer("history h.db")["count"] == rows
    answer(f"{EVAL} {DAY} --history h.db --as second --allow-duplicates")
    assert answer("history h.db")["count"] == 2 * rows


def test_other_columns_draw_a_warning(ran, answer):
    MONTH[:500].rename(columns={"p": "q"}).to_csv("renamed.csv")
    answer(f"{EVAL} {DAY} --history h.db --as first")
    command = f"{EVAL} renamed.csv --pred q --history h.db --as second"
    assert "'first' was scored with --pred p, but this one with --pred q" in ran(command)[2]
    assert "mixes different columns" in ran("history h.db")[2]
    answer(f"{command} --ignore-columns")
    answer("history h.db --ignore-columns")


def test_comparisons_are_stored_and_gated(ran):
    MONTH.assign(q=MONTH.p**0.5).to_parquet("both.parquet")
    command = "compare both.parquet --config fraud.toml --pred p --pred q -m brier --every month"
    expected = ran(f"{command} --json --max-drop 0.01 --history h.db --as june")[:2]
    assert ran("history h.db --every month --by country --json --max-drop 0.01")[:2] == expected
    assert expected[0] == 3


def test_merge_points_to_a_history_and_stores_in_one(ran, answer, refusal):
    for name, rows in {"old": MONTH[:500], "new": MONTH[:900]}.items():
        rows.to_csv(f"{name}.csv")
        answer(f"{EVAL} {name}.csv --save {name}.sm")
    assert re.search("both hold the period 2026-06-.*--history", ran("merge old.sm new.sm")[2])
    assert answer("merge old.sm new.sm --allow-duplicates")["count"] == 1400
    for name in ("old", "new"):
        answer(f"merge {name}.sm --history h.db --as june")
    assert answer("history h.db")["count"] == 900
    answer(f"{EVAL} {DAY} --tz Europe/Berlin --save berlin.sm")
    assert "Score them all alike" in refusal("merge old.sm berlin.sm --history new.db --as a")
    sm.load("old.sm").save("python.sm")
    assert "History.put()" in refusal("merge python.sm --history new.db --as a")
    assert "taken to have days in UTC" in ran("merge python.sm --history h.db --as more")[2]
    assert answer("history h.db")["count"] == 1400


def test_a_saved_answer_is_not_stored_beside_its_own_rows(answer, refusal):
    answer(f"{EVAL} {DAY} --history h.db --as 25")
    answer("history h.db --every day --by country --save copy.sm")
    assert "counted twice" in refusal("merge copy.sm --history h.db --as copy")
    assert (
        answer("merge copy.sm --history new.db --as copy")["count"]
        == answer("history h.db")["count"]
    )


def test_several_files_are_read_as_one(answer, refusal):
    answer(f"{EVAL} {DAY} --history a.db --as 25")
    shutil.copy("a.db", "b.db")
    answer(f"{EVAL} logs/day=2026-06-26 --history b.db --as 26")
    both = MONTH[MONTH.day.isin(["2026-06-25", "2026-06-26"])]
    found = answer("history a.db b.db a.db")
    assert (found["count"], found["results"]["roc_auc"]) == (len(both), auc(both))
    answer(f"{EVAL} logs/day=2026-06-27 --history a.db --as 26")
    assert "different entries named '26'" in refusal("history a.db b.db")
    answer(f"{EVAL} {DAY} --history c.db --as again")
    assert "counted twice" in refusal("history a.db c.db")
    answer(f"{EVAL} {DAY} --every month --history months.db --as other")
    assert "keeps months" in refusal("history a.db months.db")


def test_entries_are_listed_pruned_and_deleted(ran, answer):
    name = "it's; DROP TABLE states"
    ran(f'{EVAL} logs --history h.db --as "{name}"')
    assert ran("history h.db --prune-before 2026-06-29")[1] == f"Deleted states: {28 * 6}.\n"
    rows = int((MONTH.day >= "2026-06-29").sum())
    entry = {"name": name, "first": "2026-06-29", "last": "2026-06-30", "states": 12, "rows": rows}
    assert answer("history h.db --list")["entries"] == [entry]
    assert name in ran("history h.db --list")[1]
    assert f"{rows:,} rows" in ran(f'history h.db --delete "{name}"')[1]
    assert ran("history h.db --list")[1] == "There are no entries.\n"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (f"{EVAL} logs --history h.db", "go together"),
        (f"{EVAL} logs --as a", "go together"),
        ("eval logs --true y --pred p -m mae --history h.db --as a", "--history needs --every"),
        (f"{EVAL} logs --tz Europe/Berlin --history h.db --as 25", "keeps days in UTC"),
        (f"{EVAL} logs --history fraud.toml --as a", "not a streammetrics history"),
        (f"{EVAL} logs --history h.db --as 25 --save h.db", "same file"),
        ("history h.db --save h.db", "would be overwritten"),
        ("history h.db --delete 25 --where country=br", "no effect with --delete"),
        ("history h.db --serve --html a.html", "no effect with --serve"),
        ("history h.db --list --min-rows 5", "--min-rows has no effect with --list"),
        ("history h.db --list --title June", "--title has no effect with --list"),
        ("history h.db --delete 25 --title June", "--title has no effect with --delete"),
        ("history h.db --list --require mae<=1", "--require has no effect with --list"),
        ("history h.db --explain", "needs --every"),
        ("history h.db --port 80", "need --serve"),
        ("history h.db --where br", "like country=br"),
        ("history h.db -m brier", "metrics: roc_auc"),
        ("history none.db --list", "no history at"),
    ],
)
def test_a_mistake_changes_nothing(answer, refusal, command, message):
    answer(f"{EVAL} {DAY} --history h.db --as 25")
    before = Path("h.db").read_bytes()
    assert message in refusal(command)
    assert Path("h.db").read_bytes() == before


@pytest.mark.parametrize("budget", [Budget(groups=179), Budget(seconds=-1)])
def test_the_work_of_a_question_is_bounded(ran, budget):
    ran(f"{EVAL} logs --history h.db --as june")
    with reading([Path("h.db")]) as files, pytest.raises(sm.LimitError, match="shorter range"):
        files.answer(Question(every="day", by=["country"]), budget)


@pytest.fixture
def served(ran):
    MONTH.replace({"it": MARKUP}).to_parquet("month.parquet")
    ran(f"{EVAL} month.parquet --history h.db --as june")
    before = Path("h.db").read_bytes()
    command = [sys.executable, "-m", "streammetrics", "history", "h.db", "--serve", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+/", server.stderr.readline())[0]
        finally:
            server.kill()
    assert Path("h.db").read_bytes() == before


def fetched(address, method="GET", **choices):
    request = urllib.request.Request(f"{address}?{urlencode(choices, doseq=True)}", method=method)
    try:
        response = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)
    except urllib.error.HTTPError as error:
        response = error
    with response:
        return response.status, Page(response.read().decode())


@pytest.mark.thorough
def test_the_server_answers_its_form_and_changes_nothing(served):
    status, page = fetched(served)
    assert (status, "AUC fell from" in page.text) == (200, True)
    assert list(page.fields) == ["start", "stop", "every", "by", "where", "metric"]
    choices = {"start": "2026-06-25", "stop": "2026-06-26", "where": f"country={MARKUP}"}
    status, page = fetched(served, **page.fields | {"every": ""} | choices)
    rows = MONTH[(MONTH.day == "2026-06-25") & (MONTH.country == "it")]
    assert f"{len(rows)} rows" in page.text
    assert f"{sk.roc_auc_score(rows.y, rows.p):.4f}" in page.text
    assert (status, choices.items() <= page.fields.items()) == (200, True)
    for name in ("start", "every", "by", "where", "metric", "delete"):
        status, page = fetched(served, **{name: MARKUP})
        assert (status, "form" in page.tags, "img" in page.tags) == (400, True, False)
    assert "inside the day" in fetched(served, start="2026-06-25T12:00")[1].text
    assert fetched(served, where=["country=br"] * 101)[0] == 400
    assert "Did you mean 'br'" in fetched(served, where="country=BR")[1].text
    assert fetched(served, "POST")[0] == 501
