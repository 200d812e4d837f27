"""The bases of metrics that read a confusion matrix."""

import math
from abc import abstractmethod
from collections.abc import Callable, Collection
from itertools import starmap
from typing import Any, ClassVar, TypeAlias, TypeVar

from streammetrics.batch._batch import Doubt
from streammetrics.core.checks import number, number_or_nan, optional
from streammetrics.core.settings import setting
from streammetrics.errors import SettingError
from streammetrics.forms.doubts import Check, OtherCoding
from streammetrics.forms.form import Form
from streammetrics.metrics.intervals import shares_in_a_mean
from streammetrics.metrics.labelled import Average, LabelledMetric, average_choice, mean
from streammetrics.states._state import State
from streammetrics.states.labels.pairs import LabelPairs
from streammetrics.states.scores.cuts import log_odds_reaching
from streammetrics.values.scalars import Label

Counts: TypeAlias = tuple[float, float, float, float]  # tp, fp, fn, tn
T = TypeVar("T")


class LabelMetric(LabelledMetric):
    """Compares labels. A score becomes one by `threshold`, and class scores by their highest."""

    family = "labels"
    higher_is_better: ClassVar[bool | None] = True

    threshold: float | None = setting(optional(number()), default=None)

    @property
    def _is_binary(self) -> bool:
        return False

    def _check_settings(self) -> None:
        super()._check_settings()
        if self.from_logits and not 0 <= (self.threshold or 0) <= 1:
            raise SettingError(
                f"threshold is {self.threshold!r}, but with from_logits=True it is a probability, "
                "from 0 to 1. To compare scores as they are, leave from_logits out."
            )

    def _make_form(self) -> Form:
        if self.threshold is None:
            rule = self._rule("top class" if self.from_logits else "label", binary=self._is_binary)
            checks: tuple[Check, ...] = ()
            if self._is_binary and isinstance(self.pos_label, int):
                checks = (OtherCoding(self.pos_label),)
            return self._form_of_scores(rule, Doubt.NONE, checks=checks)
        return self._form_of_scores(
            self._rule("binary score"), Doubt.OUT_OF_RANGE, thresholds=frozenset([self.threshold])
        )

    def _make_states(self) -> tuple[State, ...]:
        if self.threshold is None:
            return self._label_kinds(), LabelPairs(None, None, self._columns)
        threshold = log_odds_reaching(self.threshold) if self.from_logits else self.threshold
        pairs = LabelPairs(threshold, self.pos_label, self._columns, self.from_logits)
        return self._label_kinds(), pairs

    def _pairs(self) -> LabelPairs:
        pairs: LabelPairs = self._states[1]
        if self.threshold is None:
            return pairs
        cells = list(pairs.cells())
        positive = self._positive
        negative = self._negative({truth for truth, _, _ in cells})
        named = LabelPairs()
        for truth, reached, units in cells:
            named.put(
                positive if truth == positive else negative,
                positive if reached else negative,
                units,
            )
        return named

    def _negative(self, truths: set[Label]) -> Label:
        """What a score below the threshold predicts: the other label, if there is just one."""
        positive = self._positive
        others = (truths - {positive}) or set(self.labels or ()) - {positive}
        if not others and positive in (0, 1):
            return int(positive == 0)
        return others.pop() if len(others) == 1 else f"not {positive}"

    def _listed(self, seen: Collection[Label]) -> list[Label]:
        """The labels to report on, in order."""
        rest = f"not {self._positive}"
        if self.threshold is not None and rest in seen:
            return [self._positive, rest]
        return sorted(seen) if self.labels is None else list(self.labels)

    def _counts(self) -> dict[Label, Counts]:
        """Each label to report on, against the rest."""
        seen = self._pairs().outcomes_by_label()
        absent = (0.0, 0.0, 0.0, self._tally.weight)
        return {label: seen.get(label, absent) for label in self._listed(seen)}

    def _class_counts(self) -> dict[Label, Counts]:
        """The same, for the labels that an average runs over."""
        ignored, background = self._unaveraged
        left_out = ignored if self.threshold is None else None, background
        return {label: own for label, own in self._counts().items() if label not in left_out}

    def _shares_by_class(self) -> dict[Any, float]:
        supports = {label: _support(*counts) for label, counts in self._class_counts().items()}
        return shares_in_a_mean(
            {label: own / self._tally.weight for label, own in supports.items()}
        )


