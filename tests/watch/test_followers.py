"""Challengers and features, against `evaluate`, scikit-learn and SciPy."""

import warnings
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics as sk

import streammetrics as sm
from streammetrics.watch import followers
from tests.helpers import close
from tests.watch.conftest import append


def orders(seed, size=3000):
    random = np.random.default_rng(seed)
    truth = (random.random(size) < 0.2).astype(int)
    return pd.DataFrame(
        {
            "id": range(size),
            "t": np.arange(size) / 2,
            "g": random.choice(["br", "de"], size),
            "v": "v1",
            "y": truth,
            "p": (0.2 * truth + 0.8 * random.random(size)).round(3),
            "q": (0.4 * truth + 0.6 * random.random(size)).round(3),
            "amount": random.lognormal(3, 1, size).round(2),
            "device": random.choice(["ios", "web"], size),
        }
    )


ROWS, TRAINING = orders(0), orders(1)
FEATURES = "--feature", "device", "--feature", "amount"


def log(rows):
    append("a.jsonl", *rows.astype(object).where(rows.notna(), None).to_dict("records"))


@pytest.fixture(autouse=True)
def _reference(logs):
    TRAINING.to_parquet("training.parquet")


def test_a_challenger_is_compared_on_the_rows_that_have_it_across_a_restart(once):
    rows = ROWS.assign(
        q=ROWS.q.astype(object).mask(ROWS.id % 10 == 0).mask(ROWS.id % 101 == 0, "x")
    )
    flags = "--challenger", "q", "--by", "g", "--corrections", "1h"
    log(rows.drop(columns="y"))
    once(*flags, metric="roc_auc")
    log(rows[["id"]].assign(y=1, t=1600))
    once(*flags, metric="roc_auc")
    log(rows[["id", "y"]].assign(t=1700))
    outcome, both = once(*flags, metric="roc_auc"), rows[rows.q.map(lambda q: q == q and q != "x")]
    assert outcome.result["results"] == {"roc_auc": close(sk.roc_auc_score(ROWS.y, ROWS.p))}
    assert (outcome.tally["bad_lines"], outcome.result["comparison"]["count"]) == (0, len(both))
    models = {"y_pred": {"p": "p", "q": "q"}, "key": "id"}
    expected = sm.evaluate(ROWS.loc[both.index], sm.ROCAUC(), y_true="y", **models).differences()
    assert outcome.result["comparison"]["differences"]["q"]["roc_auc"] == expected["q"]._asdict()


@pytest.mark.parametrize("bad", [10**400, "\ud800", [10**400]], ids=["number", "text", "list"])
def test_a_challenger_that_no_checkpoint_could_hold_is_missing(once, bad):
    append("a.jsonl", {"id": 0, "p": 1, "q": bad, "t": 0}, {"id": 1, "p": 1, "q": 0, "t": 0})
    once("--challenger", "q")
    append("a.jsonl", {"id": 0, "y": 1, "t": 1}, {"id": 1, "y": 1, "t": 1})
    found = once("--challenger", "q").result
    assert (found["count"], found["comparison"]["count"]) == (2, 1)
    assert found["comparison"]["results"] == {"p": {"accuracy": 1}, "q": {"accuracy": 0}}


def test_a_challenger_gets_the_default_label_and_the_lag(once):
    log(ROWS.assign(y=ROWS.y.where(ROWS.y == 1)))
    found = once(
        "--challenger", "q", "--default-label", "0", "--timeout", "2m", metric="brier"
    ).result
    rows = ROWS[: found["count"]]
    assert 2000 < len(rows) == found["comparison"]["count"] < 2800
    assert found["comparison"]["results"]["q"]["brier"] == close(
        sk.brier_score_loss(rows.y, rows.q)
    )


def test_another_challenger_does_not_inherit_the_scores_of_waiting_predictions(once):
    log(ROWS.drop(columns="y"))
    once("--challenger", "q", metric="brier")
    log(ROWS[["id", "y"]].assign(t=1600))
    found = once("--challenger", "amount", metric="brier").result
    assert (found["count"], found["comparison"]["count"]) == (3000, 0)


def test_features_drift_before_any_label_and_count_each_prediction_once(once):
    in_cents = ROWS.amount.mask(ROWS.g == "br", ROWS.amount * 100)
    rows = ROWS.assign(amount=in_cents, device=ROWS.device.mask(ROWS.id % 5 == 0)).drop(columns="y")
    flags = *FEATURES, "--reference", "training.parquet", "--by", "g"
    log(rows[:2000])
    once(*flags, metric="roc_auc")
    log(rows[1000:])
    outcome = once(*flags, metric="roc_auc")
    found = outcome.result["features"]
    assert (found["count"], found["drift"]["device"]["missing"]) == (3000, [0, 0.2])
    for group, own in found["groups"].items():
        samples = (each.amount[each.g == group] for each in (TRAINING, rows))
        assert own["drift"]["amount"]["ks"] == close(stats.ks_2samp(*samples).statistic)
        assert own["drift"]["amount"]["drifted"] == (group == "br")
    assert "feature amount in br: drifted (distribution, tails)" in outcome.messages


