"""Entity F1 against seqeval, and tagged sentences from every source."""

import json
import random

import numpy as np
import pandas as pd
import polars as pl
import pytest
from seqeval import metrics as seqeval
from seqeval.scheme import IOB2

import streammetrics as sm
from streammetrics.cli.main import main
from tests.helpers import close

TRUTH = [["B-PER", "I-PER", "O"], ["B-LOC"], ["O", "B-LOC"]]
PREDICTED = [["B-PER", "O", "O"], ["B-LOC"], ["O", "I-LOC"]]


def tagged(prefixes):
    chance = random.Random(0)
    tags = ["O"] * 4 + [prefix + kind for prefix in prefixes for kind in ("-PER", "-A-B", "")]
    truth = [chance.choices(tags, k=chance.randint(0, 9)) for _ in range(200)]
    wrong = [*tags, "B-NEW"]
    return truth, [[chance.choice([tag, tag, chance.choice(wrong)]) for tag in s] for s in truth]


@pytest.mark.parametrize("average", ["micro", "macro", "weighted", None])
@pytest.mark.parametrize(("prefixes", "strict"), [("BI", False), ("BIES", False), ("BI", True)])
def test_entities_equal_seqeval(prefixes, strict, average):
    rows, mode = tagged(prefixes), {"mode": "strict", "scheme": IOB2} if strict else {}
    metric = sm.EntityF1(average=average, strict=strict).update(*rows)
    if average:
        assert metric.result() == close(seqeval.f1_score(*rows, average=average, **mode))
        return
    report = seqeval.classification_report(*rows, output_dict=True, zero_division=0, **mode)
    by_type = {kind: tuple(row.values()) for kind, row in report.items() if "avg" not in kind}
    assert metric.details() == {kind: close(row) for kind, row in by_type.items()}
    assert metric.result() == close({kind: row[2] for kind, row in by_type.items()})


def test_sentences_without_entities():
    assert sm.EntityF1().update(["O"], ["O"]).result() == 0
    assert sm.EntityF1(zero_division=1).update(["O"], ["O"]).result() == 1


def test_every_container_gives_the_same_state(tmp_path, capsys):
    expected = sm.EntityF1().update(TRUTH, PREDICTED)
    assert expected.result() == 2 / 3
    frame = pd.DataFrame({"y": TRUTH, "p": PREDICTED})
    frame.to_parquet(tmp_path / "tags.parquet")
    frame.to_json(tmp_path / "tags.jsonl", orient="records", lines=True)
    files = [tmp_path / "tags.parquet", tmp_path / "tags.jsonl"]
    for table in (frame, pl.DataFrame({"y": TRUTH, "p": PREDICTED}), *files):
        assert sm.evaluate(table, sm.EntityF1(), y_true="y", y_pred="p") == expected
    by_row = sm.EntityF1()
    for truth, predicted in zip(TRUTH, PREDICTED, strict=True):
        by_row.update(np.array(truth), pd.Series(predicted))
    assert by_row == expected
    assert sm.EntityF1().update(np.array([["B-a", "O"]] * 3), [["B-a", "O"]] * 3).count == 3
    arguments = "--true", "y", "--pred", "p", "-m", "entity_f1(strict=true)", "--json"
    assert main(["eval", str(files[1]), *arguments]) == 0
    assert "0.4" in json.dumps(json.loads(capsys.readouterr().out))


def test_a_table_with_a_row_for_each_token_is_refused(tmp_path):
    frame = pd.DataFrame({"y": ["B-a", "I-a"], "p": ["B-a", "O"]})
    frame.to_csv(tmp_path / "tokens.csv")
    for table in (frame, tmp_path / "tokens.csv"):
        with pytest.raises(sm.InputError, match=r"column 'y' is 'B-a', .* list for each sentence"):
            sm.evaluate(table, sm.EntityF1(), y_true="y", y_pred="p")


def test_a_monitor_joins_sentences_across_a_checkpoint(tmp_path):
    monitor = sm.Monitor(sm.EntityF1(), 60, 10)
    for row, tags in enumerate(PREDICTED):
        monitor.log_prediction(row, tags, time=1)
    monitor.save(tmp_path / "checkpoint")
    monitor = sm.Monitor.load(tmp_path / "checkpoint")
    for row, tags in enumerate(TRUTH):
        monitor.log_label(row, tags, time=2)
    assert monitor.snapshot().result() == {"all": 2 / 3}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (([["O"], ["O", "O"]], [["O"], ["O"]]), r"y_pred\[1\] has 1 tags, but the truth has 2"),
        (([["O"]], [["O"], ["O"]]), "y_true has 1 sentences, but y_pred has 2"),
        ((["O", "PER"], ["O", "O"]), "y_true has 'PER' at position 1, which is not a tag"),
        (([["O"]], [[3]]), r"y_pred\[0\] has 3 at position 0, .* Turn ids into strings"),
        (([["S-a"]], [["O"]]), "not an IOB2 tag"),
        (([["B-" + "a" * 1001]], [["O"]]), "at most 1,000 characters"),
        (([["O"], ["O"]], ["O", "O"]), r"y_pred\[0\] is 'O', where a list of tags belongs"),
        (("O O", "O O"), "y_true is 'O O', where a list of tags belongs"),
        (([["O"], [None]], [["O"], ["O"]]), r"y_true\[1\] is missing"),
        ((["O"], ["O"], 2), "takes no weights"),
    ],
)
def test_bad_tags_are_refused(rows, message):
    both = sm.Collection({"loose": sm.EntityF1(), "strict": sm.EntityF1(strict=True)})
    with pytest.raises(sm.InputError, match=message):
        both.update(*rows)
    assert both == both.empty()


def test_types_are_limited():
    tags = [f"B-{number}" for number in range(100_001)]
    with pytest.raises(sm.LimitError, match="100,000 types"):
        sm.EntityF1().update(tags, tags)
