"""A metric in which older rows count for less."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, Generic, overload

import numpy as np

from streammetrics.arrays.adapters import Array
from streammetrics.arrays.keys import KeyColumn
from streammetrics.arrays.times import MICROSECONDS, DurationSetting, Time, read_time, seconds
from streammetrics.batch._batch import Batch
from streammetrics.core._core import Part, absorb
from streammetrics.core.accumulator import Accumulator
from streammetrics.core.checks import whole
from streammetrics.core.readings import Reading
from streammetrics.core.settings import setting
from streammetrics.core.structure import has_layer, keywords_of
from streammetrics.errors import SettingError
from streammetrics.forms.outputs import Cells
from streammetrics.metrics.reports import ConfusionTable
from streammetrics.plots.classifiers import draw_matrix
from streammetrics.plots.fading import draw_fading
from streammetrics.states.stored import Count, parse, require
from streammetrics.tree._tree import NO_PANE, Axis, FadingAxis, Split, count_of, units_of
from streammetrics.tree.doubling import doubled
from streammetrics.tree.faded import NO_INTERVAL, FadedMetric, rescaled
from streammetrics.tree.guard import check_can_fade
from streammetrics.tree.paned import Paned, with_gaps, without_gaps
from streammetrics.tree.template_types import LeafT, ResultT, TemplateT, Wraps
from streammetrics.tree.templated import template
from streammetrics.tree.walks import has_rows, only_group, transposed
from streammetrics.wrappers.grouped import ByGroup, Grouped
from streammetrics.wrappers.points import draw_side_by_side, points_at
from streammetrics.wrappers.rolling import Rolling

MOST_KEPT = 40


class Fading(Paned, Generic[TemplateT], name="streammetrics.fading"):
    """A row's weight halves with each `half_life` of `time=`, until `keep` of them have passed.

    Times are seconds, timestamps or any count of steps. Rows may come in any order.

    >>> from streammetrics import MAE
    >>> Fading(MAE(), half_life=60).update([0, 0], [9, 3], time=[0, 60]).result()
    5.0
    """

    metric: TemplateT = setting(template, kw_only=False)
    half_life: DurationSetting = setting(seconds, kw_only=False)
    keep: int = setting(whole(1, MOST_KEPT), default=20)
    max_ahead: DurationSetting = setting(seconds, default=86_400.0)

    @overload
    def result(self: Wraps[ResultT], at: Time | None = None) -> ResultT: ...
    @overload
    def result(self, at: Time | None = None) -> Any: ...
    def result(self, at: Time | None = None) -> Any:
        """The faded value. At a later time it is the same, until the newest row is too old too.

        Amounts, such as a confusion matrix's, are as of `at`, or the end of the newest half-life.
        """
        view, scale = self._doubled(at)
        return rescaled(view.result(), scale)

    def truncation(self, at: Time | None = None) -> Any:
        """At most this share of the faded weight is in rows that were dropped; by group, if any."""
        if has_layer(self.metric, Grouped):
            return self._by_group().truncation(at)
        split, newest = self._split, self._split.counters["newest"]
        kept = sum(units_of(part) << (pane - newest + self.keep) for pane, part in self._panes())
        if not self._panes_kept_by(self._last_pane(at)):
            return float(kept + split.dropped > 0)
        return split.dropped / (kept + split.dropped) if split.dropped else 0.0

    def interval(self, confidence: float = 0.95) -> Any:
        """The intervals of a `Jackknife` inside.

        A metric's own is refused, since it would read faded weights as counts of rows.
        """
        if "key" not in keywords_of(self):
            raise SettingError(NO_INTERVAL)
        return super().interval(confidence)

    def threshold(self) -> float:
        """The threshold of the operating point inside."""
        return float(self._method_of(self._view, "threshold")())

    def quantile(self, q: float) -> float:
        """A quantile of the `Distribution` inside."""
        return float(self._method_of(self._view, "quantile")(q))

    @overload
    def overall(self: "Fading[Grouped[LeafT]]") -> "Fading[LeafT]": ...
    @overload
    def overall(self) -> Any: ...
    def overall(self) -> Any:
        """A new `Fading` with the rows of all the groups inside."""
        inner = self._method_of(self._no_rows, "overall")()
        return self._around(inner, {p: self._at(p).overall() for p, _ in self._panes()})

    def __getitem__(self, key: Any) -> "Fading[Any]":
        """A new `Fading` with the rows of one group, member or output."""
        narrowed, found = self._over(only_group(self._split, key)), {}
        for pane, _ in narrowed._panes():
            with suppress(KeyError):
                found[pane] = narrowed._at(pane)[key]
        example = next(iter(found.values())) if found else self._no_rows()[key]
        return self._around(example.empty(), found)

    def plot(self, ax: Any = None) -> Any:
        """Draw the faded groups, curve or matrix; for numbers, each half-life's too."""
        if has_layer(self.metric, Grouped):
            return draw_side_by_side(ax, self)
        *_, innermost = self._layers()
        if isinstance(table := self.result(), ConfusionTable):
            return draw_matrix(ax, table.labels, table.counts)
        if hasattr(innermost, "plot"):
            return super().plot(ax)
        newest = self._split.counters["newest"]
        by_age = [p for pane, _ in self._panes() for p in points_at(newest - pane, self._at(pane))]
        return draw_fading(ax, self.name, by_age, points_at(0, self))

    def _check_settings(self) -> None:
        super()._check_settings()
        if not self.half_life:
            raise SettingError("half_life must be at least 0.000001.")
        if has_layer(self.metric, Rolling):
            raise SettingError("metric has a Rolling in it, which is a window already. Choose one.")
        *_, innermost = self._layers()
        members = [reading.metric for reading in innermost._readings()]
        if member := next(
            (own for own in members if getattr(own, "_depends_on_count", False)), None
        ):
            raise SettingError(
                f"{member!r} depends on the number of rows, which has no meaning once they fade. "
                "Use a TimeWindow."
            )
        if len({member._form.takes_weights for member in members}) > 1:
            raise SettingError(
                f"metric has {self._template._form.unweighted_metric}, which takes no weights, "
                "beside metrics that do. Give it a Fading of its own."
            )

    def _make_axis(self, blank: Part, inner: Axis | None) -> Axis:
        half_life = round(self.half_life * MICROSECONDS)
        return FadingAxis(blank, inner, half_life, self.keep, self._form.takes_weights)

    def _read_keyword(self, keys: dict[str, Any], rows: int, single: bool) -> KeyColumn:
        """The times themselves, which `_weighed` turns into panes."""
        return with_gaps(*self._read_times(keys, rows, single))

    def _weighed(self, batch: Batch, columns: dict[str, KeyColumn]) -> Batch:
        axis: FadingAxis = self._split.axis
        times, missing = without_gaps(columns["time"])
        columns["time"] = with_gaps(times // axis.step, missing)
        return _grown(batch, times, axis) if axis.takes_weights else batch

    def _no_rows(self) -> Any:
        return self._template.empty()

    def _panes(self) -> list[tuple[int, Any]]:
        return sorted(self._split.parts.items())

    def _doubled(self, at: Any) -> tuple[Any, float]:
        """An accumulator like the template whose weights are too large, and what corrects them."""
        axis, last = self._split.axis, self._last_pane(at)
        if not self._panes_kept_by(last):
            return self._no_rows(), 1.0
        oldest = min(self._split.parts)
        growth = 2.0 if axis.takes_weights else 1.0
        if (moment := read_time(at, "at")) is not None:
            (growth,) = axis.grown(np.ones(1), np.array([moment], np.int64)).tolist()
        scale = math.ldexp(1 / growth, oldest - last)
        part = doubled(axis.blank, self._split.parts, oldest, axis.first_kept(last), scale)
        return self._template._over(part), scale

    def _view(self) -> Any:
        """Its weights are too large, so it is never handed out."""
        return self._doubled(None)[0]

    def _readings(self) -> Iterator[Reading]:
        view, scale = self._doubled(None)
        newest, counts = self._split.counters["newest"], {p: count_of(s) for p, s in self._panes()}
        faded_rows = sum(math.ldexp(count, pane - newest) for pane, count in counts.items())
        share = faded_rows / max(sum(counts.values()), 1)
        for reading in view._readings():
            yield reading._replace(
                metric=FadedMetric(reading.metric, scale, share),
                jackknife=reading.jackknife and partial(reading.jackknife, share=share),
                difference=reading.difference and partial(reading.difference, share=share),
            )

    def _by_group(self) -> Grouped:
        if not has_layer(self, ByGroup):
            raise SettingError(f"{self._describe()} has no groups. Use Grouped.")
        inner = self._no_rows()._by_group()
        grouped = Grouped(self._around(inner.metric, {}), max_groups=inner.max_groups)
        panes = {pane: self._at(pane)._by_group()._split for pane, _ in self._panes()}
        for group, parts in transposed(panes).items():
            grouped._split.parts[group] = self._with_panes(grouped.metric._make_part(), parts)
        return grouped

    def _around(self, inner: Accumulator, panes: dict[int, Accumulator]) -> "Fading[Any]":
        """These settings around another template, with copies of some of the rows."""
        fading = Fading(inner, self.half_life, keep=self.keep, max_ahead=self.max_ahead)
        parts = {}
        for pane, accumulator in panes.items():
            parts[pane] = inner._make_part()
            absorb(parts[pane], accumulator._part)
        self._with_panes(fading._split, parts)
        return fading

    def _with_panes(self, split: Split, parts: dict[int, Any]) -> Split:
        """Fill an empty split. Any of the dropped rows may have been among its own."""
        split.parts.update({pane: part for pane, part in parts.items() if has_rows(part)})
        split.dropped = self._split.dropped
        own = {"taken": split.count, "skipped": split.skipped_in_parts(), "unplaced": 0}
        split.set_counters(self._split.counters | own)
        return split

    def _dump(self) -> object:
        split = self._split
        return super()._dump(), split.counters["newest"], divmod(min(split.dropped, 2**126), 2**64)

    def _load_part(self, data: object) -> None:
        panes, newest, (whole, fraction) = parse(data, tuple[Any, int, tuple[Count, int]])
        super()._load_part(panes)
        require(newest >= max(self._split.parts, default=NO_PANE), "a pane is too new")
        require(0 <= fraction < 2**64, "a weight is out of range")
        self._split.dropped = whole * 2**64 + fraction
        self._end_with(newest if newest == NO_PANE else self._stored_place(newest))


def next_step(accumulator: Any) -> int:
    """For rows timed by their number: the next one's. After other times, one in the newest pane."""
    fading = accumulator if isinstance(accumulator, Fading) else accumulator._view()
    counters = fading._split.counters
    if counters["newest"] == NO_PANE:
        return 0
    start, end = (math.ceil((counters["newest"] + n) * fading.half_life) for n in (0, 1))
    return min(max(start, counters["taken"] + counters["skipped"]), end)


def _grown(batch: Batch, times: Array, axis: FadingAxis) -> Batch:
    weights = axis.grown(batch.weights_or_ones(), times)
    check_can_fade(np.fmax.reduce(weights, initial=0), axis)
    grown = Batch.of(batch.truth, batch.prediction, weights, batch.single)
    grown.origin, grown.doubted = batch.origin, batch.doubted
    if isinstance(cells := batch.origin, Cells):
        by_cell = np.tile(times, len(cells.names))
        grown.origin = replace(cells, batch=_grown(cells.batch, by_cell, axis))
    if batch.others:
        grown.others = tuple(_grown(other, times, axis) for other in batch.others)
    return grown
