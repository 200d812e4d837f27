"""Dates and times in tables, as event times and as keys."""

import datetime as dt
import subprocess
import sys

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import streammetrics as sm
from streammetrics.errors import InputWarning
from tests import table_files

write = table_files.write

WINDOW = sm.TimeWindow(sm.MAE(), 86_400, 86_400)
COLUMNS = {"y_true": "y", "y_pred": "p"}
DAYS = pd.Series(pd.to_datetime(["2024-03-30", "2024-03-31"]))
HOURS = DAYS + pd.Timedelta(hours=14)


def table(times):
    return pd.DataFrame({"y": 0, "p": range(len(times)), "t": times})


def in_every_format(frame, write):
    lines = frame.assign(t=frame.t.astype(str)).to_json(orient="records", lines=True)
    yield from (write(frame.to_csv(index=False)), write(lines, "a.jsonl"))
    yield from (write(frame.to_parquet(), "a.parquet"), frame, pa.Table.from_pandas(frame))


@pytest.mark.parametrize(
    ("numbers", "meaning"),
    [
        ([20240330, 20240331], "a date without dashes"),
        ([45381, 45382.5], "a count of days"),
        ([202402, 202403], "a year and a month"),
        ([2023, 2024], "a year,"),
        ([1711843200, 20240331], "a date without dashes"),
    ],
)
def test_dates_written_as_numbers_draw_a_warning(write, numbers, meaning):
    for source in in_every_format(table(numbers), write):
        with pytest.warns(InputWarning, match=f"column 't'.*{meaning}.*1970") as caught:
            sm.evaluate(source, WINDOW, time="t", **COLUMNS)
        assert len(caught) == 1


def test_seconds_since_a_start_draw_none():
    batches = [table([45_382]), table([2024]), table([0, 5])]
    assert sm.evaluate(batches, WINDOW, time="t", **COLUMNS).count == 4


@pytest.mark.parametrize("frequency", ["D", "M", "h"])
def test_a_period_is_the_time_at_which_it_starts(write, frequency):
    frame = table(HOURS.dt.to_period(frequency))
    expected = WINDOW.empty().update(frame.y, frame.p, time=frame.t.dt.start_time)
    for source in list(in_every_format(frame, write))[2:]:
        assert sm.evaluate(source, WINDOW, time="t", **COLUMNS) == expected


def test_periods_are_known_before_pandas_is_imported(write):
    path = write(table(DAYS.dt.to_period("D")).to_parquet(), "a.parquet")
    options = "--true", "y", "--pred", "p", "--by", "t", "-m", "mae"
    command = [sys.executable, "-m", "streammetrics", "eval", path, *options]
    assert b"2024-03-31" in subprocess.run(command, capture_output=True, check=True).stdout


@pytest.mark.parametrize(
    ("forms", "keys"),
    [
        (
            [DAYS.astype("M8[ms]"), DAYS.astype("M8[ns]"), DAYS.dt.date, DAYS.dt.to_period("D")],
            ["2024-03-30", "2024-03-31"],
        ),
        (
            [HOURS, HOURS.astype("category"), HOURS.dt.tz_localize("UTC").dt.tz_convert("CET")],
            ["2024-03-30T14:00:00+00:00", "2024-03-31T14:00:00+00:00"],
        ),
        ([[dt.time(9), dt.time(14, 30)]], ["09:00:00", "14:30:00"]),
        (
            [(HOURS - DAYS[0]).astype(unit) for unit in ("m8[ms]", "m8[us]")],
            ["0 days 14:00:00", "1 days 14:00:00"],
        ),
    ],
    ids=["days", "hours", "times of day", "durations"],
)
def test_a_time_is_one_key_in_every_format(write, forms, keys):
    jackknife = sm.Jackknife(sm.MAE())
    by_key = jackknife.empty().update([0, 0], [0, 1], key=keys)
    for form in forms:
        for source in in_every_format(table(form), write):
            by_group = sm.evaluate(source, sm.MAE(), group="t", **COLUMNS)
            assert by_group.result() == dict(zip(keys, [0, 1], strict=True))
            assert sm.evaluate(source, jackknife, key="t", **COLUMNS) == by_key


def test_missing_times_and_several_keys(write):
    frame = table([DAYS[0], pd.NaT])
    texts = write(table(["2024-03-30 00:00:00", None]).to_parquet(), "texts.parquet")
    periods = frame.assign(t=frame.t.dt.to_period("D"))
    sources = *in_every_format(frame, write), pl.from_pandas(frame), texts
    for source in (*sources, periods, write(periods.to_parquet(), "periods.parquet")):
        scored = sm.evaluate(source, sm.MAE(nan_policy="omit"), group=["y", "t"], **COLUMNS)
        assert (scored.result(), scored.skipped) == ({(0, "2024-03-30"): 0}, 1)
