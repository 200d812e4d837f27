import datetime as dt
import itertools
import json
import math
import time

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from fairlearn import metrics as fairlearn
from sklearn import metrics as sk

import streammetrics as sm
from tests import catalog
from tests.helpers import close

RNG = np.random.default_rng(0)
EVENTS = pd.DataFrame(
    {
        "truth": RNG.integers(0, 2, 3000),
        "score": RNG.random(3000),
        "weight": RNG.random(3000),
        "group": RNG.choice(["de", "fr", "us"], 3000),
        "time": RNG.uniform(0, 100, 3000),
    }
)


def oracle(rows):
    weights = {"sample_weight": rows.weight}
    return close(
        {
            "roc_auc": sk.roc_auc_score(rows.truth, rows.score, **weights),
            "precision": sk.precision_score(rows.truth, rows.score >= 0.5, **weights),
        }
    )


@pytest.mark.parametrize("order", catalog.ORDERS, ids="-".join)
def test_nestings_equal_a_group_by(order):
    template = catalog.nested(order, sm.Collection([sm.ROCAUC(), sm.Precision(threshold=0.5)]))
    keywords = set(catalog.keywords(template)) - {"key"}
    merged = sm.merge(
        template.empty().update(s.truth, s.score, s.weight, **{k: s[k] for k in keywords})
        for s in (EVENTS[i::3] for i in range(3))
    )
    rows = EVENTS[EVENTS.time >= 70] if "time" in keywords else EVENTS
    assert merged.count == len(rows)
    if "group" in keywords:
        assert merged.result() == {name: oracle(part) for name, part in rows.groupby("group")}
        assert merged.overall().result() == oracle(rows)
        assert merged["fr"].count == (rows.group == "fr").sum()
    else:
        assert merged.result() == oracle(rows)


def test_windows_around_rolling_windows():
    recent = sm.Jackknife(sm.Grouped(sm.Rolling(sm.MAE(), 200)))
    recent.update(EVENTS.truth, EVENTS.score, group=EVENTS.group)
    errors = (EVENTS.truth - EVENTS.score).abs().groupby(EVENTS.group)
    assert recent.result() == close(errors.apply(lambda e: e[-200:].mean()).to_dict())
    assert recent.overall().result() == close(errors.tail(200).mean())
    low, high = recent.interval()["fr"]
    assert (high - low) / 2 == pytest.approx(2 * errors.get_group("fr")[-200:].sem(), rel=0.3)


@pytest.mark.parametrize(
    "build",
    [
        lambda: sm.Grouped(sm.TimeWindow(sm.Grouped(sm.MAE()), 1, 1)),
        lambda: sm.Grouped(sm.EqualizedOdds()),
        lambda: sm.Rolling(sm.Grouped(sm.MAE()), 3),
        lambda: sm.Collection([sm.EqualizedOdds()]),
        lambda: sm.Jackknife(sm.Jackknife(sm.MAE())),
        lambda: sm.TimeWindow(sm.MAE(), 100, 30),
        lambda: sm.TimeWindow(sm.MAE(), 0, 0),
        lambda: sm.Monitor(sm.TimeWindow(sm.MAE(), 1, 1), 1, 1),
    ],
)
def test_other_nestings_and_bad_lengths_are_refused(build):
    with pytest.raises(sm.SettingError):
        build()


def test_several_keys_in_any_form():
    frame = pd.DataFrame({"country": ["fr", "fr", "de"], "paid": [True, False, True]})
    tuples = list(frame.itertuples(index=False))
    for keys in (frame, pl.from_pandas(frame), tuples, (frame.country, frame.paid)):
        grouped = sm.Grouped(sm.MAE()).update([0, 0, 0], [1, 2, 3], group=keys)
        assert grouped.result() == {("de", 1): 3, ("fr", 0): 2, ("fr", 1): 1}
    assert grouped.records()[0] == {"group_0": "de", "group_1": 1, "metric": "mae", "value": 3}


def test_the_cap_on_groups_holds_across_panes_and_frees_up():
    window = sm.TimeWindow(sm.Grouped(sm.MAE(), max_groups=2), 20, 10)
    window.update([0, 0], [1, 1], group=["a", "b"], time=[0, 10])
    other = window.empty().update(0, 1, group="c", time=10)
    for action in (lambda: window.update(0, 1, group="c", time=10), lambda: window.merge(other)):
        with pytest.raises(sm.LimitError, match="max_groups=2"):
            action()
    window.update(0, 1, group="b", time=20).merge(other)
    assert list(window.result()) == ["b", "c"]


