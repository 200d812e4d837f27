import io
import os
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest

import streammetrics as sm
from streammetrics.cli.main import main
from streammetrics.errors import InputWarning

ROWS = "y,p\n1,3\n"
COLUMNS = {"y_true": "y", "y_pred": "p"}
MAE = "--true y --pred p -m mae"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def put(*names, content=ROWS):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(content)


def mae(source, **columns):
    return sm.evaluate(source, sm.MAE(), **COLUMNS | columns)


def run(command):
    return main(command.split())


@pytest.mark.parametrize("kind", ["parquet", "csv", "feather"])
def test_partitions_are_columns(kind):
    frame = pd.DataFrame(
        {
            "y": [1, 2, 3, 4],
            "p": [2, 4, 6, 8],
            "country": ["NA", "a/b=é %", "NA", "NA"],
            "zip": ["01234", "12345", "12345", "01234"],
            "year": [2024, 2025, 2025, 2025],
        }
    )
    keys = ["country", "zip", "year", "y"]
    ds.write_dataset(
        pa.table(frame), "t", format=kind, partitioning=keys, partitioning_flavor="hive"
    )
    expected = (frame.p - frame.y).groupby([frame[key] for key in keys[:3]]).mean().to_dict()
    for source in ("t", "t/*/*", "t/**", "t/**/part*", Path("t").rglob("part*")):
        assert mae(source, group=keys[:3]).result() == expected
    assert mae("t/country=NA", group="Country").result() == {"NA": 8 / 3}
    assert mae("t", y_pred="year").result() == (frame.year - frame.y).mean()


def test_partitions_as_times_and_missing_values():
    put("t/day=2024-03-31/a.csv", "t/day=__HIVE_DEFAULT_PARTITION__/a.csv")
    with pytest.raises(sm.InputError, match=r"PARTITION__/a\.csv, row 2, column 'day' is missing"):
        mae("t", group="day")
    window = sm.TimeWindow(sm.MAE(nan_policy="omit"), 60, 60)
    assert sm.evaluate("t", window, time="day", **COLUMNS).history() == {1711843200: 2}


def test_a_column_in_the_file_wins():
    put("p=7/a.csv")
    assert mae("p=7").result() == 2
    with pytest.raises(sm.InputError, match=r"no column 'q'\. The columns are 'y', 'p'\."):
        mae("p=7", y_pred="q")


def test_only_data_is_read():
    put("t/a.csv", "t/_id=1/000000_0")
    put("t/_SUCCESS", "t/.a.csv.crc", "t/_temporary/0/a.csv", "t/README.md", "t/b.csv.tmp")
    put("t/empty.csv", content="")
    put("t/report", content="<!DOCTYPE html>")
    for _ in range(2):
        assert run(f"eval t {MAE} --save t/state") == 0
    assert sm.load("t/state").count == mae("t/*").count == mae("t/**").count == 2
    assert mae(["t/_SUCCESS", "t/_temporary", "t/a.csv"]).count == 1
    with pytest.raises(sm.InputError, match="saved state"):
        mae(["t/a.csv", "t/state"])


def test_no_data_is_an_error():
    put("t/_SUCCESS", "a[1].csv")
    assert mae("a[1].csv").count == 1
    for source, message in [
        ("t", "holds no data"),
        ("*.tsv", "matches no"),
        ("s3://a/b", "not on"),
    ]:
        with pytest.raises(sm.InputError, match=message):
            mae(source)


@pytest.mark.parametrize(
    ("log", "folder"),
    [
        ("_delta_log/0.json", "t"),
        ("_spark_metadata/0", "t"),
        (".hoodie/hoodie.properties", "t"),
        ("metadata/v1.metadata.json", "t/data"),
    ],
)
def test_a_table_with_a_log_is_not_counted_silently(log, folder):
    put(f"t/{log}", f"{folder}/k=1/a.csv", f"{folder}/k=2/a.csv")
    for source in (".", "t", f"{folder}/k=1", "t/**/*.csv"):
        with pytest.raises(sm.InputError, match="log says which files are live"):
            mae(source)
    with pytest.warns(InputWarning, match="log says which files are live"):
        mae(Path("t").rglob("*.csv"))


def test_equal_files_are_copies_only_within_a_partition(capsys):
    put("t/k=1/a.csv", "t/k=2/a.csv", "moved/k=1/b.csv")
    for name, source in {"one": "t/k=1", "two": "t/k=2", "both": "t", "again": "moved"}.items():
        assert run(f"eval {source} {MAE} --save {name}") == 0
    assert run("merge one two --save merged") == 0
    assert sm.load("merged") == sm.load("both")
    assert run("merge both again") == 1
    assert "both cover k=1/b.csv" in capsys.readouterr().err
    assert run(f"eval t t/k=1 {MAE}") == 1
    assert "named twice" in capsys.readouterr().err
    with pytest.warns(InputWarning, match="same content"):
        mae(["t", "moved"])


def test_stdin(monkeypatch, capsys):
    def pipe_in(content):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content)))

    for content in (ROWS.encode(), b'{"y":1,"p":3}', pd.read_csv(io.StringIO(ROWS)).to_parquet()):
        pipe_in(content)
        assert mae("-").result() == 2
    pipe_in(b"y,p\n1,x\n")
    assert run(f"eval - {MAE}") == 1
    assert "stdin, row 2, column 'p'" in capsys.readouterr().err
    pipe_in(ROWS.encode())
    put("a.txt")
    assert run("eval --hypotheses - --references a.txt -m chrf --save text") == 0
    assert sm.load("text").count == 2


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="Windows has no named pipes among files")
def test_a_named_pipe():
    os.mkfifo("pipe")
    threading.Thread(target=put, args=["pipe"], daemon=True).start()
    assert run(f"eval pipe {MAE} --save piped") == 0
    assert sm.load("piped").result() == {"mae": 2}


def test_jobs_split_a_parquet_file(monkeypatch, capsys):
    y, old, new = np.random.default_rng(0).random((3, 600))
    bad = np.where(np.arange(600) % 150 == 149, np.inf, 0)
    table = pa.table({"y": y, "old": old, "new": new, "bad": bad})
    pq.write_table(table, "a", row_group_size=50)
    compare = "compare a --true y --pred old --pred new -m mae"
    assert run(f"{compare} --save whole") == 0
    monkeypatch.setattr("streammetrics.tables.formats.parquet.SMALLEST_SPLIT", 0)
    monkeypatch.setattr("streammetrics.tables.formats.parquet.PIECE_ROWS", 70)
    assert run(f"{compare} --jobs 2 --save split") == 0
    assert Path("whole").read_bytes() == Path("split").read_bytes()
    assert run("eval a --true y --pred bad -m mae --jobs 2") == 1
    assert "a, row 150, column 'bad'" in capsys.readouterr().err


def test_the_command_lists_a_folder_once(monkeypatch):
    put("t/a.csv")
    listed, iterdir = [], Path.iterdir
    monkeypatch.setattr(Path, "iterdir", lambda folder: listed.append(folder) or iterdir(folder))
    assert main(f"eval t {MAE}".split()) == 0
    assert listed.count(Path("t")) == 1
