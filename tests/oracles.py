"""Statistics written plainly from their definitions, on rows instead of states."""

import numpy as np
from scipy import stats

import streammetrics as sm


def buckets_of(keys, buckets):
    axis = sm.Jackknife(sm.MAE(), buckets)._split.axis
    return np.array([axis.bucket_of_key(key) for key in keys])


def jackknife(value, without, sizes):
    """The larger of two standard errors, its degrees of freedom, and the bias."""
    g, shares, shifts = len(sizes), np.divide(sizes, np.sum(sizes)), value - np.array(without)
    pseudo = (1 / shares - 1) * shifts
    busing = (pseudo - shares @ pseudo) ** 2 / (1 / shares - 1) / g
    u = max(busing, (1 - shares) * shifts**2, key=sum)
    kurtosis = g * (u**2).sum() / u.sum() ** 2
    freedom = min(g - 1, 2 * g / (kurtosis - (g - 3) / (g - 1)))
    return np.sqrt(u.sum()), freedom, -shares @ pseudo


def widened(interval, bias):
    low, high = interval
    return min(low, low - bias), max(high, high - bias)


def delong_p_value(truth, first, second):
    """The paired test of two AUCs."""

    def placements(scores):
        ranks = stats.rankdata(scores)
        return [
            (ranks[own] - stats.rankdata(scores[own])) / (~own).sum() for own in (truth, ~truth)
        ]

    positives, negatives = map(np.subtract, placements(second), placements(first))
    error = np.sqrt(sum(each.var(ddof=1) / len(each) for each in (positives, negatives)))
    return 2 * stats.norm.sf(abs(positives.mean()) / error)


def mcnemar_p_value(first_right, second_right):
    wins, losses = (second_right > first_right).sum(), (second_right < first_right).sum()
    return min(1, 2 * stats.binom.cdf(min(wins, losses), wins + losses, 0.5))
