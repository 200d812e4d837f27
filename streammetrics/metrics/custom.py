"""The bases for users' own metrics: a mean of one term, and any function of sums."""

import math
from abc import abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from fractions import Fraction
from typing import Any, ClassVar, NoReturn, cast, get_args

import numpy as np

from streammetrics.arrays.adapters import Array
from streammetrics.core.metric import Family, Metric
from streammetrics.core.readings import Interval, needs_jackknife, own_interval
from streammetrics.core.settings import with_settings
from streammetrics.errors import InputError, NoIntervalError, SettingError, StateError
from streammetrics.forms.form import Form
from streammetrics.forms.shaped import Kind, Kinds, ShapedForm
from streammetrics.metrics.intervals import MeanUncertainty
from streammetrics.states._state import State
from streammetrics.states.computed.formula_sums import OneTermSum, TermSums

_FAMILIES: dict[Kinds, Family] = {
    ("number", "number"): "regression",
    (None, "number"): "values",
    ("text", "text"): "text",
}


class MeanMetric(Metric):
    """The weighted mean of a NumPy function of truth and prediction. Subclass it and define `term`.

    >>> class Within(MeanMetric):
    ...     higher_is_better = True
    ...     tolerance: float = 1.0
    ...     def term(self, y_true, y_pred):
    ...         return abs(y_pred - y_true) <= self.tolerance
    >>> Within(tolerance=2).update([0, 0], [1.5, 2.5]).result()
    0.5
    """

    family = "regression"
    higher_is_better: ClassVar[bool | None] = False

    @abstractmethod
    def term(self, y_true: Array, y_pred: Array) -> Any:
        """One finite number for each row of two float64 arrays, depending on that row alone."""

    def _make_form(self) -> Form:
        return self._form_of("number", "number")

    def _make_states(self) -> tuple[State, ...]:
        return (OneTermSum(with_settings, type(self), *self._settings.items()),)

    def result(self) -> float:
        return float(self._states[0].mean())


class SumMetric(Metric):
    """Any function of sums over the rows. Subclass it, and define `terms` and `score`.

    The class attributes `truth` and `prediction` say what a row holds, and so what `terms` gets:
    `"number"`, a float64 array; `"vector"`, an `(n, k)` array; `"list"`, a list of 1-D arrays;
    `"text"`, a list of strings; or `"object"`, a list of whatever was passed. With `truth = None`,
    `update` and `terms` take one argument.

    >>> class Coverage(SumMetric):
    ...     prediction = "vector"
    ...     def terms(self, y_true, y_pred):
    ...         return {"inside": (y_pred[:, 0] <= y_true) & (y_true <= y_pred[:, 1])}
    ...     def score(self, sums, weight):
    ...         return sums["inside"] / weight
    >>> Coverage().update([1, 5], [(0, 2), (2, 4)]).result()
    0.5
    """

    family: ClassVar[Family] = "regression"
    truth: ClassVar[Kind | None] = "number"
    prediction: ClassVar[Kind] = "number"

    def __init_subclass__(cls, name: str | None = None) -> None:
        for side, allowed in (("truth", (*get_args(Kind), None)), ("prediction", get_args(Kind))):
            if (kind := getattr(cls, side)) not in allowed:
                raise TypeError(f"{cls.__name__}.{side} is {kind!r}, but must be one of {allowed}.")
        super().__init_subclass__(name)
        cls.family = _FAMILIES.get((cls.truth, cls.prediction), "shaped")

    @abstractmethod
    def terms(self, *args: Any, **kwargs: Any) -> Mapping[str, Any]:
        """By name, a finite number or a vector for each row, depending on that row alone.

        It takes `(y_true, y_pred)`, or without a truth `(values)`. The names, and the lengths of
        vectors, must be the same each time.
        """

    @abstractmethod
    def score(self, sums: dict[str, Any], weight: float) -> Any:
        """The result from each name's weighted sum and the total weight: a number, or a dict.

        A `ZeroDivisionError` gives NaN.
        """

    def check_settings(self) -> None:
        """Override it to raise `SettingError` for settings that do not go together."""

    def require(self, is_valid: Any, reason: str, argument: str = "y_pred") -> None:
        """In `terms`, refuse the first row that is not valid. `reason` follows the row's value."""
        if not (valid := np.asarray(is_valid, np.bool_)).all():
            raise InputError(reason, argument, int(np.argwhere(~np.atleast_1d(valid))[0, 0]))

    def standard_error(self, sums: dict[str, Any], weight: Fraction) -> float:
        """Override it to give the metric `stderr()` and an `interval()` of its own.

        The sums and the weight are exact fractions here, since floats cancel in a variance.
        """
        raise NoIntervalError(needs_jackknife(type(self)))

    def result(self) -> Any:
        """What `score` gives; NaN without rows."""
        if not self._tally.rows:
            return math.nan
        state: TermSums = self._states[0]
        try:
            with np.errstate(all="ignore"):
                score = self.score(_Sums(state.rounded()), self._tally.weight * state.scale)
        except ZeroDivisionError:
            return math.nan
        if score is None:
            raise SettingError(f"{type(self).__name__}.score gave None. Return a number or a dict.")
        if isinstance(score, Mapping):
            return {key: float(value) for key, value in score.items()}
        return dict(enumerate(map(float, score))) if np.ndim(score) else float(score)

    def stderr(self) -> float:
        """The standard error, if the class defines `standard_error`. A weight counts as rows."""
        return self._uncertainty().error

    def interval(self, confidence: float = 0.95) -> Interval:
        """From `stderr()`: Wilson's if `result_range` is closed, and otherwise Student's."""
        return cast(Interval, own_interval(self, confidence))

    def _uncertainty(self) -> MeanUncertainty:
        if type(self).standard_error is SumMetric.standard_error:
            raise NoIntervalError(needs_jackknife(type(self)))
        weight, error = Fraction(self._tally.units, 2**64), math.nan
        if weight > 1:
            with suppress(ZeroDivisionError):
                error = float(self.standard_error(_Sums(self._states[0].exact()), weight))
        return MeanUncertainty(self.result(), error, float(weight), self.result_range)

    def _denominators(self, label: Any) -> dict[str, float]:
        sums = self._states[0].rounded().items()
        numbers = {f"sum of {name}": own for name, own in sums if not np.ndim(own)}
        return super()._denominators(label) | numbers

    def _check_settings(self) -> None:
        self.check_settings()

    def _make_form(self) -> Form:
        form = self._form_of("number" if self.truth else "none", "number")
        if self.truth in ("number", None) and self.prediction == "number":
            return form
        return ShapedForm.like(form, kinds=(self.truth, self.prediction))

    def _make_states(self) -> tuple[State, ...]:
        return (TermSums(with_settings, type(self), *self._settings.items()),)


class _Sums(dict[str, Any]):
    def __missing__(self, name: str) -> NoReturn:
        raise StateError(
            f"The metric asks for the sum {name!r}, but its rows have {list(self)}. If terms() has "
            "changed since they were saved, score them again."
        )
