"""Quantiles of a histogram, as NumPy's `averaged_inverted_cdf` with a weight as a repeat."""

import math
from bisect import bisect_left, bisect_right
from itertools import accumulate
from typing import ClassVar, NamedTuple

from streammetrics.core.checks import number, whole
from streammetrics.core.metric import Metric
from streammetrics.core.readings import Interval
from streammetrics.core.settings import setting
from streammetrics.forms.form import Form
from streammetrics.metrics.counting import binomial
from streammetrics.metrics.intervals import NO_INTERVAL
from streammetrics.metrics.ranking import UNDEFINED, Estimate
from streammetrics.metrics.student import normal_quantile
from streammetrics.states._state import State
from streammetrics.states.scores.histograms import MOST_BINS, ValueHistogram


class Quantiles:
    """Sorts a histogram once, for any number of quantiles."""

    def __init__(self, histogram: ValueHistogram) -> None:
        self._histogram = histogram
        self._edges, units = histogram.cells()
        self._reached = [total / 2**64 for total in accumulate(units)]

    def at(self, q: float) -> Estimate:
        if not self._reached:
            return UNDEFINED
        rank = q * self._reached[-1]  # Rounded as in NumPy, so that 0.1 of 10 rows is 1.
        last = len(self._reached) - 1
        # These are two cells where the rank falls just between them.
        lower = last if q == 1 else bisect_left(self._reached, rank)
        upper = min(bisect_right(self._reached, rank), last)
        if lower == upper:
            return self._within(lower, rank)
        return Estimate(*map(_midpoint, self._within(lower, rank), self._within(upper, rank)))

    def share_up_to(self, value: float) -> float:
        """Of the weight, in the cells up to the one that holds `value`."""
        cells = bisect_right(self._edges, value)
        return self._reached[cells - 1] / self._reached[-1] if cells else 0.0

    def interval(self, q: float, rows: int, confidence: float) -> Interval:
        """Between the order statistics of so many independent rows, open where there is none."""
        below, tail = binomial(rows, q), (1 - confidence) / 2
        lower, upper = below.quantile(tail), below.quantile(1 - tail) + 1
        return (
            self.at((lower - 0.5) / rows).low if lower >= 1 else -math.inf,
            self.at((upper - 0.5) / rows).high if upper <= rows else math.inf,
        )

    def _within(self, cell: int, rank: float) -> Estimate:
        """The estimate takes a binned cell's values to be evenly spread."""
        low = float(self._edges[cell])
        high = self._histogram.highest_in(low)
        start, stop = self._reached[cell - 1] if cell else 0.0, self._reached[cell]
        share = (rank - start) / (stop - start) if stop > start else 1.0
        return Estimate(min(low + share * (high - low), high), low, high)


class QuantileUncertainty(NamedTuple):
    """A quantile hardly moves when a bucket is left out, so the jackknife would miss its error."""

    quantiles: Quantiles
    q: float
    rows: int  # independent ones, that are worth as much as those seen
    least: float  # that the quantile can be
    bias: float = 0.0

    @property
    def says_nothing(self) -> bool:
        return not self.rows

    @property
    def freedom(self) -> float:
        return max(self.rows - 1, 1)

    @property
    def error(self) -> float:
        low, high = self.interval(0.95)
        return (high - low) / 2 / normal_quantile(0.95)

    def interval(self, confidence: float) -> Interval:
        if self.says_nothing:
            return NO_INTERVAL
        low, high = self.quantiles.interval(self.q, self.rows, confidence)
        _, bound_low, bound_high = self.quantiles.at(self.q)
        return min(max(low, self.least), bound_low), max(high, bound_high)


def _midpoint(low: float, high: float) -> float:
    # Rounded once, which keeps bounds in order. Halving first is for sums that would overflow.
    return (low + high) / 2 if max(abs(low), abs(high)) < 2.0**1022 else low / 2 + high / 2


class ErrorQuantile(Metric, name="streammetrics.error_quantile"):
    """The quantile `q` of the absolute error; exact up to `max_bins` distinct errors.

    >>> ErrorQuantile(0.5).update([0, 0, 0, 0], [1, -2, 6, 20]).result()
    4.0
    """

    family = "regression"
    higher_is_better: ClassVar[bool | None] = False
    result_range = (0, math.inf)

    q: float = setting(number(0, 1), kw_only=False)
    max_bins: int = setting(whole(8, MOST_BINS), default=8192)

    def result(self) -> float:
        return self._quantiles().at(self.q).value

    def bounds(self) -> Interval:
        """A `(low, high)` that contains the exact quantile, also past `max_bins`."""
        return self._quantiles().at(self.q)[1:]

    def _quantiles(self) -> Quantiles:
        return Quantiles(self._states[0])

    def _make_form(self) -> Form:
        return self._form_of("number", "number")

    def _make_states(self) -> tuple[State, ...]:
        return (ValueHistogram(self.max_bins, True),)
