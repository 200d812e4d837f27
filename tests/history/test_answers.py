"""A history gives what `evaluate` gives for the same rows."""

import datetime as dt

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk

import streammetrics as sm
from tests.helpers import close
from tests.history.rows import KEYS, ROWS, ZONE, filled, orders, put, scored

EARLY, LATE = (ROWS[(ROWS.ts >= "2026-10-26 23:00Z") == is_late] for is_late in (False, True))


class Overshoot(sm.SumMetric):
    def terms(self, y_true, y_pred):
        return {"over": np.maximum(y_pred - y_true, 0), "all": y_pred}

    def score(self, sums, weight):
        return sums["over"] / sums["all"]


MODELS = {"y_pred": {"old": "p", "new": "q"}, "key": "id"}
CASES = {
    "collection": (sm.Collection([sm.ROCAUC(max_bins=256), sm.Brier()]), {"sample_weight": "w"}),
    "own": (Overshoot(), {}),
    "jackknife": (sm.Jackknife(sm.MAE(), 8), {"key": "id"}),
    "comparison": (sm.Comparison(sm.MAE(), ["old", "new"], buckets=4), MODELS),
    "profile": (sm.Profile(numeric=["p"], categorical=["y"]), {"y_true": None, "y_pred": None}),
}


@pytest.fixture
def history(tmp_path):
    return sm.History(tmp_path / "it's 100% a ?history#.db")


@pytest.mark.parametrize(
    ("case", "every", "start"),
    [(case, "day", "2026-10-15") for case in CASES]
    + [("own", "hour", "2026-10-23"), ("own", "hour", "2026-03-27"), ("own", "day", "2026-03-20")],
)
def test_any_question_equals_evaluate(tmp_path, case, every, start):
    (metric, columns), random = CASES[case], np.random.default_rng(1)
    days = 24 if every == "day" else 5
    rows = orders(start, days, 3000)
    history = filled(tmp_path / "h.db", metric, every, rows, **columns)
    edges = pd.date_range(start, pd.Timestamp(start) + pd.Timedelta(days + 1, "D"), tz=ZONE)
    edges = edges if every == "day" else pd.date_range(edges[0], edges[-1], freq="h")
    for _ in range(25):
        first, last = edges[np.sort(random.choice(len(edges), 2))]
        period = random.choice([None, every, "day", "week", "month"])
        by = random.permutation(KEYS)[: random.integers(3)].tolist()
        where = [{}, {"country": "br"}, {"country": ["de", "o'; --"], "shop": 7}][
            random.integers(3)
        ]
        kept = rows[(first <= rows.ts) & (rows.ts < last)]
        for key, values in where.items():
            kept = kept[kept[key].isin(np.atleast_1d(values))]
        answer = history.get(first, last, period, by, where)
        assert answer == scored(kept, metric, period, by, **columns)


def test_one_countrys_day_is_scikit_learns_value_in_every_spelling_of_its_ends(tmp_path):
    history = filled(tmp_path / "h.db", sm.ROCAUC())
    local = ROWS.ts.dt.tz_convert(ZONE)
    rows = ROWS[(local.dt.date == dt.date(2026, 10, 25)) & (ROWS.country == "br")]
    for ends in [
        ("2026-10-25", "2026-10-26"),
        ("25 Oct 2026", "2026/10/26 00:00"),
        ("2026-10-24T22:00Z", "2026-10-26T00:00+01:00"),
        (dt.date(2026, 10, 25), dt.datetime(2026, 10, 26)),
        (np.datetime64("2026-10-25"), pd.Timestamp("2026-10-25 23:00", tz="UTC")),
    ]:
        auc = history.get(*ends, where={"Country": "br"}).result()
        assert auc == close(sk.roc_auc_score(rows.y, rows.p))


def test_a_jackknife_around_the_groups_keeps_its_place(history):
    metric = sm.Jackknife(sm.Grouped(sm.MAE(), max_groups=5000))
    put(history, "early", EARLY, metric, key="id")
    put(history, "late", LATE, metric, key="id")
    assert history.get(every="week", by="shop") == scored(ROWS, metric, "week", ["shop"], key="id")
    assert history.get() == scored(ROWS, sm.Jackknife(sm.MAE()), key="id")


def test_a_name_is_replaced_and_different_names_add_up(history):
    assert history.names() == []
    put(history, "b", ROWS.assign(p=0.0), sm.MAE())
    put(history, "a", ROWS[:100], sm.MAE())
    put(history, "b", ROWS[100:200], sm.MAE())
    assert (history.names(), history.get()) == (["a", "b"], scored(ROWS[:200], sm.MAE()))
    history.delete("a")
    assert history.get() == scored(ROWS[100:200], sm.MAE())
    with pytest.raises(sm.SettingError, match="no entry 'a'"):
        history.delete("a")


