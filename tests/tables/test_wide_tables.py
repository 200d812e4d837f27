"""Tables with very many columns, and files that grow when they are read."""

import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

import streammetrics as sm
from streammetrics.tables import json_objects, names, nested, scoring
from streammetrics.tables.formats import arrow, content, delimited, rows
from tests.tables.test_folders import in_empty_folder, mae, put  # noqa: F401


def calls_of(monkeypatch, holder, name):
    """The arguments of each call from now on."""
    calls, function = [], getattr(holder, name)

    def spy(*arguments, **keywords):
        calls.append(arguments)
        return function(*arguments, **keywords)

    monkeypatch.setattr(holder, name, spy)
    return calls


def write(table, kind):
    if kind == "parquet":
        pq.write_table(table, "a", store_schema=False)
    elif kind == "jsonl":
        put("a", content="\n".join(map(json.dumps, table.to_pylist())))
    else:
        with getattr(pa.ipc, f"new_{kind}")("a", table.schema) as writer:
            writer.write(table)
    return "a"


def test_too_many_columns(monkeypatch):
    monkeypatch.setattr(rows, "MOST_COLUMNS", 3)
    put("a.csv", content="y;p;a\n1;3;0\n")
    put("b.csv", content="y;p;a;b\n1;3;0;0\n")
    assert mae("a.csv").result() == 2
    with pytest.raises(sm.LimitError, match="row 1: a header cannot have over 3 columns"):
        mae("b.csv")


def test_only_the_named_columns_of_text_are_converted(monkeypatch):
    calls = calls_of(monkeypatch, pyarrow.csv, "read_csv")
    put("a.csv", content="a,y,b,p\n0,1,0,3\n")
    assert mae("a.csv").result() == 2
    assert [call[-1].include_columns for call in calls] == [["1", "3"]]


def test_a_row_is_empty_only_if_all_of_its_columns_are(monkeypatch):
    monkeypatch.setattr(delimited, "COLUMNS_AT_ONCE", 2)
    put("a.csv", content="y,p,a,b,c\n1,3,,,\n,,,,\n,,,,x\n,,x,,\ny,p,a,b,c\n")
    scored = sm.evaluate("a.csv", sm.MAE(nan_policy="omit"), y_true="y", y_pred="p")
    assert (scored.count, scored.skipped) == (1, 2)


def test_a_mistyped_name_does_not_split_every_row(monkeypatch):
    monkeypatch.setattr(rows, "UNFILTERED_CHARACTERS", 10)
    calls = calls_of(monkeypatch, rows, "csv_reader")
    put("a.csv", content="y,p\n" + "1,3\n" * 50 + ' Y ;"Say  ""Ｑ"""\n1;5\n')
    with pytest.raises(sm.InputError, match="The columns are 'y', 'p'"):
        mae("a.csv", y_pred="z")
    assert len(calls) < 20
    assert mae("a.csv", y_pred='say "q"').result() == 4


def test_the_search_for_a_header_opens_the_file_once(monkeypatch):
    calls = calls_of(monkeypatch, content, "opened")
    put("a.csv", content='"a\n' * 20)
    rows.find_header(Path("a.csv"), "utf-8", ["y"])
    assert len(calls) == 1


@pytest.mark.parametrize("kind", ["memory", "parquet", "file", "jsonl"])
def test_many_named_columns_are_each_looked_up_once(kind, monkeypatch):
    columns = [f"C{number}" for number in range(50)]
    table = pa.table({name: [1] for name in columns})
    source = table if kind == "memory" else write(table, kind)
    wanted = columns if kind == "jsonl" else [name.lower() for name in columns]
    calls = [calls_of(monkeypatch, module, "folded") for module in (names, nested, json_objects)]
    assert sm.evaluate(source, sm.MultiOutput(sm.MAE()), y_true=wanted, y_pred=wanted).count == 1
    assert sum(map(len, calls)) < 20 * len(columns)


@pytest.mark.parametrize("kind", ["parquet", "file", "stream"])
@pytest.mark.parametrize("column", ["text", "vector"])
def test_large_rows_make_short_batches(kind, column, monkeypatch):
    monkeypatch.setattr(arrow, "BATCH_BYTES", 10_000)
    calls = calls_of(monkeypatch, scoring.Scorer, "add")
    text = pa.DictionaryArray.from_arrays(np.zeros(200, np.int32), ["a" * 1000])
    table = pa.table({"y": [0] * 200, "text": text, "vector": [[1 / 128] * 128] * 200})
    metric = sm.Categories() if column == "text" else sm.LogLoss()
    assert sm.evaluate(write(table, kind), metric, y_true="y", y_pred=column).count == 200
    assert 20 <= len(calls) <= 25


@pytest.mark.parametrize("kind", ["parquet", "file", "stream"])
def test_a_row_that_is_too_large(kind, monkeypatch):
    monkeypatch.setattr(arrow, "LARGEST_ROW", 1000)
    with pytest.raises(sm.LimitError, match="a row takes over 1,000 bytes once unpacked"):
        mae(write(pa.table({"y": [1], "p": [[None] * 200]}), kind))


@pytest.mark.parametrize("kind", ["file", "stream"])
def test_only_the_named_columns_of_arrow_are_read(kind, monkeypatch):
    calls = calls_of(monkeypatch, arrow.Columnar, "chunk")
    assert mae(write(pa.table({"a": [0], "p": [3], "b": [0], "y": [1]}), kind)).result() == 2
    assert calls[0][1].schema.names == ["p", "y"]


@pytest.mark.parametrize("kind", ["file", "stream"])
def test_an_offset_beyond_its_buffer(kind):
    path = Path(write(pa.table({"y": [1, 1], "p": [1, 1], "g": ["abc", "defg"]}), kind))
    good, bad = (np.int32([0, middle, 7]).tobytes() for middle in (3, 2**30))
    path.write_bytes(path.read_bytes().replace(good, bad))
    with pytest.raises(sm.InputError, match="a is unreadable, damaged"):
        mae(path, group="g")


def test_damaged_metadata_of_a_parquet_column():
    path = Path(write(pa.table({"y": [1], "p": [3]}), "parquet"))
    # The schema now calls p required, which contradicts the statistics of its nulls.
    path.write_bytes(path.read_bytes().replace(b"\x25\x02\x18\x01p", b"\x25\x00\x18\x01p"))
    with pytest.raises(sm.InputError, match="a is unreadable, damaged"):
        mae(path)


@pytest.mark.parametrize("error", [MemoryError, pa.ArrowMemoryError])
def test_a_lack_of_memory_is_not_called_damage(error):
    with pytest.raises(sm.LimitError, match="a needs more memory"), content.naming_errors("a"):
        raise error
