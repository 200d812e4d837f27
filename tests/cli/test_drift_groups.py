"""Which groups `streammetrics drift` tests, and how each output names them."""

import csv
import json
from pathlib import Path

import pandas as pd
import pytest

from streammetrics.reports import charts
from tests.reports.pages import Page

COMMAND = "drift before.csv now.csv --column size --by country --by app"


def sizes(country, shift=0, rows=100):
    return pd.DataFrame({"country": country, "app": "ios", "size": range(shift, shift + rows)})


@pytest.fixture(autouse=True)
def _files(run):
    pd.concat([sizes("de"), sizes("fr"), sizes("gone", rows=10)]).to_csv("before.csv", index=False)
    now = pd.concat([sizes("de"), sizes("fr", 500), sizes("new", rows=20)], ignore_index=True)
    now.assign(size=now["size"].mask(now.index == 0)).to_csv("now.csv", index=False)


def test_groups_of_either_side_are_listed_with_all_their_rows(answer):
    groups = answer(COMMAND)["groups"]
    found = {name: (own["reference_count"], own["count"]) for name, own in groups.items()}
    counts = {"de": (100, 100), "fr": (100, 100), "gone": (10, 0), "new": (0, 20)}
    assert found == {json.dumps([name, "ios"]): own for name, own in counts.items()}


def test_the_table_counts_tested_groups_and_names_the_others(ran):
    heading, _, about_groups, drifted = ran(COMMAND)[1].split("\n\n")
    assert heading == "220 rows, against 210 before"
    assert about_groups.splitlines() == [
        "Groups tested: 2. Drifted columns: 1.",
        "Not tested, since one side lacks them: gone, ios; new, ios.",
    ]
    assert [line.split()[:4] for line in drifted.splitlines()[1:]] == [
        ["fr,", "ios", "size", "drifted"]
    ]


def test_the_page_leads_with_what_drifted(ran, monkeypatch):
    monkeypatch.setattr(charts, "_image", lambda panel, width: "")
    ran(f"{COMMAND} --html page.html")
    page = Page(Path("page.html").read_text("utf-8"))
    assert [(row[1], row[-1].partition(" (")[0]) for row in page.table("values")] == [
        ("(all rows)", "drifted"),
        ("fr, ios", "drifted"),
        ("de, ios", "no drift shown"),
        ("gone, ios", "not tested"),
        ("new, ios", "not tested"),
    ]
    assert "220 rows · 210 in the reference · 4 segments" in page.text
    assert "2 of 3 tested samples drifted" in page.text
    assert "2 segments not tested, since one side lacks them." in page.text


def test_saved_states_must_have_equally_many_keys(ran, refusal):
    ran("eval before.csv --pred size -m distribution --by country --save one.sm")
    ran("eval before.csv --pred size -m distribution --by country --by app --save two.sm")
    assert "different keys" in refusal("drift one.sm two.sm")
    header, *_, last = csv.reader(ran("drift two.sm two.sm --csv")[1].splitlines())
    assert (last[:2], header[2], len(header)) == (["gone", "ios"], "column", len(last))


def test_a_saved_states_skipped_rows_count_as_rows(answer):
    answer("eval now.csv --pred size -m distribution --omit-missing --save now.sm")
    assert answer("drift now.sm now.sm")["count"] == 220