class ConfusionMetric(LabelMetric):
    """A formula over one label's confusion counts. Subclass it and define `score`.

    >>> class Markedness(ConfusionMetric):
    ...     def score(self, tp, fp, fn, tn):
    ...         return tp / (tp + fp) + tn / (tn + fn) - 1
    >>> Markedness().update([0, 0, 1, 1], [0, 0, 0, 1]).result()
    0.666...
    """

    average: Average = setting(average_choice, default="binary")
    zero_division: float = setting(number_or_nan, default=0.0)

    @abstractmethod
    def score(self, tp: float, fp: float, fn: float, tn: float) -> float:
        """The value for these weighted counts. Dividing by zero gives `zero_division`."""

    @property
    def _is_binary(self) -> bool:
        return self.average == "binary"

    @property
    def _depends_on_count(self) -> bool:
        """A user's formula may be a total, such as a cost. Only trying it can tell."""
        once, twice = (self._scored((7 * n, 2 * n, 3 * n, 11 * n)) for n in (1.0, 2.0))
        return not (math.isclose(once, twice, abs_tol=1e-12) or math.isnan(once))

    def result(self) -> Any:
        """A float, or with `average=None` a dict by label."""
        average = self.average
        if not self._tally.rows:
            return dict.fromkeys(self.labels or (), math.nan) if average is None else math.nan
        if average is None:
            return {label: self._scored(counts) for label, counts in self._class_counts().items()}
        if average == "binary" or average == "micro":
            return self._scored(self._pooled())
        try:
            scores = self._for_each_class(self.score)
        except ZeroDivisionError:
            return self._mean_of_defined()
        if average == "macro":
            return math.fsum(scores) / len(scores) if scores else math.nan
        return mean(scores, self._for_each_class(_support))

    def _denominators(self, label: Any) -> dict[str, float]:
        tp, fp, fn, tn = self._pooled() if label is None else self._class_counts()[label]
        return super()._denominators(label) | {
            "positives": tp + fn,
            "negatives": tn + fp,
            "predicted positives": tp + fp,
            "predicted negatives": tn + fn,
            "either": tp + fp + fn,
            "both": 2 * tp + fp + fn,
        }

    def _for_each_class(self, formula: Callable[[float, float, float, float], T]) -> list[T]:
        if self.labels or self._unaveraged != (None, None):
            return list(starmap(formula, self._class_counts().values()))
        return self._pairs().for_each_label(formula)  # A mean needs no sorted labels.

    def _mean_of_defined(self) -> float:
        """As in scikit-learn, `zero_division=nan` leaves a label out of the average."""
        classes = self._for_each_class(lambda *counts: (self._scored(counts), _support(*counts)))
        scores = [score for score, _ in classes if not math.isnan(score)]
        supports = [support for score, support in classes if not math.isnan(score)]
        return mean(scores, None if self.average == "macro" else supports)

    def _pooled(self) -> Counts:
        """The counts behind a binary or a micro average."""
        if self.average == "binary":
            return (
                self._pairs()
                .outcomes_by_label()
                .get(self._positive, (0.0, 0.0, 0.0, self._tally.weight))
            )
        tp, fp, fn, tn = map(
            math.fsum, zip((0, 0, 0, 0), *self._class_counts().values(), strict=True)
        )
        return tp, fp, fn, tn

    def _scored(self, counts: Counts) -> float:
        try:
            return float(self.score(*counts))
        except ZeroDivisionError:
            return self.zero_division


def _support(tp: float, fp: float, fn: float, tn: float) -> float:
    return tp + fn
