import gzip
import json
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pytest

import streammetrics as sm
from streammetrics.errors import InputWarning
from streammetrics.tables.columns import request
from tests import table_files

write = table_files.write

FRAME = pd.DataFrame(
    {
        "truth": [1, 0, 1, 0],
        "score": [0.75, 0.5, 1.0, 0.125],
        "weight": [1, 2, 1.5, 1],
        "shop": ["é", "b", "é", "b"],
    }
)
COLUMNS = {"y_true": "truth", "y_pred": "score", "sample_weight": "weight", "group": "shop"}
METRICS = sm.Collection([sm.ROCAUC(), sm.LogLoss()])
EXPECTED = sm.Grouped(METRICS).update(FRAME.truth, FRAME.score, FRAME.weight, group=FRAME.shop)
CLEAN = FRAME.to_csv(index=False, lineterminator="\n")
JSON_LINES = FRAME.to_json(orient="records", lines=True)


def test_tables_in_memory():
    table = pa.Table.from_pandas(FRAME)
    for source in (FRAME, pl.from_pandas(FRAME), table, table.to_reader(1), [FRAME[:0], FRAME]):
        assert sm.evaluate(source, METRICS, **COLUMNS) == EXPECTED
    assert METRICS.count == 0
    with pytest.raises(sm.InputError, match="row 2, column 'truth' is missing"):
        sm.evaluate([FRAME[:2], FRAME.assign(truth=None)], METRICS, **COLUMNS)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", CLEAN),
        ("a.csv.gz", CLEAN),
        ("a.tsv", CLEAN.replace(",", "\t").replace(".", ",")),
        ("a.csv", CLEAN.replace(",", ";").replace(".", ",")),
        ("a.csv", FRAME.to_csv(index=False, decimal=",")),
        ("a.CSV", "\ufeff" + CLEAN.replace("\n", "\r\n")),
        ("a.csv", CLEAN.replace("\n", "\r").rstrip()),
        ("a.csv", 'The "truth, by shop\n\n,,,\n' + CLEAN.replace("\n", "\n\n,,,\n  \n")),
        ("a.csv", CLEAN.replace("truth,score", " Truth ,SCORE").replace(",", ", ")),
        ("a.csv", CLEAN.replace("\n1,", "\nTRUE,", 1).replace("\n1,", "\n1.0,")),
        ("a.csv", CLEAN + "\ufeff" + CLEAN.splitlines()[0]),
        ("a.csv", FRAME.assign(note='a "b",\nc').to_csv(quoting=1)),
        ("a.jsonl", JSON_LINES),
        ("a.jsonl.gz", "\ufeff" + JSON_LINES.replace('"truth":1', '"Truth":true', 1) + "\n"),
        ("a.parquet", FRAME.rename(columns=str.upper).to_parquet()),
        ("a.parquet.gz", FRAME.astype({"shop": "category", "truth": bool}).to_parquet()),
    ],
    ids=lambda value: value if len(value) < 15 else "",
)
def test_files_as_people_save_them(write, name, content):
    assert sm.evaluate(write(content, name), METRICS, **COLUMNS) == EXPECTED


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_encodings_are_named_not_guessed(write, encoding):
    path = write(CLEAN.encode(encoding))
    assert sm.evaluate(path, METRICS, encoding=encoding, **COLUMNS) == EXPECTED
    with pytest.raises(sm.InputError, match=r"data.csv, row \d: this is not utf-8.*--encoding"):
        sm.evaluate(path, METRICS, **COLUMNS)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "no column 'y'"),
        (
            "a.csv",
            "Title\nY;pred;note\n1;2;3\n",
            "no column 'p'. The columns are 'Y', 'pred', 'note'",
        ),
        ("a.csv", "y,P, p\n1,2,3\n".replace(" p", "P "), "2 columns are named 'p'"),
        (
            "a.csv",
            "Title\ny,p\n\n1,2\n,\n1,two\n",
            "a.csv, row 6, column 'p' is 'two'.*not a number",
        ),
        ("a.csv", "y,p,note\n1,2,a\n,,b\n", "row 3, column 'y' is missing"),
        ("a.csv", "y,p\n1,NA\n", "row 2, column 'p' is missing"),
        ("a.csv", "y,p\n1,inf\n", "row 2, column 'p' is inf"),
        ("a.csv", "y,p\n1,2\n3", "row 3: there are 1 cells.*cut short"),
        ("a.csv", "y,p\n1,0,5\n", "row 2: there are 3 cells.*decimal comma"),
        ("a.csv", 'y,p,note\n1,2,"open\n3,4,b\n', "row 2: a quote is not closed"),
        ("a.csv", 'y,p\n1,"1,234"\n', "row 2, column 'p' is '1,234'.*decimals or thousands"),
        ("a.csv", "y;p\n1.234;1,5\n", "'1,5', but '1.234' has a point"),
        ("a.csv", "y;p\n1;1.23,5\n", "thousands separators"),
        ("a.jsonl", '{"y": 1, "p": 2}\n\n{"y": 1, "p"', "row 3: this is not one whole JSON"),
        ("a.jsonl", '{"y": 1, "p": 2}\n\n{"y": 1}', "row 3, column 'p' is missing"),
        ("a.jsonl", '{"y": 1, "pred": 2}', "no column 'p'"),
        ("a.parquet", FRAME.to_parquet()[:-9], "a.parquet is unreadable"),
        ("a.csv.GZ", gzip.compress(b"y,p\n" + b"1,2\n" * 9999)[:-9], "cut short"),
    ],
    ids=lambda value: value if len(value) < 15 else "",
)
def test_errors_name_the_place_and_the_cause(write, name, content, message):
    with pytest.raises(sm.InputError, match=message):
        sm.evaluate(write(content, name), sm.MAE(), y_true="y", y_pred="p")


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_wrong_encoding_is_located(write, monkeypatch, ending):
    monkeypatch.setattr("streammetrics.tables.formats.content.BLOCK_SIZE", 16)
    text = ("y,p,note\n" + "1,2,a\n" * 20 + "1,2,é\n").replace("\n", ending)
    with pytest.raises(sm.InputError, match="row 22: this is not utf-8"):
        sm.evaluate(write(text.encode("cp1252")), sm.MAE(), y_true="y", y_pred="p")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("name", "text"),
    [("a.csv", CLEAN), ("a.csv", FRAME.to_csv(index=False, quoting=1)), ("a.jsonl", JSON_LINES)],
    ids=["csv", "quoted", "jsonl"],
)
def test_files_with_byte_order_marks_joined_end_to_end(write, name, text, encoding):
    path = write(text.encode(encoding) * 2, name)
    scored = sm.evaluate(path, METRICS, encoding=encoding.removesuffix("-sig"), **COLUMNS)
    assert scored == sm.merge([EXPECTED, EXPECTED])