def test_a_bad_feature_is_missing_and_costs_no_line(once):
    bad = ["12 EUR", [1], {"a": 1}, 10**400, "1,234", None, "", "x" * 2000]
    lines = [
        {"id": n, "p": 0.5, "y": 1, "t": 0, "amount": own, "device": own}
        for n, own in enumerate(bad)
    ]
    append("a.jsonl", *lines, {"id": "good", "p": 0.5, "y": 1, "t": 0, "AMOUNT": "7.5"})
    append("a.jsonl", b'{"id": -1, "p": 0.5, "y": 1, "t": 1700000000, "device": "\\ud800"}\n')
    outcome = once(*FEATURES, "--reference", "training.parquet", metric="brier")
    assert (outcome.result["count"], outcome.tally["bad_lines"]) == (10, 0)
    assert outcome.result["features"]["drift"]["amount"]["missing"] == [0, 0.9]


def test_categories_past_the_limit_are_missing_until_old_ones_leave(once, monkeypatch):
    def run(time, devices):
        lines = [{"id": f"{time} {n}", "device": own} for n, own in enumerate(devices)]
        append("a.jsonl", *(line | {"p": 1, "y": 1, "t": time} for line in lines))
        outcome = once("--feature", "device", "--reference", "profile.sm")
        missing = outcome.result["features"]["drift"]["device"]["missing"][1]
        return outcome.result["count"], missing, "limit of 3 categories" in outcome.messages

    monkeypatch.setattr(followers, "MOST_CATEGORIES", 3)
    sm.Profile(categorical=["device"]).update({"device": ["a"]}).save("profile.sm")
    assert run(0, "aab") == (3, 0, False)
    assert run(1, "cdeac") == (8, 2 / 8, True)
    run(7200, "a")
    assert run(7201, "d") == (2, 0, False)


def test_a_running_window_makes_room_for_categories(monkeypatch):
    monkeypatch.setattr(followers, "MOST_CATEGORIES", 2)
    features = followers.Features(
        sm.Profile(categorical=["c"]), sm.TimeWindow(sm.MAE(), 1, 1), None
    )
    for second, values in [(0, "abc"), (1, "a"), (1, "de")]:
        features.take([((own,), second * 10**6, "all") for own in values])
    assert features.window.window().overall().result() == {"c": {"a": 0.5, "d": 0.5}}


def test_features_pass_over_groups_past_the_limit_until_old_ones_leave(monkeypatch):
    monkeypatch.setattr(followers, "Grouped", partial(sm.Grouped, max_groups=2))
    features = followers.Features(sm.Profile(numeric=["x"]), sm.TimeWindow(sm.MAE(), 1, 1), None)
    rows = [((1.0,), 0, group) for group in [*range(1000), 1]]
    with patch.object(followers, "numeric_feature", wraps=followers.numeric_feature) as read:
        features.take(rows)
    assert read.call_count < 50
    assert (list(features.window.window()), features.window.count) == ([0, 1], 3)
    assert "limit of 2 groups" in features.cautions()[0]
    features.take([((1.0,), 10**6, 7)])
    features.take([((1.0,), 10**6, 8)])
    assert (list(features.window.window()), features.cautions()) == ([7, 8], [])


@pytest.mark.parametrize("columns", [list(TRAINING), ["g", "y", "p", "amount", "device"]])
def test_a_new_version_is_tested_against_its_country(once, columns):
    TRAINING[columns].to_csv("training.csv")
    log(ROWS.assign(v="v2", p=ROWS.p.mask(ROWS.g == "br", ROWS.p**4)))
    flags = "--reference", "training.csv", "--by", "g", "--by", "v"
    outcome = once(*FEATURES, *flags, metric="roc_auc")
    groups = outcome.result["predictions"]["groups"]
    verdicts = {name: own["drift"]["distribution"]["drifted"] for name, own in groups.items()}
    assert verdicts == {'["br", "v2"]': True, '["de", "v2"]': False}
    assert outcome.result["features"]["groups"]['["de", "v2"]']["rolled_up_to"] == ["de"]
    assert "stand in: br, v2 (against br); de, v2 (against de)." in outcome.messages


def test_a_saved_profile_or_a_table_of_features_alone_is_a_reference(once):
    log(ROWS)
    profile = sm.Profile(numeric=["q", "amount"], categorical=["v", "device"])
    sm.evaluate(TRAINING, profile, group="g").save("profile.sm")
    TRAINING[["g", "amount", "device"]].to_csv("features.csv")
    found = []
    for reference in ("training.parquet", "profile.sm", "features.csv"):
        Path("state").unlink(missing_ok=True)
        outcome = once(*FEATURES, "--reference", reference, "--by", "g", metric="brier")
        found.append(outcome.result["features"])
    assert found[0] == found[1] == found[2]


@pytest.mark.parametrize(
    ("state", "flags", "message"),
    [
        (sm.Profile(numeric=["amount"]), [], "with --feature"),
        (sm.Profile(numeric=["amount"]), ["--feature", "age"], "no column 'age'"),
        (sm.MultiOutput(sm.Distribution(), average=None), [], "save a Profile"),
        (sm.Distribution(), ["--feature", "amount"], "a table or a saved Profile"),
    ],
)
def test_a_reference_that_cannot_work_is_refused_at_the_start(once, state, flags, message):
    state.save("reference.sm")
    assert message in once("--reference", "reference.sm", *flags, metric="brier", status=1)


def test_a_reference_in_which_a_feature_could_never_drift_says_so(once):
    flags = "--reference", "training.csv", "--feature", "amount", "--by", "g"
    TRAINING.assign(amount=TRAINING.amount.map("${:.2f}".format)).to_csv("training.csv")
    with warnings.catch_warnings(action="always"):
        assert "save them without units" in once(*flags, metric="brier").messages
    TRAINING[["amount"]].assign(g=None).to_csv("training.csv")
    assert "every --by field" in once(*flags, metric="brier", status=1)
