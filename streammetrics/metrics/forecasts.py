"""Metrics of forecasts: of intervals, of quantiles, and of points."""

import math
from collections.abc import Sequence
from itertools import islice
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from streammetrics.errors import SettingError
from streammetrics.metrics.custom import SumMetric
from streammetrics.settings import UnusableValueError, number, setting

Floats: TypeAlias = NDArray[np.float64]

MOST_LEVELS = 10_000


def _ends(metric: SumMetric, intervals: Floats) -> tuple[Floats, Floats]:
    metric.require(intervals.shape[1] == 2, "but an interval is (low, high). Pass both ends.")
    low, high = intervals.T
    metric.require(low <= high, "but an interval is (low, high). Pass the lower end first.")
    return low, high


def _levels(values: Any) -> tuple[float, ...]:
    is_list = hasattr(values, "__iter__") and not isinstance(values, str | set | frozenset)
    levels = tuple(islice(values, MOST_LEVELS + 1)) if is_list else ()
    if not 0 < len(levels) <= MOST_LEVELS:
        raise UnusableValueError(f"but it must list from 1 to {MOST_LEVELS:,} levels, in order.")
    return tuple(map(number(0, 1), levels))


class IntervalCoverage(SumMetric, name="streammetrics.interval_coverage"):
    """The share of values that lie in their forecast's `(low, high)`, ends included.

    It is best at the level that the intervals claim, so neither higher nor lower is better.

    >>> IntervalCoverage().update([1, 5], [(0, 2), (2, 4)]).result()
    0.5
    """

    prediction = "vector"
    result_range = (0, 1)

    def terms(self, y_true: Floats, y_pred: Floats) -> dict[str, Any]:
        low, high = _ends(self, y_pred)
        return {"inside": (low <= y_true) & (y_true <= high)}

    def score(self, sums: dict[str, Any], weight: float) -> float:
        return float(sums["inside"] / weight)


class IntervalScore(SumMetric, name="streammetrics.interval_score"):
    """Winkler's score of intervals that claim to miss `alpha` of the values.

    It is the mean width, plus `2 / alpha` times the distance by which a value lies outside.

    >>> IntervalScore(0.2).update([1, 5], [(0, 2), (2, 4)]).result()
    7.0
    """

    prediction = "vector"
    higher_is_better = False
    result_range = (0, math.inf)

    alpha: float = setting(number(0, 1, ends=False), kw_only=False)

    def terms(self, y_true: Floats, y_pred: Floats) -> dict[str, Any]:
        low, high = _ends(self, y_pred)
        return {"width": high - low, "outside": abs(y_true - np.clip(y_true, low, high))}

    def score(self, sums: dict[str, Any], weight: float) -> float:
        return float((sums["width"] + 2 * sums["outside"] / self.alpha) / weight)


class QuantileLoss(SumMetric, name="streammetrics.quantile_loss"):
    """The pinball loss, averaged over rows and over `levels`. A row has a forecast for each level.

    >>> QuantileLoss([0.25, 0.75]).update([10], [(6, 12)]).result()
    0.75
    """

    prediction = "vector"
    higher_is_better = False
    result_range = (0, math.inf)

    levels: Sequence[float] = setting(_levels, kw_only=False)

    def terms(self, y_true: Floats, y_pred: Floats) -> dict[str, Any]:
        self.require(
            y_pred.shape[1] == len(self.levels),
            f"but there are {len(self.levels)} levels. Pass a forecast for each, in their order.",
        )
        levels, errors = np.array(self.levels), y_true[:, None] - y_pred
        return {"loss": np.maximum(levels * errors, (levels - 1) * errors)}

    def score(self, sums: dict[str, Any], weight: float) -> float:
        return float(sum(sums["loss"].tolist()) / weight / len(self.levels))


class MASE(SumMetric, name="streammetrics.mase"):
    """The mean absolute scaled error. The truth is `(value, scale)`.

    A series' scale is the mean absolute error of the naive forecast on its training data.

    >>> MASE().update([(10, 2), (300, 100)], [13, 250]).result()
    1.0
    """

    truth = "vector"
    higher_is_better = False
    result_range = (0, math.inf)

    def terms(self, y_true: Floats, y_pred: Floats) -> dict[str, Any]:
        self.require(y_true.shape[1] == 2, "but the truth is (value, scale). Pass both.", "y_true")
        values, scales = y_true.T
        self.require(scales > 0, "but a scale must be above 0. Leave the series out.", "y_true")
        return {"error": abs(y_pred - values) / scales}

    def score(self, sums: dict[str, Any], weight: float) -> float:
        return float(sums["error"] / weight)


class TweedieDeviance(SumMetric, name="streammetrics.tweedie_deviance"):
    """The mean Tweedie deviance: normal at `power` 0, Poisson at 1, and gamma at 2.

    >>> TweedieDeviance(1).update([2, 0, 1, 4], [0.5, 0.5, 2, 2]).result()
    1.4260...
    """

    higher_is_better = False
    result_range = (0, math.inf)

    power: float = setting(number(), default=0.0, kw_only=False)

    def check_settings(self) -> None:
        if 0 < self.power < 1:
            raise SettingError(f"power is {self.power:g}, but it must not lie between 0 and 1.")

    def terms(self, y_true: Floats, y_pred: Floats) -> dict[str, Any]:
        if not (p := self.power):
            return {"deviance": (y_true - y_pred) ** 2}
        needs = f"but power={p:g} needs"
        self.require(y_pred > 0, f"{needs} forecasts above 0. Clip them.")
        if p >= 2:
            self.require(y_true > 0, f"{needs} values above 0. Use a lower power.", "y_true")
        elif p >= 1:
            self.require(y_true >= 0, f"{needs} values of 0 or more. Use power=0.", "y_true")
        if p == 1:
            half = np.where(y_true > 0, y_true * np.log(y_true / y_pred), 0) - y_true + y_pred
        elif p == 2:
            half = np.log(y_pred / y_true) + y_true / y_pred - 1
        else:
            half = (
                np.maximum(y_true, 0) ** (2 - p) / ((1 - p) * (2 - p))
                - y_true * y_pred ** (1 - p) / (1 - p)
                + y_pred ** (2 - p) / (2 - p)
            )
        return {"deviance": np.maximum(2 * half, 0)}  # Rounding may take a perfect fit below 0.

    def score(self, sums: dict[str, Any], weight: float) -> float:
        return float(sums["deviance"] / weight)
