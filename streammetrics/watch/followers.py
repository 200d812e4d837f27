"""Windows beside the monitor's own: of the challengers, and of the features.

They take what the join has accepted, so nothing that they refuse can cost a line.
"""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import msgspec
import numpy as np

from streammetrics.arrays.adapters import Array
from streammetrics.arrays.coded import Coded
from streammetrics.batch._batch import number_objects
from streammetrics.core.loading import from_bytes
from streammetrics.core.structure import version_of
from streammetrics.errors import InputError, LimitError, StreamMetricsError
from streammetrics.monitoring.checkpoint import carried, carries
from streammetrics.monitoring.rows import one_value
from streammetrics.monitoring.settings import MonitorSettings, feed_of
from streammetrics.states.stored import Count, require
from streammetrics.values.scalars import quote
from streammetrics.watch.field_values import categorical_feature, numeric_feature
from streammetrics.wrappers.comparison import Comparison
from streammetrics.wrappers.grouped import Grouped
from streammetrics.wrappers.parts import panes_of
from streammetrics.wrappers.profile import Profile
from streammetrics.wrappers.time_window import TimeWindow, axis_of, newest_pane

MOST_CATEGORIES = 100_000  # of one feature, in the window


class StoredWindow(msgspec.Struct):
    window: bytes
    pairs_before: Count  # how many the join had scored when this window began


class Follower:
    """Its window goes on from a stored one if the metric and the step are the same."""

    def __init__(
        self, metric: Any, like: TimeWindow, stored: StoredWindow | None, pairs: int
    ) -> None:
        empty, saved = _window_like(like, metric), from_bytes(stored.window) if stored else None
        require(isinstance(saved, TimeWindow | None), "a follower has no window")
        self.window = carried(saved, empty)
        self._pairs_before = stored.pairs_before if stored and carries(saved, empty) else pairs
        self._saved: tuple[object, bytes] = None, b""

    def stored(self) -> StoredWindow:
        if self._saved[0] != (version := version_of(self.window)):
            self._saved = version, self.window.to_bytes()
        return StoredWindow(self._saved[1], self._pairs_before)


class Challengers(Follower):
    """Their scores wait in a prediction's context: (group, weight, key, checksum, *scores)."""

    def __init__(
        self,
        comparison: Comparison[Any],
        settings: MonitorSettings,
        stored: StoredWindow | None,
        pairs: int,
    ) -> None:
        super().__init__(comparison, settings.kept, stored, pairs)
        self.shown, self._feed = _window_like(settings.shown, comparison), feed_of(self.window)
        self._models, self._form = comparison.models, settings.form
        # Waiting predictions may hold the scores of an earlier run's challengers.
        self._checksum = zlib.crc32(repr(self._models).encode())

    def context_with(self, context: Any, scores: Sequence[Any] | None) -> Any:
        """Scores are checked as `--pred` is, since a checkpoint must be able to hold them."""
        if not scores or None in scores:
            return context
        try:
            plain = [s if type(s) is float else one_value(self._form, "y_pred", s) for s in scores]
        except InputError:
            return context
        return *context, self._checksum, *plain

    def take(self, pairs: Iterable[Any]) -> None:
        for sign, number, id, truth, y_pred, moment, context in pairs:
            if number > self._pairs_before and (scores := self._by_model(y_pred, context)):
                change = self._feed.defer if sign > 0 else self._feed.retract
                change(id, truth, scores, moment, context)
        self._feed.score_deferred()

    def of_waiting(self, predictions: Iterable[Any]) -> Iterator[Any]:
        """Those that have every model's score, with these in place of the prediction."""
        for id, arrival, y_pred, moment, context in predictions:
            if scores := self._by_model(y_pred, context):
                yield id, arrival, scores, moment, context

    def _by_model(self, y_pred: Any, context: Any) -> dict[str, Any] | None:
        if context[3:4] != (self._checksum,) or len(context) != 3 + len(self._models):
            return None
        return dict(zip(self._models, (y_pred, *context[4:]), strict=True))


class Features(Follower):
    def __init__(self, profile: Profile, like: TimeWindow, stored: StoredWindow | None) -> None:
        super().__init__(profile, like, stored, 0)
        self._profile, self._step = profile, axis_of(self.window).step
        self._count_categories()
        # Once a row is refused for its group: its pane, and the groups that there is room for.
        self._full: tuple[int, set[Any]] | None = None

    def take(self, rows: Sequence[Any]) -> None:
        """Each has a prediction's features, in the profile's order, its moment and its group."""
        if not (rows := self._without_new_groups(rows)):
            return
        most = max(map(len, self._categories.values()), default=0)
        if most + len(rows) >= MOST_CATEGORIES and newest_pane(self.window) > self._counted_at:
            self._count_categories()
        features, moments, groups = zip(*rows, strict=True)
        columns = zip(self._profile, zip(*features, strict=True), strict=True)
        table = {name: self._column(name, values) for name, values in columns}
        time, group = np.array(moments).view("M8[us]"), Coded(*number_objects(list(groups)))
        try:
            self.window.update(table, time=time, group=group)
        except StreamMetricsError as error:
            if half := len(rows) // 2:
                self.take(rows[:half])
                self.take(rows[half:])
            elif isinstance(error, LimitError):
                pane = max(moments[0] // self._step, newest_pane(self.window))
                panes: dict[float, Any] = panes_of(self.window)
                self._full = pane, set().union(*panes.values())

    def cautions(self) -> list[str]:
        found = [
            f"The feature {quote(name)} has reached the limit of {MOST_CATEGORIES:,} categories in "
            "the window, so further ones count as missing. If it is an id, leave it out."
            for name, known in self._categories.items()
            if len(known) >= MOST_CATEGORIES
        ]
        if self._full:
            found.append(
                f"Features have reached the limit of {self.window.metric.max_groups:,} groups in "
                "the window, so rows of further ones are left out. Check that --by names no id."
            )
        return found

    def _without_new_groups(self, rows: Sequence[Any]) -> Sequence[Any]:
        """A full window would refuse each of them, at a millisecond a row."""
        if self._full is None:
            return rows
        pane, groups = self._full
        if newest_pane(self.window) > pane:
            self._full = None
        if self._full is None or any(moment // self._step > pane for _, moment, _ in rows):
            return rows  # Groups may expire, and make room.
        return [(features, moment, group) for features, moment, group in rows if group in groups]

    def _column(self, name: str, values: Sequence[Any]) -> Array | Coded:
        if name not in self._categories:
            return numeric_feature(values)
        column, known = categorical_feature(values), self._categories[name]
        distinct = column.values.tolist()
        new = (own for own in distinct if own is not None and own not in known)
        known.update(islice(new, max(MOST_CATEGORIES - len(known), 0)))
        codes, kept = number_objects([own if own in known else None for own in distinct])
        return Coded(codes[column.codes], kept)

    def _count_categories(self) -> None:
        """Between counts, `_categories` also has those that have left the window."""
        names = self._profile.categorical
        whole = self.window.window().overall() if names else self._profile
        self._categories = {name: set(whole[name].result()) for name in names}
        self._counted_at = newest_pane(self.window)


def _window_like(window: TimeWindow, metric: Any) -> TimeWindow:
    return TimeWindow(Grouped(metric), window.length, window.step, max_ahead=window.max_ahead)
