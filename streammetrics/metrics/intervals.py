"""How far a value may lie from the population's, and the confidence interval that follows."""

import math
from abc import abstractmethod
from typing import Any, NamedTuple, cast

import numpy as np

from streammetrics.arrays.adapters import Array
from streammetrics.core.metric import Metric
from streammetrics.core.readings import Interval, check_confidence, own_interval
from streammetrics.errors import IntervalWarning, warn
from streammetrics.metrics.student import normal_quantile, student_quantile
from streammetrics.states.scores.histograms import Ranking

NO_INTERVAL = (math.nan, math.nan)
NEEDS_JACKKNIFE = "An average over classes has no interval of its own. Wrap it in Jackknife."
ROUNDING = 1e-12  # A standard error below this share of the value is 0.

_NO_SPREAD = (
    "The rows do not vary, and the metric's range is open, so they give no interval. Rows of "
    "another kind may be up to 3 in as many as were seen, and could change the value by any amount."
)


class Proportion(NamedTuple):
    """A share of hits, which has Wilson's interval."""

    hits: float
    misses: float

    @property
    def error(self) -> float:
        total = self.hits + self.misses
        return math.sqrt(self.hits * self.misses / total**3) if total > 1 else math.nan

    @property
    def freedom(self) -> float:
        return max(self.hits + self.misses - 1, 1)

    @property
    def trials(self) -> float:
        return self.hits + self.misses

    @property
    def counts(self) -> tuple[float, ...]:
        """The weights that are read as numbers of rows."""
        return self

    def interval(self, confidence: float) -> Interval:
        hits, misses = self
        z, total = normal_quantile(check_confidence(confidence)), hits + misses
        if not total:
            return NO_INTERVAL
        reach = z * math.sqrt(hits * misses / total + z * z / 4)
        low, high = ((hits + z * z / 2 + side) / (total + z * z) for side in (-reach, reach))
        return low if hits else 0.0, high if misses else 1.0


class ShareMetric(Metric):
    """The share of the weight that is in rows that are hits."""

    result_range = (0, 1)

    @abstractmethod
    def _hits(self) -> float: ...

    def interval(self, confidence: float = 0.95) -> Interval:
        """The Wilson interval."""
        return cast(Interval, own_interval(self, confidence))

    def _uncertainty(self) -> Proportion:
        hits = self._hits()  # Rounding may take them past the total.
        return Proportion(hits, max(self._tally.weight - hits, 0))


class MeanUncertainty(NamedTuple):
    """A standard error that a metric has worked out from its own sums."""

    value: float
    error: float
    trials: float
    result_range: Interval

    @property
    def freedom(self) -> float:
        return max(self.trials - 1, 1)

    @property
    def counts(self) -> tuple[float, ...]:
        return (self.trials,)

    def interval(self, confidence: float) -> Interval:
        confidence, (least, most) = check_confidence(confidence), self.result_range
        if math.isnan(self.value):
            return NO_INTERVAL
        if math.isfinite(most - least):
            return self._wilson(confidence)
        if not self.error:
            warn(IntervalWarning(_NO_SPREAD))
        reach = student_quantile(confidence, self.freedom) * self.error
        return max(self.value - reach, least), min(self.value + reach, most)

    def _wilson(self, confidence: float) -> Interval:
        """For as many rows of 0 and 1 as would be this steady, were one more row at an end."""
        (least, most), rows = self.result_range, self.trials
        span = most - least
        share = min(max((self.value - least) / span, 0), 1)
        largest = share * (1 - share)  # the variance of rows that all lie at the ends
        squares = (self.error / span) ** 2 * rows * (rows - 1) if rows > 1 else 0.0
        worth = rows * (rows + 1) * largest / (squares + largest) if largest else rows
        low, high = Proportion(share * worth, (1 - share) * worth).interval(confidence)
        return least + span * low, least + span * high


class Shifts(NamedTuple):
    """How a value moves without each bucket, scaled so that the squares add up to its variance.

    A key is in the same bucket in every group, so these show how groups move together.
    """

    buckets: Array
    amounts: Array


