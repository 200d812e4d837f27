"""Days of rows with a known change, or with none."""

import datetime as dt
import warnings

import numpy as np

import streammetrics as sm

COUNTRIES = ["de", "fr", "us", "br", "es", "it"]
SHARES = np.array([0.3, 0.2, 0.18, 0.17, 0.1, 0.05])


def day_names(days):
    return np.array([str(dt.date(2026, 6, 1) + dt.timedelta(day)) for day in range(days)])


def accuracy_days(random, days=60, level=0.9, noise=0.0, memory=0.0, fall=0.0, at=40):
    """About 1,000 rows a day. `noise` is the deviation of a day's own level."""
    wander = random.normal(size=days)
    for day in range(1, days):
        wander[day] = memory * wander[day - 1] + np.sqrt(1 - memory**2) * wander[day]
    levels = level + noise * wander - fall * (np.arange(days) >= at)
    day = np.repeat(np.arange(days), random.integers(500, 1500, days))
    right = random.random(len(day)) < levels[day]
    return sm.Grouped(sm.Accuracy()).update(np.ones_like(right), right, group=day_names(days)[day])


NO_CHANGE = {
    "Accuracy 0.9, 60 days": {},
    "With daily noise of 0.01": {"noise": 0.01},
    "With that noise AR(0.5)": {"noise": 0.01, "memory": 0.5},
    "Eight days": {"days": 8, "noise": 0.01},
    "One miss in 50,000 rows": {"level": 1 - 2e-5},
}


def false_alarms(case, runs):
    random = np.random.default_rng(0)
    states = (accuracy_days(random, **NO_CHANGE[case]) for _ in range(runs))
    return np.mean([sm.explain(state).changed for state in states])


def dated_falls(runs, fall=0.02):
    """How often it is found, dated within two days, and among the plausible dates."""
    random, days = np.random.default_rng(1), day_names(60).tolist()
    found = [sm.explain(accuracy_days(random, fall=fall)) for _ in range(runs)]
    outcomes = (
        (own.changed, own.at in days[38:43], own.changed and own.earliest <= days[40] <= own.latest)
        for own in found
    )
    return np.mean(list(outcomes), axis=0)


def fraud_month(random, rows=90_000, broken="br", shares=SHARES, names=COUNTRIES):
    """AUC is 0.91, but always 0.83 in es, and 0.72 in the broken country from 24 June."""
    day, country = random.integers(0, 30, rows), random.choice(names, rows, p=shares)
    truth = random.random(rows) < np.where(country == "us", 0.05, 0.1)
    distance = np.where(country == "es", 1.35, 1.9)
    distance[(country == broken) & (day >= 23)] = 0.82
    scores = 1 / (1 + np.exp(2 - random.normal(distance * truth)))
    return {"day": day_names(30)[day], "country": country, "y": truth.astype(int), "p": scores}


def segments_found(runs, metric, broken):
    """Among 50 countries of Zipf's sizes: how often the broken one is named, and any other."""
    random, sizes, outcomes = np.random.default_rng(2), 1 / np.arange(1, 51), []
    for _ in range(runs):
        rows = fraud_month(
            random, 300_000, broken, sizes / sizes.sum(), [f"c{n}" for n in range(50)]
        )
        state = sm.evaluate(rows, metric, y_true="y", y_pred="p", group=["day", "country"])
        named = {own["group"] for own in sm.explain(state).worse}
        outcomes.append((broken in named, bool(named - {broken})))
    return np.mean(outcomes, axis=0)


MIXES = {
    "Accuracy": (sm.Accuracy(), False),
    "MAE, from periods": (sm.MAE(), False),
    "MAE in a jackknife": (sm.Jackknife(sm.MAE()), False),
    "MAE of 500 users a side, keyed": (sm.Jackknife(sm.MAE()), True),
}


def mix_coverage(case, runs, fall):
    """How often the intervals of mix and of rate hold the truth, over ten days of 1,000 rows."""
    (metric, by_user), random, covered = MIXES[case], np.random.default_rng(3), []
    shares = np.array([[0.6, 0.3, 0.08, 0.02], [0.4, 0.3, 0.25, 0.05]])
    rates = np.array([[0.95, 0.9, 0.7, 0.6], [0.95, 0.9 - fall, 0.7, 0.6]])
    parts = (shares[1] - shares[0]) @ rates.mean(0), shares.mean(0) @ (rates[1] - rates[0])
    truths = np.array(parts) * (1 if metric.higher_is_better else -1)
    for _ in range(runs):
        day, users = np.arange(10_000) // 1000, 500 if by_user else 5000
        side = day // 5
        user = random.integers(0, users, 10_000) + users * side if by_user else np.arange(10_000)
        segment = np.concatenate([random.choice(4, users, p=own) for own in shares])[user]
        right = (random.random(2 * users)[user] < rates[side, segment]).astype(int)
        keys = {"group": (day_names(10)[day], segment)} | ({"key": user} if by_user else {})
        state = sm.Grouped(metric).update(np.ones_like(right), right, **keys)
        with warnings.catch_warnings(action="ignore"):
            found = sm.explain(state, "2026-06-06")
        ends = zip((found.mix, found.rate), truths, strict=True)
        covered.append([own.low <= truth <= own.high for own, truth in ends])
    return np.mean(covered, axis=0)
