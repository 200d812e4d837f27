"""Scores that are ready-made, and ratios of sums."""

import math
from contextlib import suppress
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streammetrics.errors import SettingError
from streammetrics.metrics.custom import SumMetric
from streammetrics.settings import UnusableValueError, flag, optional, setting


def _end(value: Any) -> float:
    with suppress(TypeError, ValueError, OverflowError):
        if not math.isnan(end := float(value)):
            return end + 0.0
    raise UnusableValueError("but it must be a number, which may be infinite.")


class MeanScore(SumMetric, name="streammetrics.mean_score"):
    """The mean of ready-made scores from `low` to `high`, such as a judge's or a test suite's.

    Unlike `Mean`, it has a direction and an interval, so it can be compared and gated.

    >>> passed = MeanScore().update([1] * 19 + [0])
    >>> passed.result(), passed.interval()
    (0.95, (0.7638..., 0.9911...))
    """

    truth = None

    low: float = setting(_end, default=0.0, kw_only=False)
    high: float = setting(_end, default=1.0, kw_only=False)
    higher_is_better: bool = setting(flag, default=True, kw_only=False)  # type: ignore[misc]

    @property
    def result_range(self) -> tuple[float, float]:  # type: ignore[override]
        return self.low, self.high

    def check_settings(self) -> None:
        if not self.low < self.high:
            raise SettingError(f"low is {self.low:g}, but it must be below high={self.high:g}.")

    def terms(self, values: NDArray[np.float64]) -> dict[str, Any]:
        self.require(
            (self.low <= values) & (values <= self.high),
            f"but scores lie from {self.low:g} to {self.high:g}. If yours have another range, "
            "set low= and high= on the metric.",
        )
        # A square in two parts that lose nothing (Dekker, 1971), for scores far from 0.
        square, spread = values * values, values * (2.0**27 + 1)
        head = spread - (spread - values)
        tail = values - head
        rest = (head * head - square) + 2 * head * tail + tail * tail
        return {"score": values, "square": square, "square_rest": rest}

    def score(self, sums: dict[str, Any], weight: float) -> float:
        return float(min(max(sums["score"] / weight, self.low), self.high))

    def standard_error(self, sums: dict[str, Any], weight: Fraction) -> float:
        variance = (sums["square"] + sums["square_rest"]) / weight - (sums["score"] / weight) ** 2
        return math.sqrt(max(variance, 0) / (weight - 1))


class Ratio(SumMetric, name="streammetrics.ratio"):
    """The sum of numerators over the sum of denominators, such as bits per byte or a click rate.

    >>> Ratio().update([(1, 10), (9, 30)]).result()
    0.25
    """

    truth = None
    prediction = "vector"

    higher_is_better: bool | None = setting(optional(flag), default=None, kw_only=False)  # type: ignore[misc]

    def terms(self, values: NDArray[np.float64]) -> dict[str, Any]:
        self.require(values.shape[1] == 2, "but a row is (numerator, denominator). Pass both.")
        return {"numerator": values[:, 0], "denominator": values[:, 1]}

    def score(self, sums: dict[str, Any], weight: float) -> float:
        return float(sums["numerator"] / sums["denominator"])