@pytest.mark.parametrize(
    ("rows", "keys", "message"),
    [
        ((-1, 1), {"group": "b", "time": 5}, "both 0 and -1"),
        ((1, 1), {"group": 7, "time": 5}, "mixes"),
        ((1, 1), {"group": 0.5, "time": 5}, "group is 0.5"),
        ((1, 1), {"time": 5}, "group is required"),
        ((1, 1), {"group": "a", "time": None}, "time is missing"),
        ((1, 1), {"group": "a", "time": "noon"}, "not a time"),
        ((1, 1), {"group": "a", "time": math.inf}, "not a time"),
        ((1, 1), {"group": "a", "time": time.time() * 1000}, "milliseconds"),
        (([1, 1], [1, 1]), {"group": ["a"], "time": 5}, "group has length 1"),
        (([1, 1], [1, 1]), {"group": "a", "time": [5, 2**62]}, r"time\[1\]"),
        (
            ([1, 1, 1], [1, 0.5, 1]),
            {"group": ["z", "b", "a"], "time": [9, -99, 70]},
            r"y_pred\[1\]",
        ),
    ],
)
def test_a_refusal_changes_no_part(rows, keys, message):
    window = sm.TimeWindow(sm.Grouped(sm.F1()), 20, 10).update(0, 0, group="a", time=15)
    before = window.to_bytes()
    with pytest.raises(sm.InputError, match=message):
        window.update(*rows, **keys)
    assert window.to_bytes() == before


def test_an_error_in_a_part_names_the_callers_row():
    with pytest.raises(sm.InputError, match=r"y_true\[0\] is 0"):
        sm.Grouped(sm.MAPE()).update([0, 1, 1], [1, 1, 1], group=[3, 2, 1])
    with pytest.raises(TypeError, match="time"):
        sm.Grouped(sm.MAE()).update(1, 1, group=1, time=1)


def test_times_in_any_form():
    naive = [dt.datetime(2024, 3, 31, 0, 59, 59, 999_999), dt.datetime(2024, 3, 31, 1)]
    paris = pd.Series(naive).dt.tz_localize("UTC").dt.tz_convert("Europe/Paris")
    forms = [
        *(naive, np.array(naive, "M8[ns]"), pd.Series(naive), pd.DatetimeIndex(paris), paris),
        *(pa.array(paris), pl.from_pandas(paris), [math.nextafter(1711846800, 0), 1711846800]),
    ]
    window = sm.TimeWindow(sm.MAE(), dt.timedelta(hours=2), np.timedelta64(1, "h"))
    for times in forms:
        by_row = window.empty()
        for error, moment in enumerate(times):
            by_row.update(0, error, time=moment)
        assert by_row == window.empty().update([0, 0], [0, 1], time=times)
        assert by_row.history() == {1711843200: 0, 1711846800: 1}
    assert list(sm.TimeWindow(sm.MAE(), 1, 0.1).update(0, 0, time=0.3).history()) == [0.3]


def test_reading_at_a_later_time():
    window = sm.TimeWindow(sm.MAE(), 20, 10).update([0] * 4, [1, 3, 8, 8], time=[10, 25, 9, 0])
    assert (window.result(), window.result(at=30), window.count, window.expired) == (2, 3, 2, 2)
    assert math.isnan(window.result(at=40))
    with pytest.raises(sm.InputError, match="later time"):
        window.result(at=19)
    assert not hasattr(window, "revert")


def test_a_later_time_is_passed_down():
    nested = sm.Jackknife(sm.Grouped(sm.TimeWindow(sm.MAE(), 20, 10)))
    nested.update([0, 0], [1, 3], group="a", time=[0, 10])
    assert (nested.result(), nested.result(at=20)) == ({"a": 2}, {"a": 3})


