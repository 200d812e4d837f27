"""The binomial and hypergeometric distributions, so that exact tests need no SciPy."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from streammetrics.arrays.adapters import Array


class CountDistribution(NamedTuple):
    """The chances of consecutive counts from `first` on. Any other's is below 1e-300."""

    first: int
    chances: Array

    def at_least(self, count: int) -> float:
        return min(float(self.chances[max(count - self.first, 0) :].sum()), 1.0)

    def at_most(self, count: int) -> float:
        return min(float(self.chances[: max(count - self.first + 1, 0)].sum()), 1.0)

    def quantile(self, share: float) -> int:
        """The least count whose `at_most` reaches `share`."""
        return self.first + int(np.searchsorted(np.cumsum(self.chances)[:-1], share))


def binomial(trials: int, chance: float) -> CountDistribution:
    if not 0 < chance < 1:
        return CountDistribution(trials if chance >= 1 else 0, np.ones(1))
    odds = chance / (1 - chance)
    return _from_ratios(0, trials, trials, chance, lambda k: (trials - k) / (k + 1) * odds)


def hypergeometric(total: int, marked: int, drawn: int) -> CountDistribution:
    """How many marked ones are among those drawn without replacement."""
    rest = total - marked - drawn
    return _from_ratios(
        max(-rest, 0),
        min(marked, drawn),
        drawn,
        marked / total,
        lambda k: (marked - k) / (k + 1) * (drawn - k) / (rest + k + 1),
    )


def _from_ratios(
    least: int, most: int, trials: int, chance: float, ratio: Callable[[Array], Array]
) -> CountDistribution:
    """`ratio(k)` is the chance of k + 1 over that of k. Only counts near the mean are visited."""
    mean, reach = trials * chance, 40 * math.sqrt(trials * chance * (1 - chance)) + 500
    first, last = max(least, math.floor(mean - reach)), min(most, math.ceil(mean + reach))
    steps = np.log(ratio(np.arange(first, last, dtype=np.float64)))
    logs = np.concatenate([[0.0], np.cumsum(steps)])
    with np.errstate(under="ignore"):
        weights = np.exp(logs - logs.max())
        return CountDistribution(first, weights / weights.sum())
