"""An interval for any metric, from leaving out one bucket of rows at a time."""

from collections.abc import Container, Iterator
from functools import partial
from itertools import compress
from typing import Any, Generic, overload

import numpy as np

from streammetrics.arrays.keys import KeyColumn
from streammetrics.arrays.times import Time
from streammetrics.core._core import Part
from streammetrics.core.checks import flag, whole
from streammetrics.core.readings import Reading, has_own_interval
from streammetrics.core.settings import setting
from streammetrics.core.structure import has_layer
from streammetrics.errors import InputError
from streammetrics.tree._tree import BucketAxis
from streammetrics.tree.bucketed import MOST_BUCKETS, Bucketed
from streammetrics.tree.recent_rows import RecentRows
from streammetrics.tree.template_types import LeafT, ResultT, TemplateT, Wraps
from streammetrics.tree.templated import template
from streammetrics.tree.walks import has_rows, transposed, with_leaves
from streammetrics.wrappers.grouped import Grouped
from streammetrics.wrappers.points import draw_side_by_side
from streammetrics.wrappers.rolling import Rolling


class Jackknife(Bucketed, Generic[TemplateT], name="jackknife"):
    """Gives the metric's own result, and `interval()` too, for the cost of one update.

    Rows are spread over buckets by `key=`, a row id, or without one by their position. Rows with
    the same key share a bucket, so a user's id as key allows for that user's rows being alike.
    With `keep_own`, a metric that has an interval of its own keeps it.

    >>> from streammetrics import MAE
    >>> mae = Jackknife(MAE()).update([0] * 1000, range(1000))
    >>> low, high = mae.interval()
    >>> 470 < low < mae.result() < high < 530
    True
    """

    metric: TemplateT = setting(template, kw_only=False)
    buckets: int = setting(whole(2, MOST_BUCKETS), default=64, kw_only=False)
    keep_own: bool = setting(flag, default=False, added=True)

    @overload
    def result(self: Wraps[ResultT], *, at: Time | None = ...) -> ResultT: ...
    @overload
    def result(self, *, at: Time | None = ...) -> Any: ...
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
        parts = {bucket: part.merged(part.parts) for bucket, part in self._split.parts.items()}
        return self._of_groups({bucket: part for bucket, part in parts.items() if has_rows(part)})

    def plot(self, ax: Any = None) -> Any:
        """Draw what is wrapped, and return the axes."""
        if isinstance(self.metric, Grouped):
            return draw_side_by_side(ax, self)
        return super().plot(ax)

    def _by_group(self) -> Any:
        if self._rolls or not isinstance(self.metric, Grouped):
            return super()._by_group()
        grouped = Grouped(self._of_groups({}), max_groups=self.metric.max_groups)
        for group, parts in transposed(self._split.parts).items():
            grouped._split.parts[group] = self._of_groups(parts)._split
        return grouped

    def _of_groups(self, buckets: dict[int, Part]) -> "Jackknife[Any]":
        """These settings around the template of the `Grouped` inside, over some of its parts."""
        assert isinstance(self.metric, Grouped)
        jackknife = Jackknife(self.metric.metric, self.buckets, keep_own=self.keep_own)
        split = jackknife._split
        split.parts.update(buckets)
        unkeyed = min(self._split.counters["position"], split.count + split.skipped)
        split.set_counters(split.counters | {"position": unkeyed})
        return jackknife

    @property
    def _rolls(self) -> bool:
        """A rolling window must see all rows in order. It keeps them, to be spread when read."""
        return has_layer(self.metric, Rolling)

    @property
    def _places_in_all(self) -> int:
        return 1 if self._rolls else self.buckets

    def _read_keyword(self, keys: dict[str, Any], rows: int, single: bool) -> KeyColumn | None:
        if self._rolls and keys.get("key") is not None:
            raise InputError("cannot be kept in a Rolling. Leave it out.", "key")
        return super()._read_keyword(keys, rows, single)

    def _readings_of(self, part: Part) -> Iterator[Reading]:
        return self.metric._over(part)._readings()

    def _readings(self) -> Iterator[Reading]:
        if isinstance(self.metric, Grouped) and not self._rolls:  # A group needs only its own rows.
            yield from self._by_group()._readings()
            return
        buckets = self._leave_one_out()
        for reading in buckets.readings:
            if self.keep_own and has_own_interval(reading.metric):
                yield reading
            else:
                yield reading._replace(jackknife=partial(buckets.uncertainty, reading))

    def _rests_of(self, whole: Part) -> Iterator[Part] | None:
        if not self._rolls:
            return None
        axis = BucketAxis(whole, None, self.buckets)
        leaving = (partial(_without_bucket, axis, bucket) for bucket in range(self.buckets))
        return (with_leaves(whole, without) for without in leaving)

    def _depends_on_sharding(self, keywords: Container[str]) -> bool:
        return "key" not in keywords and not self._rolls


def _without_bucket(axis: BucketAxis, bucket: int, recent: RecentRows) -> RecentRows:
    rest = recent._blank()
    positions = np.arange(len(recent.rows), dtype=np.int64)
    rest.restore(compress(recent.rows, axis.buckets_of(positions) != bucket))
    return rest
