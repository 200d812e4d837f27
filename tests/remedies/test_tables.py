"""Advice on tables and files."""

from pathlib import Path

import pytest
from sklearn import metrics as sk

import streammetrics as sm
from tests.remedies.cases import Case, each

TWO_DAYS = {"2024-03-01": 1, "2024-04-02": 3}
ITEMS = {"q": [1, 1, 2, 2], "y": [0, 1, 1, 0], "p": [0.9, 0.4, 0.8, 0.1]}
SHUFFLED = {name: column[::2] + column[1::2] for name, column in ITEMS.items()}
LISTS = {"y": [[1, 0]], "p": [[2, 1]]}
SIGMOIDS = {"y": [0, 1, 1, 0], "p1": [0.2, 0.9, 0.3, 0.4], "p0": [0.6, 0.3, 0.1, 0.9]}
MAIL = "y,p\nspam,spam\nham,spam\nspam,ham\nham,ham\nspam,spam\n"
IS_SPAM, FLAGGED = [1, 0, 1, 0, 1], [1, 1, 0, 0, 1]
ACCENTS = "y,p\nthé,thé\ncafé,thé\n"


def scored(table, metric, **options):
    """A table is a dict of columns, or the text or bytes of a CSV file."""

    def score():
        source = table
        if not isinstance(table, dict):
            source = Path("table.csv")
            source.write_bytes(table.encode() if isinstance(table, str) else table)
        return sm.evaluate(source, metric, **{"y_true": "y", "y_pred": "p"} | options).result()

    return score


def edit(advice, metric, before, after, expected):
    return Case(advice, scored(before, metric), scored(after, metric), expected)


def option(advice, table, metric, expected, before=None, **added):
    before = before or {}
    mistaken, followed = scored(table, metric, **before), scored(table, metric, **before | added)
    return Case(advice, mistaken, followed, expected)


def setting(advice, table, before, after, expected, **options):
    return Case(advice, scored(table, before, **options), scored(table, after, **options), expected)


def times(advice, first, second, time_format):
    table, by_day = f"y,p,t\n1,2,{first}\n1,4,{second}\n", {"time": "t", "every": "day"}
    return option(advice, table, sm.MAE(), TWO_DAYS, by_day, time_format=time_format)