def test_parquet_checksums_are_verified(write):
    plain = {"compression": None, "use_dictionary": False, "write_statistics": False}
    data = FRAME.to_parquet(write_page_checksum=True, **plain)
    assert sm.evaluate(write(data, "a.parquet"), METRICS, **COLUMNS) == EXPECTED
    damaged = data.replace(np.float64(0.125).tobytes(), np.float64(0.875).tobytes())
    with pytest.raises(sm.InputError, match=r"a\.parquet is unreadable, damaged.*checksum"):
        sm.evaluate(write(damaged, "a.parquet"), METRICS, **COLUMNS)


def test_arrow_threads_are_given_no_python_object(write, monkeypatch):
    """A thread that releases one while the interpreter exits aborts the process."""
    calls = []

    def spy(real):
        return lambda *arguments: calls.append(arguments) or real(*arguments)

    for name in ("open_csv", "read_csv"):
        monkeypatch.setattr(pyarrow.csv, name, spy(getattr(pyarrow.csv, name)))
    with pytest.raises(sm.InputError, match="row 3"):
        sm.evaluate(write("y,p\n1,2\n3\n"), sm.MAE(), y_true="y", y_pred="p", encoding="cp1252")
    assert calls
    for stream, reading, parsing, _ in calls:
        assert (reading.encoding, parsing.invalid_row_handler) == ("utf8", None)
        assert not isinstance(stream, pa.PythonFile)


