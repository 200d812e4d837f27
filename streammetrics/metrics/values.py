"""Summaries of values that have no labels. Beside other metrics, they read the predictions."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any, overload

from streammetrics.core.checks import number, whole
from streammetrics.core.metric import Metric
from streammetrics.core.readings import Interval
from streammetrics.core.records import Record
from streammetrics.core.settings import checked, setting
from streammetrics.forms.form import Form, LabelRule
from streammetrics.metrics.quantiles import Quantiles
from streammetrics.metrics.ranking import Estimate
from streammetrics.metrics.results import ArrayResult
from streammetrics.states._state import State
from streammetrics.states.labels.kinds import LabelKinds
from streammetrics.states.labels.pairs import CategoryWeights
from streammetrics.states.scores.histograms import MOST_BINS, ValueHistogram
from streammetrics.states.sums.means import RegressionSum
from streammetrics.values.display import aligned
from streammetrics.values.scalars import Label

_LEVELS = {
    "min": 0.0,
    "p01": 0.01,
    "p05": 0.05,
    "p25": 0.25,
    "median": 0.5,
    "p75": 0.75,
    "p95": 0.95,
    "p99": 0.99,
    "max": 1.0,
}


class Mean(Metric, name="streammetrics.mean"):
    """The mean of some numbers, such as losses or latencies.

    >>> Mean().update([1, 2, 6]).result()
    3.0
    """

    family = "values"

    def result(self) -> float:
        mean: float = self._states[0].mean()
        return mean

    def _make_form(self) -> Form:
        return self._form_of("none", "number")

    def _make_states(self) -> tuple[State, ...]:
        return (RegressionSum("p"),)


@dataclass(frozen=True, eq=False)
class DistributionSummary(ArrayResult):
    """The result of `Distribution`.

    `std` is that of the population: it divides by the total weight. `p01` is the first percentile,
    and so on. Past `max_bins` distinct values, `min`, `max` and the percentiles are estimates
    within `bounds`.
    """

    mean: float
    std: float
    min: float
    p01: float
    p05: float
    p25: float
    median: float
    p75: float
    p95: float
    p99: float
    max: float

    @property
    def bounds(self) -> dict[str, Interval]:
        """For each field that is an estimate, a `(low, high)` that contains the exact value."""
        return dict(vars(self).get("_bounds", {}))

    def records(self) -> Iterator[Record]:
        """A dict for each field, with the keys `statistic` and `value`."""
        return ({"statistic": name, "value": value} for name, value in asdict(self).items())

    def __repr__(self) -> str:
        shown = asdict(self) | ({"bounds": self.bounds} if self.bounds else {})
        return f"DistributionSummary({', '.join(f'{name}={own!r}' for name, own in shown.items())})"

    def __str__(self) -> str:
        notes = {name: f"(bounds {low!r} to {high!r})" for name, (low, high) in self.bounds.items()}
        return aligned(
            [(name, f"{v:.6g}", notes.get(name, "")) for name, v in asdict(self).items()]
        )


class Distribution(Metric, name="streammetrics.distribution"):
    """The mean, spread and quantiles of some numbers; exact up to `max_bins` distinct ones.

    >>> latency = Distribution().update([1, 2, 6, 20])
    >>> latency.result().median, latency.quantile(0.9)
    (4.0, 20.0)
    """

    family = "values"

    max_bins: int = setting(whole(8, MOST_BINS), default=8192)

    def result(self) -> DistributionSummary:
        """The mean, the standard deviation, and nine quantiles from `min` to `max`."""
        estimates = self._estimates()
        quantiles = {name: estimate.value for name, estimate in estimates.items()}
        if not self._tally.rows:
            return DistributionSummary(math.nan, math.nan, **quantiles)
        _, values, squares = self._states
        variance = max(squares.exact_mean() - values.exact_mean() ** 2, 0)
        summary = DistributionSummary(values.mean(), math.sqrt(variance), **quantiles)
        if bounds := {
            name: (low, high) for name, (_, low, high) in estimates.items() if low < high
        }:
            vars(summary)["_bounds"] = bounds  # no field, so that it is not unpacked or compared
        return summary

    def quantile(self, q: float) -> float:
        """The quantile at `q`, which is from 0 to 1.

        The method is NumPy's `averaged_inverted_cdf`. A row of weight 2 counts as two rows.
        """
        return self._estimate(q).value

    @overload
    def bounds(self) -> dict[str, Interval]: ...
    @overload
    def bounds(self, q: float) -> Interval: ...
    def bounds(self, q: float | None = None) -> Any:
        """A `(low, high)` that contains the exact quantile at `q`.

        Without `q`, it gives a dict of those for the quantiles in the result, by field name.
        """
        if q is None:
            return {name: estimate[1:] for name, estimate in self._estimates().items()}
        return self._estimate(q)[1:]

    def _estimate(self, q: float) -> Estimate:
        return Quantiles(self._states[0]).at(checked("q", q, number(0, 1)))

    def _estimates(self) -> dict[str, Estimate]:
        quantiles = Quantiles(self._states[0])
        return {name: quantiles.at(q) for name, q in _LEVELS.items()}

    def _make_form(self) -> Form:
        return self._form_of("none", "number")

    def _make_states(self) -> tuple[State, ...]:
        return ValueHistogram(self.max_bins, False), RegressionSum("p"), RegressionSum("p·p")


class Categories(Metric, name="streammetrics.categories"):
    """The share of each string or integer.

    >>> Categories().update(["fr", "de", "fr", "fr"]).result()
    {'de': 0.25, 'fr': 0.75}
    """

    family = "values"
    result_range = (0, 1)

    def result(self) -> dict[Label, float]:
        """`{value: share of the total weight}`."""
        weights: CategoryWeights = self._states[1]
        total = self._tally.units
        return {value: units / total for value, units in weights.units_by_category().items()}

    def _make_form(self) -> Form:
        return self._form_of("none", "cluster")

    def _make_states(self) -> tuple[State, ...]:
        return LabelKinds(LabelRule("category")), CategoryWeights()
