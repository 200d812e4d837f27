"""An interval for any metric, from leaving out one bucket of rows at a time."""

from collections.abc import Callable, Container, Iterator
from functools import cache, partial
from itertools import compress
from typing import Any, Generic, TypeAlias, overload

import numpy as np

from streammetrics.core._plan import Part, absorb
from streammetrics.core.accumulator import Accumulator
from streammetrics.core.checks import whole
from streammetrics.core.readings import Reading
from streammetrics.core.settings import setting
from streammetrics.core.structure import has_layer
from streammetrics.errors import InputError, SettingError
from streammetrics.inputs.coded import Coded
from streammetrics.inputs.keys import KeyColumn, read_keys, without_repeats
from streammetrics.metrics.intervals import jackknife
from streammetrics.plots.series import draw_groups
from streammetrics.states.stored import parse, require
from streammetrics.wrappers.grouped import Grouped
from streammetrics.wrappers.partitioned import Revertible, has_rows, with_leaves
from streammetrics.wrappers.points import points_by_group
from streammetrics.wrappers.rolling import Rolling
from streammetrics.wrappers.template_types import LeafT, ResultT, TemplateT, Wraps
from streammetrics.wrappers.templated import template
from streammetrics.wrappers.tree._axes import Axis, BucketAxis
from streammetrics.wrappers.tree.recent_rows import RecentRows

# For each bucket in use: its rows, and the results without it by their path.
Estimates: TypeAlias = list[tuple[int, dict[tuple[Any, ...], Any]]]


class Jackknife(Revertible, Generic[TemplateT], name="jackknife"):
    """Gives the metric's own result, and `interval()` too, for the cost of one update.

    Rows are spread over buckets by `key=`, a row id, or without one by their position. Rows with
    the same key share a bucket, so a user's id as key allows for that user's rows being alike.

    >>> from streammetrics import MAE
    >>> mae = Jackknife(MAE()).update([0] * 1000, range(1000))
    >>> low, high = mae.interval()
    >>> 470 < low < mae.result() < high < 530
    True
    """

    _keyword = "key"
    _stored_counters = ("unplaced", "position")

    metric: TemplateT = setting(template, kw_only=False)
    buckets: int = setting(whole(2, 10_000), default=64, kw_only=False)

    @overload
    def result(self: Wraps[ResultT], *, at: Any = ...) -> ResultT: ...
    @overload
    def result(self, *, at: Any = ...) -> Any: ...
    def result(self, **keywords: Any) -> Any:
        """The metric's own result. `at=` is passed down to a time window inside."""
        return self._view().result(**keywords)

    @overload
    def overall(self: "Jackknife[Grouped[LeafT]]") -> "Jackknife[LeafT]": ...
    @overload
    def overall(self) -> Any: ...
    def overall(self) -> Any:
        """A new accumulator with the rows of all the groups inside, and their interval."""
        if self._rolls or not isinstance(self.metric, Grouped):
            return super().overall()
        merged = Jackknife(self.metric.metric, self.buckets)
        parts = {bucket: part.merged(part.parts) for bucket, part in self._split.parts.items()}
        merged._split.parts.update({b: part for b, part in parts.items() if has_rows(part)})
        return merged

    def plot(self, ax: Any = None) -> Any:
        """Draw what is wrapped, and return the axes."""
        if isinstance(self.metric, Grouped):
            return draw_groups(ax, self.name, points_by_group(self))
        return super().plot(ax)

    @property
    def _rolls(self) -> bool:
        """A rolling window must see all rows in order. It keeps them, to be spread when read."""
        return has_layer(self.metric, Rolling)

    def _make_axis(self, blank: Part, inner: Axis | None) -> Axis:
        return BucketAxis(blank, inner, 1 if self._rolls else self.buckets)

    def _read_keyword(self, keys: dict[str, Any], rows: int, single: bool) -> KeyColumn | None:
        if keys.get("key") is None:
            return None
        if self._rolls:
            raise InputError("cannot be kept in a Rolling. Leave it out.", "key")
        axis: BucketAxis = self._split.axis
        ids = read_keys("key", keys["key"], rows, single=single)
        if not isinstance(ids, Coded):
            return axis.buckets_of(ids)
        buckets = [None if key is None else axis.bucket_of_key(key) for key in ids.values]
        return without_repeats(ids.codes, buckets)

    def _readings(self) -> Iterator[Reading]:
        whole = self._view()
        estimates = cache(partial(self._estimates, whole))
        for reading in whole._readings():
            yield reading._replace(jackknife=partial(_interval, reading, estimates))

    def _estimates(self, whole: Accumulator) -> tuple[int, Estimates]:
        rows, estimates = whole.count, []
        for rest in map(self.metric._over, self._leaving_one_out(whole._part)):
            if size := rows - rest.count:
                results = {(*r.path.values(),): r.metric.result() for r in rest._readings()}
                estimates.append((size, results))
        return rows, estimates

    def _leaving_one_out(self, whole: Part) -> Iterator[Part]:
        parts = self._split.parts
        if self._rolls:
            axis = BucketAxis(whole, None, self.buckets)
            for bucket in range(self.buckets):
                yield with_leaves(whole, partial(_without_bucket, axis, bucket))
        elif parts:
            # Drop rows but keep panes, so that every window ends at the same time.
            no_rows = with_leaves(whole, lambda leaf: leaf._blank())
            yield from _all_but_one(no_rows, [parts[bucket] for bucket in sorted(parts)])

    def _stored_place(self, data: object) -> int:
        bucket: int = parse(data, int)
        require(0 <= bucket < (1 if self._rolls else self.buckets), "a bucket does not exist")
        return bucket

    def _depends_on_order(self, keywords: Container[str]) -> bool:
        return "key" not in keywords

    def _depends_on_sharding(self, keywords: Container[str]) -> bool:
        return "key" not in keywords and not self._rolls


def _without_bucket(axis: BucketAxis, bucket: int, recent: RecentRows) -> RecentRows:
    rest = recent._blank()
    positions = np.arange(len(recent.rows), dtype=np.int64)
    rest.restore(compress(recent.rows, axis.buckets_of(positions) != bucket))
    return rest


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


def _interval(
    reading: Reading, estimates: Callable[[], tuple[int, Estimates]], confidence: float
) -> Any:
    """Shaped as the reading's result."""
    result = reading.metric.result()
    if not isinstance(result, float | dict):
        raise SettingError(f"{reading.metric.empty()!r} has no interval, since it is not a number.")
    rows, by_bucket = estimates()
    others = [(size, results.get((*reading.path.values(),))) for size, results in by_bucket]
    if isinstance(result, float):
        return jackknife(result, others, rows, confidence)
    return {
        label: jackknife(value, [(n, (o or {}).get(label)) for n, o in others], rows, confidence)
        for label, value in result.items()
    }