def test_pruning_cuts_an_entry_at_the_period(tmp_path):
    history = filled(tmp_path / "h.db", sm.MAE())
    with pytest.raises(sm.SettingError, match="cannot be cut"):
        history.prune("2026-10-27T12:00")
    history.prune("2026-10-27")
    assert (history.names()[0], history.get()) == ("2026-10-26", scored(LATE, sm.MAE()))


def test_rows_without_a_time_are_not_kept(history):
    metric = sm.MAE(nan_policy="omit")
    put(history, "all", ROWS.assign(ts=ROWS.ts.mask(ROWS.index < 9), p=ROWS.p[:-1]), metric)
    assert (history.get().count, history.get().skipped) == (len(ROWS) - 10, 1)


def test_keys_are_text_where_some_entries_have_text(history):
    rows = pd.concat([EARLY.assign(shop="7"), LATE.assign(shop="web")])
    put(history, "early", EARLY.assign(shop=7), sm.MAE())
    put(history, "late", LATE.assign(shop="web"), sm.MAE())
    assert history.get(by=["shop"]) == scored(rows, sm.MAE(), by=["shop"])
    assert history.get(where={"shop": "7"}) == scored(EARLY, sm.MAE())


def test_a_value_that_no_period_has_draws_a_warning(history):
    put(history, "all", ROWS, sm.MAE())
    with pytest.warns(sm.InputWarning, match="'BR' as its 'country'. Did you mean 'br'"):
        assert history.get(where={"country": "BR"}) == sm.MAE()


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ({"start": "2026-10-25T12:00"}, "inside the day from 2026-10-25 to 2026-10-26 in Europe"),
        ({"stop": "2026-10-25T00:00Z"}, "inside the day"),
        ({"start": "2026-10-25T00:00:00.5"}, "inside the day"),
        ({"start": "01/02/2026"}, "such as 2026-03-29"),
        ({"start": 20261025}, "such as 2026-03-29"),
        ({"start": pd.NaT}, "such as 2026-03-29"),
        ({"start": "2026-10-26", "stop": "2026-10-25"}, "after stop"),
        ({"every": "hour"}, "only to: day, week, month"),
        ({"by": ["city"]}, "by 'country', 'shop'"),
        ({"by": ["shop", "SHOP"]}, "twice"),
        ({"where": {"shop": None}}, "text or a whole number"),
        ({"where": "shop=7"}, "must be like"),
        ({"metrics": ["rmse"]}, "these entries have 'mae'"),
    ],
)
def test_a_question_without_an_exact_answer_is_refused(history, question, message):
    put(history, "some", ROWS[:50], sm.MAE())
    with pytest.raises(sm.SettingError, match=message):
        history.get(**question)


def test_weeks_add_up_to_no_months_and_a_repeated_hour_needs_its_offset(tmp_path):
    weeks, hours = (filled(tmp_path / own, sm.MAE(), own, ROWS[:900]) for own in ("week", "hour"))
    with pytest.raises(sm.SettingError, match="only to: week"):
        weeks.get(every="month")
    with pytest.raises(sm.SettingError, match=r"twice.*02:00:00\+02:00 or 2026-10-25T02:00:00\+01"):
        hours.get("2026-10-25T02:00")
    later = ROWS[:900].query("ts >= '2026-10-25 01:00Z'")
    assert hours.get("2026-10-25T02:00:00+01:00") == scored(later, sm.MAE())


DAYS = scored(ROWS[:200], sm.MAE(), "day", KEYS)


@pytest.mark.parametrize(
    ("state", "layout", "message"),
    [
        (DAYS, {"every": "week"}, "not one of the weeks"),
        (DAYS, {"every": "year"}, "must be one of"),
        (DAYS, {"keys": ["country"]}, "a value for each of keys="),
        (scored(ROWS, sm.MAE(), "hour", KEYS), {"every": "hour", "tz": None}, "hours in UTC"),
        (scored(ROWS, sm.MAE(), by=[*KEYS, "y"]), {}, "has the period 'br'"),
        (sm.MAE(), {}, "has no periods"),
        (sm.DemographicParity(), {}, "fairness"),
        (sm.Grouped(sm.Rolling(sm.MAE(), 5)), {}, "no window"),
        (sm.Grouped(sm.Fading(sm.MAE(), 5)), {}, "no window"),
        (sm.TimeWindow(sm.Grouped(sm.MAE()), 60, 60), {}, "no window"),
    ],
)
def test_a_state_that_does_not_fit_makes_no_file(tmp_path, history, state, layout, message):
    with pytest.raises(sm.SettingError, match=message):
        history.put("a", state, **{"every": "day", "tz": ZONE, "keys": KEYS} | layout)
    assert not list(tmp_path.iterdir())


