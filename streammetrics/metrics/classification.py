"""Scores for predicted labels."""

import math
from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable
from itertools import accumulate
from typing import TYPE_CHECKING, Any, Generic, Literal, overload

from streammetrics.core.checks import number, one_of
from streammetrics.core.readings import Interval, own_interval
from streammetrics.core.settings import setting
from streammetrics.errors import SettingError
from streammetrics.metrics.confusion import ConfusionMetric, LabelMetric
from streammetrics.metrics.intervals import NEEDS_JACKKNIFE, Proportion, ShareMetric
from streammetrics.metrics.labelled import AverageT, average_choice, mean
from streammetrics.states.labels.pairs import LabelPairs
from streammetrics.values.scalars import Label


class Averaged(ConfusionMetric, Generic[AverageT]):
    """Tells type checkers that `average` decides the type of the result.

    `ConfusionMetric` cannot: users' subclasses are not generic, so each would get just one type.
    """

    result_range = (0, 1)

    if TYPE_CHECKING:
        average: AverageT = setting(average_choice, default="binary")

        @overload
        def result(self: "Averaged[None]") -> dict[Label, float]: ...  # type: ignore[overload-overlap]
        @overload
        def result(self) -> float: ...
        def result(self) -> Any: ...

    def _trials(self, tp: float, fp: float, fn: float, tn: float) -> float:
        return tp + fn

    def _shares_of_rows(self, label: Label | None) -> dict[Any, float]:
        if self.average == "macro":
            return self._shares_by_class()
        if self.average not in ("binary", None):
            return {}
        counts = self._pooled() if label is None else self._class_counts()[label]
        return {None: self._trials(*counts) / self._tally.weight}


class Rate(Averaged[AverageT]):
    """The share that one confusion count has in the sum of it and some others."""

    @abstractmethod
    def _share(self, tp: float, fp: float, fn: float, tn: float) -> tuple[float, float]: ...

    def score(self, tp: float, fp: float, fn: float, tn: float) -> float:
        part, rest = self._share(tp, fp, fn, tn)
        return part / (part + rest)

    @overload
    def interval(self: "Rate[None]", confidence: float = 0.95) -> dict[Label, Interval]: ...  # type: ignore[overload-overlap]
    @overload
    def interval(self, confidence: float = 0.95) -> Interval: ...
    def interval(self, confidence: float = 0.95) -> Any:
        """The Wilson interval as `(low, high)`, or with `average=None` a dict of them by label."""
        return own_interval(self, confidence)

    def _uncertainty(self) -> Proportion | dict[Label, Proportion]:
        if self.average == "binary":
            return Proportion(*self._share(*self._pooled()))
        if self.average is not None:
            raise SettingError(NEEDS_JACKKNIFE)
        counts = self._class_counts().items()
        return {label: Proportion(*self._share(*each)) for label, each in counts}

    def _trials(self, tp: float, fp: float, fn: float, tn: float) -> float:
        return sum(self._share(tp, fp, fn, tn))


class Precision(Rate[AverageT], name="precision"):
    """The share of predicted positives that are positive.

    >>> Precision().update([1, 1, 1, 0], [1, 0, 0, 1]).result()
    0.5
    """

    def _share(self, tp: float, fp: float, fn: float, tn: float) -> tuple[float, float]:
        return tp, fp


class Recall(Rate[AverageT], name="recall"):
    """The share of positives that are found: sensitivity, or the true positive rate.

    >>> Recall(threshold=0.5).update([1, 1, 0], [0.9, 0.2, 0.1]).result()
    0.5
    """

    def _share(self, tp: float, fp: float, fn: float, tn: float) -> tuple[float, float]:
        return tp, fn


class Specificity(Rate[AverageT], name="specificity"):
    """The share of negatives that are predicted negative.

    >>> Specificity().update([0, 0, 0, 0], [0, 0, 0, 1]).result()
    0.75
    """

    def _share(self, tp: float, fp: float, fn: float, tn: float) -> tuple[float, float]:
        return tn, fp


