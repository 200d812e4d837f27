"""Values that libraries hand over every day, as keys, times, class scores and text."""

import datetime as dt
import subprocess
import sys
import uuid
from zoneinfo import ZoneInfo

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sklearn.metrics import log_loss

import streammetrics as sm
from streammetrics.errors import InputError, SettingError
from streammetrics.testing import check_accumulator
from tests import table_files

write = table_files.write

COLUMNS = {"y_true": "y", "y_pred": "p"}
DAY, ID = dt.date(2026, 3, 29), uuid.UUID(int=2**127 + 5)
NOON = dt.datetime(2026, 3, 29, 12)


def from_duckdb(value):
    relation = duckdb.sql("select unnest([$1, null]) as k", params=[value])
    return relation.df().k, relation.pl()["k"], relation.to_arrow_table()["k"]


def columns_of(value):
    """Each holds the value, and then a missing one."""
    pair = [value, None]
    yield from (pair, pd.Series(pair), pd.Series(pair, dtype="category"), pl.Series(pair))
    arrow = pa.array([ID.bytes, None], pa.uuid()) if value is ID else pa.array(pair)
    yield from (arrow, pd.Series(arrow, dtype=pd.ArrowDtype(arrow.type)))
    if type(value) is not dt.timedelta:  # DuckDB's intervals are of another kind.
        yield from from_duckdb(value)
    if type(value) in (dt.date, dt.timedelta):
        exact = np.array([value] * 2, "M8[ns]" if type(value) is dt.date else "m8[ns]")
        yield from (np.ma.array(exact, mask=[0, 1]), pd.Series(pair, dtype=exact.dtype).to_frame())
        yield pa.array(pair).dictionary_encode()


@pytest.mark.parametrize(
    ("value", "key"),
    [
        (DAY, "2026-03-29"),
        (NOON, "2026-03-29T12:00:00+00:00"),
        (NOON.replace(tzinfo=ZoneInfo("Europe/Berlin")), "2026-03-29T10:00:00+00:00"),
        (dt.time(9, 30), "09:30:00"),
        (dt.timedelta(hours=26), "1 days 02:00:00"),
        (ID, str(ID)),
    ],
)
def test_one_key_from_every_library(value, key):
    metric = sm.MAE(nan_policy="omit")
    for template, keyword in ((sm.Grouped(metric), "group"), (sm.Jackknife(metric), "key")):
        by_text = template.empty().update([0, 0], [1, 2], **{keyword: [key, None]})
        one_by_text = template.empty().update(0, 1, **{keyword: key})
        for column in columns_of(value):
            assert template.empty().update([0, 0], [1, 2], **{keyword: column}) == by_text
            first = column.iloc[0, 0] if isinstance(column, pd.DataFrame) else column[0]
            assert template.empty().update(0, 1, **{keyword: first}) == one_by_text
    assert list(sm.Grouped(metric).update(0, 1, group=("fr", value))) == [("fr", key)]


def test_a_monitor_joins_by_such_keys():
    monitor = sm.Monitor(sm.MAE(), length=60, step=60, timeout=60)
    monitor.log_prediction(ID, 3, time=0, group=DAY)
    monitor.log_label(str(ID), 1, time=0)
    assert monitor.snapshot().result() == {"2026-03-29": 2}


def test_the_two_instants_of_a_repeated_hour_stay_apart():
    early = dt.datetime(2026, 10, 25, 2, 30, tzinfo=ZoneInfo("Europe/Berlin"))
    grouped = sm.Grouped(sm.MAE()).update([0, 0], [1, 2], group=[early, early.replace(fold=1)])
    assert grouped.result() == {"2026-10-25T00:30:00+00:00": 1, "2026-10-25T01:30:00+00:00": 2}


@pytest.mark.parametrize("edges", [[0, 18, 65], [0, 17.5, 65]])
def test_intervals_are_named_as_pandas_prints_them(write, edges):
    frame = pd.DataFrame({"y": 0, "p": [1, 2, 3], "g": pd.cut([5, 30, 99], edges)})
    expected = dict(zip(map(str, frame.g.cat.categories), [1, 2], strict=True))
    metric = sm.MAE(nan_policy="omit")
    for source in (frame, pa.Table.from_pandas(frame)):
        assert sm.evaluate(source, metric, group="g", **COLUMNS).result() == expected
    assert list(sm.Grouped(metric).update(0, 1, group=frame.g[0])) == [min(expected)]


