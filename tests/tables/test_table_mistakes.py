"""Tables that a metric would accept, and score as something that the user did not mean."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, log_loss, roc_auc_score

import streammetrics as sm
from streammetrics.errors import InputWarning
from tests import table_files
from tests.helpers import close

write = table_files.write

COLUMNS = {"y_true": "y", "y_pred": "p"}
SAID = "we saw the old boat"
REFERENCES = ['it\'s a "ship"', SAID]
MODELS = pd.DataFrame({"y": [0, 1, 0, 1], "old": [0.6, 0.4, 0.1, 0.9], "new": [0.4, 0.9, 0.2, 0.3]})


def json_lines(*rows):
    return "".join(json.dumps({"y": y, "p": p}) + "\n" for y, p in rows)


def warns_once(message, *arguments, **columns):
    with pytest.warns(InputWarning, match=message) as caught:
        scored = sm.evaluate(*arguments, **columns)
    assert [warning.filename for warning in caught] == [__file__]
    return scored


@pytest.mark.parametrize(
    "cell",
    [REFERENCES, tuple(REFERENCES), np.array(REFERENCES), json.dumps(REFERENCES), [None, SAID]],
    ids=lambda cell: type(cell).__name__,
)
def test_references_turned_into_text_draw_a_warning(write, cell):
    frame = pd.DataFrame({"y": [SAID, str(cell)], "p": SAID})
    files = write(frame.to_csv()), write(frame.to_parquet(), "a.parquet")
    for source in (frame, [frame, frame], *files):
        warns_once("column 'y' holds .* turned into text", source, sm.BLEU(), **COLUMNS)


def test_references_kept_as_lists_or_columns_are_scored(write):
    lists = pd.DataFrame({"y": [REFERENCES], "p": SAID})
    for path in (
        write(json_lines((REFERENCES, SAID)), "a.jsonl"),
        write(lists.to_parquet(), "a.pq"),
    ):
        assert sm.evaluate(path, sm.BLEU(), **COLUMNS).result() == close(1)


@pytest.mark.parametrize(
    "text", ["[Music]", "[1]", '("Yes")', '{"answer": "a"}', "['a'] is a list"]
)
def test_sentences_with_brackets_draw_none(text):
    sm.evaluate(pd.DataFrame({"y": [text], "p": text}), sm.ChrF(), **COLUMNS)


@pytest.mark.parametrize("cell", ["[0.1, 0.9]", "[1.e-01 9.e-01]", "{0: 0.1, 1: np.float64(0.9)}"])
def test_class_scores_turned_into_text_are_named_as_the_cause(write, cell):
    frame = pd.DataFrame({"y": [1], "p": cell})
    warns_once("column 'p' holds .* into text", write(frame.to_csv()), sm.Accuracy(), **COLUMNS)
    for source, metric in [(frame, sm.Accuracy()), (write(frame.to_csv()), sm.LogLoss())]:
        with pytest.raises(sm.InputError, match=r"list or dict.*convert-string"):
            sm.evaluate(source, metric, **COLUMNS)


def test_sets_of_labels_may_be_compared_as_text():
    frame = pd.DataFrame({"y": ["[1, 0]", "['a']"], "p": ["[1, 0]", "['b']"]})
    assert sm.evaluate(frame, sm.Accuracy(), **COLUMNS).result() == 0.5


def test_numbers_turned_into_text_in_two_ways_draw_a_warning():
    frame = pd.DataFrame({"y": ["True", "False"], "p": ["1", "0"]})
    warns_once("'0' and 'False' are text", frame, sm.Accuracy(), **COLUMNS)


@pytest.mark.parametrize(
    "metric",
    [sm.ROCAUC(), sm.ROCAUC(average="macro"), sm.F1(threshold=0.5), sm.Accuracy()],
    ids=repr,
)
def test_two_models_are_not_taken_for_class_scores_silently(write, metric):
    for source in ([MODELS, MODELS], write(MODELS.to_csv())):
        warns_once(
            "'old', 'new'.*run of its own", source, metric, y_true="y", y_pred=["old", "new"]
        )


def test_class_scores_in_several_columns_draw_no_warning():
    expected = roc_auc_score(MODELS.y, MODELS.new)
    for frame, metric, names in [
        (MODELS.assign(old=(1 - MODELS.new).round(2)), sm.ROCAUC(), ["old", "new"]),
        (MODELS, sm.ROCAUC(labels=[0, 1]), ["old", "new"]),
        (MODELS.rename(columns={"old": "0", "new": "1"}), sm.ROCAUC(), ["0", "1"]),
    ]:
        assert sm.evaluate(frame, metric, y_true="y", y_pred=names).result() == expected
    one_vs_rest = pd.DataFrame({"y": [0, 1, 2], "a": 0.9, "b": [0.1, 1, 0.8], "c": 0.7})
    batches = [one_vs_rest[:2], one_vs_rest[2:]]
    scored = sm.evaluate(batches, sm.Accuracy(), y_true="y", y_pred=["a", "b", "c"])
    assert scored.result() == close(2 / 3)


@pytest.mark.parametrize("metric", [sm.LogLoss(), sm.Accuracy(), sm.ROCAUC()], ids=repr)
def test_dicts_whose_keys_cannot_be_labels_are_refused(write, metric):
    frame = pd.DataFrame({"y": [1, 0], "p": [{"score": 0.9}, {"score": 0.2}]})
    lines = write(frame.to_json(orient="records", lines=True), "a.jsonl")
    for source in (frame, lines, write(frame.to_parquet(), "a.parquet")):
        with pytest.raises(sm.InputError, match=r"keys \['score'\].*Key it by label"):
            sm.evaluate(source, metric, **COLUMNS)


def test_dicts_keyed_by_label_are_scored(write):
    path = write(json_lines((1, {"1": 0.9, "0": 0.1}), (0, {"1": 0.2, "0": 0.8})), "a.jsonl")
    assert sm.evaluate(path, sm.LogLoss(), **COLUMNS).result() == close(
        log_loss([1, 0], [0.9, 0.2])
    )


def test_dicts_that_never_name_a_text_label_draw_a_warning():
    wrong, right = (pd.DataFrame({"y": ["cat"], "p": [{key: 1.0}]}) for key in ("score", "cat"))
    warns_once(r"keys \['score'\], but the labels are \['cat'\]", wrong, sm.Accuracy(), **COLUMNS)
    assert sm.evaluate([wrong, right], sm.Accuracy(), **COLUMNS).result() == 0.5


@pytest.mark.parametrize("answers", [["A", "", "B", " "], ["", "", "", ""]])
def test_a_blank_answer_is_a_value_where_the_format_has_null(write, answers):
    frame = pd.DataFrame({"y": ["A", "B", "B", "A", "A"], "p": [*answers, None]})
    lines = write(frame.to_json(orient="records", lines=True), "a.jsonl")
    for path in (lines, write(frame.to_parquet(), "a.parquet")):
        scored = sm.evaluate(path, sm.Accuracy(nan_policy="omit"), **COLUMNS)
        assert (scored.result(), scored.skipped) == (accuracy_score(frame.y[:4], answers), 1)


def test_a_blank_json_string_among_numbers_and_groups(write):
    path = write(json_lines((1, 1), (2, "")), "a.jsonl")
    assert sm.evaluate(path, sm.Accuracy(), **COLUMNS).result() == 0.5
    by_answer = sm.evaluate(path, sm.MAE(), y_true="y", y_pred="y", group="p")
    assert list(by_answer) == ["", "1"]


def test_a_blank_answer_in_csv_can_be_counted_as_wrong(write):
    with pytest.raises(sm.InputError, match=r"is missing.*as wrong instead, write a word"):
        sm.evaluate(write("y,p\nA,A\nB,\n"), sm.Accuracy(), **COLUMNS)
    assert sm.evaluate(write("y,p\nA,A\nB,blank\n"), sm.Accuracy(), **COLUMNS).result() == 0.5


def test_one_content_under_two_names_draws_a_warning(write):
    path, copy = write("y,p\n1,2\n"), write("y,p\n1,2\n", "copy.csv.gz")
    for paths in ([path, copy], [path, path]):
        assert warns_once("same content", paths, sm.MAE(), **COLUMNS).count == 2
    start = "y,p\n" + "1,2\n" * 20_000
    alike = [write(start + "1,3\n"), write(start + "1,4\n", "b.csv")]
    sm.evaluate([*alike, write("y,p\n", "c.csv"), write("y,p\n", "d.csv")], sm.MAE(), **COLUMNS)


def test_spellings_draw_one_warning_over_all_files(write):
    paths = [write(f"y,p\ncat,CAT\n{name},{name}\n", f"{name}.csv") for name in "ab"]
    warns_once("'CAT' and 'cat'", paths, sm.Accuracy(), **COLUMNS)
