"""Student's t with fractional degrees of freedom, so that intervals need no SciPy."""

import functools
import math
from itertools import count

MOST_FREEDOM = 1e7  # Past it, t is normal to seven digits, and `lgamma` would lose more.


def normal_quantile(confidence: float) -> float:
    """How many standard errors an interval reaches to either side."""
    from statistics import NormalDist  # slow to import, and seldom needed

    return -NormalDist().inv_cdf((1 - confidence) / 2)


@functools.lru_cache
def student_quantile(confidence: float, freedom: float) -> float:
    """The same for Student's t. The log of the tails is concave in log t, so Newton converges."""
    freedom, t = min(freedom, MOST_FREEDOM), normal_quantile(confidence)
    if freedom > 30:  # A close start (Abramowitz and Stegun, 26.7.5) spares most steps.
        t += (t**3 + t) / (4 * freedom) + (5 * t**5 + 16 * t**3 + 3 * t) / (96 * freedom**2)
    for _ in range(50 if t else 0):
        tails = student_tails(t, freedom)
        step = math.log(tails / (1 - confidence)) * tails / (2 * _scaled_density(t, freedom))
        t *= math.exp(min(step, 1))
        if abs(step) < 1e-8:
            break
    return t


def student_tails(t: float, freedom: float) -> float:
    """The chance of a value further from 0 than `t`, as an incomplete beta function."""
    freedom, t = min(freedom, MOST_FREEDOM), min(abs(t), 1e150)
    if t < 1e-150:
        return 1.0
    front = 2 * _scaled_density(t, freedom)
    if t * t > 3 * freedom / (freedom + 2):
        return front / freedom * _beta_fraction(freedom / (freedom + t * t), freedom / 2, 0.5)
    return 1 - front * _beta_fraction(t * t / (freedom + t * t), 0.5, freedom / 2)


def _scaled_density(t: float, freedom: float) -> float:
    """The density at `t`, times `t`."""
    half = freedom / 2
    shape = math.lgamma(half + 0.5) - math.lgamma(half) - (half + 0.5) * math.log1p(t * t / freedom)
    return math.exp(shape + math.log(t)) / math.sqrt(freedom * math.pi)


def _beta_fraction(x: float, a: float, b: float) -> float:
    """The continued fraction of Abramowitz and Stegun, 26.5.8, by Lentz's method."""
    value, upper, lower = 1.0, 1.0, 0.0
    for n in count(1):
        m = n // 2
        term = -(a + m) * (a + b + m) if n % 2 else m * (b - m)
        term *= x / ((a + n - 1) * (a + n))
        upper, lower = 1 + term / upper, 1 / (1 + term * lower)
        value *= upper * lower
        if n % 2 and not abs(upper * lower - 1) > 1e-15:
            break
    return 1 / value
