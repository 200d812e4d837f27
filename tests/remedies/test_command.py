"""Advice followed on the command line, with names typed as the message spells them."""

import json
from pathlib import Path

import pytest
from sklearn import metrics as sk

from streammetrics.cli.main import main

FILES = {
    "scores.csv": "y,p\n1,0.9\n0,0.6\n1,0.4\n1,0.7\n",
    "gaps.csv": "y,p\n1,3\n5,\n",
    "sales.csv": "y,p\n0,1\n4,2\n",
    "mail.csv": "y,p\nspam,spam\nham,spam\nham,ham\n",
    "grades.csv": "y,a,b,c\n1,0.7,0.2,0.1\n3,0.1,0.3,0.6\n",
    "digits.csv": "y,p\n1,1\n2,1\n",
    "rows.jsonl": '{"y": [1, 0], "p": [1, 1]}\n{"y": [0, 1], "p": [0, 1]}\n',
    "lists.jsonl": '{"y": [7], "p": [9, 7]}\n',
}


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs the command, and returns its only result, or its message if it must fail."""
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).write_text(text)

    def run(command, *, fails=False):
        assert main([*command.split(), "--json"]) == int(fails)
        printed = capsys.readouterr()
        if fails:
            return printed.err
        (result,) = json.loads(printed.out)["results"].values()
        return result

    return run


@pytest.mark.parametrize(
    ("table", "mistaken", "advice", "followed", "expected"),
    [
        ("scores.csv", "f1", "set threshold=0.5", "f1(threshold=0.5)", 2 / 3),
        ("gaps.csv", "mae", "pass --omit-missing", "mae --omit-missing", 2),
        ("sales.csv", "mape", "Use WAPE", "WAPE", 3 / 4),
        ("mail.csv", "precision", "set pos_label=", "precision(pos_label='spam')", 1 / 2),
        ("mail.csv", "recall", 'use average="macro"', 'recall(average="macro")', 3 / 4),
        ("rows.jsonl", "f1", "wrap it in Elementwise", "Elementwise(f1)", 4 / 5),
        ("rows.jsonl", "f1", "in MultiOutput", "MultiOutput(f1)", (1 + 2 / 3) / 2),
        ("lists.jsonl", "mrr", "lists='ids'", "mrr(lists='ids')", 1 / 2),
    ],
)
def test_the_advice_gives_the_right_value(run, table, mistaken, advice, followed, expected):
    command = f"eval {table} --true y --pred p -m"
    assert advice in run(f"{command} {mistaken}", fails=True)
    assert run(f"{command} {followed}") == pytest.approx(expected)


def test_labels_name_the_columns_of_class_scores(run):
    command = "eval grades.csv --true y --pred a --pred b --pred c -m log_loss"
    assert "Name the columns, in order, with labels=" in run(command, fails=True)
    expected = sk.log_loss([1, 3], [[0.7, 0.2, 0.1], [0.1, 0.3, 0.6]], labels=[1, 2, 3])
    assert run(f"{command}(labels=[1,2,3])") == pytest.approx(expected)


def test_labels_given_as_strings_let_shards_of_numbers_and_of_text_merge(run):
    def save(metric):
        for name in ("digits", "mail"):
            run(f"eval {name}.csv --true y --pred p -m {metric} --save {name}.sm")

    save("accuracy")
    assert "strings and the other's are numbers" in run("merge digits.sm mail.sm", fails=True)
    assert run("eval digits.csv mail.csv --true y --pred p -m accuracy") == pytest.approx(3 / 5)
    save("accuracy(labels=['1','2','ham','spam'])")
    assert run("merge digits.sm mail.sm") == pytest.approx(3 / 5)


def test_shards_merge_once_every_eval_has_the_same_options(run):
    options = "--true y --pred p -m mae"
    run(f"eval gaps.csv {options} --omit-missing --save gaps.sm")
    run(f"eval sales.csv {options} --save sales.sm")
    assert "the same options" in run("merge gaps.sm sales.sm", fails=True)
    run(f"eval sales.csv {options} --omit-missing --save sales.sm")
    assert run("merge gaps.sm sales.sm") == pytest.approx((2 + 1 + 2) / 3)
