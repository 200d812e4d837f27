"""Regression metrics. In the names of terms, y is the truth, p the prediction, and e = p - y."""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import ClassVar

from streammetrics.core.checks import number, whole
from streammetrics.core.metric import Metric
from streammetrics.core.settings import setting
from streammetrics.forms.form import Form
from streammetrics.states._state import State
from streammetrics.states.sums.means import RegressionSum, rounded


class RegressionMetric(Metric):
    family = "regression"
    higher_is_better: ClassVar[bool | None] = False
    _terms: ClassVar[tuple[str, ...]]

    def _make_form(self) -> Form:
        return self._form_of("number", "number")

    def _make_states(self) -> tuple[State, ...]:
        return tuple(map(RegressionSum, self._terms))


class MeanOfTerm(RegressionMetric):
    def result(self) -> float:
        mean: float = self._states[0].mean()
        return mean


class MAE(MeanOfTerm, name="mae"):
    """Mean absolute error.

    >>> MAE().update([3, 5], [2, 8]).result()
    2.0
    """

    result_range = (0, math.inf)

    _terms = ("|e|",)


class MSE(MeanOfTerm, name="mse"):
    """Mean squared error.

    >>> MSE().update([3, 5], [2, 8]).result()
    5.0
    """

    result_range = (0, math.inf)

    _terms = ("e²",)


class RMSE(MeanOfTerm, name="rmse"):
    """Root of the mean squared error.

    >>> RMSE().update([3, 5], [2, 12]).result()
    5.0
    """

    result_range = (0, math.inf)

    _terms = ("e²",)

    def result(self) -> float:
        return math.sqrt(self._states[0].mean())


class RMSLE(RMSE, name="rmsle"):
    """RMSE of log(1 + value). Values must be above -1.

    >>> RMSLE().update(0, math.e - 1).result()
    1.0
    """

    _terms = ("log error²",)


class MAPE(MeanOfTerm, name="mape"):
    """Mean absolute error relative to each target, as a fraction. A zero target is refused.

    >>> MAPE().update([10, 100], [15, 100]).result()
    0.25
    """

    result_range = (0, math.inf)

    _terms = ("|e|/|y|",)


class SMAPE(MeanOfTerm, name="smape"):
    """Mean absolute error relative to the mean size of target and prediction, from 0 to 2.

    >>> SMAPE().update([10, 0], [30, 0]).result()
    0.5
    """

    result_range = (0, 2)

    _terms = ("2|e|/(|y|+|p|)",)


class MeanError(MeanOfTerm, name="mean_error"):
    """Mean of prediction minus truth: positive when predictions run high.

    >>> MeanError().update([3, 5], [2, 8]).result()
    1.0
    """

    higher_is_better = None
    _terms = ("e",)


class PinballLoss(MeanOfTerm, name="pinball_loss"):
    """The loss that the `alpha` quantile minimizes.

    >>> PinballLoss(0.9).update(10, 0).result()
    9.0
    """

    result_range = (0, math.inf)

    alpha: float = setting(number(0, 1), default=0.5, kw_only=False)

    def _make_states(self) -> tuple[State, ...]:
        return (RegressionSum("pinball", self.alpha),)


class OfExactMeans(RegressionMetric):
    """A formula in exact fractions, so that a large mean cannot cancel a small variance."""

    _fewest_rows: ClassVar[int] = 1
    _score: ClassVar[Callable[..., float]]

    def result(self) -> float:
        if self._tally.rows < self._fewest_rows:
            return math.nan
        return self._score(*(state.exact_mean() for state in self._states))


class WAPE(OfExactMeans, name="wape"):
    """Total absolute error over the total absolute target; NaN if every target is zero.

    >>> WAPE().update([0, 10], [1, 14]).result()
    0.5
    """

    result_range = (0, math.inf)

    _terms = ("|e|", "|y|")

    def _score(self, error: Fraction, target: Fraction) -> float:
        return rounded(error / target) if target else math.nan

    def _denominators(self, label: object) -> dict[str, float]:
        return {"targets": self._states[1].total.over(1)}


class R2(OfExactMeans, name="r2"):
    """Coefficient of determination: 1 - MSE / variance of the truth.

    >>> R2().update([1, 2, 3], [1, 2, 4]).result()
    0.5
    """

    higher_is_better = True
    result_range = (-math.inf, 1)
    _terms = ("e²", "y", "y·y")
    _fewest_rows = 2

    def _score(self, mse: Fraction, y: Fraction, yy: Fraction) -> float:
        return _explained(mse, yy - y * y)


class AdjustedR2(R2, name="adjusted_r2"):
    """R² with a penalty for the model's `n_features`.

    >>> AdjustedR2(1).update([1, 2, 3], [1, 2, 4]).result()
    0.0
    """

    _depends_on_count = True

    n_features: int = setting(whole(0), kw_only=False)

    def _score(self, mse: Fraction, y: Fraction, yy: Fraction) -> float:
        n, k = self._tally.rows, self.n_features
        if n <= k + 1:
            return math.nan
        return 1 - (1 - super()._score(mse, y, yy)) * (n - 1) / (n - k - 1)


class ExplainedVariance(OfExactMeans, name="explained_variance"):
    """Like R², but blind to a constant offset.

    >>> ExplainedVariance().update([1, 2, 3], [11, 12, 13]).result()
    1.0
    """

    higher_is_better = True
    result_range = (-math.inf, 1)
    _terms = ("e", "e·e", "y", "y·y")

    def _score(self, e: Fraction, ee: Fraction, y: Fraction, yy: Fraction) -> float:
        return _explained(ee - e * e, yy - y * y)


class Pearson(OfExactMeans, name="pearson"):
    """Linear correlation of truth and prediction; NaN if either is constant.

    >>> Pearson().update([1, 2, 3], [30, 20, 10]).result()
    -1.0
    """

    higher_is_better = True
    result_range = (-1, 1)
    _terms = ("y", "p", "y·y", "p·p", "y·p")

    def _score(self, y: Fraction, p: Fraction, yy: Fraction, pp: Fraction, yp: Fraction) -> float:
        covariance, variances = yp - y * p, (yy - y * y, pp - p * p)
        if min(variances) <= 0:
            return math.nan
        size = math.sqrt(min(covariance**2 / (variances[0] * variances[1]), Fraction(1)))
        return size if covariance >= 0 else -size


def _explained(residual: Fraction, variance: Fraction) -> float:
    if variance <= 0:  # scikit-learn's convention for a constant truth
        return 0.0 if residual else 1.0
    return rounded(1 - residual / variance)
