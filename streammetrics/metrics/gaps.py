"""The interval of the largest gap among several rates, which chance alone makes positive."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from streammetrics.core.readings import Interval
from streammetrics.metrics.intervals import Uncertainty


class GapUncertainty(NamedTuple):
    of_gap: Uncertainty
    rates: Sequence[Sequence[Uncertainty]]  # for each kind of rate, one for each group

    @property
    def error(self) -> float:
        return self.of_gap.error

    @property
    def freedom(self) -> float:
        return self.of_gap.freedom

    @property
    def says_nothing(self) -> bool:
        return self.of_gap.says_nothing

    def interval(self, confidence: float) -> Interval:
        """It reaches down to what some pair of groups shows, with Bonferroni's correction."""
        low, high = self.of_gap.interval(confidence)
        pairs = sum(math.comb(len(own), 2) for own in self.rates)
        level = 1 - (1 - confidence) / max(pairs, 1)
        shown = (gap for own in self.rates for gap in _least_gaps(own, level) if gap > 0)
        return min(low, max(shown, default=0.0)), high


def _least_gaps(rates: Sequence[Uncertainty], level: float) -> Iterator[float]:
    """From the highest rate and to the lowest. A pair's reaches add as squares (Newcombe, 1998)."""
    ends = sorted((rate.bounds[0], *rate.interval(level)) for rate in rates)
    for each in ends:
        for (above, low, _), (below, _, high) in ((ends[-1], each), (each, ends[0])):
            yield above - below - math.hypot(above - low, high - below)
