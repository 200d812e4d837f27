"""How much of a change comes from the segments' shares, and how much from their values."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from streammetrics.arrays.adapters import Array
from streammetrics.metrics.intervals import Spread, jackknife
from streammetrics.metrics.student import student_quantile

_CONFIDENCE = 0.95


class Contribution(NamedTuple):
    """A part of a change, with its 95% confidence interval."""

    value: float
    low: float
    high: float


class Side(NamedTuple):
    """The rows before or after. Its arrays end in an axis of the segments.

    It has either `variances` and `trials`, or `pieces`, which are independent parts of the rows.
    """

    sums: Array  # the numerators, then the denominators
    variances: Array | None = None  # of each segment's value
    trials: float = math.nan
    pieces: Array | None = None  # each laid out as `sums`


def mix_and_rate(before: Side, after: Side) -> tuple[Contribution, Contribution]:
    values = _parts(before.sums, after.sums)
    spreads = [_spreads(side, before, after) for side in (before, after)]
    mix, rate = map(_with_interval, values, zip(*spreads, strict=True))
    return mix, rate


def _shares_and_rates(before: Array, after: Array) -> tuple[Array, Array]:
    """A row for each side. A segment that one side lacks has the other side's rate."""
    numerators, denominators = np.stack([before, after], axis=1)
    with np.errstate(all="ignore"):
        rates = np.where(denominators > 0, numerators / denominators, np.nan)
        shares = denominators / denominators.sum(axis=1, keepdims=True)
    return shares, np.nan_to_num(np.where(np.isnan(rates), rates[::-1], rates))


def _parts(before: Array, after: Array) -> tuple[float, float]:
    shares, rates = _shares_and_rates(before, after)
    mix, rate = (shares[1] - shares[0]) @ rates.mean(0), shares.mean(0) @ (rates[1] - rates[0])
    return float(mix), float(rate)


def _spreads(side: Side, before: Side, after: Side) -> list[Spread]:
    """Those of mix and rate that come from one side."""
    if side.pieces is None:
        return _from_own_variances(side, before, after)
    pieces = side.pieces[side.pieces[:, 1].any(axis=1)]
    rests = np.maximum(side.sums - pieces, [[-math.inf], [0.0]])
    pairs = ((rest, after.sums) if side is before else (before.sums, rest) for rest in rests)
    without, sizes = np.array([_parts(*pair) for pair in pairs]).T, pieces[:, 1].sum(axis=1)
    values = _parts(before.sums, after.sums)
    return [jackknife(v, sizes, own, abs(v)) for v, own in zip(values, without, strict=True)]


def _from_own_variances(side: Side, before: Side, after: Side) -> list[Spread]:
    """The segments' values vary, and so do their shares, as those of a sample do."""
    assert side.variances is not None
    shares, rates = _shares_and_rates(before.sums, after.sums)
    own, is_shared = shares[int(side is after)], shares.all(axis=0)
    of_values = (shares[1] - shares[0]) / np.where(is_shared, 2, 1), shares.mean(0) * is_shared
    of_shares = rates.mean(0), (rates[1] - rates[0]) / 2
    variances = (
        slopes**2 @ side.variances + own @ (effects - own @ effects) ** 2 / side.trials
        for slopes, effects in zip(of_values, of_shares, strict=True)
    )
    return [Spread(math.sqrt(variance), max(side.trials - 1, 1)) for variance in variances]


def _with_interval(value: float, spreads: Sequence[Spread]) -> Contribution:
    """With Welch's degrees of freedom."""
    if not (error := math.hypot(*(own.error for own in spreads))) or not math.isfinite(error):
        return Contribution(value, math.nan, math.nan)
    freedom = 1 / sum((own.error / error) ** 4 / own.freedom for own in spreads)
    reach = student_quantile(_CONFIDENCE, freedom) * error
    return Contribution(value, value - reach, value + reach)
