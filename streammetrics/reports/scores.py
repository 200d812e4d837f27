"""The numbers of an accumulator without groups, with all that is known of each."""

import math
from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

from streammetrics.core.accumulator import Accumulator
from streammetrics.core.readings import Interval, Reading, by_label
from streammetrics.core.structure import readings
from streammetrics.metrics.curves import PRCurve, ROCCurve
from streammetrics.metrics.differences import Difference
from streammetrics.metrics.reports import ConfusionMatrix
from streammetrics.metrics.values import Distribution

PICTURED = ConfusionMatrix, PRCurve, ROCCurve
_OF_A_DISTRIBUTION = "mean", "median", "p95"

Series = tuple[tuple[str, Any], ...]  # the items of a path, which name one number in every group


class Score(NamedTuple):
    value: float
    bounds: Interval | None = None  # only if they have a width
    interval: Interval | None = None  # only if it is defined
    difference: Difference | None = None  # from the first model
    higher_is_better: bool | None = None


class Row(NamedTuple):
    rows: int
    scores: dict[Series, Score]


def row_of(accumulator: Accumulator, confidence: float) -> Row:
    found = (item for each in readings(accumulator) for item in scores_of(each, confidence))
    by_metric: dict[str, list[tuple[Series, Score]]] = {}  # so that models stand side by side
    for series, score in found:
        by_metric.setdefault(dict(series)["metric"], []).append((series, score))
    return Row(accumulator.count, dict(chain(*by_metric.values())))


def values_of(accumulator: Accumulator) -> Row:
    """Without bounds and intervals, each of which costs as much again as the value."""
    scores = {
        tuple(reading.path_to(label).items()): Score(value)
        for reading in readings(accumulator)
        for label, value in _values(reading).items()
    }
    return Row(accumulator.count, scores)


def _values(reading: Reading) -> dict[Any, float]:
    if isinstance(reading.plain, PICTURED):
        return {}
    result = reading.metric.result()
    if isinstance(reading.plain, Distribution):
        return {name: getattr(result, name) for name in _OF_A_DISTRIBUTION}
    return by_label(result) if isinstance(result, int | float | dict) else {}


def scores_of(reading: Reading, confidence: float | None) -> Iterator[tuple[Series, Score]]:
    if isinstance(reading.plain, Distribution):
        bounds = reading.bounds()
        for name, value in _values(reading).items():
            yield tuple(reading.path_to(name).items()), Score(value, _wide(bounds.get(name)))
    elif not isinstance(reading.plain, PICTURED):
        test, direction = reading.difference, reading.plain.higher_is_better
        differences = by_label(test(confidence, None)) if test and confidence else {}
        for path, value, bounds, interval in reading.numbers(confidence):
            interval = None if interval is None or any(map(math.isnan, interval)) else interval
            difference = differences.get(path.get("class"))
            yield tuple(path.items()), Score(value, _wide(bounds), interval, difference, direction)


def _wide(bounds: Interval | None) -> Interval | None:
    return bounds if bounds and bounds[0] < bounds[1] else None
