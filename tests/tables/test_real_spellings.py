"""Files as other programs really write them."""

import datetime as dt
import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet
import pytest

import streammetrics as sm
from streammetrics.cli.main import main

pytestmark = pytest.mark.usefixtures("folder")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def days(source, **options):
    return list(sm.evaluate(source, sm.Mean(), y_pred="v", time="t", every="day", **options))


def put(path, text="v\n1\n"):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)
    return path


def test_int96_times_do_not_wrap_around():
    times = [dt.datetime(1500, 1, 1), dt.datetime(2024, 3, 31), dt.datetime(9999, 12, 31)]
    table = pa.table({"v": [1, 2, 3], "t": times})
    pyarrow.parquet.write_table(
        table, "a.parquet", use_deprecated_int96_timestamps=True, store_schema=False
    )
    groups = sm.evaluate("a.parquet", sm.Mean(), y_pred="v", group="t")
    assert [key[:10] for key in groups] == ["1500-01-01", "2024-03-31", "9999-12-31"]


@pytest.mark.parametrize(
    ("log", "data"),
    [
        ("metadata/v1.metadata.json", "data/0101/1100/1010/10110011"),
        ("metadata/v1.metadata.json", "data/x7Fq2A/day=1"),
        ("_delta_log/0.json", "Xk"),
    ],
)
def test_hashed_folders_belong_to_their_table(log, data):
    put(f"table/{log}")
    put(f"table/{data}/old.csv"), put(f"table/{data}/new.csv", "v\n2\n")
    with pytest.raises((sm.InputError, sm.InputWarning), match="log says which files are live"):
        sm.evaluate(f"table/{data[:2]}*/**/*.csv", sm.Mean(), y_pred="v")


@pytest.mark.parametrize("log", ["metadata/v1.metadata.json", "_delta_log/0.json"])
def test_a_folder_beside_a_tables_own_is_plain(log):
    put(f"table/{log}"), put("table/exports/a.csv")
    assert sm.evaluate("table/exports", sm.Mean(), y_pred="v").count == 1


def test_a_partition_may_end_like_a_checksum():
    put("all/g=fw.crc/a.csv"), put("all/g=x/a.csv"), put("all/g=x/.a.csv.crc", "\0")
    put("all/g=x/run=1.csv.crc", "\0")
    assert list(sm.evaluate("all", sm.Mean(), y_pred="v", group="g")) == ["fw.crc", "x"]


@pytest.mark.parametrize("cell", ["2024-03-31-05:00", "2024-03-31+02:00"])
def test_a_date_with_an_offset_is_no_time_of_day(cell):
    with pytest.raises(sm.InputError, match="offset or a time of day"):
        days(put("a.csv", f"v,t\n1,{cell}\n"))
    assert days("a.csv", time_format="%Y-%m-%d%z", tz=cell[10:]) == ["2024-03-31"]


@pytest.mark.parametrize("cell", ["2024-03-31+0500", "2024-03-31-0500", "2024-03-31+05"])
def test_nor_is_one_with_a_short_offset(cell):
    with pytest.raises(sm.InputError, match="offset or a time of day"):
        days(put("a.csv", f"v,t\n1,{cell}\n"))


def test_a_time_after_a_dash():
    path = put("a.csv", "v,t\n1,2024-03-31-05:00\n")
    assert days(path, time_format="%Y-%m-%d-%H:%M", tz="-04:00") == ["2024-03-31"]
    assert days(put("a.csv", "v,t\n1,2024-03-31-23:00:00\n"), tz="+02:00") == ["2024-04-01"]


@pytest.mark.parametrize(
    ("cell", "options"),
    [
        ("2016-12-31T23:59:60Z", {}),
        ("2016-12-31 23:59:60.5", {}),
        ("20161231T235960Z", {}),
        ("2017-01-01T05:29:60+05:30", {}),
        ("31/12/2016 23:59:60", {"time_format": "%d/%m/%Y %H:%M:%S"}),
    ],
)
def test_a_leap_second_belongs_to_its_day(cell, options):
    assert days(put("a.csv", f"v,t\n1,{cell}\n"), **options) == ["2016-12-31"]


def test_trec_files_with_a_long_tag_and_a_repeated_judgment(capsys):
    command = ["eval", "--qrels", "qrels", "--run", "run", "-m", "mrr", "--json"]
    put("run", "1 Q0 a 1 9 my run v2\n1 Q0 b 2 8 my run v2\n")
    put("qrels", "1 0 b 1\n1 0 b 1\n")
    assert (main(command), json.loads(capsys.readouterr().out)["results"]) == (0, {"mrr": 0.5})
    put("qrels", "1 0 b 1\n1 0 b 0\n")
    assert (main(command), "again" in capsys.readouterr().err) == (1, True)
    put("qrels", "1 0 b 1\n")
    for broken in ("1 Q0 my doc 1 9 run", "1 Q0 doc 7 1 9 run", "1 Q0 a 1 9 run1 Q0 b 2 8 run"):
        put("run", broken)
        assert (main(command), "must have the fields" in capsys.readouterr().err) == (1, True)
