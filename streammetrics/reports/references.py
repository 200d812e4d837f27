"""Drift and estimates against a reference, over all rows and by segment."""

import math
from typing import Any, NamedTuple

from streammetrics.core.accumulator import Accumulator
from streammetrics.core.metric import Metric
from streammetrics.core.structure import layers_of, readings
from streammetrics.decisions.drift import Drift, drifts
from streammetrics.decisions.estimate import estimates, why_not_estimable
from streammetrics.decisions.nesting import Path, find
from streammetrics.metrics.curves import ROCCurve
from streammetrics.metrics.ranking import ROCAUC
from streammetrics.metrics.values import Categories, Distribution
from streammetrics.reports import wording
from streammetrics.reports.survey import Survey
from streammetrics.results.views import Results
from streammetrics.wrappers.collection import Collection
from streammetrics.wrappers.parts import groups_of


class Untested(NamedTuple):
    segments: int
    reason: str

    def __str__(self) -> str:
        return f"{wording.counted(self.segments, 'segment')} not tested, since {self.reason}"


class Reference:
    """A `Distribution` or `Categories` in it gives drift, and a `ROCCurve` gives estimates.

    Answers come with their paths. Those for all rows come first, and have no "group".
    """

    def __init__(self, accumulator: Accumulator) -> None:
        found = find("reference", accumulator, Distribution, Categories, ROCCurve)
        members = found.templates.values()
        self.curve = next((each for each in members if isinstance(each, ROCCurve)), None)
        self.has_values = any(not isinstance(each, ROCCurve) for each in members)
        self._then = Survey(Results(accumulator))

    @property
    def default_metric(self) -> Metric | None:
        """What to estimate when no metric is named."""
        if self.curve is None:
            return None
        return ROCAUC(from_logits=self.curve.from_logits, pos_label=self.curve.pos_label)

    def estimable_in(self, scores: Accumulator) -> Metric | Collection | None:
        """Those of an accumulator's metrics that can be estimated, or else the default."""
        if self.curve is None:
            return None
        members = {
            reading.path["metric"]: _without_stand_in(reading.plain)
            for reading in readings(layers_of(scores)[-1])
            if isinstance(reading.plain, Metric)
            and why_not_estimable(reading.plain.empty(), self.curve) is None
        }
        return Collection(members) if members else self.default_metric

    def drifts(self, now: Survey) -> list[tuple[Path, Drift]]:
        """A segment is tested only against itself, since it may always have been unusual."""
        found = list(drifts(self._then.whole, now.whole, by_name=False))
        if now.segments is not None and self._then.segments is not None:
            found += drifts(self._then.segments, now.segments, by_name=False)
        return found

    def untested(self, now: Survey, found: list[tuple[Path, Drift]]) -> Untested:
        """The segments with rows that `drifts` could not test."""
        segments = {} if now.segments is None else groups_of(now.segments)
        if self._then.segments is None:  # A lone segment is all the rows, which were tested.
            return Untested(len(segments) * (len(segments) > 1), "the reference has no groups")
        tested = {path.get("group") for path, drift in found if not math.isnan(drift.p_value)}
        count = sum(bool(part.count) for group, part in segments.items() if group not in tested)
        return Untested(count, "the reference lacks them")

    def estimates(self, metric: Any, now: Survey) -> list[tuple[Path, float]]:
        then = self._then
        found: list[tuple[Path, float]] = list(estimates(metric, then.whole, now.whole))
        if now.segments is not None:
            labelled = then.whole if then.segments is None else then.segments
            found += estimates(metric, labelled, now.segments)
        return found


def _without_stand_in(metric: Metric) -> Metric:
    """An empty one that gives NaN for 0 / 0, unless that would change what an average is over."""
    if "zero_division" in metric.settings and metric.settings.get("average") == "binary":
        settings: Any = metric.settings | {"zero_division": math.nan}
        return type(metric)(**settings)
    return metric.empty()
