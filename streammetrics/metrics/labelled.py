"""What metrics of class labels and class scores share: their label settings, and averaging."""

import math
from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

from streammetrics.batch._batch import Doubt
from streammetrics.core.checks import flag, label_list, one_of, optional
from streammetrics.core.generics import TypeVar
from streammetrics.core.metric import Metric
from streammetrics.core.settings import setting
from streammetrics.errors import SettingError
from streammetrics.forms.doubts import PADDING_LABEL
from streammetrics.forms.form import Form, LabelReading, LabelRule
from streammetrics.states.labels.kinds import LabelKinds
from streammetrics.values.scalars import Label, plain_label

Average: TypeAlias = Literal["binary", "macro", "micro", "weighted"] | None
# `F1()` and the bare annotation `F1` both get the default, so it must admit every average.
# That is why the overloads on it overlap: a result is a float unless the average is known as None.
AverageT = TypeVar("AverageT", bound=Average, covariant=True, default=Average)

average_choice = one_of("binary", "macro", "micro", "weighted", None)


class ClassMetric(Metric):
    """A metric whose truth is a class label."""

    def _form_of_classes(self, rule: LabelRule, doubts: int = Doubt.NONE, **more: Any) -> Form:
        # Binary labels without a `pos_label` are -1, 0 or 1, so padding is refused there.
        refused = rule.binary and rule.pos_label is None and rule.reading != "any score"
        if not refused and PADDING_LABEL not in (rule.pos_label, *(rule.labels or ())):
            doubts |= Doubt.PADDING
        return self._form_of_labels(rule, doubts=doubts, **more)

    def _label_kinds(self) -> LabelKinds:
        return LabelKinds(*self._form.label_rules)


class LabelledMetric(ClassMetric):
    pos_label: Label | None = setting(optional(plain_label), default=None)
    labels: Sequence[Label] | None = setting(optional(label_list), default=None)
    from_logits: bool = setting(flag, default=False, added=True)

    @property
    def _positive(self) -> Label:
        return 1 if self.pos_label is None else self.pos_label

    @property
    def _columns(self) -> tuple[Label, ...] | None:
        return None if self.labels is None else tuple(self.labels)

    def _rule(self, reading: LabelReading, *, binary: bool = True) -> LabelRule:
        return LabelRule(reading, binary, self.pos_label, self._columns)

    def _form_of_scores(self, rule: LabelRule, doubt: Doubt, **more: Any) -> Form:
        """`doubt` is what to warn of in several columns, unless they are logits."""
        if self.from_logits:
            return self._form_of_classes(rule, logits=True)
        return self._form_of_classes(rule, doubt, **more)

    def _check_settings(self) -> None:
        if self.labels is not None and self.pos_label not in (None, *self.labels):
            raise SettingError(f"pos_label is {self.pos_label!r}, which is not in labels. Add it.")


def mean(scores: Sequence[float], weights: Sequence[float] | None = None) -> float:
    """A mean that does not depend on order. A score of weight zero plays no part, even if NaN."""
    if weights is None or not any(weights):
        return math.fsum(scores) / len(scores) if scores else math.nan
    pairs = zip(scores, weights, strict=True)
    return math.fsum([score * weight for score, weight in pairs if weight]) / math.fsum(weights)