class FalsePositiveRate(Rate[AverageT], name="false_positive_rate"):
    """The share of negatives that are predicted positive.

    >>> FalsePositiveRate().update([0, 0, 0, 0], [0, 0, 0, 1]).result()
    0.25
    """

    higher_is_better = False

    def _share(self, tp: float, fp: float, fn: float, tn: float) -> tuple[float, float]:
        return fp, tn


class FalseNegativeRate(Rate[AverageT], name="false_negative_rate"):
    """The share of positives that are missed.

    >>> FalseNegativeRate().update([1, 1, 1, 1], [1, 1, 1, 0]).result()
    0.25
    """

    higher_is_better = False

    def _share(self, tp: float, fp: float, fn: float, tn: float) -> tuple[float, float]:
        return fn, tp


class NegativePredictiveValue(Rate[AverageT], name="negative_predictive_value"):
    """The share of predicted negatives that are negative.

    >>> NegativePredictiveValue().update([0, 1, 1], [0, 0, 1]).result()
    0.5
    """

    def _share(self, tp: float, fp: float, fn: float, tn: float) -> tuple[float, float]:
        return tn, fn


class FBeta(Averaged[AverageT], name="f_beta"):
    """Harmonic mean of precision and recall, where recall counts `beta` times as much.

    >>> FBeta(2).update([1, 1, 0], [1, 1, 1]).result()
    0.909...
    """

    beta: float = setting(number(0, 1e100), kw_only=False)

    def score(self, tp: float, fp: float, fn: float, tn: float) -> float:
        square = self.beta * self.beta
        return (1 + square) * tp / ((1 + square) * tp + square * fn + fp)

    def _denominators(self, label: object) -> dict[str, float]:
        totals = super()._denominators(label)
        return {"both": self.beta**2 * totals["positives"] + totals["predicted positives"]}


class F1(Averaged[AverageT], name="f1"):
    """Harmonic mean of precision and recall.

    >>> F1(average=None).update(["cat", "cat", "dog"], ["cat", "cat", "cat"]).result()
    {'cat': 0.8, 'dog': 0.0}
    """

    def score(self, tp: float, fp: float, fn: float, tn: float) -> float:
        return tp / (tp + 0.5 * (fn + fp))


class Jaccard(Rate[AverageT], name="jaccard"):
    """Intersection over union of the true and the predicted positives.

    >>> Jaccard().update([1, 1, 0], [1, 0, 0]).result()
    0.5
    """

    def _share(self, tp: float, fp: float, fn: float, tn: float) -> tuple[float, float]:
        return tp, fp + fn


class Accuracy(LabelMetric, ShareMetric, name="accuracy"):
    """The share of rows whose label is right.

    >>> Accuracy().update("cat", {"cat": 0.7, "dog": 0.3}).update("dog", "cat").result()
    0.5
    """

    def result(self) -> float:
        return self._pairs().agreement() / self._tally.weight if self._tally.rows else math.nan

    def _hits(self) -> float:
        return self._pairs().agreement()


class BalancedAccuracy(LabelMetric, name="balanced_accuracy"):
    """Mean recall over the labels in the truth.

    >>> BalancedAccuracy().update([0, 0, 0, 1], [0, 0, 0, 0]).result()
    0.5
    """

    result_range = (0, 1)

    def result(self) -> float:
        return mean(_recalls(self._pairs()))

    def _shares_of_rows(self, label: Label | None) -> dict[Any, float]:
        return self._shares_by_class()


class GeometricMean(LabelMetric, name="geometric_mean"):
    """Geometric mean of recall over the labels in the truth.

    >>> GeometricMean().update([0, 0, 0, 0, 1], [0, 1, 1, 1, 1]).result()
    0.5
    """

    result_range = (0, 1)

    def result(self) -> float:
        recalls = _recalls(self._pairs())
        return math.exp(mean(list(map(math.log, recalls)))) if all(recalls) else 0.0

    def _shares_of_rows(self, label: Label | None) -> dict[Any, float]:
        return self._shares_by_class()


