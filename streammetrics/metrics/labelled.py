"""What metrics of class labels and class scores share: their label settings, and averaging."""

import math
from collections.abc import Sequence
from typing import Literal, TypeAlias

from streammetrics.core.checks import label_list, one_of, optional
from streammetrics.core.metric import Metric
from streammetrics.core.settings import setting
from streammetrics.errors import SettingError
from streammetrics.inputs.scalars import Label, plain_label

Average: TypeAlias = Literal["binary", "macro", "micro", "weighted"] | None

average_choice = one_of("binary", "macro", "micro", "weighted", None)


class LabelledMetric(Metric):
    pos_label: Label | None = setting(optional(plain_label), default=None)
    labels: Sequence[Label] | None = setting(optional(label_list), default=None)

    @property
    def _positive(self) -> Label:
        return 1 if self.pos_label is None else self.pos_label

    @property
    def _columns(self) -> tuple[Label, ...] | None:
        return None if self.labels is None else tuple(self.labels)

    def _check_settings(self) -> None:
        if self.labels is not None and self.pos_label not in (None, *self.labels):
            raise SettingError(f"pos_label is {self.pos_label!r}, which is not in labels. Add it.")


def mean(scores: Sequence[float], weights: Sequence[float] | None = None) -> float:
    """A mean that does not depend on order. A score of weight zero plays no part, even if NaN."""
    if weights is None or not any(weights):
        return math.fsum(scores) / len(scores) if scores else math.nan
    pairs = zip(scores, weights, strict=True)
    return math.fsum([score * weight for score, weight in pairs if weight]) / math.fsum(weights)
