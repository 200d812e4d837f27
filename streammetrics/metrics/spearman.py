"""Spearman's rank correlation, in bounded memory."""

import math
from typing import NamedTuple

import numpy as np

from streammetrics.arrays.adapters import Array
from streammetrics.core.checks import whole
from streammetrics.core.metric import Metric
from streammetrics.core.readings import Interval
from streammetrics.core.settings import setting
from streammetrics.errors import ResolutionWarning, warn
from streammetrics.forms.form import Form
from streammetrics.metrics.ranking import UNDEFINED, Estimate
from streammetrics.states._state import State
from streammetrics.states.computed.pair_grids import Side
from streammetrics.states.computed.value_pairs import ValuePairs

_WIDE = 0.05


class Spearman(Metric, name="streammetrics.spearman"):
    """The correlation of ranks, with ties at their mean rank. A weight counts as that many rows.

    It is exact up to `max_pairs` distinct pairs. Then each side is put in at most `max_bins` cells,
    and the exact value lies within `bounds()`.

    >>> Spearman().update([1, 2, 2, 4], [1, 3, 2, 4]).result()
    0.9486...
    """

    family = "regression"
    higher_is_better = True
    result_range = (-1, 1)

    max_pairs: int = setting(whole(1, 50_000_000), default=100_000)
    max_bins: int = setting(whole(8, 8192), default=1536)

    def result(self) -> float:
        value, low, high = self._estimate()
        if high - low > _WIDE:
            warn(
                ResolutionWarning(
                    f"Spearman is only known to lie from {low:.4f} to {high:.4f}, since many rows "
                    "share a bin. Raise max_bins, or raise max_pairs to the number of rows."
                ),
                cause="Spearman's bounds are wide",
            )
        return value

    def bounds(self) -> Interval:
        """A `(low, high)` that contains the exact value, also past `max_pairs`."""
        return self._estimate()[1:]

    def _estimate(self) -> Estimate:
        table = self._states[0].table()
        if min(len(table.truth.lows), len(table.prediction.lows)) < 2:
            return UNDEFINED
        shares = table.float_weights() / self._tally.weight
        truth, prediction = _ranks(table.truth, shares), _ranks(table.prediction, shares)
        covariance = float((shares * truth.of_pairs * prediction.of_pairs).sum())
        value = min(max(covariance / math.sqrt(truth.variance * prediction.variance), -1.0), 1.0)
        if not (slack := truth.angle + prediction.angle):
            return Estimate(value, value, value)
        angle = math.acos(value)
        low, high = math.cos(min(angle + slack, math.pi)), math.cos(max(angle - slack, 0))
        return Estimate(value, min(low, value), max(high, value))

    def _make_form(self) -> Form:
        return self._form_of("number", "number")

    def _make_states(self) -> tuple[State, ...]:
        return (ValuePairs(self.max_pairs, self.max_bins),)


class _Ranks(NamedTuple):
    of_pairs: Array  # the middle rank of each pair's cell, from -1/2 to 1/2
    variance: float
    angle: float  # at most, between those ranks and the exact ones


def _ranks(side: Side, shares: Array) -> _Ranks:
    """The order within cells adds to the ranks only what is orthogonal to them."""
    sizes = np.bincount(side.cells, shares)
    below, above = np.cumsum(sizes[:-1]), np.cumsum(sizes[:0:-1])[::-1]
    middles = (np.append(0, below) - np.append(above, 0)) / 2
    variance = float((sizes * middles * middles).sum())
    hidden = float((sizes[side.lows < side.highs] ** 3).sum()) / 12
    return _Ranks(middles[side.cells], variance, math.atan(math.sqrt(hidden / variance)))