def test_uuids_in_parquet(tmp_path):
    duckdb.sql(f"copy (select 0 y, 1 p, '{ID}'::uuid g) to '{tmp_path / 'a.parquet'}'")
    assert list(sm.evaluate(tmp_path / "a.parquet", sm.MAE(), group="g", **COLUMNS)) == [str(ID)]


@pytest.mark.parametrize("kind", [pl.Categorical, pl.Enum(["b", "unused", "a"])])
def test_polars_categories_through_arrow(tmp_path, kind):
    frame = pl.DataFrame({"y": ["a", "b", "a"], "p": ["a", "a", None]}).cast(kind)
    frame.write_parquet(tmp_path / "a.parquet")
    twice = pa.concat_tables([pa.table(frame[:1]), pa.table(frame[1:])])
    for source in (pa.table(frame), frame.to_arrow(), twice, tmp_path / "a.parquet"):
        scored = sm.evaluate(source, sm.Accuracy(nan_policy="omit"), group="y", **COLUMNS)
        assert scored.result() == {"a": 1, "b": 0}
        assert sm.evaluate(source, sm.CharErrorRate(nan_policy="omit"), **COLUMNS).result() == 0.5


def test_masked_times():
    times = np.ma.array(np.array([NOON, NOON], "M8[ns]"), mask=[0, 1])
    window = sm.TimeWindow(sm.MAE(nan_policy="omit"), 60, 60)
    assert window.empty().update([0, 0], [1, 2], time=times) == window.update(
        [0, 0], [1, 2], time=[NOON, None]
    )


SCORES = [[0.75, 0.25], [0.0, 1.0], [0.5, 0.5]]
LOSS = pytest.approx(log_loss([0, 1, 1], SCORES))


@pytest.mark.parametrize(
    ("classes", "fields", "labels"),
    [
        ([0, 1], ["0", "1"], None),
        ([False, True], ["false", "true"], None),
        (["0", "1"], ["0", "1"], None),
        (["cat", "dog"], ["cat", "dog"], None),
        (["cat", "dog"], ["prob_cat", "prob_dog"], ["cat", "dog"]),
    ],
)
def test_structs_of_class_scores(tmp_path, classes, fields, labels):
    rows = [{name: p for name, p in zip(fields, row, strict=True) if p} for row in SCORES]
    table = pa.table({"y": [classes[0], classes[1], classes[1]], "p": rows})
    pq.write_table(table, tmp_path / "a.parquet")
    metric = sm.LogLoss(labels=labels)
    in_pandas = table.to_pandas(types_mapper=pd.ArrowDtype)
    for source in (table, pl.from_arrow(table), in_pandas):
        assert metric.empty().update(source["y"], source["p"]).result() == LOSS
        assert sm.evaluate(source, metric, **COLUMNS).result() == LOSS
    assert sm.evaluate(tmp_path / "a.parquet", metric, **COLUMNS).result() == LOSS


def test_a_lost_score_in_a_struct_is_missing():
    with pytest.raises(InputError, match=r"y_pred\[1\] is missing"):
        sm.LogLoss().update([0, 1], pa.array([{"0": 0.5, "1": 0.5}, {"0": 0.5, "1": None}]))


@pytest.mark.parametrize(
    ("names", "labels"),
    [
        (["prob_cat", "prob_dog"], ["cat", "dog"]),
        (["P(Cat)", "P(Dog)"], ["dog", "cat"]),
        (["first", "second"], ["cat", "dog"]),
    ],
)
def test_labels_name_the_columns_of_a_frame(names, labels):
    truth, frame = ["cat", "dog", "dog"], pd.DataFrame(SCORES, columns=names)
    whole, by_row = sm.LogLoss(labels=labels).update(truth, frame), sm.LogLoss(labels=labels)
    for label, (_, row) in zip(truth, frame.iterrows(), strict=True):
        by_row.update(label, row)
    assert whole.result() == LOSS
    assert whole == by_row == sm.evaluate(frame.assign(y=truth), whole, y_true="y", y_pred=names)


