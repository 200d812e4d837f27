"""Groups that are keyed by period first, and their numbers in each way of cutting them."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

from streammetrics.core.accumulator import Accumulator, merge
from streammetrics.core.readings import Reading, by_label
from streammetrics.core.structure import has_layer, has_window, readings
from streammetrics.decisions.changes import FEWEST_PERIODS
from streammetrics.decisions.segment_tests import Segment
from streammetrics.decisions.segments import Path, measured, path_in_record
from streammetrics.decisions.support import undefined_labels
from streammetrics.errors import SettingError
from streammetrics.metrics.values import Categories
from streammetrics.values.period_names import key_parts, period_starts
from streammetrics.values.scalars import quote
from streammetrics.wrappers.fading import Fading
from streammetrics.wrappers.grouped import grouped_view
from streammetrics.wrappers.parts import groups_of, keyed_buckets_of, regrouped

Keys = tuple[int, ...]  # positions in a group's key, where the period's is 0


class Number(NamedTuple):
    """One number of one group."""

    reading: Reading
    label: Any
    value: float  # NaN if it is undefined, even where the metric gives a stand-in
    measure: Callable[[bool], Segment]  # It takes whether a jackknife is worth its time.


Numbers = dict[Path, dict[Any, Number]]  # by path and then by group


class Timeline:
    """Each view is computed once, for all metrics."""

    def __init__(self, state: Any) -> None:
        grouped = grouped_view(state) if isinstance(state, Accumulator) else None
        keys = [] if grouped is None else list(map(key_parts, grouped))
        self.periods = list(period_starts({key[0] for key in keys}))
        if (
            grouped is None
            or has_window(state)
            or has_layer(state, Fading)
            or (keys and not self.periods)
        ):
            raise SettingError(
                f"To explain a change, groups must be keyed by period first, without a window, but "
                f"this is {quote(state)}. Score it with time= and every= (--time, --every)."
            )
        if len(self.periods) < FEWEST_PERIODS:
            raise SettingError(
                f"It takes {FEWEST_PERIODS} periods to tell a change from noise, and there are "
                f"{len(self.periods)}. Choose a longer range or shorter periods."
            )
        self.grouped, self.all_keys = grouped, tuple(range(1, len(keys[0])))
        self._position = {period: position for position, period in enumerate(self.periods)}
        overall = grouped.overall()
        self.whole, self.doubled = (_numbers({(): merge([overall] * times)}) for times in (1, 2))
        self.by_period, self.by_side = cache(self._by_period), cache(self._by_side)
        self.by_bucket, self._sides = cache(self._by_bucket), cache(self._merged_sides)

    def _by_period(self, keys: Keys) -> Numbers:
        """Groups are the position of a period, and then those keys."""
        if keys == self.all_keys:
            groups = {key_parts(group): own for group, own in groups_of(self.grouped).items()}
        else:
            groups = groups_of(regrouped(self.grouped, lambda own: _picked(own, (0, *keys))))
        return _numbers({(self._position[key[0]], *key[1:]): own for key, own in groups.items()})

    def _by_side(self, at: int, keys: Keys) -> Numbers:
        """Groups are 0 for before or 1 for after, and then those keys."""
        return _numbers(self._sides(at, keys))

    def _by_bucket(self, at: int) -> Numbers:
        """Groups are a side, a bucket and then all keys. There are none unless keys chose them."""
        buckets = {
            key: keyed_buckets_of(own) for key, own in self._sides(at, self.all_keys).items()
        }
        groups = {
            (side, bucket, *keys): part
            for (side, *keys), own in buckets.items()
            for bucket, part in own.items()
        }
        return _numbers(groups if all(buckets.values()) else {})

    def _merged_sides(self, at: int, keys: Keys) -> dict[Any, Accumulator]:
        def new_key(own: tuple[Any, ...]) -> tuple[Any, ...]:
            return int(self._position[own[0]] >= at), *_picked(own, keys)

        return groups_of(regrouped(self.grouped, new_key))

    def around(self, splits: dict[tuple[Any, ...], int], keys: Keys, span: range) -> Numbers:
        """As `by_side`, within some periods, for segments that each have their own split."""

        def new_key(own: tuple[Any, ...]) -> tuple[Any, ...] | None:
            at, place = splits.get(segment := _picked(own, keys)), self._position[own[0]]
            return None if at is None or place not in span else (int(place >= at), *segment)

        return _numbers(groups_of(regrouped(self.grouped, new_key)))


def series_of(numbers: dict[Any, Number], *, by_jackknife: bool) -> dict[Any, dict[int, Segment]]:
    """By segment, and then by each period that defines the number, in order."""
    series: dict[Any, dict[int, Segment]] = defaultdict(dict)
    for key in sorted(numbers):
        if math.isfinite(numbers[key].value):
            series[key[1:]][key[0]] = numbers[key].measure(by_jackknife)
    return series


def split_in(series: dict[int, Segment], at: int) -> int:
    """How many of its periods lie before a position."""
    return sum(place < at for place in series)


def _picked(key: tuple[Any, ...], positions: Keys) -> tuple[Any, ...]:
    return tuple(key[position] for position in positions)


def _numbers(groups: dict[Any, Any]) -> Numbers:
    numbers: Numbers = defaultdict(dict)
    for group, accumulator in groups.items():
        for reading in readings(accumulator):
            for number in _numbers_in(reading):
                numbers[path_in_record(reading, number.label)][group] = number
    return numbers


def _numbers_in(reading: Reading) -> Iterable[Number]:
    """A category's share is left out, since a period that lacks it has no 0 for it."""
    if isinstance(reading.plain, Categories):
        return []
    results = by_label(reading.metric.result())
    values = {label: own for label, own in results.items() if isinstance(own, float)}
    values |= dict.fromkeys(undefined_labels(reading) & values.keys(), math.nan)

    @cache
    def segments(by_jackknife: bool) -> dict[Any, Segment]:
        with suppress(SettingError):
            return measured(reading if by_jackknife else reading._replace(jackknife=None))
        rows = reading.metric.count
        return {label: Segment(rows, own, math.nan, math.nan, 0) for label, own in values.items()}

    def number(label: Any) -> Number:
        return Number(
            reading, label, values[label], lambda by_jackknife: segments(by_jackknife)[label]
        )

    return map(number, values)
