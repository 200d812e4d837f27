"""`explain`, against scikit-learn, pandas and the formulas by hand."""

import datetime as dt
import math

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk

import streammetrics as sm
from tests.decisions.change_simulations import day_names, fraud_month
from tests.helpers import close
from tests.reports.pages import MARKUP, Page

MONTH = pd.DataFrame(fraud_month(np.random.default_rng(0)))
EARLY, LATE = MONTH[MONTH.day < "2026-06-24"], MONTH[MONTH.day >= "2026-06-24"]
NAMES = ["day", "country"]


def scored(rows, metric, group=NAMES, **columns):
    return sm.evaluate(rows, metric, **{"y_true": "y", "y_pred": "p"} | columns, group=group)


def flagged(explanation):
    return [record["group"] for record in explanation.segments if record["flagged"]]


def hits_by_period(hits, periods=None, rows=1000):
    state = sm.Grouped(sm.Accuracy())
    for period, own in zip(day_names(len(hits)) if periods is None else periods, hits, strict=True):
        state.update([1] * rows, np.arange(rows) < own, group=str(period))
    return state


def test_a_fall_is_dated_and_placed():
    found = sm.explain(scored(MONTH, sm.ROCAUC()), key_names=NAMES)
    assert (found.changed, found.p_value, found.at) == (True, 0.005, "2026-06-24")
    assert found.earliest <= found.at <= found.latest
    exact = [sk.roc_auc_score(rows.y, rows.p) for rows in (EARLY, LATE)]
    assert [found.before, found.after] == pytest.approx(exact, abs=1e-4)
    sides = (scored(rows, sm.ROCAUC(), "country") for rows in (LATE, EARLY))
    assert found.segments == sm.worse_segments(*sides)
    assert (found.mix, found.rate) == (None, None)
    assert str(found).startswith(
        f"AUC fell from {exact[0]:.2f} to {exact[1]:.2f} on 24 June. It fell in br. "
        "No fall was shown in the other five countries."
    )


def test_the_page_leads_with_it_and_tells_harder_from_worse():
    page = Page(scored(MONTH, sm.ROCAUC()).to_html(key_names=NAMES))
    assert page.text.index("AUC fell from") < page.text.index("confidence interval")
    rows = {row[0]: row for row in page.table("country", "rows")}
    marks = {name: row[2].rpartition(" ")[0].partition(" 0.")[0] for name, row in rows.items()}
    assert (list(rows)[:2], marks["br"], marks["es"]) == (
        ["br", "es"],
        "became worse",
        "always harder",
    )
    assert not any("worse" in row[2] or "harder" in row[2] for row in list(rows.values())[2:])
    assert rows["us"][-1] == f"{100 * MONTH.y[MONTH.country == 'us'].mean():.3g}%"


@pytest.mark.parametrize("metric", [sm.Brier(), sm.Accuracy(threshold=0.3), sm.F1(threshold=0.3)])
def test_other_metrics_show_the_base_rate_too(metric):
    rows = Page(scored(MONTH, metric, "country").to_html()).table("group", "rows")
    rates = MONTH.groupby("country").y.mean()
    assert {row[0]: row[-1] for row in rows} == {
        name: f"{100 * own:.3g}%" for name, own in rates.items()
    }


def test_a_segments_name_stays_text():
    page = Page(scored(MONTH.replace({"br": MARKUP}), sm.ROCAUC()).to_html())
    assert f"It fell in {MARKUP}." in page.text


def test_a_small_segment_is_dated_by_itself_if_the_total_hides_it():
    shares, names = [0.015, *[0.985 / 29] * 29], ["br", *map(str, range(29))]
    rows = fraud_month(np.random.default_rng(1), 400_000, shares=shares, names=names)
    found = sm.explain(scored(rows, sm.ROCAUC()))
    assert (found.changed, found.at, found.before, flagged(found)) == (False, None, None, ["br"])
    record, own = found.segments[0], pd.DataFrame(rows).query("country == 'br'")
    later = own[own.day >= record["at"]]
    assert record["at"] in day_names(30)[22:25]
    assert record["value"] == close(sk.roc_auc_score(later.y, later.p))
    assert str(found).startswith(
        "No change was shown in AUC over these 30 days. It fell in br (from"
    )


def test_each_key_is_also_tested_alone():
    rows = MONTH.assign(device=np.where(MONTH.index % 2, "ios", "web"))
    found = sm.explain(scored(rows, sm.ROCAUC(), [*NAMES, "device"]))
    marked = {(own["key"], own["group"]) for own in found.segments if own["flagged"]}
    assert {(None, ("br", "ios")), (None, ("br", "web")), (1, "br")} <= marked
    assert (1, "es") not in marked
    assert "By each key alone, it fell in key 1: br." in str(found)


