"""The test of a difference between two models that were scored on the same rows."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from streammetrics.core.readings import as_answer
from streammetrics.metrics.intervals import Shifts
from streammetrics.metrics.student import student_quantile, student_tails

_TUNING = 8.2  # makes a 95% anytime interval as tight as it can be at the horizon


class Difference(NamedTuple):
    """A model's value minus the first model's, with its interval and two-sided p-value."""

    value: float
    low: float
    high: float
    p_value: float


class Evidence(NamedTuple):
    """How much the rows can show at all, however closely the models agree on them."""

    rows: int
    trials: float  # those that can move the metric, or their keys
    span: float  # of the metric's range
    unseen: float  # the trials of a kind that may all have been missed: 3, at 95%

    @property
    def least_loss(self) -> float:
        """The smallest that these rows can rule out; NaN if the range is open."""
        if math.isinf(self.span) or not self.trials:
            return math.nan
        return self.span * self.unseen / self.trials


class Tested(Difference):
    """A `Difference` as gates and means of groups need it."""

    evidence: Evidence
    paired: "Paired"


class Paired(NamedTuple):
    """What the buckets say of a difference."""

    value: float
    error: float
    freedom: float
    slack: float  # how far the models' bounds, and rounding, let the difference move
    rows: int
    trials: float  # the rows that can move the metric
    span: float  # of the metric's range
    bias: float = 0.0
    shifts: Shifts | None = None

    def evidence(self, confidence: float) -> Evidence:
        return Evidence(self.rows, self.trials, self.span, 3 * math.log(1 - confidence, 0.05))

    def tested(self, confidence: float, horizon: int | None) -> Difference:
        """With a `horizon`, the answer holds however often it is asked for."""
        if not math.isfinite(self.value + self.error + self.slack):
            return Difference(self.value, math.nan, math.nan, math.nan)
        low, high = sorted([self.value, self.value - self.bias])
        gap = max(low - self.slack, -high - self.slack, 0)
        statistic = gap / self.error if self.error else math.inf if gap else 0.0
        t = fixed_t = student_quantile(confidence, self.freedom)
        p_value = student_tails(statistic, self.freedom)
        if horizon is not None:
            mixing = 1 + _TUNING * self.rows / horizon
            t = _anytime_quantile(confidence, self.freedom, mixing)
            p_value = _anytime_tails(statistic, self.freedom, mixing)
        if self.error:
            reach = t * self.error
        else:  # All buckets agree, so the evidence is that of a sign test.
            p_value = max(p_value, 2.0**-self.freedom)
            reach = self.evidence(confidence).least_loss * (t / fixed_t) ** 2
        reach += self.slack
        largest = math.inf if math.isinf(reach) else self.span  # that the metric's range allows
        return Difference(
            self.value, max(low - reach, -largest), min(high + reach, largest), p_value
        )


UNDEFINED = Paired(math.nan, math.nan, 1, 0, 0, 0, math.inf)


def differences_of(
    challengers: Sequence[Paired], confidence: float, horizon: int | None
) -> list[Tested]:
    """With Bonferroni's correction of the intervals and Holm's of the p-values."""
    count = len(challengers)
    level = 1 - (1 - confidence) / count
    tested = [Tested(*each.tested(level, horizon)) for each in challengers]
    known = (index for index in range(count) if not math.isnan(tested[index].p_value))
    p_value = 0.0
    for rank, index in enumerate(sorted(known, key=lambda index: tested[index].p_value)):
        p_value = min(max(p_value, (count - rank) * tested[index].p_value), 1.0)
        tested[index] = tested[index]._replace(p_value=p_value)
    for difference, paired in zip(tested, challengers, strict=True):
        difference.evidence, difference.paired = paired.evidence(level), paired
    return tested


def differences_by_model(
    pairs: Mapping[Any, Mapping[str, Paired]], models: Sequence[str], *test: Any
) -> dict[str, Any]:
    """From each label's challengers, an answer for each that is shaped as the metric's result."""
    by_model: dict[str, dict[Any, Tested]] = {model: {} for model in models}
    for label in sorted(pairs):
        tested = differences_of([pairs[label].get(model, UNDEFINED) for model in models], *test)
        for by_label, difference in zip(by_model.values(), tested, strict=True):
            by_label[label] = difference
    return {model: as_answer(by_label) for model, by_label in by_model.items()}


def _anytime_quantile(confidence: float, freedom: float, mixing: float) -> float:
    level = ((1 - confidence) ** 2 / mixing) ** (1 / (freedom + 1))
    room = level - 1 / mixing
    return math.sqrt(freedom * (1 - level) / room) if room > 0 else math.inf


def _anytime_tails(statistic: float, freedom: float, mixing: float) -> float:
    unexplained = 1 / (1 + statistic * statistic / freedom)
    ratio = unexplained + (1 - unexplained) / mixing
    return min(1.0, math.sqrt(mixing) * math.pow(ratio, (freedom + 1) / 2))
