"""Grouping a table by calendar period, and naming the group of rows that have none."""

import datetime as dt
from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import streammetrics as sm
from streammetrics.errors import InputError, InputWarning, SettingError
from tests import table_files

write = table_files.write


def table(times, **more):
    return pd.DataFrame({"y": 0, "p": 1, "t": times, **more})


def counts(source, metric=None, **options):
    scored = sm.evaluate(source, metric or sm.MAE(), y_true="y", y_pred="p", time="t", **options)
    return {group: scored[group].count for group in scored}


def in_every_format(frame, write):
    yield from (frame, pl.from_pandas(frame), pa.Table.from_pandas(frame))
    yield frame.copy().convert_dtypes(dtype_backend="pyarrow")  # pandas 3.0 overwrites NaT.
    yield from (write(frame.to_csv(index=False)), write(frame.to_parquet(), "a.parquet"))
    yield write(
        frame.assign(t=frame.t.astype(str)).to_json(orient="records", lines=True), "a.jsonl"
    )


def by_pandas(times, every, tz):
    local = times.tz_convert(tz)
    wall = local.tz_localize(None)
    if every != "hour":
        return Counter(wall.to_period(every[0].upper()).start_time.strftime("%Y-%m-%d"))
    hours = pd.Series(local).groupby([wall.floor("h"), wall - times.tz_localize(None)])
    return {first.isoformat(): size for first, size in zip(hours.min(), hours.size(), strict=True)}


@pytest.mark.parametrize("every", ["hour", "day", "week", "month"])
@pytest.mark.parametrize(
    ("tz", "change"),
    [
        ("Europe/Berlin", "2026-03-29"),
        ("Europe/Berlin", "2026-10-25"),
        ("America/Sao_Paulo", "2018-11-04"),  # a day that starts at 01:00
        ("America/St_Johns", "2010-11-07"),  # back across midnight, at 00:01
        ("Australia/Lord_Howe", "2026-04-05"),  # by half an hour
        ("Australia/Lord_Howe", "2026-10-04"),
        ("Pacific/Apia", "2011-12-30"),  # a day that never was
        ("Asia/Kathmandu", "1970-01-01"),
    ],
)
def test_periods_agree_with_pandas(every, tz, change):
    start = pd.Timestamp(change, tz="UTC")
    times = pd.date_range(start - pd.Timedelta(days=2), periods=4 * 1440, freq="min")
    if every == "hour":
        expected = by_pandas(times, every, tz)
        del expected[min(expected)]  # The rows start within it.
        assert counts(table(times), every=every, tz=tz).items() > expected.items()
    else:
        assert counts(table(times), every=every, tz=tz) == by_pandas(times, every, tz)


def test_times_that_are_far_apart():
    seconds = np.random.default_rng(0).integers(-(2**31), 2**31, 200)
    times = pd.to_datetime(seconds, unit="s", utc=True)
    tz = "America/New_York"
    assert counts(table(seconds), every="week", tz=tz) == by_pandas(times, "week", tz)


TIMES = pd.Series(pd.to_datetime(["2026-03-28 22:59:59", "2026-03-28 23:00:00", None]))
SECONDS = (TIMES - pd.Timestamp(0)).dt.total_seconds()


