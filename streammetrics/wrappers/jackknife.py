"""An interval for any metric, from leaving out one bucket of rows at a time."""

from collections.abc import Container, Iterator
from functools import partial
from itertools import compress
from typing import Any, Generic, overload

import numpy as np

from streammetrics.core._plan import Part
from streammetrics.core.checks import whole
from streammetrics.core.readings import Reading
from streammetrics.core.settings import setting
from streammetrics.core.structure import has_layer
from streammetrics.errors import InputError
from streammetrics.inputs.keys import KeyColumn
from streammetrics.plots.series import draw_groups
from streammetrics.wrappers.bucketed import MOST_BUCKETS, Bucketed, LeaveOneOut
from streammetrics.wrappers.grouped import Grouped
from streammetrics.wrappers.partitioned import has_rows, with_leaves
from streammetrics.wrappers.points import points_by_group
from streammetrics.wrappers.rolling import Rolling
from streammetrics.wrappers.template_types import LeafT, ResultT, TemplateT, Wraps
from streammetrics.wrappers.templated import template
from streammetrics.wrappers.tree._axes import BucketAxis
from streammetrics.wrappers.tree.recent_rows import RecentRows


class Jackknife(Bucketed, Generic[TemplateT], name="jackknife"):
    """Gives the metric's own result, and `interval()` too, for the cost of one update.

    Rows are spread over buckets by `key=`, a row id, or without one by their position. Rows with
    the same key share a bucket, so a user's id as key allows for that user's rows being alike.

    >>> from streammetrics import MAE
    >>> mae = Jackknife(MAE()).update([0] * 1000, range(1000))
    >>> low, high = mae.interval()
    >>> 470 < low < mae.result() < high < 530
    True
    """

    metric: TemplateT = setting(template, kw_only=False)
    buckets: int = setting(whole(2, MOST_BUCKETS), default=64, kw_only=False)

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
        merged._split.set_counters(self._split.counters | {"unplaced": 0})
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
        buckets = LeaveOneOut(self)
        for reading in buckets.readings:
            yield reading._replace(jackknife=partial(buckets.uncertainty, reading))

    def _leaving_one_out(self, whole: Part) -> Iterator[Part]:
        if not self._rolls:
            return super()._leaving_one_out(whole)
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