def test_the_first_put_fixes_the_layout(history):
    history.put("a", DAYS, every="day", tz=ZONE, keys=KEYS)
    for other in ({"tz": None, "keys": KEYS}, {"tz": ZONE, "keys": KEYS[::-1]}):
        with pytest.raises(sm.SettingError, match="keeps days in Europe/Berlin by 'country', 'sh"):
            history.put("a", DAYS, every="day", **other)
    assert history.get(every="day", by=KEYS) == DAYS


def _shaped(shape):
    return lambda members: shape(sm.Collection(members))


@pytest.mark.parametrize(
    ("form", "columns"),
    [
        (sm.Collection, {}),
        (_shaped(sm.Elementwise), {}),
        (_shaped(sm.MultiOutput), {"y_true": ["y", "w"], "y_pred": ["p", "q"]}),
        (_shaped(sm.Jackknife), {"key": "id"}),
        (sm.Collection, MODELS),
    ],
)
def test_changed_metrics_are_matched_by_class_and_settings(history, form, columns):
    pinball = sm.PinballLoss(0.9)
    old = form({"r2": sm.R2(), "error": sm.MAE(), "loss": sm.PinballLoss(0.5)})
    put(history, "early", EARLY, old, **columns)
    put(history, "late", LATE, form({"loss": pinball, "mae": sm.MAE()}), **columns)
    with pytest.warns(sm.InputWarning, match="only some entries have it.*'loss', 'r2'.*metrics="):
        assert history.get() == scored(ROWS, form({"mae": sm.MAE()}), **columns)
    with pytest.warns(sm.InputWarning, match=r"1 of 2 entries \('early'\)"):
        assert history.get(metrics=["loss"]) == scored(LATE, form({"loss": pinball}), **columns)
    with pytest.warns(sm.InputWarning, match=r"\('late'\)"):
        assert history.get(metrics=["r2"]) == scored(EARLY, form({"r2": sm.R2()}), **columns)
    assert history.get(stop="2026-10-27") == scored(EARLY, old, **columns)
    assert history.get(metrics=["error"]) == scored(ROWS, form({"error": sm.MAE()}), **columns)


def test_entries_that_share_no_metric_need_one_named(history):
    put(history, "early", EARLY, sm.ROCAUC())
    put(
        history,
        "late",
        LATE,
        sm.Collection([sm.Brier(), sm.F1(threshold=0.5, zero_division=np.nan)]),
    )
    with pytest.raises(sm.MergeError, match=r"share no metric.*metrics="):
        history.get()
    with pytest.warns(sm.InputWarning):
        assert history.get(metrics="roc_auc") == scored(EARLY, sm.ROCAUC())


def test_profiles_are_matched_by_column(history):
    alone = {"y_true": None, "y_pred": None}
    put(history, "early", EARLY, sm.Profile(numeric=["w", "p", "y"], categorical=["shop"]), **alone)
    put(history, "late", LATE, sm.Profile(numeric=["p"], categorical=["shop", "y"]), **alone)
    with pytest.warns(sm.InputWarning, match="'y', 'w'"):
        assert history.get() == sm.Profile(numeric=["p"], categorical=["shop"]).update(ROWS)


@pytest.mark.parametrize("plain_is_early", [False, True])
@pytest.mark.parametrize(("metric", "columns"), [CASES["jackknife"], CASES["comparison"]])
def test_buckets_and_challengers_of_some_entries_are_left_out(
    history, plain_is_early, metric, columns
):
    plain, other = (EARLY, LATE) if plain_is_early else (LATE, EARLY)
    put(history, "plain", plain, sm.MAE())
    put(history, "other", other, metric, **columns)
    with pytest.warns(sm.InputWarning, match="first model"):
        assert history.get(every="week") == scored(ROWS, sm.MAE(), "week")


def test_labels_that_do_not_merge_name_their_entry(history):
    put(history, "numbers", EARLY, sm.Accuracy(), y_pred="y")
    put(history, "words", LATE, sm.Accuracy(), y_true="country", y_pred="country")
    with pytest.raises(sm.MergeError, match="entry 'words' does not go with"):
        history.get()


def test_weeks_that_are_stored_as_days_draw_a_warning(history):
    with pytest.warns(sm.InputWarning, match="all Mondays"):
        history.put("a", scored(ROWS, sm.MAE(), "week"), every="day", tz=ZONE)


def test_a_long_time_is_not_read_by_its_start_alone(history):
    history.put("a", sm.Grouped(sm.MAE()).update([0], [1], group=["2026-12-14"]), every="day")
    with pytest.raises(sm.SettingError, match="must be a date"):
        history.prune("2026-12-15" + " " * 1000 + "or so")
    assert history.get().count == 1
