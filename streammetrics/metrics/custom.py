"""The base for users' own means of a function of truth and prediction."""

from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np

from streammetrics.arrays.adapters import Array
from streammetrics.batch._batch import Batch
from streammetrics.core.metric import Metric
from streammetrics.core.settings import with_settings
from streammetrics.errors import SettingError
from streammetrics.forms.form import Form
from streammetrics.states import faults
from streammetrics.states._state import State
from streammetrics.states.computed.bases import ComputedSum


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
        return (_TermSum(type(self), *self._settings.items()),)

    def result(self) -> float:
        return float(self._states[0].mean())


class _TermSum(ComputedSum):
    __slots__ = ()

    def compute(self, batch: Batch) -> Array:
        truth, prediction, weights = batch.arrays()
        rows = np.arange(batch.size) if weights is None else np.flatnonzero(weights > 0)
        if not len(rows):
            return np.empty(0)
        y_true = _numbers(batch, "y_true", truth, rows)
        y_pred = _numbers(batch, "y_pred", prediction, rows)
        cls, *settings = self.parameters
        formula = with_settings(cls, dict(settings))
        with np.errstate(all="ignore"):
            returned = formula.term(y_true, y_pred)
            real = np.where(np.imag(returned) == 0, np.real(returned), np.nan)
            terms = np.where(np.ma.getmaskarray(returned), np.nan, real).astype(np.float64)
            if terms.shape != rows.shape:
                raise SettingError(
                    f"{cls.__name__}.term gave shape {terms.shape} for {len(rows)} rows. "
                    "Return one number for each row, and leave the mean to the metric."
                )
            finite = np.isfinite(terms if weights is None else terms * weights[rows])
        if not finite.all():
            problem = f"for which {cls.__name__}'s weighted term is not finite. Leave the row out."
            raise batch.refusal(rows[finite.argmin()], "y_pred", problem)
        return terms


def _numbers(batch: Batch, argument: str, values: Array, rows: Array) -> Array:
    if values.ndim > 1 or values.dtype == object:
        for row in rows:
            if not isinstance(values[row], int | float):
                raise batch.refusal(row, *faults.not_a_number(argument))
    return values[rows].astype(np.float64, copy=False)
