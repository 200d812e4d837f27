"""The numbers that a collector exports, apart from how they are written."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from itertools import chain, groupby, repeat
from typing import Any

from streammetrics.core.readings import Reading
from streammetrics.core.result_rows import ResultRow
from streammetrics.decisions.drift import REASONS, Drift
from streammetrics.decisions.segments import path_of, segment_tests
from streammetrics.decisions.support import positives, undefined_labels
from streammetrics.errors import SettingError
from streammetrics.integrations.prometheus.families import Sample
from streammetrics.metrics.values import Distribution
from streammetrics.monitoring.join import Corrections, Dropped, JoinCounts, JoinDetails
from streammetrics.monitoring.monitor import Monitor
from streammetrics.reports.references import Reference
from streammetrics.reports.survey import Survey
from streammetrics.results.current import Current
from streammetrics.results.views import Results

_OF_A_DIFFERENCE = "difference", "difference_low", "difference_high", "difference_p_value"


def of_results(now: Current, reference: Reference | None) -> Iterator[Sample]:
    found = [_by_group_and_overall(now.scores, ""), _of_worse_segments(now.scores)]
    if now.predictions is not None:
        found.append(_by_group_and_overall(now.predictions, "prediction_"))
    if reference is not None:
        found.append(_against(reference, now))
    return (own for own in chain(*found) if own.path.get("group") not in now.faded_groups)


def _against(reference: Reference, now: Current) -> Iterator[Sample]:
    """Drift and estimates, of a monitor's predictions or else of the accumulator itself."""
    if now.monitors and now.predictions is None:
        raise SettingError("reference needs a Monitor with on_prediction=, such as Distribution().")
    unlabelled = Survey(now.scores if now.predictions is None else now.predictions)
    if reference.has_values:
        yield from of_drifts(reference.drifts(unlabelled), reference.rolled_up(unlabelled), "")
        if unlabelled.segments is not None:
            yield Sample("drift_untested_groups", {}, reference.untested(unlabelled).segments)
    if (metrics := reference.estimable_in(now.scores.accumulator)) is not None:
        for path, value in reference.estimates(metrics, unlabelled):
            yield _scoped("estimated_value", path, value)


def of_drifts(
    found: Iterable[tuple[dict[str, Any], Drift]], rolled_up: Iterable[Any], kind: str
) -> Iterator[Sample]:
    for path, drift in found:
        yield from (_scoped(f"{kind}drift_{name}", path, value) for name, value in _of_drift(drift))
    yield from (Sample(f"{kind}drift_rolled_up", {"group": group}, 1) for group in rolled_up)


def of_challengers(comparison: Results) -> Iterator[Sample]:
    """Their values have names of their own, so that rules about the model do not match them."""
    for name, path, value in _by_group_and_overall(comparison, "challenger_"):
        yield Sample(name.replace("challenger_difference", "difference"), path, value)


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
    corrections = Corrections(*_summed([monitor.corrections() for monitor in monitors]))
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
        "corrected_labels_total": corrections.corrected,
        "correctable_pairs": corrections.correctable,
        "forgotten_pairs_total": corrections.forgotten,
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


def _by_group_and_overall(results: Results, kind: str) -> Iterator[Sample]:
    for view in [results] if results.grouped is None else [results, results.overall]:
        for name, path, value in _of_rows(view.rows):
            yield _scoped(kind + name, path, value)


def _of_rows(rows: list[ResultRow]) -> Iterator[Sample]:
    """A value that only stands in for 0 / 0 is left out, and so is any difference from it."""
    of_first_model: dict[tuple[Any, ...], set[Any]] = {}
    for _, (first, *others) in groupby(rows, lambda row: row.answers):
        reading, path = first.reading, first.metric_path
        yield from _of_support(reading._replace(path=path))
        if isinstance(reading.plain, Distribution):
            yield from _of_distribution(first)
        undefined = undefined_labels(reading)
        place = tuple(key for level, key in path.items() if level != "model")
        no_baseline = of_first_model.setdefault(place, undefined)
        for row in (first, *others):
            if row.is_number and row.label not in undefined:
                yield Sample("value", row.path, row.value)
                yield from _ends("interval", row.path, row.interval)
                yield from _ends("bound", row.path, row.bounds)
                if row.interval and row.difference and row.label not in no_baseline:
                    yield from map(Sample, _OF_A_DIFFERENCE, repeat(row.path), row.difference)


def _of_support(reading: Reading) -> Iterator[Sample]:
    yield Sample("support_rows", reading.path, reading.metric.count)
    for label, weight in positives(reading).items():
        yield Sample("support_positives", reading.path_to(label), weight)


def _of_distribution(row: ResultRow) -> Iterator[Sample]:
    for statistic, value in asdict(row.value).items():
        path = row.path | {"statistic": statistic}
        yield Sample("value", path, value)
        yield from _ends("bound", path, row.bounds.get(statistic))


def _ends(name: str, path: dict[str, Any], ends: tuple[float, float] | None) -> Iterator[Sample]:
    if ends:
        yield Sample(f"{name}_low", path, ends[0])
        yield Sample(f"{name}_high", path, ends[1])


def _of_worse_segments(results: Results) -> Iterator[Sample]:
    try:
        readings = [] if results.grouped is None else results.readings
        records = segment_tests(results.accumulator, readings, None, 1 - results.confidence)
    except SettingError:  # No number has an interval and a better side.
        return
    for record in records:
        for figure in () if math.isnan(record["p_value"]) else ("flagged", "q_value", "baseline"):
            yield Sample(f"worse_segment_{figure}", path_of(record), record[figure])
