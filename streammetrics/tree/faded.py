"""Reading a metric whose weights were doubled: amounts are scaled back, and some cannot be."""

import math
from dataclasses import dataclass, replace
from typing import Any, NoReturn

from streammetrics.core.readings import Reading
from streammetrics.errors import SettingError
from streammetrics.metrics.clustering import (
    AdjustedMutualInfo,
    AdjustedRand,
    FowlkesMallows,
    PairCounts,
    PairJaccard,
    Rand,
)
from streammetrics.metrics.confusion import ConfusionMetric
from streammetrics.metrics.entities import EntityScores
from streammetrics.metrics.ranking import DefectivePairs
from streammetrics.metrics.regression import AdjustedR2
from streammetrics.metrics.reports import ConfusionTable, Report, ReportRow
from streammetrics.metrics.translation import BLEU, BLEUDetails
from streammetrics.states.computed.edit_counts import Edits
from streammetrics.tree.leave_one_out import share_of_rows

NO_INTERVAL = (
    "Fading has no interval() of its own, since faded weights are no counts of rows. "
    "Use Jackknife(Fading(...))."
)

_PAIR_METRICS = PairCounts, Rand, AdjustedRand, PairJaccard, FowlkesMallows, DefectivePairs


@dataclass(frozen=True)
class FadedMetric:
    """A metric inside `Fading`, as a `Reading` shows it."""

    plain: Any  # Its count is true, but its weights are too large until multiplied by `scale`.
    scale: float
    share: float  # how much a row still counts, on average

    @property
    def count(self) -> int:
        return int(self.plain.count)

    def result(self) -> Any:
        return rescaled(self.plain.result(), self.scale)

    def details(self) -> Any:
        return rescaled(Reading({}, self.plain).details(), self.scale)

    def bounds(self) -> Any:
        return Reading({}, self.plain).bounds()

    def interval(self, confidence: float = 0.95) -> NoReturn:
        raise SettingError(NO_INTERVAL)

    def _shares_of_rows(self, label: Any) -> dict[Any, float]:
        return {None: self.share * share_of_rows(self.plain, label)}

    def empty(self) -> Any:
        return self.plain.empty()


def rescaled(answer: Any, scale: float) -> Any:
    """A result or its details, with every amount of rows or words multiplied."""
    match answer:
        case dict():
            return {key: rescaled(value, scale) for key, value in answer.items()}
        case ConfusionTable():
            return replace(answer, counts=answer.counts * scale)
        case Report():
            return Report(**rescaled(vars(answer), scale))
        case ReportRow() | EntityScores():
            support: Any = answer.support * scale
            return answer._replace(support=support)
        case Edits():
            return Edits._make(count * scale for count in answer)
        case BLEUDetails():
            lengths: Any = answer.hypothesis_length * scale, answer.reference_length * scale
            return replace(answer, hypothesis_length=lengths[0], reference_length=lengths[1])
    return answer


def depends_on_count(metric: object) -> bool:
    """Whether the value changes when every row comes twice."""
    if isinstance(metric, BLEU):
        return metric.smooth_method in ("floor", "add-k")
    if isinstance(metric, ConfusionMetric):  # A user's formula may be a total, such as a cost.
        once, twice = (metric._scored((7 * n, 2 * n, 3 * n, 11 * n)) for n in (1.0, 2.0))
        return not (math.isclose(once, twice, abs_tol=1e-12) or math.isnan(once))
    return isinstance(metric, (*_PAIR_METRICS, AdjustedMutualInfo, AdjustedR2))