@pytest.mark.parametrize("metric", [sm.LogLoss(), sm.Jackknife(sm.LogLoss())])
def test_a_loss_rises_with_or_without_intervals(metric):
    found = sm.explain(scored(MONTH, metric), at=dt.date(2026, 6, 24))
    assert found.after == close(sk.log_loss(LATE.y, LATE.p))
    assert "on 24 June. It rose in br. No rise was shown" in str(found)


def test_answers_nest_as_results_do():
    both = sm.Collection([sm.Recall(threshold=0.3, average=None), sm.Brier(), sm.ROCCurve()])
    found = sm.explain(scored(MONTH, both))
    assert (list(found), list(found["recall"])) == (["recall", "brier"], [0, 1])
    assert (found["recall"][0].changed, flagged(found["recall"][1])) == (False, ["br"])
    rows = MONTH.assign(q=0.1 + 0.5 * MONTH.y)
    models = sm.explain(scored(rows, sm.Brier(), "day", y_pred={"old": "p", "new": "q"}))
    assert (models["old"].changed, models["new"].changed) == (True, False)


class Share(sm.SumMetric):
    def terms(self, y_true, y_pred):
        return {"missed": y_true * (1 - y_pred), "all": y_true}

    def score(self, sums, weight):
        return sums["missed"] / sums["all"]


Y, P, SAID = MONTH.y, MONTH.p, MONTH.p >= 0.3
RATIOS = [
    (sm.Accuracy(threshold=0.3), SAID == Y, 1),
    (sm.Precision(threshold=0.3), SAID * Y, SAID),
    (sm.F1(threshold=0.3), 2 * SAID * Y, SAID + Y),
    (sm.FBeta(2, threshold=0.3), 5 * SAID * Y, SAID + 4 * Y),
    (sm.MSE(), (Y - P) ** 2, 1),
    (sm.Jackknife(sm.WAPE()), (Y - P).abs(), Y),
    (Share(), Y * (1 - P), Y),
]


@pytest.mark.parametrize(("metric", "numerator", "denominator"), RATIOS)
def test_mix_and_rate_follow_their_formulas(metric, numerator, denominator):
    rows = MONTH.assign(top=numerator, bottom=denominator, late=MONTH.day >= "2026-06-24")
    rows = rows[~(rows.late & (rows.country == "it")) & (rows.late | (rows.country != "es"))]
    found = sm.explain(scored(rows, metric), "2026-06-24")
    top, bottom = (rows.pivot_table(own, "late", "country", "sum") for own in ("top", "bottom"))
    rates, shares = (top / bottom).ffill().bfill(), bottom.div(bottom.sum(axis=1), axis=0).fillna(0)
    assert found.mix.value == close(shares.diff().iloc[1] @ rates.mean())
    assert found.rate.value == close(shares.mean() @ rates.diff().iloc[1])
    assert found.mix.value + found.rate.value == close(found.after - found.before)
    assert found.mix.low < found.mix.value < found.mix.high


@pytest.mark.parametrize("metric", [sm.RMSE(), sm.R2(), sm.MCC(threshold=0.3)])
def test_other_metrics_have_no_mix(metric):
    assert sm.explain(scored(MONTH, metric), "2026-06-24").mix is None


def test_a_change_of_mix_blames_no_segment():
    random, day = np.random.default_rng(0), np.arange(40_000) // 2000
    is_hard = random.random(40_000) < np.where(day < 10, 0.1, 0.4)
    right = random.random(40_000) < np.where(is_hard, 0.7, 0.95)
    state = sm.Grouped(sm.MeanScore()).update(right, group=(day_names(20)[day], is_hard))
    found = sm.explain(state)
    assert (found.at, flagged(found)) == ("2026-06-11", [])
    assert found.mix.low < 0.3 * -0.25 < found.mix.high < found.rate.low
    assert abs(found.rate.value) < 0.01
    assert "due to the mix of segments" in str(found)


STEP = [900] * 4 + [700] * 4
HOURS = pd.date_range("2026-10-24 23:00", periods=8, freq="h", tz="Europe/Berlin")


@pytest.mark.parametrize(
    ("periods", "words"),
    [
        ([own.isoformat() for own in HOURS], "at 02:00 UTC+01:00 on 25 October"),
        (pd.date_range("2026-12-28", periods=8).date, "on 1 January 2027"),
        (pd.date_range("2026-06-01", periods=8, freq="7D").date, "in the week of 29 June"),
        (pd.date_range("2026-01-01", periods=8, freq="MS").date, "in May 2026"),
    ],
)
def test_periods_are_named_as_people_name_them(periods, words):
    found = sm.explain(hits_by_period(STEP, periods))
    assert (found.at, str(found)) == (str(periods[4]), f"Accuracy fell from 0.90 to 0.70 {words}.")