def test_an_error_about_labels_says_why_they_are_text(write):
    path = write("y,a,b,w\nb,0.5,0.5,1\nc,0.5,0.5,-1\n")
    columns = {"y_true": "y", "y_pred": ["a", "b"]}
    with pytest.raises(sm.InputError, match=r"read as text because .*row 2, column 'y' is 'b'"):
        sm.evaluate(path, sm.LogLoss(), **columns)
    path = write(path.read_text(), "labels.csv")
    with pytest.raises(sm.InputError, match=r"negative.*revert\(\)\.$"):
        sm.evaluate(path, sm.LogLoss(), sample_weight="w", **columns)


def test_a_header_alone_is_no_rows(write):
    assert (
        sm.evaluate([write("y,p"), write("", "b.jsonl")], sm.MAE(), y_true="y", y_pred="p").count
        == 0
    )


def labels_in(*paths):
    return sm.evaluate(paths, sm.ConfusionMatrix(), y_true="y", y_pred="p").result().labels


def test_a_label_has_one_type_in_every_batch_and_file(write):
    numbers = "y,p\n" + "1,1.0\n" * 300_000
    assert labels_in(write(numbers)) == (1,)
    assert labels_in(write(numbers + "01,cat\n")) == ("01", "1", "cat")
    whole = write(pd.DataFrame({"y": [1], "p": [2.0]}).to_parquet(), "b.parquet")
    assert labels_in(whole, write("y,p\nNA,1\nEU,NA\n")) == ("1", "2", "EU", "NA")
    assert labels_in(write('{"y": "1", "p": 1}', "c.jsonl")) == ("1",)
    assert labels_in(write(f"y,p\n{2**63 + 1},{2**63}\n")) == (2**63, 2**63 + 1)


def test_spellings_of_a_text_label(write):
    assert labels_in(write("y,p\ncafé, cafe\u0301\n")) == ("café",)
    with pytest.warns(InputWarning, match="'CAT' and 'cat' count as different"):
        assert labels_in(write("y,p\ncat,CAT\n")) == ("CAT", "cat")


@pytest.mark.parametrize(
    ("metric", "content", "message"),
    [
        (sm.Accuracy(), "yes,1\nno,0", "'p' holds only numbers and 'y' only text"),
        (sm.Accuracy(), "TRUE,1\n?,0", "'1' and 'true' count as different"),
        (sm.F1(pos_label="yes", threshold=0.5), "Yes,0.9", "'Yes' and 'yes'"),
    ],
)
def test_labels_that_cannot_match_draw_a_warning(write, metric, content, message):
    with pytest.warns(InputWarning, match=message):
        sm.evaluate(write(f"y,p\n{content}"), metric, y_true="y", y_pred="p")


def test_scores_never_become_text_labels(write):
    frame = pd.DataFrame({"y": ["yes", "no"], "p": [1, 0.2]})
    for path in (write(frame.to_csv()), write(frame.to_parquet(), "a.parquet")):
        with pytest.raises(sm.InputError, match=r"column 'p' is 0\.2.*threshold"):
            sm.evaluate(path, sm.F1(pos_label="yes"), y_true="y", y_pred="p")


def test_truth_words_take_the_declared_spelling(write):
    path = write("y,p\nTrue,TRUE\nunsure,unsure\n")
    assert sm.evaluate(path, sm.F1(pos_label="True"), y_true="y", y_pred="p").result() == 1


def test_a_stray_word_among_binary_labels_is_named(write):
    with pytest.raises(sm.InputError, match=r"row 3, column 'y' is '\?'"):
        sm.evaluate(write("y,p\n1,1\n?,0\n"), sm.F1(), y_true="y", y_pred="p")
    with pytest.raises(sm.InputError, match=r"row 3, column 'p' is 0\.5.*threshold"):
        sm.evaluate(write("y,p\n1,1\n0,0.5\n"), sm.F1(), y_true="y", y_pred="p")


