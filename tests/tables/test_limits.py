import gzip
import io
import json
import shutil
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import streammetrics as sm
from streammetrics.errors import LimitError, SettingError
from streammetrics.tables import files, listing, periods, scoring
from streammetrics.tables.formats import content, json_array, rows
from tests.tables.test_folders import MAE, ROWS, mae, put, run


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("source", ["logs", "logs/**/*.csv", "logs/**/*.parquet"])
@pytest.mark.parametrize(("link", "target"), [("logs/a/up", ".."), ("logs/latest", "a")])
def test_a_folder_is_not_read_again_through_a_link(source, link, target):
    put("logs/a/x.csv")
    Path(link).symlink_to(target)
    with pytest.raises(sm.InputError, match="are the same folder"):
        mae(source)


@pytest.mark.parametrize("source", ["logs", "logs/**/*.csv"])
def test_a_link_to_a_folder_elsewhere_is_followed(source):
    put("logs/x.csv")
    put("elsewhere/x.csv", content="y,p\n1,5\n")
    Path("logs/more").symlink_to("../elsewhere")
    assert mae(source).result() == 3


@pytest.mark.parametrize("source", ["logs", "logs/*/*", "logs/*", "logs/**/*.parquet"])
def test_too_many_files(source, monkeypatch):
    monkeypatch.setattr(listing, "MOST_PATHS", 4)
    put(*(f"logs/{number}/x.csv" for number in range(5)))
    with pytest.raises(LimitError, match="over 4 files and folders"):
        mae(source)


@pytest.mark.parametrize("source", ["d", "d/**/*.csv"])
def test_folders_nested_too_deeply(source):
    put("d/" * 110 + "x.csv")
    with pytest.raises(LimitError, match="over 100 deep"):
        mae(source)


@pytest.fixture
def small_disk(monkeypatch):
    usage = shutil.disk_usage(".")._replace(free=200)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)


def pipe_in(monkeypatch, text):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode())))


def test_a_pipe_does_not_fill_the_disk(small_disk, monkeypatch):
    pipe_in(monkeypatch, ROWS + "1,3\n" * 23)
    assert mae("-").count == 24
    pipe_in(monkeypatch, ROWS + "1,3\n" * 24)
    with pytest.raises(LimitError, match=r"stdin .* over 100 bytes.*TMPDIR"):
        mae("-")


def put_packed_parquet(name):
    pq.write_table(pa.table({"y": [1], "p": [3]}), name)
    Path(name).write_bytes(gzip.compress(Path(name).read_bytes()))


def test_unpacking_does_not_fill_the_disk(small_disk):
    put_packed_parquet("a.gz")
    with pytest.raises(LimitError, match=r"a\.gz .* over 100 bytes"):
        mae("a.gz")


def test_a_long_object_in_an_array(monkeypatch):
    monkeypatch.setattr(content, "BLOCK_SIZE", 100)
    monkeypatch.setattr(json_array, "LONGEST_OBJECT", 1000)
    put("a.json", content=json.dumps([{"y": 1, "p": 1, "x": "a" * n} for n in (950, 1200)]))
    with pytest.raises(LimitError, match="row 2: this object has over 1,000 characters"):
        mae("a.json")


@pytest.mark.parametrize("layout", ["{0}\n" * 6, "[" + "{0}," * 5 + "{0}]"], ids=["lines", "array"])
def test_long_objects_make_short_batches(layout, monkeypatch):
    monkeypatch.setattr("streammetrics.tables.batching.BATCH_CHARACTERS", 1000)
    monkeypatch.setattr("streammetrics.tables.formats.content.BLOCK_SIZE", 1300)
    sizes, add = [], scoring.Scorer.add

    def spy(self, columns, *rest):
        sizes.append(len(columns["y_true"][0]))
        add(self, columns, *rest)

    monkeypatch.setattr(scoring.Scorer, "add", spy)
    put("a.json", content=layout.format(json.dumps({"y": 1, "p": 3, "x": "a" * 600})))
    assert (mae("a.json").result(), sizes) == (2, [2, 2, 2])


@pytest.mark.parametrize("layout", ["{}", "[{}]"])
def test_json_nested_too_deeply(layout):
    put("a.json", content=layout.format('{"y": 1, "p": ' + "[" * 10**6 + "]" * 10**6 + "}"))
    with pytest.raises(sm.InputError, match="row 1: this object is nested too deeply"):
        mae("a.json")


def test_a_field_nested_too_deeply():
    with pytest.raises(SettingError, match="over 100 dots"):
        mae({"y": [1], "p": [1]}, y_pred="p" + ".a" * 101)


def test_a_header_that_is_too_long(monkeypatch):
    monkeypatch.setattr(rows, "LONGEST_HEADER", 100)
    put("a.csv", content="y,p" + "," * 100 + "\n")
    with pytest.raises(LimitError, match=r"row 1: .* over 100 characters"):
        mae("a.csv")
    put("b.csv", content="y,p,x\n1,3," + "a" * 200 + "\n")
    assert mae("b.csv").result() == 2
    with pytest.raises(sm.InputError, match="no column 'q'"):
        mae("b.csv", y_pred="q")


def test_periods_past_max_groups_are_not_all_worked_out():
    def by_hour(hours):
        table = {"y": np.ones(len(hours)), "p": np.ones(len(hours)), "t": (hours + 10**5) * 3600}
        metric = sm.Grouped(sm.MAE(), max_groups=10)
        return sm.evaluate(table, metric, y_true="y", y_pred="p", time="t", every="hour")

    assert len(by_hour(np.repeat(np.arange(10) * 3, 100)).result()) == 10
    periods._span_at.cache_clear()
    with pytest.raises(LimitError, match="more than max_groups=10 hours"):
        by_hour(np.arange(1000))
    assert periods._span_at.cache_info().misses == 11


def test_no_more_jobs_start_than_the_processors_can_use(monkeypatch):
    started = []

    def share(work, count, jobs, own_work):
        started.append(jobs)
        return [own_work(range(count))]

    monkeypatch.setattr(files, "share", share)
    monkeypatch.setattr(files, "MOST_JOBS", 2)
    for number in range(3):
        put(f"logs/{number}.csv", content=f"y,p\n1,{number}\n")
    assert (run(f"eval logs {MAE} --jobs 1000000"), started) == (0, [2])


def test_a_long_time_format():
    with pytest.raises(SettingError, match="200 characters"):
        mae({"y": [], "p": [], "t": []}, time="t", every="day", time_format="%Y" + "-" * 199)


def test_a_time_of_very_many_digits():
    table = {"y": [1], "p": [1], "t": ["9" * 400]}
    with pytest.raises(sm.InputError, match="column 't'"):
        mae(table, time="t", every="day", time_format="epoch_ms")


@pytest.mark.parametrize("column", ["p", "t"])
def test_digits_before_a_letter_are_refused_without_backtracking(column):
    cells = {"y": "1", "p": "1", "t": "1", column: "1" * 300_000 + "x"}  # minutes if quadratic
    put("a.csv", content=",".join(cells) + "\n" + ",".join(cells.values()))
    with pytest.raises(sm.InputError, match=f"column '{column}'"):
        mae("a.csv", time="t", every="day")


def test_a_prediction_of_deeply_nested_lists():
    put("a.jsonl", content='{"y": 1, "p": [1]}\n{"y": 1, "p": ' + "[" * 700 + "1" + "]" * 700 + "}")
    with pytest.raises(sm.InputError, match="row 2, column 'p' is nested too deeply"):
        mae("a.jsonl")