@pytest.mark.parametrize("weights", [None, EVENTS.weight], ids=["1", "w"])
def test_fairness_matches_fairlearn(weights):
    for ours, theirs in [
        (sm.DemographicParity, fairlearn.demographic_parity_difference),
        (sm.EqualOpportunity, fairlearn.equal_opportunity_difference),
        (sm.EqualizedOdds, fairlearn.equalized_odds_difference),
    ]:
        gap = ours(threshold=0.3).update(EVENTS.truth, EVENTS.score, weights, group=EVENTS.group)
        assert gap.result() == close(
            theirs(
                EVENTS.truth,
                EVENTS.score >= 0.3,
                sensitive_features=EVENTS.group,
                sample_weight=weights,
            )
        )


def test_small_groups_and_undefined_rates_open_no_gap():
    rows = {"y_true": [1, 1, 1, 0, 0], "y_pred": [1, 1, 0, 0, 0], "group": list("aabcc")}
    assert sm.EqualOpportunity().update(**rows).result() == 1
    gap = sm.EqualOpportunity(min_count=2).update(**rows)
    assert (gap.result(), gap.details()["b"].true_positive_rate) == (0, 0)
    assert math.isnan(gap.details()["c"].true_positive_rate)


def test_compas_by_race(shared):
    folder = shared / "data/classifiers"
    people = pd.read_csv(folder / "compas_two_year.csv.gz")
    for table in json.loads((folder / "compas_published.json").read_text()):
        cut = {"threshold": int(table["rule"].split()[-1])}
        rates = sm.Collection([sm.FalsePositiveRate(**cut), sm.FalseNegativeRate(**cut)])
        by_race = sm.Grouped(rates).update(
            people.two_year_recid, people.decile_score, group=people.race
        )
        part = by_race.overall() if table["race"] == "all" else by_race[table["race"]]
        percents = [round(100 * rate, 2) for rate in part.result().values()]
        assert percents == [table["fpr_percent"], table["fnr_percent"]]


def test_rows_without_a_group_can_be_reverted_whatever_is_inside():
    metric = sm.MAE(nan_policy="omit")
    for inner, keys in [(sm.Jackknife(metric), {}), (sm.TimeWindow(metric, 60, 60), {"time": 0})]:
        grouped = sm.Grouped(inner).update(1, 2, group=None, **keys)
        assert grouped.revert(1, 2, group=None, **keys) == grouped.empty()
        with pytest.raises(sm.InputError, match=r"window|key"):
            grouped.update(1, 2, group="a", **keys).revert(1, 2, group="a", **keys)


@pytest.mark.parametrize(
    ("template", "keys"),
    [
        (sm.Grouped(sm.MAE()), {}),
        (sm.TimeWindow(sm.Grouped(sm.MAE()), 60, 1), {"time": 5}),
        (sm.Fading(sm.Jackknife(sm.Grouped(sm.MAE())), 60), {"time": 5, "key": 1}),
    ],
)
@pytest.mark.parametrize("group", [lambda month: month, lambda month: (2026, month)])
def test_numbers_become_text_beside_zero_padded_keys(template, keys, group):
    def scored(*months):
        return template.empty().update(
            [0] * len(months), [1] * len(months), group=list(map(group, months)), **keys
        )

    for order in itertools.permutations(["09", 10, 11]):
        first, *others = shards = list(map(scored, order))
        assert sm.merge(shards) == first.copy().merge(*others) == scored("09", "10", "11")
        assert shards == list(map(scored, order))
    with pytest.raises(sm.InputError, match="mixes"):
        scored("may").merge(scored(10))


@pytest.mark.parametrize("groups", [3, 700, 40_000])
def test_ids_that_lie_far_apart(groups):
    random = np.random.default_rng(groups)
    ids = np.array([0, -(2**63), 2**63 - 1, *random.integers(-(2**63), 2**63, groups - 3)])
    grouped, kept = sm.Grouped(sm.Mean()), []
    # Few rows make it forget the ids' codes, and close ids use none.
    for choices, size in [(ids, 50_000), (ids, 9), (np.arange(900), 5000), (ids[::-1], 50_000)]:
        kept.append((random.choice(choices, size), random.integers(0, 99, size)))
        grouped.update(kept[-1][1], group=kept[-1][0])
    keys, values = kept.pop(0)
    grouped.revert(values, group=keys).update(kept[-1][1], group=kept[-1][0])
    keys, values = map(np.concatenate, zip(*kept, kept[-1], strict=True))
    assert grouped.result() == close(pd.Series(values).groupby(keys).mean().to_dict())
