"""Rolling up, means over groups, spans of time, and records with their extra columns."""

import datetime as dt
import math

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import streammetrics as sm
from tests.helpers import close, quietly

RANDOM = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "y": RANDOM.integers(0, 2, 600),
        "p": RANDOM.random(600),
        "day": RANDOM.integers(0, 3, 600),
        "shop": RANDOM.choice(["a", "b", "c"], 600, p=[0.7, 0.2, 0.1]),
        "till": RANDOM.integers(0, 2, 600),
        "id": np.arange(600),
    }
)


def scored(metric, *keys, rows=FRAME, **columns):
    return sm.evaluate(rows, metric, y_true="y", y_pred="p", group=list(keys) or None, **columns)


def test_a_rollup_equals_grouping_by_those_keys():
    finest = scored(sm.ROCAUC(), "day", "shop", "till")
    assert finest.rollup(1) == scored(sm.ROCAUC(), "shop")
    assert finest.rollup(2, 0) == scored(sm.ROCAUC(), "till", "day")
    before = finest.to_bytes()
    finest.rollup(0, 1, 2).update(1, 0.5, group=(0, "a", 0))
    assert finest.to_bytes() == before
    assert finest.empty().rollup(5).result() == {}


def test_a_rollup_through_other_wrappers():
    expected = scored(sm.Jackknife(sm.MAE()), "shop", key="id")
    outside = scored(sm.Jackknife(sm.Grouped(sm.MAE())), "day", "shop", key="id")
    assert outside.rollup(1) == expected
    window = sm.TimeWindow(sm.Grouped(sm.Jackknife(sm.MAE())), 3, 1)
    assert scored(window, "day", "shop", key="id", time="day").rollup(1) == expected


@pytest.mark.parametrize("positions", [(), (2,), (-1,), (0, 0), ("day",)])
def test_bad_positions(positions):
    with pytest.raises(sm.SettingError, match="position"):
        scored(sm.MAE(), "day", "shop").rollup(*positions)


def test_what_cannot_be_rolled_up():
    for metric in (sm.Grouped(sm.Rolling(sm.MAE(), 2)), sm.Jackknife(sm.MAE()), sm.EqualizedOdds()):
        with pytest.raises(sm.SettingError, match=r"Rolling|no groups"):
            metric.rollup(0)


def test_the_mean_over_groups_leaves_out_undefined_ones():
    shops = FRAME.groupby("shop")
    aucs = [metrics.roc_auc_score(rows.y, rows.p) for _, rows in shops]
    recalls = [metrics.recall_score(rows.y, rows.p >= 0.5, average=None) for _, rows in shops]
    both = sm.Collection([sm.ROCAUC(), sm.Recall(threshold=0.5, average=None)])
    grouped = scored(both, "shop")
    assert list(grouped.mean()["recall"].values()) == close(np.mean(recalls, axis=0))
    grouped.update(1, 0.5, group="one class")
    assert grouped.mean()["roc_auc"] == close(np.mean(aucs))
    assert grouped.mean(weighted=True)["roc_auc"] == close(np.average(aucs, weights=shops.size()))
    assert math.isnan(sm.Grouped(sm.MAE()).mean())
    with pytest.raises(sm.SettingError, match="not a number"):
        sm.Grouped(sm.ROCCurve()).mean()


def test_any_span_of_panes():
    window = scored(sm.TimeWindow(sm.ROCAUC(), 500, 100), time="id")
    start = dt.datetime(1970, 1, 1, 0, 3, 20)
    assert window.span(start, 400) == scored(sm.ROCAUC(), rows=FRAME[200:400])
    assert window.span(stop=200) == scored(sm.ROCAUC(), rows=FRAME[100:200])
    assert window.span() == window.window()
    assert window.span(300, 300).count == 0
    for ends, message in [
        ((0,), "before 100 have left"),
        ((150,), "inside"),
        ((300, 200), "before"),
    ]:
        with pytest.raises(sm.InputError, match=message):
            window.span(*ends)


def test_history_as_records():
    window = scored(sm.TimeWindow(sm.Grouped(sm.MAE()), 3, 1), "shop", time="day")
    history = pd.DataFrame(window.history_records(rows=True))
    expected = (FRAME.y - FRAME.p).abs().groupby([FRAME.day, FRAME.shop])
    assert list(history) == ["time", "group", "metric", "rows", "value"]
    assert history.time.unique().tolist() == list(pd.to_datetime([0, 1, 2], unit="s", utc=True))
    assert history.rows.tolist() == expected.size().tolist()
    assert history.value.tolist() == close(expected.mean().tolist())


def test_records_with_rows_intervals_and_bounds():
    members = [sm.ROCAUC(max_bins=64), sm.MAE(), sm.Recall(threshold=0.5, average=None)]
    collection = scored(sm.Collection([*members, sm.ConfusionMatrix(threshold=0.5)]))
    asked = {"rows": True, "intervals": True, "bounds": True, "confidence": 0.9}
    auc, mae, _, recall, *cells = quietly(collection.records, **asked)

    def ends(record, kind):
        return record[f"{kind}_low"], record[f"{kind}_high"]

    assert ends(auc, "interval") == collection["roc_auc"].interval(0.9)
    assert ends(auc, "bound") == collection["roc_auc"].bounds()
    assert ends(recall, "interval") == collection["recall"].interval(0.9)[1]
    assert ends(mae, "bound") == (mae["value"], mae["value"])
    assert np.isnan(ends(mae, "interval")).all()
    assert {record["rows"] for record in (auc, mae, *cells)} == {600}


def test_records_of_a_comparison_hold_its_differences():
    comparison = sm.evaluate(FRAME, sm.MAE(), y_true="y", y_pred={"old": "till", "new": "p"})
    old, new = comparison.records(intervals=True)
    assert math.isnan(old["difference"])
    assert tuple(new.values())[-4:] == comparison.differences()["new"]


def test_a_jackknife_can_leave_own_intervals_alone():
    both = sm.Collection([sm.ROCAUC(), sm.MAE()])
    assert scored(sm.Jackknife(both, keep_own=True)).interval() == {
        "roc_auc": scored(sm.ROCAUC()).interval(),
        "mae": scored(sm.Jackknife(sm.MAE())).interval(),
    }


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda: sm.Comparison(sm.MAE(), ["a", "b"]).truncation(), r"^MAE\(\) has no truncation"),
        (lambda: sm.DemographicParity().overall(), r"^DemographicParity\(\) has no overall"),
        (lambda: sm.DemographicParity().mean(), r"is one number.*details"),
    ],
)
def test_a_method_that_does_not_apply_names_only_what_the_user_made(ask, message):
    with pytest.raises(sm.SettingError, match=message):
        ask()
