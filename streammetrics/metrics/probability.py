"""Metrics that judge the probabilities themselves, and top-k accuracy."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from streammetrics.batch._batch import Doubt
from streammetrics.core.checks import flag, label_list, optional, whole
from streammetrics.core.settings import setting
from streammetrics.forms.form import Form, LabelRule
from streammetrics.metrics.intervals import ShareMetric
from streammetrics.metrics.labelled import ClassMetric, LabelledMetric
from streammetrics.plots.classifiers import draw_reliability
from streammetrics.states._state import State
from streammetrics.states.scores._scores import CalibrationBins
from streammetrics.states.sums.means import BrierSum, ScoreSum
from streammetrics.values.scalars import Label


class ProbabilityMetric(LabelledMetric):
    family = "scores"
    higher_is_better: ClassVar[bool | None] = False

    from_logits: bool = setting(flag, default=False)

    def result(self) -> float:
        return float(self._states[1].mean())


class LogLoss(ProbabilityMetric, name="log_loss"):
    """Mean negative log of the probability given to the true label, binary or multiclass.

    Probabilities are clipped at 2**-52, unless `clip=False`.

    >>> LogLoss().update(1, 0.5).update(2, {1: 0.5, 2: 0.5}).result()
    0.693...
    """

    result_range = (0, math.inf)

    clip: bool = setting(flag, default=True, added=True)

    def _make_form(self) -> Form:
        return self._form_of_scores(self._rule("any score"), Doubt.NOT_NORMALIZED)

    def _make_states(self) -> tuple[State, ...]:
        reading = self.from_logits, self.pos_label, self._columns
        losses = ScoreSum("log loss" if self.clip else "unclipped log loss", *reading)
        return self._label_kinds(), losses


class Perplexity(LogLoss, name="streammetrics.perplexity"):
    """The exponential of the mean loss over all tokens, never clipped. It shifts no labels.

    >>> Perplexity(from_logits=True).update([0, 3], [[0.0] * 4, [0.0] * 4]).result()
    4.0
    """

    result_range = (1, math.inf)

    if not TYPE_CHECKING:
        clip = False

    def result(self) -> float:
        try:
            return math.exp(super().result())
        except OverflowError:
            return math.inf


class Brier(ProbabilityMetric, name="brier"):
    """Mean squared gap between the positive label's probability and the outcome.

    >>> Brier().update([1, 0], [0.5, 0.0]).result()
    0.125
    """

    result_range = (0, 1)

    def _make_form(self) -> Form:
        return self._form_of_scores(self._rule("binary score"), Doubt.NOT_NORMALIZED)

    def _make_states(self) -> tuple[State, ...]:
        squares = ScoreSum("brier", self.from_logits, self.pos_label, self._columns)
        return self._label_kinds(), squares


class MulticlassBrier(ProbabilityMetric, name="streammetrics.multiclass_brier"):
    """Mean of the squared gaps between probability and outcome, summed over the classes.

    It runs from 0 to 2, and for two classes is twice `Brier`.

    >>> MulticlassBrier().update("a", {"a": 0.5, "b": 0.25, "c": 0.25}).result()
    0.375
    """

    result_range = (0, 2)

    def _make_form(self) -> Form:
        return self._form_of_scores(self._rule("any score"), Doubt.NOT_NORMALIZED)

    def _make_states(self) -> tuple[State, ...]:
        return self._label_kinds(), BrierSum(self.from_logits, self.pos_label, self._columns)


class CalibrationError(ProbabilityMetric, name="calibration_error"):
    """Mean gap between stated probability and observed frequency, over equal-width bins.

    It judges the positive label's probability; given class scores and no `pos_label`, the
    probability of the top label.

    >>> CalibrationError(bins=2).update([1, 0, 0, 0], [0.75, 0.75, 0.25, 0.25]).result()
    0.25
    """

    result_range = (0, 1)
    _is_biased = True

    bins: int = setting(whole(1, 1000), default=15)

    def _make_form(self) -> Form:
        rule = self._rule("any score" if self.pos_label is None else "binary score")
        return self._form_of_scores(rule, Doubt.NOT_NORMALIZED)

    def _make_states(self) -> tuple[State, ...]:
        bins = CalibrationBins(self.bins, self.from_logits, self.pos_label, self._columns)
        return self._label_kinds(), bins

    def result(self) -> float:
        gaps = sum(abs(hits - confidence) for _, hits, confidence in self._states[1].units())
        return float(gaps / self._tally.units) if self._tally.rows else math.nan

    def plot(self, ax: Any = None) -> Any:
        """Draw the reliability diagram, and return the axes."""
        filled = [units for units in self._states[1].units() if units[0]]
        weights, hits, confidences = np.array(filled, np.float64).reshape(-1, 3).T
        return draw_reliability(ax, confidences / weights, hits / weights, weights / weights.sum())


class TopKAccuracy(ClassMetric, ShareMetric, name="top_k_accuracy"):
    """The share of rows whose true label is among the `k` with the highest scores.

    >>> TopKAccuracy(2).update([1, 2], [[0.5, 0.3, 0.2], [0.5, 0.3, 0.2]]).result()
    0.5
    """

    family = "scores"
    higher_is_better = True

    k: int = setting(whole(1), kw_only=False)
    labels: Sequence[Label] | None = setting(optional(label_list), default=None)
    from_logits: bool = setting(flag, default=False, added=True)

    def _make_form(self) -> Form:
        columns = None if self.labels is None else tuple(self.labels)
        rule = LabelRule("class scores", labels=columns)
        return self._form_of_classes(rule, logits=self.from_logits)

    def _make_states(self) -> tuple[State, ...]:
        columns = self._form.label_rules[0].labels
        return self._label_kinds(), ScoreSum("top k", self.from_logits, None, columns, self.k)

    def result(self) -> float:
        return float(self._states[1].mean())

    def _hits(self) -> float:
        return float(self._states[1].total.over(1))
