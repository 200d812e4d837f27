"""Wrappers that spread rows over buckets, to see how a result moves when one is left out."""

import math
from abc import abstractmethod
from collections.abc import Container, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from streammetrics.core._plan import Part, absorb
from streammetrics.core.leaf import Leaf
from streammetrics.core.readings import Interval, Reading, by_label
from streammetrics.errors import SettingError
from streammetrics.inputs.arrays import Array
from streammetrics.inputs.coded import Coded
from streammetrics.inputs.keys import KeyColumn, read_keys, without_repeats
from streammetrics.metrics.intervals import Uncertainty, jackknife
from streammetrics.states.stored import parse, require
from streammetrics.wrappers.partitioned import Revertible
from streammetrics.wrappers.tree._axes import Axis, BucketAxis
from streammetrics.wrappers.tree.walks import with_leaves

MOST_BUCKETS = 10_000


class Bucketed(Revertible):
    _keyword = "key"
    _stored_counters = ("unplaced", "position")

    @property
    def _places_in_all(self) -> int:
        buckets: int = self._settings["buckets"]
        return buckets

    @abstractmethod
    def _readings_of(self, part: Part) -> Iterator[Reading]:
        """Those of a part that holds the rows of some buckets."""

    def _make_axis(self, blank: Part, inner: Axis | None) -> Axis:
        return BucketAxis(blank, inner, self._places_in_all)

    def _read_keyword(self, keys: dict[str, Any], rows: int, single: bool) -> KeyColumn | None:
        if keys.get("key") is None:
            return None
        axis: BucketAxis = self._split.axis
        ids = read_keys("key", keys["key"], rows, single=single)
        if not isinstance(ids, Coded):
            return axis.buckets_of(ids)
        buckets = [None if key is None else axis.bucket_of_key(key) for key in ids.values]
        return without_repeats(ids.codes, buckets)

    def _stored_place(self, data: object) -> int:
        bucket: int = parse(data, int)
        require(0 <= bucket < self._places_in_all, "a bucket does not exist")
        return bucket

    def _leaving_one_out(self, whole: Part) -> Iterator[Part]:
        if parts := self._split.parts:
            # Drop rows but keep panes, so that every window ends at the same time.
            no_rows = with_leaves(whole, lambda leaf: leaf._blank())
            yield from _all_but_one(no_rows, [parts[bucket] for bucket in sorted(parts)])

    def _depends_on_order(self, keywords: Container[str]) -> bool:
        return "key" not in keywords

    def _depends_on_sharding(self, keywords: Container[str]) -> bool:
        return "key" not in keywords


class LeftOut(NamedTuple):
    """One number, and the same without each bucket that holds some of its rows."""

    value: float
    bounds: Interval
    sizes: Array
    without: Array
    result_range: Interval
    rows: int
    trials: float  # the rows that can move it, such as the positives for recall
    rows_per_key: float


class LeaveOneOut:
    """The readings of all buckets together and, once one is asked for, without each bucket."""

    def __init__(self, bucketed: Bucketed) -> None:
        self._bucketed, self._whole = bucketed, bucketed._split.merged(bucketed._split.parts)
        self.readings = list(bucketed._readings_of(self._whole))

    @cached_property
    def _rests(self) -> list[dict[tuple[Any, ...], tuple[int, Any]]]:
        """For each bucket, the count and result of each reading without it, by path."""
        rests = map(self._bucketed._readings_of, self._bucketed._leaving_one_out(self._whole))
        return [
            {_key(each): (each.metric.count, each.metric.result()) for each in rest}
            for rest in rests
        ]

    def numbers(self, reading: Reading, share: float) -> dict[Any, LeftOut]:
        """By label, or under None. `share` is how much a row counts, if they fade."""
        metric, result = reading.metric, reading.metric.result()
        if not isinstance(result, float | dict):
            raise SettingError(
                f"{reading.plain.empty()!r} has no interval, since it is not a number."
            )
        rows, path = metric.count, _key(reading)
        rests = [rest.get(path, (0, None)) for rest in self._rests]
        rests = [(rows - count, by_label(rest)) for count, rest in rests if count != rows]
        sizes, bounds = np.array([size for size, _ in rests], np.float64), _bounds(reading)
        return {
            label: LeftOut(
                value,
                bounds.get(label, (value, value)),
                sizes,
                np.array([rest.get(label) for _, rest in rests], np.float64),
                reading.plain.result_range,
                rows,
                rows * share * share_of_rows(metric, label) if rows else 0.0,
                _rows_per_key(sizes, self._bucketed._settings["buckets"]),
            )
            for label, value in by_label(result).items()
        }

    def uncertainty(self, reading: Reading, share: float = 1.0) -> Any:
        numbers = self.numbers(reading, share)
        by_name = {label: self._uncertainty(each) for label, each in numbers.items()}
        return by_name.get(None, by_name)

    def _uncertainty(self, number: LeftOut) -> Uncertainty:
        error, freedom = jackknife(number.value, number.sizes, number.without, abs(number.value))
        # Rows that share a key may be alike, so only the buckets are known to be independent.
        is_keyed = self._bucketed._split.counters["position"] < number.rows
        trials = min(number.trials, len(number.sizes) if is_keyed else math.inf)
        return Uncertainty(number.bounds, error, freedom, number.result_range, trials)


def share_of_rows(metric: Any, label: Any) -> float:
    """The share that can move a result. It is all of them, unless the metric knows better."""
    share = float(metric._share_of_rows(label)) if hasattr(metric, "_share_of_rows") else 1.0
    return share * metric._tally.rows / metric.count if isinstance(metric, Leaf) else share


def _rows_per_key(sizes: Array, buckets: int) -> float:
    """Keys are not kept, but the buckets' sizes vary that many times more than single rows'."""
    if not len(sizes):
        return 1.0
    spread = (buckets * float((sizes**2).sum() / sizes.sum()) - float(sizes.sum())) / (buckets - 1)
    by_chance = 1 + 6 * math.sqrt(2 / (buckets - 1))
    return spread if spread > by_chance else 1.0


def _key(reading: Reading) -> tuple[Any, ...]:
    return tuple(reading.path.values())


def _bounds(reading: Reading) -> dict[Any, Interval]:
    try:
        return by_label(reading.bounds())
    except SettingError:
        return {}


def _all_but_one(outside: Part, parts: list[Part]) -> Iterator[Part]:
    """`outside` with all parts but one, for each one, in n log n merges and log n copies."""
    if len(parts) == 1:
        yield outside
        return
    halves = parts[: len(parts) // 2], parts[len(parts) // 2 :]
    for inside, added in (halves, halves[::-1]):
        rest = outside._blank()
        for part in (outside, *added):
            absorb(rest, part)
        yield from _all_but_one(rest, inside)
