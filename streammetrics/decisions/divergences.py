"""How far apart two samples are, from their counts in the same bins."""

import math

import numpy as np

from streammetrics.arrays.adapters import Array


def stability_index(reference: Array, current: Array) -> float:
    """The PSI. Half a row is added to every bin, so that an empty one does not make it infinite."""
    p, q = _shares(reference + 0.5), _shares(current + 0.5)
    return float(np.sum((p - q) * np.log(p / q)))


def stability_p_value(reference: Array, current: Array, tolerance: float) -> float:
    """The chance of so high a PSI in the samples, if that of their populations is `tolerance`."""
    n, m = float(reference.sum()), float(current.sum())
    rows = n * m / (n + m)
    statistic = rows * stability_index(reference, current)
    return noncentral_chi2_tail(statistic, len(reference) - 1, rows * tolerance)


def noncentral_chi2_tail(x: float, degrees: int, noncentrality: float) -> float:
    """The chance of at least `x`, by Sankaran's approximation: a power of it is nearly normal."""
    if x <= 0:
        return 1.0
    mean, half_variance = degrees + noncentrality, degrees + 2 * noncentrality
    h = 1 - 2 / 3 * mean * (degrees + 3 * noncentrality) / half_variance**2
    p, m = half_variance / mean**2, (h - 1) * (1 - 3 * h)
    centre = 1 + h * p * (h - 1 - (2 - h) * m * p / 2)
    spread = h * math.sqrt(2 * p) * (1 + m * p / 2)
    return math.erfc(((x / mean) ** h - centre) / spread / math.sqrt(2)) / 2


def jensen_shannon(reference: Array, current: Array) -> float:
    """The distance in bits: 0 for equal shares, and 1 for samples that share no bin."""
    shares = np.array([_shares(reference), _shares(current)])
    ratios = np.divide(shares, shares.mean(axis=0), out=np.ones_like(shares), where=shares > 0)
    divergence = float(np.sum(shares * np.log2(ratios))) / 2
    return math.sqrt(min(max(divergence, 0.0), 1.0))  # Rounding can take it past either end.


def kolmogorov_smirnov(reference: Array, current: Array) -> float:
    """The largest gap between the cumulative shares of ascending bins."""
    return float(_gaps(reference, current).max())


def wasserstein(reference: Array, current: Array, values: Array) -> float:
    """The area between the cumulative shares of bins that lie at these ascending values."""
    return float(np.sum(_gaps(reference, current)[:-1] * np.diff(values)))


def _shares(counts: Array) -> Array:
    return np.asarray(counts / counts.sum())


def _gaps(reference: Array, current: Array) -> Array:
    first, second = np.cumsum(reference), np.cumsum(current)
    return np.asarray(np.abs(first / first[-1] - second / second[-1]))
