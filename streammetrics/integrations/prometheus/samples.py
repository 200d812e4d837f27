"""The numbers that a collector exports, apart from how they are written."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from streammetrics.core.accumulator import Accumulator
from streammetrics.core.readings import Reading, by_label
from streammetrics.core.structure import has_layer, readings
from streammetrics.decisions.drift import REASONS, Drift
from streammetrics.decisions.segments import path_of, worse_segments
from streammetrics.decisions.support import positives, undefined_labels
from streammetrics.errors import SettingError
from streammetrics.integrations.prometheus.families import Sample
from streammetrics.integrations.prometheus.sources import Current
from streammetrics.metrics.values import Distribution
from streammetrics.monitoring.join import Dropped, JoinCounts, JoinDetails
from streammetrics.monitoring.monitor import Monitor
from streammetrics.reports.references import Reference
from streammetrics.reports.survey import Survey
from streammetrics.wrappers.comparison import Comparison
from streammetrics.wrappers.grouped import Grouped

_OF_A_DIFFERENCE = "difference", "difference_low", "difference_high", "difference_p_value"


def of_scores(scores: Accumulator, confidence: float) -> Iterator[Sample]:
    yield from _by_group_and_overall(scores, "", confidence)
    yield from _of_worse_segments(scores, confidence)


def of_predictions(predictions: Accumulator, confidence: float) -> Iterator[Sample]:
    return _by_group_and_overall(predictions, "prediction_", confidence)


def against(reference: Reference, now: Current) -> Iterator[Sample]:
    """Drift and estimates, of a monitor's predictions or else of the accumulator itself."""
    if now.monitors and now.predictions is None:
        raise SettingError("reference needs a Monitor with on_prediction=, such as Distribution().")
    unlabelled = Survey(now.scores if now.predictions is None else now.predictions)
    if reference.has_values:
        found = reference.drifts(unlabelled)
        for path, drift in found:
            yield from (_scoped(f"drift_{name}", path, value) for name, value in _of_drift(drift))
        if unlabelled.segments is not None:
            untested = reference.untested(unlabelled, found)
            yield Sample("drift_untested_groups", {}, untested.segments)
    if (metrics := reference.estimable_in(now.scores)) is not None:
        for path, value in reference.estimates(metrics, unlabelled):
            yield _scoped("estimated_value", path, value)


def _of_drift(drift: Drift) -> Iterator[tuple[str, float]]:
    yield from zip(drift._fields[:-1], drift[:-1], strict=True)
    yield "missing", drift.missing[1]
    if not math.isnan(drift.p_value):
        yield "flagged", drift.drifted
        yield from ((f"flagged_{reason}", reason in drift.reasons) for reason in REASONS)


def of_joins(monitors: Sequence[Monitor], at: Any) -> Iterator[Sample]:
    counts = JoinCounts(*_summed([monitor.counts() for monitor in monitors]))
    details = JoinDetails(*_summed([monitor.details() for monitor in monitors]))
    dropped = Dropped(*_summed([monitor.dropped() for monitor in monitors]))
    covered, predicted = _summed([monitor.coverage_counts(at) for monitor in monitors])
    for name, outcome, count in [
        ("predictions_total", "joined", counts.joined),
        ("predictions_total", "duplicate", counts.duplicate_predictions),
        ("predictions_total", "never_labelled", counts.never_labelled),
        ("labels_total", "joined", counts.joined),
        ("labels_total", "duplicate", counts.duplicate_labels),
        ("labels_total", "orphan", counts.orphan_labels),
    ]:
        yield Sample(name, {"outcome": outcome}, count)
    for name, number in {
        "pending_predictions": counts.pending_predictions,
        "pending_labels": counts.pending_labels,
        "held_predictions": details.held_predictions,
        "held_labels": details.held_labels,
        "defaulted_predictions_total": details.defaulted,
        "dropped_predictions_total": dropped.predictions,
        "dropped_labels_total": dropped.labels,
        "refused_events_total": details.refused,
        "label_coverage_ratio": covered / predicted if predicted else math.nan,
    }.items():
        yield Sample(name, {}, number)


def _summed(rows: Sequence[tuple[int, ...]]) -> list[int]:
    return [sum(column) for column in zip(*rows, strict=True)]


def _scoped(name: str, path: dict[str, Any], value: float) -> Sample:
    return Sample(name if "group" in path else f"overall_{name}", path, value)


def _by_group_and_overall(scores: Any, kind: str, confidence: float) -> Iterator[Sample]:
    for view in [scores, scores.overall()] if has_layer(scores, Grouped) else [scores]:
        for reading in readings(view):
            for name, path, value in _of_reading(reading, confidence):
                yield _scoped(kind + name, path, value)
        for name, path, value in _of_differences(view, confidence):
            yield _scoped(kind + name, path, value)


def _of_reading(reading: Reading, confidence: float) -> Iterator[Sample]:
    yield Sample("support_rows", reading.path, reading.metric.count)
    for label, weight in positives(reading).items():
        yield Sample("support_positives", reading.path_to(label), weight)
    if isinstance(reading.plain, Distribution):
        yield from _of_distribution(reading)
    undefined = undefined_labels(reading)
    for path, value, bounds, interval in reading.numbers(confidence):
        if path.get("class") not in undefined:
            yield Sample("value", path, value)
            yield from _ends("interval", path, interval)
            yield from _ends("bound", path, bounds)


def _of_distribution(reading: Reading) -> Iterator[Sample]:
    bounds = reading.bounds()
    for statistic, value in asdict(reading.metric.result()).items():
        path = reading.path | {"statistic": statistic}
        yield Sample("value", path, value)
        yield from _ends("bound", path, bounds.get(statistic))


def _ends(name: str, path: dict[str, Any], ends: tuple[float, float] | None) -> Iterator[Sample]:
    if ends:
        yield Sample(f"{name}_low", path, ends[0])
        yield Sample(f"{name}_high", path, ends[1])


def _of_differences(scores: Accumulator, confidence: float) -> Iterator[Sample]:
    """Those of a `Comparison`, where both models have a value."""
    first_models: dict[tuple[Any, ...], Reading] = {}
    for reading in readings(scores) if has_layer(scores, Comparison) else ():
        place = tuple(key for name, key in reading.path.items() if name != "model")
        first = first_models.setdefault(place, reading)
        if reading.difference and reading.reported_interval(confidence) is not None:
            undefined = undefined_labels(first) | undefined_labels(reading)
            for label, difference in by_label(reading.difference(confidence, None)).items():
                for name, value in zip(_OF_A_DIFFERENCE, difference, strict=True):
                    if label not in undefined:
                        yield Sample(name, reading.path_to(label), value)


def _of_worse_segments(scores: Accumulator, confidence: float) -> Iterator[Sample]:
    try:
        records = worse_segments(scores, false_discoveries=1 - confidence)
    except SettingError:  # There are no groups, or no number has an interval and a better side.
        return
    for record in records:
        for figure in () if math.isnan(record["p_value"]) else ("flagged", "q_value", "baseline"):
            yield Sample(f"worse_segment_{figure}", path_of(record), record[figure])
