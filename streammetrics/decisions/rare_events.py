"""Tests for changes in too few rows for the PSI: tails, rare or new categories, missing values."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from streammetrics.arrays.adapters import Array
from streammetrics.metrics.counting import binomial

LEVEL = 0.01
FACTOR = 3  # A rate has changed if it is over this many times as high, or as low.
TAILS = 0.001, 0.01  # on either side
RARE = 0.05  # A category with less of the reference can triple while the PSI stays under 0.1.
TOLERATED_UNSEEN = 0.01  # the share of rows in new categories that raises no alarm


class Rate(NamedTuple):
    """Rows of some kind, and all rows, in the reference and now."""

    before: float
    all_before: float
    now: float
    all_now: float


def any_changed(rates: Iterable[Rate], level: float = LEVEL) -> bool:
    """Whether one has more than tripled or fallen under a third, by more than chance explains."""
    rates = list(rates)
    level /= max(len(rates), 2 * len(TAILS))
    return any(_has_changed(rate, level) for rate in set(rates))


def _has_changed(rate: Rate, level: float) -> bool:
    before, n, now, m = round(rate.before), rate.all_before, round(rate.now), rate.all_now
    if not (n and m):
        return False
    if now * n > FACTOR * before * m:
        return binomial(now + before + 1, FACTOR * m / (FACTOR * m + n)).at_least(now) < level
    has_fallen = FACTOR * now * n < before * m
    return has_fallen and binomial(now + before, m / (m + FACTOR * n)).at_most(now) < level / 2


def tail_rates(counts: Array) -> list[Rate]:
    """Of the rows beyond the reference's far quantiles, and at or beyond them. The cells ascend."""
    n, m = counts.sum(axis=1).tolist()
    rates = []
    for from_one_end in (counts, counts[:, ::-1]):
        for cell in np.searchsorted(np.cumsum(from_one_end[0]), [share * n for share in TAILS]):
            before, now = from_one_end[:, :cell].sum(axis=1)
            rates.append(Rate(before, n, now, m))
            # One value, such as a code for "unknown", may hold the whole tail.
            at_before, at_now = from_one_end[:, : cell + 1].sum(axis=1)
            if 2 * before < at_before < RARE * n and at_before > 1:
                rates.append(Rate(at_before, n, at_now, m))
    return rates


def rare_rates(counts: Array) -> list[Rate]:
    """Of each category that the reference has, but seldom."""
    n, m = counts.sum(axis=1).tolist()
    rare = counts[:, (counts[0] > 0) & (counts[0] < RARE * n)]
    return [Rate(before, n, now, m) for before, now in rare.T.tolist()]


def unseen_p_value(counts: Array) -> float:
    """The categories that the reference saw once say how many rows new ones may have (Good)."""
    (n, m), before = counts.sum(axis=1).tolist(), counts[0]
    if not n:
        return 1.0
    once = int(((before > 0) & (before < 1.5)).sum())
    expected = (once + 1 + 2 * math.sqrt(once + 1)) / n + TOLERATED_UNSEEN
    return binomial(round(m), expected).at_least(round(counts[1, before == 0].sum()))
