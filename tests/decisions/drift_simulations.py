"""Seeded simulations of drift and of estimates, for the tests and the benchmark."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import streammetrics as sm


class Scenario(NamedTuple):
    reference_rows: int
    current_rows: int
    shift: float = 0.0  # in standard deviations
    categories: int = 0

    def sample(self, random, rows, shift):
        if self.categories:
            return sm.Categories().update(random.integers(self.categories, size=rows))
        return sm.Distribution().update(random.normal(shift, size=rows))

    def drifts(self, runs):
        random = np.random.default_rng(0)
        for _ in range(runs):
            reference = self.sample(random, self.reference_rows, 0)
            yield sm.drift(reference, self.sample(random, self.current_rows, self.shift))

    def alarms(self, runs):
        """The percentage of runs that drifted."""
        return 100 * np.mean([drift.drifted for drift in self.drifts(runs)])


HARMLESS = {
    "No drift, 10,000 against 50 rows": Scenario(10_000, 50),
    "No drift, 200 categories, 1,000 rows each": Scenario(1000, 1000, categories=200),
    "Shift of 0.1σ, 10,000 against 5,000 rows": Scenario(10_000, 5000, 0.1),
    "Shift of 0.02σ, 1,000,000 rows each": Scenario(10**6, 10**6, 0.02),
}
SHIFTED = {rows: Scenario(10_000, rows, 0.5) for rows in (50, 200, 1000)}


def _sentinels(random, rows, is_broken):
    values = random.normal(40, 10, rows)
    return sm.Distribution().update(np.where(random.random(rows) < 0.08 * is_broken, -999, values))


def _mostly_zero(random, rows, is_broken):
    amounts = random.lognormal(size=rows) * (random.random(rows) < 0.08)
    return sm.Distribution().update(amounts * (100 if is_broken else 1))


def _flag(random, rows, is_broken):
    return sm.Categories().update(random.random(rows) < (0.02 if is_broken else 0.001))


def _gaps(random, rows, is_broken):
    is_missing = random.random(rows) < (0.02 if is_broken else 0.001)
    values = np.where(is_missing, np.nan, random.normal(size=rows))
    return sm.Distribution(nan_policy="omit").update(values)


def _new_category(random, rows, is_broken):
    shops = np.minimum(random.zipf(1.5, rows), 500)
    return sm.Categories().update(np.where(random.random(rows) < 0.04 * is_broken, -1, shops))


# What draws a sample, and the reason that must be given.
FAULTS = {
    "8% of values become −999": (_sentinels, "tails"),
    "A feature that is 92% zeros, times 100": (_mostly_zero, "tails"),
    "A flag goes from 0.1% to 2%": (_flag, "tails"),
    "Missing values go from 0.1% to 2%": (_gaps, "missing"),
    "4% of rows in a new category, among 500 of Zipf sizes": (_new_category, "unseen"),
}


def fault_drifts(fault, runs, *, is_broken):
    """Of 5,000 rows against 10,000."""
    random, draw = np.random.default_rng(0), FAULTS[fault][0]
    return [
        sm.drift(draw(random, 10_000, False), draw(random, 5000, is_broken)) for _ in range(runs)
    ]


def labelled(random, rows, spread=2.0, signal=1.0):
    """A model that is not calibrated. `signal` below 1 weakens what its scores mean."""
    log_odds = random.normal(0, spread, rows)
    return random.random(rows) < expit(signal * log_odds), expit(0.6 * log_odds - 0.5)


def auc_errors(runs, rows=20_000, **change):
    """The mean error of the estimate, and that of assuming that the AUC has not changed."""
    random, errors = np.random.default_rng(0), []
    for _ in range(runs):
        before, (truth, scores) = labelled(random, rows), labelled(random, rows, **change)
        curve, current = sm.ROCCurve().update(*before), sm.Distribution().update(scores)
        guesses = np.array([sm.estimate(sm.ROCAUC(), curve, current), roc_auc_score(*before)])
        errors.append(abs(guesses - roc_auc_score(truth, scores)))
    return np.mean(errors, axis=0)