class BeyondChance(LabelMetric):
    """Agreement corrected for chance, whose precision depends on the rows of the rarer classes."""

    result_range = (-1, 1)

    def _shares_of_rows(self, label: Label | None) -> dict[Any, float]:
        commonest = max(tp + fn for tp, _, fn, _ in self._pairs().outcomes()) / self._tally.weight
        return {None: 2 * (1 - commonest)}


class MCC(BeyondChance, name="mcc"):
    """Matthews correlation coefficient, for any number of classes.

    >>> MCC().update([0, 0, 1, 1], [1, 1, 0, 0]).result()
    -1.0
    """

    def result(self) -> float:
        total, right, truths, predictions = _margins(self._pairs().cells())
        covariance = right * total - _dot(truths, predictions)
        variances = (total**2 - _dot(truths, truths)) * (total**2 - _dot(predictions, predictions))
        if not variances:
            return 0.0 if total else math.nan
        return math.copysign(math.sqrt(covariance**2 / variances), covariance)


class CohenKappa(BeyondChance, name="cohen_kappa"):
    """Agreement beyond what chance would give with the same label frequencies.

    With `weights`, a disagreement costs the distance between the two labels, or its square. That
    is counted in places along `labels`, or else along the sorted labels that were seen.

    >>> CohenKappa().update([0, 0, 1, 1], [0, 0, 1, 0]).result()
    0.5
    >>> CohenKappa(weights="quadratic").update([1, 2, 3, 3], [1, 2, 3, 2]).result()
    0.8
    """

    weights: Literal["linear", "quadratic"] | None = setting(
        one_of("linear", "quadratic", None), default=None, added=True
    )

    def result(self) -> float:
        place = {label: index for index, label in enumerate(self._counts())}
        cells = [cell for cell in self._pairs().cells() if cell[0] in place and cell[1] in place]
        total, right, truths, predictions = _margins(cells)
        if self.weights is None:
            observed, chance = total - right, total**2 - _dot(truths, predictions)
        else:
            power, by_chance = _DISTANCES[self.weights]
            observed = sum(units * abs(place[a] - place[b]) ** power for a, b, units in cells)
            chance = by_chance([truths[x] for x in place], [predictions[x] for x in place])
        return (chance - observed * total) / chance if chance else math.nan


def _all_distances(left: list[int], right: list[int]) -> int:
    """The sum of left[i] * right[j] * |i - j|: each step counts the pairs that it separates."""
    total = sum(left)
    below = zip(accumulate(left), accumulate(right), strict=True)
    return sum(a * (total - b) + b * (total - a) for a, b in below)


def _all_squared_distances(left: list[int], right: list[int]) -> int:
    """The sum of left[i] * right[j] * (i - j)**2, with the square multiplied out."""

    def moment(weights: list[int], power: int) -> int:
        return sum(units * place**power for place, units in enumerate(weights))

    return sum(left) * (moment(left, 2) + moment(right, 2)) - 2 * moment(left, 1) * moment(right, 1)


# Both take margins of equal totals.
_DISTANCES = {"linear": (1, _all_distances), "quadratic": (2, _all_squared_distances)}


def _recalls(pairs: LabelPairs) -> list[float]:
    return [tp / (tp + fn) for tp, _, fn, _ in pairs.outcomes() if tp + fn]


def _margins(
    cells: Iterable[tuple[Label, Label, int]],
) -> tuple[int, int, Counter[Label], Counter[Label]]:
    """In exact integers: the total, the diagonal, and the weight of each label on either side."""
    truths, predictions, right = Counter[Label](), Counter[Label](), 0
    for truth, prediction, units in cells:
        truths[truth] += units
        predictions[prediction] += units
        right += units if truth == prediction else 0
    return truths.total(), right, truths, predictions


def _dot(left: Counter[Label], right: Counter[Label]) -> int:
    return sum(units * right[label] for label, units in left.items())