@pytest.mark.parametrize(
    "cells",
    [
        ["1,370", "1,370.25", "0.5", "-1,234,567"],
        ["1.370", "1.370,25", "0,5", "-1.234.567"],
        ["1 370", "1\N{NARROW NO-BREAK SPACE}370,25", "0,5", "-1'234'567"],
    ],
)
def test_thousands_separators(write, cells):
    path = write('y,p\n"{}","{}"\n"{}","{}"\n'.format(*cells))
    expected = sm.MAE().update([1370, 0.5], [1370.25, -1234567])
    assert sm.evaluate(path, sm.MAE(), **COLUMNS) == expected


@pytest.mark.parametrize(("early", "late"), [("1,370", "1,370.25"), ("1.370", "1.370,25")])
def test_thousands_that_only_a_later_batch_explains(write, monkeypatch, early, late):
    monkeypatch.setattr("streammetrics.tables.formats.content.BLOCK_SIZE", 64)
    path = write(f'y,p\n0,"{early}"\n' + "0,0\n" * 100 + f'0,"{late}"\n')
    other = write("y,p\n0,1.375\n", "other.csv")
    expected = sm.MAE().update([0] * 103, [1.375, 1370, 1370.25] + [0] * 100)
    assert sm.evaluate([other, path], sm.MAE(), **COLUMNS) == expected


def test_thousands_in_json_that_the_next_column_explains(write):
    path = write('{"y": "1,370", "p": "1,370.25"}', "a.jsonl")
    assert sm.evaluate(path, sm.MAE(), **COLUMNS).result() == 0.25


@pytest.mark.parametrize("cells", [("1,234,567", "0,5"), ("1.370,24", "0.5"), ("1,37.5", "1")])
def test_marks_that_disagree(write, cells):
    with pytest.raises(InputError, match=r"row 2.*thousands"):
        sm.evaluate(write('y,p\n"{}","{}"\n'.format(*cells)), sm.MAE(), **COLUMNS)


TRUTH, READ = ["007", "abc", "abcd", None], ["007", "abd", "abcd", "x"]


def test_labels_and_text_in_one_collection():
    members = [sm.Accuracy(nan_policy="omit"), sm.CharErrorRate(nan_policy="omit")]
    both, expected = sm.Collection(members), {"accuracy": 2 / 3, "char_error_rate": 0.1}
    for template in (both, sm.Rolling(both, 10), sm.Jackknife(both)):
        whole, by_row = template.empty().update(TRUTH, READ), template.empty()
        for row in zip(TRUTH, READ, strict=True):
            by_row.update(*row)
        assert whole.result() == expected
        assert whole == by_row == sm.from_bytes(whole.to_bytes())
    check_accumulator(sm.Grouped(both))
    with pytest.raises(InputError, match="one reference"):
        sm.Collection([sm.Accuracy(), sm.BLEU()]).update([["a", "b"]], ["a"])
    with pytest.raises(SettingError, match="two collections"):
        sm.Collection([sm.MAE(), sm.CharErrorRate()])


def test_labels_and_text_from_the_command(write):
    path = write("y,p\n007,007\nabc,abd\nabcd,abcd\n")
    options = "--true", "y", "--pred", "p", "-m", "accuracy", "-m", "cer"
    command = [sys.executable, "-m", "streammetrics", "eval", path, *options]
    printed = subprocess.run(command, capture_output=True, check=True, text=True).stdout
    assert "0.666" in printed
    assert "0.1" in printed


@pytest.mark.parametrize("name", ["bfloat16", "float8_e4m3fn", "float8_e5m2"])
def test_the_narrow_floats_of_jax(name):
    narrow = getattr(pytest.importorskip("ml_dtypes"), name)
    scores = np.array([[0.25, 0.75], [0.5, 0.5]], narrow)
    assert sm.MAE().update([0, 1], scores[:, 1], scores[0]).result() == 0.5625
    assert sm.Brier().update([1, 0], scores).result() == (0.25**2 + 0.5**2) / 2
    assert sm.Brier().update(1, scores[0, 1]).result() == 0.25**2
    for shape in (sm.Elementwise, sm.MultiOutput):
        assert shape(sm.MAE()).update(np.zeros((2, 2)), scores).result() == 0.5