class Uncertainty(NamedTuple):
    """A standard error, and what keeps its interval true near the ends of the metric's range."""

    bounds: Interval  # of the value itself, so that the interval also covers what bins have lost
    error: float
    freedom: float
    result_range: Interval
    trials: float  # the rows that can move the value, for where `error` says nothing
    bias: float = 0.0
    shifts: Shifts | None = None  # if keys chose the buckets

    @property
    def is_keyed(self) -> bool:
        return self.shifts is not None

    @property
    def counts(self) -> tuple[float, ...]:
        return (self.trials,)

    @property
    def says_nothing(self) -> bool:
        least, most = self.result_range
        return not self.error and math.isinf(most - least)

    def interval(self, confidence: float) -> Interval:
        confidence = check_confidence(confidence)
        if not all(map(math.isfinite, (*self.bounds, self.error))):
            return NO_INTERVAL
        if not self.trials:
            return NO_INTERVAL
        (low, high), (least, most) = self.bounds, self.result_range
        if self.says_nothing:
            warn(IntervalWarning(_NO_SPREAD))
        low, high = (
            min(low, self._end(low, -1, confidence)),
            max(high, self._end(high, 1, confidence)),
        )
        return min(low, max(low - self.bias, least)), max(high, min(high - self.bias, most))

    def _end(self, value: float, side: int, confidence: float) -> float:
        """An end, found on a scale that stretches the range over all numbers."""
        least, most = self.result_range
        above, below = value - least, most - value
        reach = side * student_quantile(confidence, self.freedom) * self.error
        if min(above, below) < -ROUNDING:  # A user's metric has declared too narrow a range.
            return value + reach
        if math.isinf(width := most - least):
            if 0 < above < math.inf:
                return least + above * _exp(reach / above)
            if 0 < below < math.inf:
                return most - below * _exp(-reach / below)
            return min(max(value + reach, least), most)
        if above > 0 and below > 0 and self.error:
            return least + width / (1 + below / above * _exp(-reach * width / above / below))
        hits, misses = (max(part, 0) / width * self.trials for part in (above, below))
        return least + width * Proportion(hits, misses).interval(confidence)[side > 0]


def _exp(exponent: float) -> float:
    return math.exp(exponent) if exponent < 700 else math.inf


def delong(ranking: Ranking, auc: float, bounds: Interval) -> Uncertainty:
    """Of AUC (DeLong, DeLong and Clarke-Pearson, 1988)."""
    _, negatives, positives, _ = ranking
    rarer, variance = float(min(negatives.sum(), positives.sum())), 0.0
    if rarer <= 1:
        return Uncertainty(bounds, math.nan, 1, (0, 1), rarer)
    for own, others, mean in ((negatives, positives, auc), (positives, negatives, 1 - auc)):
        others_above = (np.cumsum(others) - others / 2) / others.sum()
        variance += float((own * (others_above - mean) ** 2).sum() / (own.sum() - 1) / own.sum())
    error = math.sqrt(variance) if variance > ROUNDING**2 else 0.0
    return Uncertainty(bounds, error, max(rarer - 1, 1), (0, 1), rarer)


class Spread(NamedTuple):
    error: float
    freedom: float
    bias: float = 0.0


def jackknife(value: float, sizes: Array, without: Array, scale: float) -> Spread:
    """From the values without each bucket. `scale` is the size of what was rounded.

    Buckets differ in size, hence the variance and bias of Busing, Meijer and van der Leeden (1999).
    That variance takes a large bucket to be steady, which one busy user is not. So the plain
    jackknife's counts instead where it is larger.
    """
    buckets = len(sizes)
    if buckets < 2:
        return Spread(math.nan, 1)
    shares = sizes / sizes.sum()
    with np.errstate(all="ignore"):
        shifts = value - without
        bias = -float(((1 - shares) * shifts).sum())
        by_size = ((1 / shares - 1) * shifts + bias) / np.sqrt(1 / shares - 1)
        plain = np.sqrt(buckets * (1 - shares)) * shifts
    if not (np.isfinite(by_size).all() and np.isfinite(plain).all()):
        return Spread(math.nan, 1)
    error, freedom = max(error_of(deviations, scale) for deviations in (by_size, plain))
    return Spread(error, freedom, bias if abs(bias) > buckets * ROUNDING * scale else 0.0)


def error_of(deviations: Array, scale: float) -> tuple[float, float]:
    """Their root mean square, and its degrees of freedom, which fall when a few carry it."""
    buckets, largest = len(deviations), float(np.abs(deviations).max())
    if largest <= ROUNDING * scale:
        return 0.0, buckets - 1
    terms = (deviations / largest) ** 2
    kurtosis = buckets * float((terms**2).sum() / terms.sum() ** 2)
    freedom = min(buckets - 1, 2 * buckets / (kurtosis - (buckets - 3) / (buckets - 1)))
    return largest * math.sqrt(terms.mean()), freedom


def shares_in_a_mean(shares: dict[Any, float]) -> dict[Any, float]:
    """Each of k terms moves a mean by 1/k, so its rows count as k times as many."""
    present = {term: share for term, share in shares.items() if share}
    return {term: len(present) * share for term, share in present.items()}
