"""The best that one threshold can do, and which threshold that is."""

import math
from abc import abstractmethod
from fractions import Fraction
from typing import Literal, NamedTuple

import numpy as np

from streammetrics.arrays.adapters import Array
from streammetrics.core.checks import number
from streammetrics.core.settings import setting
from streammetrics.metrics.ranking import UNDEFINED, Estimate, RankingScore
from streammetrics.states.scores.histograms import Histogram, Ranking


class Points(NamedTuple):
    """The weights that some thresholds pass, and the totals, as Python integers.

    So each rate is rounded only once, and 3 of 5 is 0.6 whatever the rows weigh.
    """

    tp: Array
    fp: Array
    positives: int
    negatives: int

    @property
    def precision(self) -> Array:
        return _ratio(self.tp, self.tp + self.fp)

    @property
    def recall(self) -> Array:
        return _ratio(self.tp, self.positives, undefined=math.nan)

    @property
    def fpr(self) -> Array:
        return _ratio(self.fp, self.negatives, undefined=math.nan)


class OperatingPoint(RankingScore[Literal["binary"]]):
    """The thresholds are the scores that occur, and each passes the scores that reach it."""

    _is_operating_point = True

    @abstractmethod
    def _values(self, points: Points) -> Array:
        """Each point's value, or NaN where it misses the target.

        For the bounds to hold, neither more `tp` nor less `fp` may make a point worse.
        """

    def threshold(self) -> float:
        """The highest threshold that gives the result, or NaN if none meets the target."""
        if not self._tally.rows:
            return math.nan
        return self._best(self._ranking(), self._points())[1]

    def _points(self) -> Points:
        histogram: Histogram = self._states[1]
        fp, tp = map(np.cumsum, histogram.exact_weights())
        return Points(tp, fp, tp[-1], fp[-1])

    def _best(self, ranking: Ranking, points: Points) -> tuple[float, float]:
        """The best value, and its threshold."""
        thresholds, values = self._thresholds(ranking.thresholds), self._values(points)
        # No threshold can part log-odds that round to the same probability.
        values[:-1][thresholds[:-1] == thresholds[1:]] = math.nan
        if np.isnan(values).all():
            return math.nan, math.nan
        best = np.nanargmax(values)
        return float(values[best]), float(thresholds[best])

    def _estimate(self, ranking: Ranking) -> Estimate:
        points = self._points()
        value, _ = self._best(ranking, points)
        # Edges are real thresholds, so the value is a lower bound. At best, a threshold inside a
        # binned cell passes all of its positives and none of its negatives.
        fp_before = np.append(0, points.fp[:-1])
        inside = points._replace(tp=points.tp[ranking.binned], fp=fp_before[ranking.binned])
        high = float(np.fmax.reduce(self._values(inside), initial=value))
        if math.isnan(high):
            return UNDEFINED
        return Estimate(value, 0.0 if math.isnan(value) else value, high)


class RecallAtPrecision(OperatingPoint, name="streammetrics.recall_at_precision"):
    """The highest recall of a threshold whose precision is at least `p`.

    >>> recall = RecallAtPrecision(0.9).update([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    >>> recall.result(), recall.threshold()
    (0.5, 0.8)
    """

    p: float = setting(number(0, 1), kw_only=False)

    def _values(self, points: Points) -> Array:
        return np.where(points.precision >= self.p, points.recall, math.nan)


class PrecisionAtRecall(OperatingPoint, name="streammetrics.precision_at_recall"):
    """The highest precision of a threshold whose recall is at least `r`.

    >>> PrecisionAtRecall(0.9).update([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]).result()
    0.666...
    """

    r: float = setting(number(0, 1), kw_only=False)

    def _values(self, points: Points) -> Array:
        return np.where(points.recall >= self.r, points.precision, math.nan)


class RecallAtFPR(OperatingPoint, name="streammetrics.recall_at_fpr"):
    """The highest recall of a threshold whose false positive rate is at most `f`.

    >>> RecallAtFPR(0.1).update([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]).result()
    0.5
    """

    f: float = setting(number(0, 1), kw_only=False)

    def _values(self, points: Points) -> Array:
        return np.where(points.fpr <= self.f, points.recall, math.nan)


class BestFBeta(OperatingPoint, name="streammetrics.best_f_beta"):
    """The highest F-score of any threshold.

    >>> best = BestFBeta().update([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    >>> best.result(), best.threshold()
    (0.8, 0.35)
    """

    beta: float = setting(number(0, 1e100), default=1.0, kw_only=False)

    def _values(self, points: Points) -> Array:
        of_recall, of_precision = (Fraction(self.beta) ** 2).as_integer_ratio()
        return _ratio(
            points.tp * (of_recall + of_precision),
            (points.tp + points.fp) * of_precision + points.positives * of_recall,
        )


def _ratio(parts: Array, wholes: Array | int, undefined: float = 0.0) -> Array:
    wholes = np.asarray(wholes, object)
    quotients = np.full(len(parts), undefined, object)
    np.divide(parts, wholes, out=quotients, where=wholes != 0)
    return quotients.astype(np.float64)
