"""The numbers of an accumulator without groups, with all that is known of each."""

import math
from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

from streammetrics.core.readings import Interval
from streammetrics.core.result_rows import ResultRow
from streammetrics.metrics.curves import PRCurve, ROCCurve
from streammetrics.metrics.differences import Difference
from streammetrics.metrics.reports import ConfusionMatrix
from streammetrics.metrics.values import Distribution
from streammetrics.results.summary import bounds_matter
from streammetrics.results.views import Results

PICTURED = ConfusionMatrix, PRCurve, ROCCurve
_OF_A_DISTRIBUTION = "mean", "median", "p95"

Series = tuple[tuple[str, Any], ...]  # the items of a path, which name one number in every group


class Score(NamedTuple):
    value: float
    bounds: Interval | None = None  # only if they matter
    interval: Interval | None = None  # only if it is defined
    difference: Difference | None = None  # from the first model
    higher_is_better: bool | None = None


class Row(NamedTuple):
    rows: int
    scores: dict[Series, Score]


def row_of(results: Results, *, values_only: bool = False) -> Row:
    by_metric: dict[str, list[tuple[Series, Score]]] = {}  # so that models stand side by side
    for row in results.rows:
        by_metric.setdefault(row.path["metric"], []).extend(scores_of(row, values_only))
    return Row(results.accumulator.count, dict(chain(*by_metric.values())))


def scores_of(row: ResultRow, values_only: bool = False) -> Iterator[tuple[Series, Score]]:
    """Bounds and intervals each cost as much again as the value."""
    series, plain = tuple(row.path.items()), row.reading.plain
    if isinstance(plain, Distribution):
        for name in _OF_A_DISTRIBUTION:
            score = Score(getattr(row.value, name), _shown(row.bounds.get(name), None))
            yield (*series, ("class", name)), score
    elif row.is_number and values_only:
        yield series, Score(row.value)
    elif row.is_number:
        interval = None if any(map(math.isnan, row.interval or ())) else row.interval
        bounds, direction = _shown(row.bounds, interval), plain.higher_is_better
        yield series, Score(row.value, bounds, interval, row.difference, direction)


def _shown(bounds: Interval | None, interval: Interval | None) -> Interval | None:
    return bounds if bounds_matter(bounds, interval) else None
