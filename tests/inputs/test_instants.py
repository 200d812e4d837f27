import datetime as dt

import numpy as np
import pandas as pd
import pytest

from streammetrics.arrays.instants import (
    spelled_twice,
    spelled_twice_message,
    standard_spelling,
    temporal_key,
)

DAY = "2026-03-29"
MIDNIGHTS = [
    "2026-03-29 00:00:00",
    "2026-03-29 00:00:00.000",
    "2026-03-29 00:00:00.000000Z",
    "2026-03-29T00:00:00.000000000",
    "2026-03-29 00:00:00+00:00",
    "2026-03-29 00:00",
]


class LookupsOnly(set):
    def __iter__(self):
        raise AssertionError("the cost must not follow the known keys")


@pytest.mark.parametrize("text", [DAY, *MIDNIGHTS, "2026/03/29", "2026-03-29 01:00:00.000+0100"])
def test_midnight_is_a_date(text):
    assert standard_spelling(text) == DAY


@pytest.mark.parametrize(
    "text", ["2026-03-29 14:05", "2026-03-29T00:00:00-03:30", "2026-03-29 00:00:00.000000001"]
)
def test_other_instants_are_iso_text_in_utc(text):
    assert standard_spelling(text) == pd.to_datetime(text, utc=True).isoformat()


@pytest.mark.parametrize("text", ["", "fr", "2026-03", "2026-13-45 00:00", "2026.03.29", "1.10"])
def test_other_text_is_left_alone(text):
    assert standard_spelling(text) == text


def test_typed_values():
    paris = pd.Timestamp("2026-03-29 01:00", tz="Europe/Paris")
    days = [dt.date(2026, 3, 29), dt.datetime(2026, 3, 29), np.datetime64(DAY, "ns"), paris]
    assert set(map(temporal_key, days)) == {DAY}
    assert temporal_key(dt.time(1, 2, 0, 500_000)) == "01:02:00.5"
    for seconds in (0, 90_061, -1):
        forms = dt.timedelta(seconds=seconds), np.timedelta64(seconds * 1000, "ms")
        assert set(map(temporal_key, forms)) == {str(pd.Timedelta(seconds=seconds))}


@pytest.mark.parametrize("old", MIDNIGHTS)
def test_two_spellings_are_found_on_either_side(old):
    for new, known in [(DAY, old), (old, DAY), (("fr", DAY, 1), ("fr", old, 1))]:
        assert spelled_twice(["a", 1, new], {"b", known}) == (new, known)
        assert spelled_twice([new], LookupsOnly([known, *range(5000)])) == (new, known)
        assert spelled_twice([known, new], ()) == (new, known)


def test_another_zone_is_found():
    old = "2026-03-29 01:00:00.000000+0100"
    assert spelled_twice([DAY], {old: None}) == (DAY, old)


def test_different_keys_are_not_reported():
    assert spelled_twice([DAY, DAY, "2026-03-30"], {DAY, "2026-03-30 00:00:01"}) is None
    assert spelled_twice([("fr", DAY)], {("de", MIDNIGHTS[0]), MIDNIGHTS[0]}) is None
    assert spelled_twice(["a", 7, ("b", 1)], LookupsOnly([DAY])) is None


def test_the_message_names_both_spellings_and_the_standard_one():
    message = spelled_twice_message(*MIDNIGHTS[:2])
    assert all(repr(key) in message for key in (*MIDNIGHTS[:2], DAY))
