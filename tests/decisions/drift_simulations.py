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
    "Shift of 0.02σ, 1,000,000 rows each": Scenario(10**6, 10**6, 0.02),
}
SHIFTED = {rows: Scenario(10_000, rows, 0.5) for rows in (50, 200, 1000)}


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