def test_a_score_column_may_start_with_whole_numbers(write):
    lines = [{"y": 0, "p": 1}] * 20_000 + [{"y": 0, "p": 0.5}, {"y": 0, "p": np.nan}]
    path = write("\n".join(map(json.dumps, lines)), "a.jsonl")
    mae = sm.evaluate(path, sm.MAE(nan_policy="omit"), y_true="y", y_pred="p")
    assert (mae.result(), mae.skipped) == (20_000.5 / 20_001, 1)


def test_class_scores(write):
    path, expected = write("n,name,b,a,1,0\n0,b,0.75,0.25,0.25,0.75\n"), -np.log(0.75)
    for metric, truth, scores in [
        (sm.LogLoss(), "name", ["a", "b"]),
        (sm.LogLoss(), "n", ["b", "a"]),
        (sm.LogLoss(), "n", ["1", "0"]),
        (sm.LogLoss(labels=["b", "a"]), "name", ["0", "1"]),
        (sm.LogLoss(labels=["b", "a"]), "name", ["A", "B"]),
    ]:
        assert sm.evaluate(path, metric, y_true=truth, y_pred=scores).result() == expected
    for truth, other in ((0, 1), ("a", "b")):
        nested = write(json.dumps({"y": truth, "p": {truth: 0.75, other: 0.25}}), "a.jsonl")
        assert sm.evaluate(nested, sm.LogLoss(), y_true="y", y_pred="p").result() == expected


def test_class_scores_nested_in_parquet(write):
    frame = pd.DataFrame({"y": ["a", "b"], "p": [{"a": 0.9, "b": 0.1}] * 2})
    path = write(frame.to_parquet(), "a.parquet")
    assert sm.evaluate(path, sm.Accuracy(), y_true="y", y_pred="p").result() == 0.5


def test_times_and_several_keys(write):
    times = ["2024-03-31 01:00:00", "2024-03-31T03:00:00+02:00", "2024/03/31 01:00", "1711846800"]
    window, columns = sm.TimeWindow(sm.Grouped(sm.MAE()), 60, 60), {"y_true": "y", "y_pred": "y"}
    for chosen in (times[:1], times[1:2], times):
        path = write("y,t,version,paid\n" + "".join(f"1,{time},1.10,true\n" for time in chosen))
        scored = sm.evaluate(path, window, time="t", group=["version", "paid"], **columns)
        assert (scored.history(), scored.count) == ({1711846800: {("1.10", 1): 0}}, len(chosen))
    with pytest.raises(sm.InputError, match=r"row 2, column 't' is '01/02/2024'.*year"):
        sm.evaluate(write("y,t\n1,01/02/2024\n"), window, time="t", group="y", **columns)


def test_text_columns(write):
    path = write('a,b,said\nwe saw it,"we saw, too",we saw\n1,NA,\n')
    expected = sm.ChrF().update([["we saw it", "we saw, too"], ["1", "NA"]], ["we saw", ""])
    assert sm.evaluate(path, sm.ChrF(), y_true=["a", "b"], y_pred="said") == expected


@pytest.mark.parametrize(
    ("metric", "columns"),
    [
        (sm.MAE, {}),
        (sm.MAE(), {"time": "t"}),
        (sm.Grouped(sm.MAE()), {}),
        (sm.MAE(), {"group": []}),
    ],
)
def test_requests_that_cannot_work(metric, columns):
    with pytest.raises(sm.SettingError):
        request(metric, y_true="y", y_pred="p", **columns)


@pytest.mark.parametrize(
    ("text", "warns"),
    [
        ("y;p\n0;1.234\n0;987", True),
        ("y;p\n0;1.234\n0.0;987", False),
        ("y,p\n0,1.234\n0,987", False),
    ],
)
def test_a_point_that_may_separate_thousands_warns_between_semicolons(tmp_path, text, warns):
    (path := tmp_path / "a.csv").write_text(text)
    with warnings.catch_warnings(record=True, action="always") as caught:
        assert sm.evaluate(path, sm.MAE(), y_true="y", y_pred="p").result() == (1.234 + 987) / 2
    assert ["row 2, column 'p' is '1.234'" in str(own.message) for own in caught] == [True] * warns
