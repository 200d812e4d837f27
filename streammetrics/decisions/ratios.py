"""A number as a numerator and a denominator for each segment, if it is a ratio of sums."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from streammetrics.arrays.adapters import Array
from streammetrics.core.structure import denominators_of
from streammetrics.decisions.mix import Contribution, Side, mix_and_rate
from streammetrics.decisions.segment_tests import Segment
from streammetrics.decisions.segments import Path
from streammetrics.decisions.timeline import Number, Timeline


def parts_of_change(
    timeline: Timeline, path: Path, at: int
) -> tuple[Contribution, Contribution] | None:
    """Mix and rate. Their noise comes from keyed buckets, the segments' variances, or periods."""
    if not timeline.all_keys or (name := _denominator(timeline, path, at)) is None:
        return None
    numbers, buckets = timeline.by_side(at, timeline.all_keys)[path], timeline.by_bucket(at)[path]
    columns = {own: place for place, own in enumerate(dict.fromkeys(key[1:] for key in numbers))}

    def sums_by(groups: dict[Any, Number], depth: int) -> dict[Any, Array]:
        """By the parts of the groups' keys that come before the segment's."""
        sums = {key[:depth]: np.zeros((2, len(columns))) for key in groups}
        for key, number in groups.items():
            sums[key[:depth]][:, columns[key[depth:]]] = _sums(number, name)
        return sums

    def side(which: int, sums: Array) -> Side:
        if buckets:
            pieces = [own for key, own in sums_by(buckets, 2).items() if key[0] == which]
            return Side(sums, pieces=np.array(pieces))
        segments = [
            own and own.measure(True) for own in (numbers.get((which, *k)) for k in columns)
        ]
        if any(own and math.isfinite(own.variance) for own in segments):
            return _with_variances(sums, segments)
        periods = sums_by(timeline.by_period(timeline.all_keys)[path], 1)
        pieces = [own for (period,), own in periods.items() if (period >= at) == which]
        return Side(sums, pieces=np.array(pieces))

    totals = sums_by(numbers, 1)
    return mix_and_rate(side(0, totals[0,]), side(1, totals[1,]))


def _denominator(timeline: Timeline, path: Path, at: int) -> str | None:
    """The name of the total by which the segments' values add up, on each side and over both."""
    whole, parts = timeline.whole[path][()], timeline.by_side(at, timeline.all_keys)[path]
    families = [(whole, list(parts.values()))] + [
        (own, [part for key, part in parts.items() if key[0] == side])
        for (side,), own in timeline.by_side(at, ())[path].items()
    ]
    names = denominators_of(whole.reading.metric, whole.label)
    return next((name for name in names if all(_add_up(*own, name) for own in families)), None)


def _add_up(whole: Number, parts: Iterable[Number], name: str) -> bool:
    sums, expected = np.array([_sums(part, name) for part in parts]), _sums(whole, name)
    gaps = np.abs(sums.sum(axis=0) - expected)
    is_close = (gaps <= 1e-11 * np.abs(sums).sum(axis=0)).all()
    return bool(is_close and expected[1] > 0 and (sums[:, 1] >= 0).all())


def _sums(number: Number, name: str) -> tuple[float, float]:
    denominator = denominators_of(number.reading.metric, number.label).get(name, 0.0)
    return denominator and number.value * denominator, denominator


def _with_variances(sums: Array, segments: Sequence[Segment | None]) -> Side:
    """A segment that has too few rows for a variance, or only equal ones, gets the usual one."""
    known = [own or Segment(0, math.nan, 0, 1, 0) for own in segments]
    trials = np.array([own.counts.trials if own.counts else own.rows for own in known])
    of_one_row = np.nan_to_num([own.variance for own in known]) * trials
    of_one_row[of_one_row == 0] = np.average(of_one_row, weights=trials)
    return Side(sums, of_one_row / np.where(trials > 0, trials, math.inf), float(trials.sum()))