@pytest.mark.parametrize(
    "hits", [[1000] * 9, [900] * 9, [1000] * 29 + [999], [900] * 5 + [899] * 5]
)
def test_what_sampling_explains_is_no_change(hits):
    found = sm.explain(hits_by_period(hits))
    assert (found.changed, found.at, found.earliest, found.latest) == (False, None, None, None)


def test_a_given_date_is_tested_as_it_is():
    found = sm.explain(hits_by_period([900, 910, 890, 905] * 3), at="2026-06-05")
    assert (found.changed, found.at, found.earliest) == (False, "2026-06-05", "2026-06-05")
    assert str(found).endswith("on 5 June, which noise may explain.")


def test_periods_without_positives_are_not_taken_for_a_recall_of_zero():
    rows = MONTH[(MONTH.day < "2026-06-20") | (MONTH.y == 0)]
    assert not sm.explain(scored(rows, sm.Recall(threshold=0.3))).changed
    few = sm.explain(scored(rows[rows.day > "2026-06-15"], sm.Recall(threshold=0.3)))
    assert (few.changed, math.isnan(few.p_value), "not tested" in str(few)) == (False, True, True)


@pytest.mark.parametrize(
    ("state", "at", "message"),
    [
        (hits_by_period(STEP[1:]), None, "takes 8 periods.*there are 7"),
        (hits_by_period(STEP, list("abcdefgh")), None, "keyed by period"),
        (sm.Accuracy(), None, "keyed by period"),
        (hits_by_period(STEP), "2026-06-01", "from 2026-06-02 to 2026-06-08"),
        (hits_by_period(STEP), "2026-06-03T12:00", "start of one of the periods"),
        (scored(MONTH, sm.ROCCurve()), None, "no number to explain"),
    ],
)
def test_what_cannot_be_explained_is_refused(state, at, message):
    with pytest.raises(sm.SettingError, match=message):
        sm.explain(state, at)


def levels_by_day(levels, rows=1000):
    """The accuracy of days × countries at these true levels. NaN stands for no rows."""
    random, state = np.random.default_rng(0), sm.Grouped(sm.Accuracy())
    for (day, country), level in np.ndenumerate(levels):
        size, group = 0 if np.isnan(level) else rows, (day_names(day + 1)[-1], "abcdef"[country])
        state.update([1] * size, random.random(size) < level, group=[group] * size)
    return state


def test_daily_noise_gets_no_other_segment_named():
    random, blamed, noisy = np.random.default_rng(0), 0, 0
    for _ in range(12):
        levels = random.normal(0.85, 0.03, (30, 6))
        levels[23:, 0] -= 0.3
        found = sm.explain(levels_by_day(levels, 500))
        assert found.worse[0]["group"] == "a"
        blamed, noisy = blamed + (len(found.worse) > 1), noisy + ("within the noise" in str(found))
    assert (blamed <= 2, noisy >= 4) == (True, True)


def test_an_old_change_of_the_total_hides_no_fresh_break():
    levels = np.full((60, 6), 0.8)
    levels[20:], levels[54:, 1] = 0.9, 0.6
    assert "on 21 June. It fell in b (from 0.90 to 0.60 on 25 July)." in str(
        sm.explain(levels_by_day(levels))
    )


def test_new_and_vanished_segments_are_named():
    levels = np.array([[0.9, np.nan]] * 6 + [[np.nan, 0.5]] * 6)
    text = str(sm.explain(levels_by_day(levels)))
    assert ("New since then: b. Gone since then: a." in text, "nan" in text) == (True, False)


def test_a_segment_that_has_recovered_is_not_always_harder():
    levels = np.full((40, 4), 0.9)
    levels[:10, 0], levels[:, 1] = 0.6, 0.8
    rows = {row[0]: row[2] for row in Page(levels_by_day(levels).to_html()).table("group")}
    assert (rows["a"].startswith("harder"), rows["b"].startswith("always harder")) == (True, True)


@pytest.mark.parametrize(
    ("is_dead", "words"),
    [
        (MONTH.country != "", "over the 23 days that define it"),
        (MONTH.country != "", "It has been undefined since 24 June"),
        (MONTH.country == "br", "It has been undefined in br since 24 June"),
    ],
)
def test_a_model_that_flags_nothing_is_not_called_unchanged(is_dead, words):
    rows = MONTH.assign(p=MONTH.p.mask(is_dead & (MONTH.day >= "2026-06-24"), 0))
    assert words in str(sm.explain(scored(rows, sm.MCC(threshold=0.3))))


def test_totals_and_one_sided_dates_are_not_tested():
    class Cost(Share):
        def score(self, sums, weight):
            return sums["missed"]

    assert "it is a total" in str(sm.explain(scored(MONTH, Cost())))
    rows = MONTH[(MONTH.day < "2026-06-20") | (MONTH.y == 0)]
    assert "on one side" in str(sm.explain(scored(rows, sm.ROCAUC()), "2026-06-24"))