@pytest.mark.parametrize(
    ("times", "time_format"),
    [
        (TIMES, None),
        (TIMES.astype("M8[ns]").dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"), None),
        (TIMES.astype(str).astype("category"), None),
        (SECONDS, None),
        ((SECONDS * 1000).astype("Int64"), "epoch_ms"),
        (TIMES.dt.strftime("%d/%m/%Y %H:%M"), "%d/%m/%Y %H:%M"),
    ],
)
def test_every_kind_of_time_in_every_format(write, times, time_format):
    options = {"every": "day", "tz": "Europe/Berlin", "group": "g", "time_format": time_format}
    expected = {("2026-03-28", "fr"): 1, ("2026-03-29", "de"): 1}
    frame = table(times, g=["fr", "de", "fr"])
    for source in in_every_format(frame[:2], write):
        assert counts(source, **options) == expected
    for source in in_every_format(frame, write):
        assert counts(source, sm.MAE(nan_policy="omit"), **options) == expected
        with pytest.raises(InputError, match=r"row \d, column 't' is missing"):
            counts(source, **options)


@pytest.mark.parametrize("tz", ["America/Los_Angeles", "America/Sao_Paulo", "+14:00"])
@pytest.mark.parametrize(
    ("day", "time_format"),
    [
        (dt.date(2018, 11, 4), None),
        ("2018-11-04", None),
        ("4 Nov 2018", None),
        ("2018-W44-7", None),
        ("04.11.2018", "%d.%m.%Y"),
        (20181104, "%Y%m%d"),
    ],
)
def test_a_date_is_the_same_day_in_every_zone(write, tz, day, time_format):
    for source in in_every_format(table([day]), write):
        assert counts(source, every="day", tz=tz, time_format=time_format) == {"2018-11-04": 1}


@pytest.mark.parametrize(
    "text",
    [
        "2024/3/31 14:05",
        "2024-03-31 9:05",
        "2024-03-31 09:05:00 -0700",
        "2024-03-31T23:59:59.999999999Z",
        "10 Mar 2026",
        "March 10, 2026 12:05 AM",
        "Tue, 10 Mar 2026 14:05:00 GMT",
    ],
)
def test_spellings_of_times(write, text):
    hour = pd.to_datetime(text, utc=True).floor("h").isoformat()
    for source in (table([text]), table([text]).astype(object), write(table([text]).to_csv())):
        assert counts(source, every="hour") == {hour: 1}


def test_times_that_could_be_misread(write):
    for source in in_every_format(table([1774738800, 1774738800000]), write):
        with pytest.raises(InputError, match=r"row \d, column 't' is 1774738800000.*epoch_ms"):
            counts(source, every="day")
    for source in in_every_format(table(["2024-02-01", "01/02/2024"]), write):
        with pytest.raises(InputError, match=r"'01/02/2024'.*time_format=.*--time-format"):
            counts(source, every="day")
    with pytest.warns(InputWarning, match="a date without dashes.*time_format"):
        counts(table([20260329]), every="day")


def test_periods_with_a_window_and_with_queries():
    frame = table(["2026-03-28 10:00", "2026-03-28 11:00", "2026-03-29 10:00"], q=[1, 1, 2])
    window = sm.TimeWindow(sm.MAE(), 7 * 86_400, 86_400)
    assert counts(frame, window, every="day") == {"2026-03-28": 2, "2026-03-29": 1}
    by_query = counts(frame.assign(y=1), sm.NDCG(), every="day", query="q")
    assert by_query == {"2026-03-28": 1, "2026-03-29": 1}


@pytest.mark.parametrize("segments", [["7", None, "7"], [7, None, 7]])
def test_rows_without_a_segment(write, segments):
    frame = table("2026-03-29", g=segments)
    expected = {("2026-03-01", "7"): 2, ("2026-03-01", "other"): 1}
    for source in (*in_every_format(frame, write), [frame[:1], frame[1:]]):
        assert counts(source, every="month", group="g", missing_group="other") == expected
        with pytest.raises(InputError, match=r"column 'g' is missing.*--missing-group"):
            counts(source, every="month", group="g")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "--every day"),
        ({"every": "year"}, "--every"),
        ({"tz": "UTC"}, "--tz.*--every"),
        *(({"every": "day", "tz": tz}, "no known time zone") for tz in ("Berlin", "Europe", "", 1)),
        ({"every": "day", "time_format": "dd/MM/yyyy"}, "strptime"),
        ({"every": "day", "missing_group": "other"}, "--missing-group.*--by"),
    ],
)
def test_settings_that_cannot_work(options, message):
    with pytest.raises(SettingError, match=message):
        counts(table([0]), **options)


def test_a_fairness_metric_does_not_take_periods_for_groups():
    with pytest.raises(SettingError, match=r"every.*fairness"):
        counts(table([0, 86_400], g="a"), sm.DemographicParity(), every="day", group="g")
