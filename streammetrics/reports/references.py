"""Drift and estimates against a reference, over all rows and by segment."""

import math
from collections.abc import Iterator
from functools import cached_property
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
from streammetrics.results.text import some_of
from streammetrics.results.views import Results
from streammetrics.values.period_names import key_parts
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

    A segment is tested against itself, or else against the rows that share its leading keys. A
    reference without groups tests none, which may always have been unusual, unless it is told to.
    """

    def __init__(self, accumulator: Accumulator, *, tests_segments: bool = False) -> None:
        found = find("reference", accumulator, Distribution, Categories, ROCCurve)
        members = found.templates.values()
        self.curve = next((each for each in members if isinstance(each, ROCCurve)), None)
        self.has_values = any(not isinstance(each, ROCCurve) for each in members)
        self._then = Survey(Results(accumulator))
        self._tests_segments = tests_segments or self._then.segments is not None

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
        found = list(drifts(self._then.whole, now.whole, by_name=False))
        for group, rows, baseline in self._pairs(now):
            tested = drifts(baseline, rows, by_name=False)
            found += (({"group": group} | path, drift) for path, drift in tested)
        return found

    def estimates(self, metric: Any, now: Survey) -> list[tuple[Path, float]]:
        found: list[tuple[Path, float]] = list(estimates(metric, self._then.whole, now.whole))
        for group, rows in _segments_of(now).items():
            own = estimates(metric, self._baselines[self._leading_keys(group)], rows)
            found += (({"group": group} | path, value) for path, value in own)
        return found

    def untested(self, now: Survey) -> Untested:
        """A lone segment is all the rows, which were tested."""
        count = 0 if self._tests_segments else len(_segments_of(now))
        return Untested(count * (count > 1), "the reference has no groups")

    def rolled_up(self, now: Survey) -> dict[Any, tuple[str, ...]]:
        """The segments that the reference lacks, each with the keys that it is tested against."""
        leading = ((group, self._leading_keys(group)) for group, _, _ in self._pairs(now))
        return {group: keys for group, keys in leading if len(keys) < len(key_parts(group))}

    def _pairs(self, now: Survey) -> Iterator[tuple[Any, Accumulator, Accumulator]]:
        """Each segment, its rows, and those of the reference that it is tested against."""
        for group, rows in _segments_of(now).items() if self._tests_segments else ():
            yield group, rows, self._baselines[self._leading_keys(group)]

    def _leading_keys(self, group: Any) -> tuple[str, ...]:
        keys = tuple(map(str, key_parts(group)))
        return next(keys[:n] for n in range(len(keys), -1, -1) if keys[:n] in self._baselines)

    @cached_property
    def _baselines(self) -> dict[tuple[str, ...], Any]:
        """By leading keys. Those are text, since a table's are numbers only until one is not."""
        baselines: dict[tuple[str, ...], Any] = {(): self._then.whole}
        segments = self._then.segments
        width = max(map(len, map(key_parts, segments or ())), default=0)
        for count in range(1, width + 1):
            assert segments is not None
            rolled = segments if count == width else segments.rollup(*range(count))
            baselines |= {
                tuple(map(str, key_parts(k))): own for k, own in groups_of(rolled).items()
            }
        return baselines


def about_rolled_up(rolled_up: dict[Any, tuple[str, ...]]) -> str:
    pairs = [
        f"{wording.group_name(group)} (against {wording.group_name(keys) or 'all rows'})"
        for group, keys in rolled_up.items()
    ]
    return (
        f"The reference lacks some segments, so wider ones stand in: {some_of(pairs)}. If it "
        "should have them, check that its groups have the same keys in the same order."
    ) * bool(pairs)


def _segments_of(survey: Survey) -> dict[Any, Accumulator]:
    return {} if survey.segments is None else groups_of(survey.segments)


def _without_stand_in(metric: Metric) -> Metric:
    """An empty one that gives NaN for 0 / 0, unless that would change what an average is over."""
    if "zero_division" in metric.settings and metric.settings.get("average") == "binary":
        settings: Any = metric.settings | {"zero_division": math.nan}
        return type(metric)(**settings)
    return metric.empty()
