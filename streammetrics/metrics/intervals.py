"""Confidence intervals."""

import functools
import math
from typing import Any

import numpy as np

from streammetrics.core.checks import number
from streammetrics.core.readings import Interval
from streammetrics.core.settings import checked
from streammetrics.states.scores.histograms import Ranking

NO_INTERVAL = (math.nan, math.nan)
NEEDS_JACKKNIFE = "An average over classes has no interval of its own. Wrap it in Jackknife."


def check_confidence(confidence: object) -> float:
    return float(checked("confidence", confidence, number(0, 1, ends=False)))


def normal_quantile(confidence: float) -> float:
    """How many standard errors an interval reaches to either side."""
    from statistics import NormalDist  # slow to import, and seldom needed

    return -NormalDist().inv_cdf((1 - check_confidence(confidence)) / 2)


@functools.lru_cache
def student_quantile(confidence: float, freedom: int) -> float:
    """The same for Student's t, by bisecting its finite series (Abramowitz and Stegun, 26.7)."""
    low, high, odd = 0.0, math.pi / 2, freedom % 2
    powers = np.arange(2 + odd, freedom - 1, 2)
    for _ in range(60):
        angle = (low + high) / 2
        cosine = math.cos(angle)
        series = math.sin(angle) * (1 + np.cumprod((powers - 1) / powers * cosine**2).sum())
        inside = 2 / math.pi * (angle + (freedom > 1) * cosine * series) if odd else series
        low, high = (angle, high) if inside < confidence else (low, angle)
    return math.sqrt(freedom) * math.tan(low)


def wilson(hits: float, misses: float, confidence: float) -> Interval:
    z, total = normal_quantile(confidence), hits + misses
    if not total:
        return NO_INTERVAL
    reach = z * math.sqrt(hits * misses / total + z * z / 4)
    low, high = ((hits + z * z / 2 + side) / (total + z * z) for side in (-reach, reach))
    return low if hits else 0.0, high if misses else 1.0


def delong_error(ranking: Ranking, auc: float) -> float:
    """The standard error of AUC (DeLong, DeLong and Clarke-Pearson, 1988)."""
    _, negatives, positives, _ = ranking
    variance = 0.0
    for own, others, mean in ((negatives, positives, auc), (positives, negatives, 1 - auc)):
        if own.sum() <= 1 or not others.any():
            return math.nan
        others_above = (np.cumsum(others) - others / 2) / others.sum()
        variance += float((own * (others_above - mean) ** 2).sum() / (own.sum() - 1) / own.sum())
    return math.sqrt(variance)


def jackknife(
    value: float, estimates: list[tuple[int, Any]], rows: int, confidence: float
) -> Interval:
    """From the size of each bucket and the estimate without it, which may be None.

    Buckets differ in size, hence the variance of Busing, Meijer and van der Leeden (1999).
    """
    if len(estimates) < 2:
        return NO_INTERVAL
    sizes, without = np.array(estimates, np.float64).T
    shares = sizes / rows
    with np.errstate(all="ignore"):
        pseudo = (1 / shares - 1) * (value - without)
        variance = ((pseudo - (shares * pseudo).sum()) ** 2 / (1 / shares - 1)).mean()
    reach = student_quantile(confidence, len(estimates) - 1) * math.sqrt(variance)
    return value - reach, value + reach