CASES = [
    times('time_format="epoch_ms"', 1709251200 * 10**3, 1712016000 * 10**3, "epoch_ms"),
    times("likewise epoch_us", 1709251200 * 10**6, 1712016000 * 10**6, "epoch_us"),
    times("or epoch_ns", 1709251200 * 10**9, 1712016000 * 10**9, "epoch_ns"),
    times('time_format="%Y%m%d"', 20240301, 20240402, "%Y%m%d"),
    times('"%d/%m/%Y %H:%M" if the day', "01/03/2024 09:00", "02/04/2024 23:59", "%d/%m/%Y %H:%M"),
    times('"%m/%d/%Y %H:%M" if the month', "3/1/2024 9:00", "4/2/2024 23:59", "%m/%d/%Y %H:%M"),
    option(
        'To group by its days, pass every="day"',
        "y,p,t\n1,2,2024-03-01 09:00\n1,4,2024-04-02 23:59\n",
        sm.MAE(),
        TWO_DAYS,
        {"time": "t"},
        every="day",
    ),
    option(
        "To keep them, name their group with missing_group=",
        "y,p,g\n1,2,a\n1,4,\n",
        sm.MAE(),
        {"a": 1, "other": 3},
        {"group": "g"},
        missing_group="other",
    ),
    option("such as cp1252", ACCENTS.encode("cp1252"), sm.Accuracy(), 0.5, encoding="cp1252"),
    option("or utf-16", ACCENTS.encode("utf-16"), sm.Accuracy(), 0.5, encoding="utf-16"),
    option("name its query column", ITEMS, sm.MRR(), (1 / 2 + 1) / 2, query="q"),
    option(
        "compare them with y_pred={model: column}",
        SIGMOIDS,
        sm.ROCAUC(),
        {name: sk.roc_auc_score(SIGMOIDS["y"], SIGMOIDS[name]) for name in ("p0", "p1")},
        {"y_pred": ["p0", "p1"]},
        y_pred={"p0": "p0", "p1": "p1"},
    ),
    setting(
        "list each column's class in labels= on the metric, in order",
        SIGMOIDS,
        sm.ROCAUC(),
        sm.ROCAUC(labels=[1, 0]),
        sk.roc_auc_score(SIGMOIDS["y"], SIGMOIDS["p1"]),
        y_pred=["p1", "p0"],
    ),
    setting(
        "For named classes, set pos_label= to the positive one",
        MAIL,
        sm.F1(),
        sm.F1(pos_label="spam"),
        sk.f1_score(IS_SPAM, FLAGGED),
    ),
    setting(
        'or use average="macro"',
        MAIL,
        sm.F1(),
        sm.F1(average="macro"),
        sk.f1_score(IS_SPAM, FLAGGED, average="macro"),
    ),
    setting("lists='ids' for relevant and ranked", LISTS, sm.MRR(), sm.MRR(lists="ids"), 1 / 2),
    setting("lists='scores' for relevance", LISTS, sm.MRR(), sm.MRR(lists="scores"), 1),
    setting('Leave out ties="trec"', ITEMS, sm.MRR(ties="trec"), sm.MRR(), 0.75, query="q"),
    Case(
        "Sort the rows by query",
        scored(SHUFFLED, sm.MRR(), query="q"),
        scored(ITEMS, sm.MRR(), query="q"),
        0.75,
    ),
    Case(
        "Use a column for each reference or class",
        scored({"y": ["a", "b"], "p": ["{'a': 0.9, 'b': 0.1}"] * 2}, sm.Accuracy()),
        scored("y,b,a\na,0.1,0.9\nb,0.1,0.9\n", sm.Accuracy(), y_pred=["b", "a"]),
        0.5,
    ),
    edit(
        "Key it by label",
        sm.LogLoss(),
        {"y": [0, 1], "p": [{"neg": 0.9, "pos": 0.1}, {"neg": 0.3, "pos": 0.7}]},
        {"y": [0, 1], "p": [{0: 0.9, 1: 0.1}, {0: 0.3, 1: 0.7}]},
        sk.log_loss([0, 1], [0.1, 0.7]),
    ),
    edit(
        "Give both columns a numeric type",
        sm.Accuracy(),
        {"y": ["True", "False"], "p": ["1", "1"]},
        {"y": [True, False], "p": [1, 1]},
        0.5,
    ),
    edit(
        "Put quotes around cells that hold the separator",
        sm.Brier(),
        "y,p\n1,0,9\n0,0,2\n",
        'y,p\n1,"0,9"\n0,"0,2"\n',
        sk.brier_score_loss([1, 0], [0.9, 0.2]),
    ),
    edit(
        "add a separator at the start of the header",
        sm.MAE(),
        "y,p\nann,1,4\n",
        ",y,p\nann,1,4\n",
        3,
    ),
    edit("no thousands separators", sm.MAE(), 'y,p\n"1,234",900\n', "y,p\n1234,900\n", 334),
    edit("Leave out units", sm.MAE(), "y,p\n12 kg,9 kg\n", "y,p\n12,9\n", 3),
    edit("Rename all but one", sm.MAE(), "y,p,p\n1,2,9\n", "y,p,q\n1,2,9\n", 1),
    edit("spell them alike", sm.Accuracy(), "y,p\nCat,cat\na,b\n", "y,p\ncat,cat\na,b\n", 0.5),
    edit(
        "Name the classes alike in both",
        sm.Accuracy(),
        "y,p\nyes,1\nno,0\nno,1\n",
        "y,p\nyes,yes\nno,no\nno,yes\n",
        2 / 3,
    ),
    edit(
        "To count a blank answer as wrong instead, write a word such as blank",
        sm.Accuracy(),
        "y,p\na,a\nb,\n",
        "y,p\na,a\nb,blank\n",
        0.5,
    ),
]


@each(CASES)
def test_the_advice_gives_the_right_value(case, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert case.follow() == pytest.approx(case.expected, rel=1e-9)


def by_day(cell, **options):
    return scored({"y": [0], "p": [1], "t": [cell]}, sm.MAE(), time="t", every="day", **options)


@each(
    [
        edit("write 90% as 0.9", sm.Brier(), "y,p\n1,90%\n", "y,p\n1,0.9\n", 0.01),
        edit("add one at the header's end", sm.MAE(), "y,p\n1,3,\n", "y,p,\n1,3,\n", 2),
        Case(
            "list the real classes in labels=",
            scored("y,p\na,a\nb,b\nb,\n", sm.Recall(average="macro")),
            scored("y,p\na,a\nb,b\nb,blank\n", sm.Recall(average="macro", labels=["a", "b"])),
            0.75,
        ),
        Case(
            "leave the cell empty and omit such rows",
            scored("y,p\n0,0.1\n1,0.5\nunsure,0.9\n", sm.ROCAUC()),
            scored("y,p\n0,0.1\n1,0.5\n,0.9\n", sm.ROCAUC(nan_policy="omit")),
            1,
        ),
        *(
            Case(
                f'time_format="{pattern}"',
                by_day(cell),
                by_day(cell, time_format=pattern),
                {day: 1},
            )
            for cell, pattern, day in [(202411, "%Y%m", "2024-11-01"), (2024, "%Y", "2024-01-01")]
        ),
    ]
)
def test_advice_that_depends_on_what_a_cell_means(case, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert case.follow() == pytest.approx(case.expected)
