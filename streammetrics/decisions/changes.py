"""Whether a series changed its level once, and when. docs/changes.md describes the method."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from streammetrics.arrays.adapters import Array
from streammetrics.decisions.segment_tests import Segment
from streammetrics.metrics.counting import hypergeometric
from streammetrics.metrics.student import student_tails

FEWEST_PERIODS = 8
LEVEL, RUNS = 0.05, 199

_MEDIAN_SQUARED_STEP = 0.91  # between two normal values of variance 1
_PLAUSIBLE = 7.35  # Siegmund's (1988) 95% limit for the date
_MOST_LOOKS = 10  # Neighbouring dates give nearly the same test, so trying all costs about this.
_ENOUGH_EXCEEDING = 10  # More runs would not make such a p-value small (Besag and Clifford, 1991).


class Change(NamedTuple):
    """Each position is that of the first period after the change."""

    p_value: float
    at: int
    earliest: int
    latest: int
    step: float  # from the periods' level before to that after


def find_change(
    periods: Sequence[Segment], at: int | None = None, *, tests: int = 1, is_segment: bool = False
) -> Change:
    """Among many `tests`, only a small p-value counts, and finding one takes more simulations."""
    values, variances, weights = _scaled(periods)
    (gains,), (noise,) = _gains(values[None], weights)
    split = int(gains.argmax()) + 1 if at is None else at
    is_after = np.arange(len(values)) >= split
    before, after = (np.average(values[own], weights=weights[own]) for own in (~is_after, is_after))
    if before == after:
        return Change(1.0, split, split, split, 0.0)
    residuals = (values - np.where(is_after, after, before)) * np.sqrt(weights)
    correlation, random = _autocorrelation(residuals), np.random.default_rng(0)
    found, most_runs = _ratios(values[None], weights, at)[0], max(RUNS, 40 * tests)

    def chance(draw: Callable[[], Array]) -> float:
        exceeding = runs = 0
        while runs < most_runs and exceeding < _ENOUGH_EXCEEDING:
            ratios = _ratios(draw() / np.sqrt(weights), weights, at)
            exceeding, runs = exceeding + int((ratios >= found * (1 - 1e-9)).sum()), runs + RUNS
        return (1 + exceeding) / (1 + runs)

    p_value = chance(lambda: _autoregressive(random, correlation, len(values)))
    if variances is not None:  # With rare events, most periods agree, and so show no noise.
        looks = min(len(values) - 1, _MOST_LOOKS) if at is None else 1
        sampled = _by_counts(periods, split) or _by_errors(
            after - before, variances, weights, split
        )
        p_value = max(p_value, min(looks * sampled, 1.0))
    elif is_segment:  # Its few rows may give one period a wild value.
        spread = np.tile(
            (values - np.average(values, weights=weights)) * np.sqrt(weights), (RUNS, 1)
        )
        p_value = max(p_value, chance(lambda: random.permuted(spread, axis=1)))
    shortfalls = (gains.max() - gains) * (1 - correlation)
    is_plausible = shortfalls <= _PLAUSIBLE * noise * (1 + correlation)
    first, last = (np.flatnonzero(is_plausible)[[0, -1]] + 1).tolist() if at is None else (at, at)
    return Change(p_value, split, first, last, float(after - before))


def is_beyond_noise(periods: Sequence[Segment], split: int, level: float) -> bool:
    """Whether a step that sampling cannot explain also exceeds the noise between periods."""
    if len(periods) < FEWEST_PERIODS or split in (0, len(periods)):
        return True
    values, variances, weights = _scaled(periods)
    weights, freedom = weights if variances is None else 1 / variances, len(values) - 2
    (gains,), (least_left,) = _gains(values[None], weights)
    noise = least_left + (gains.max() - gains[split - 1]) / freedom
    if not noise or (variances is not None and noise < 1 + math.sqrt(2 / freedom)):
        return True
    return student_tails(math.sqrt(gains[split - 1] / noise), freedom) / 2 <= level


def _scaled(periods: Sequence[Segment]) -> tuple[Array, Array | None, Array]:
    """Values from -1 to 1, their sampling variances if those are known, and their weights."""
    values, rows = (np.array([own[field] for own in periods], np.float64) for field in (1, 0))
    scale = float(np.abs(values).max()) or 1.0
    values, variances = (
        values / scale - values[0] / scale,
        _variances(periods, rows) / scale / scale,
    )
    if not (np.isfinite(variances) & (variances > 0)).all():
        return values, None, rows / rows.mean()
    steps = np.median(np.diff(values) ** 2) / _MEDIAN_SQUARED_STEP
    weights = 1 / (variances + max(0, steps - np.median(variances)))
    return values, variances, weights / weights.mean()


def _variances(periods: Sequence[Segment], rows: Array) -> Array:
    """A small period's rows may agree by chance, so none is taken as steadier than is usual."""
    if (counts := _counts(periods)) is not None:
        hits, misses = counts.sum(axis=0) / counts.sum()
        return np.asarray(hits * misses / counts.sum(axis=1))
    of_one_row = np.array([own.variance for own in periods]) * rows
    known = of_one_row[np.isfinite(of_one_row)]
    usual = (np.median(known) or known.mean()) if len(known) else math.nan
    return np.asarray(np.fmax(of_one_row, usual) / rows)


