"""Seeded simulations of the mean of groups, and of `MeanScore`'s interval."""

import numpy as np

import streammetrics as sm
from tests.decisions.simulations import MODELS, share

GROUPS = 20
SIZES = {"5 to 2,000": np.geomspace(5, 2000, GROUPS), "20 to 2,000": np.geomspace(20, 2000, GROUPS)}
ACCURACIES = 0.55 + 0.4 * (np.arange(GROUPS) * 7 % GROUPS) / (GROUPS - 1)
SCALES = 0.5 + 2 * (np.arange(GROUPS) * 7 % GROUPS) / (GROUPS - 1)


def accuracy(wrap, chances=ACCURACIES):
    def draw(random, groups):
        hits = random.random(len(groups)) < chances[groups]
        return sm.Grouped(wrap(sm.Accuracy())).update(np.ones_like(hits), hits, group=groups)

    return lambda *given: draw(*given).mean_interval(), chances.mean(), chances * (1 - chances)


def errors(random, groups):
    sizes = random.exponential(SCALES[groups])
    by_group = sm.Jackknife(sm.Grouped(sm.MAE()))
    return by_group.update(0 * sizes, sizes, group=groups, key=range(len(groups))).mean_interval()


def difference(random, groups):
    """The new model has a fifth of its answers afresh, and those are 0.05 better."""
    old, fresh = random.random((2, len(groups))) < [ACCURACIES[groups], ACCURACIES[groups] + 0.05]
    scores = {"old": old, "new": np.where(random.random(len(groups)) < 0.2, fresh, old)}
    compared = sm.Grouped(sm.Comparison(sm.MeanScore(), MODELS)).update(scores, group=groups)
    return compared.mean_differences()["new"][1:3]


_DISAGREEING = 0.2 * (ACCURACIES * (0.95 - ACCURACIES) + (1 - ACCURACIES) * (ACCURACIES + 0.05))

# How to get an interval, the true mean, and each group's variance for one row.
MEANS = {
    "Accuracy of 0.55 to 0.95": accuracy(lambda metric: metric),
    "Accuracy of 0.55 to 0.95, `Jackknife`": accuracy(sm.Jackknife),
    "Accuracy of 0.95": accuracy(lambda metric: metric, np.full(GROUPS, 0.95)),
    "MAE of exponential errors, with keys": (errors, SCALES.mean(), SCALES**2),
    "A difference of 0.01 in accuracy": (difference, 0.01, _DISAGREEING - 0.01**2),
}


def mean_of_groups(case, sizes, runs):
    """The coverage, and the mean width over that of an oracle who knows each group's variance."""
    interval, truth, variances = MEANS[case]
    rows = SIZES[sizes].round().astype(int)
    groups = np.repeat(np.arange(GROUPS), rows)
    oracle = 2 * 1.96 * np.sqrt((variances / rows).sum()) / GROUPS

    def trial(random):
        low, high = interval(random, groups)
        return low <= truth <= high, (high - low) / oracle

    return share(runs, trial)


def shared_users(runs):
    """The coverage where 200 users have a row in each of 5 groups, and mostly one error in all."""
    users, groups = np.divmod(np.arange(1000), 5)

    def trial(random):
        sizes = random.exponential(size=200)[users] + random.exponential(0.2, 1000)
        by_group = sm.Grouped(sm.Jackknife(sm.MAE())).update(
            0 * sizes, sizes, group=groups, key=users
        )
        low, high = by_group.mean_interval()
        return low <= 1.2 <= high

    return share(runs, trial)


SCORES = {
    "Grades of 1 to 5, mostly 5": (
        lambda r, n: r.choice(5, n, p=[0.03, 0.02, 0.05, 0.2, 0.7]) / 4,
        0.88,
    ),
    "Beta(0.5, 5)": (lambda random, rows: random.beta(0.5, 5, rows), 1 / 11),
}


def mean_score(case, rows, runs):
    draw, truth = SCORES[case]

    def trial(random):
        low, high = sm.MeanScore().update(draw(random, rows)).interval()
        return low <= truth <= high

    return share(runs, trial)