def _counts(periods: Sequence[Segment]) -> Array | None:
    shares = [own.counts for own in periods if own.counts is not None and own.counts.trials]
    return np.array(shares, np.float64) if len(shares) == len(periods) else None


def _gains(series: Array, weights: Array) -> tuple[Array, Array]:
    """For each row, the squares that each split explains, and the variance that the best leaves."""
    centred = series - np.average(series, 1, weights)[:, None]
    ahead, behind = np.cumsum(weights)[:-1], np.cumsum(weights[::-1])[-2::-1]
    gains = np.cumsum(centred * weights, axis=1)[:, :-1] ** 2 * (1 / ahead + 1 / behind)
    left = np.maximum(centred**2 @ weights - gains.max(axis=1), 0)
    return gains, left / (len(weights) - 2)


def _ratios(series: Array, weights: Array, at: int | None) -> Array:
    """The share of the squares that a split explains. It orders series as their F ratios do."""
    gains, noise = _gains(series, weights)
    best = gains.max(axis=1)
    return np.asarray(
        (best if at is None else gains[:, at - 1]) / (best + noise * (len(weights) - 2))
    )


def _autocorrelation(residuals: Array) -> float:
    """At lag 1, corrected for the bias that a short series and its fitted step cause."""
    squares = float(residuals @ residuals)
    seen = float(residuals[1:] @ residuals[:-1]) / squares if squares > 1e-24 else 0.0
    return min(max(seen + (3 + 5 * seen) / len(residuals), 0.0), 0.9)


def _autoregressive(random: np.random.Generator, correlation: float, length: int) -> Array:
    """AR(1) series, one in each row."""
    series = random.standard_normal((length, RUNS))
    series[1:] *= math.sqrt(1 - correlation**2)
    for step in range(1, length):
        series[step] += correlation * series[step - 1]
    return series.T


def _by_counts(periods: Sequence[Segment], split: int) -> float | None:
    """Fisher's two-sided p-value, if the periods are shares of hits."""
    if (counts := _counts(periods)) is None:
        return None
    before, after = (np.rint(own.sum(axis=0)).astype(int) for own in np.split(counts, [split]))
    hits = hypergeometric(int(sum(before + after)), int(before[0] + after[0]), int(after.sum()))
    return 2 * min(hits.at_least(after[0]), hits.at_most(after[0]))


def _by_errors(step: float, variances: Array, weights: Array, split: int) -> float:
    sides = zip(np.split(variances, [split]), np.split(weights, [split]), strict=True)
    variance = sum(own @ shares**2 / shares.sum() ** 2 for own, shares in sides)
    return math.erfc(abs(step) / math.sqrt(2 * variance))
