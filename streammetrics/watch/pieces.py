"""The running totals behind one entry of a history."""

from typing import Any, Self

import msgspec

from streammetrics.core.loading import from_bytes
from streammetrics.history.layout import Layout
from streammetrics.monitoring._monitoring import Feed
from streammetrics.monitoring.settings import feed_of
from streammetrics.states.stored import Count, require
from streammetrics.values.period_names import key_parts
from streammetrics.wrappers.grouped import Grouped
from streammetrics.wrappers.time_window import TimeWindow

_MATURE = -(2**63)  # in place of a pane's end, for all panes that are older than the lag


class StoredPiece(msgspec.Struct):
    """Times are microseconds. It has its period's pairs numbered from `first` to `last`."""

    entry: str
    path: str
    layout: tuple[str, str, tuple[str, ...]]
    columns: dict[str, list[str]]  # the fields that were scored, by option
    period: str
    step: Count
    first: Count
    last: Count | None  # None while it takes new pairs
    touched: int  # the clock, when it last took a pair
    matured: int  # Panes that end by then are mature: older than the lag.
    totals: dict[int, bytes]  # by the end of each younger pane, and of all mature ones together


class Piece:
    """A period's pairs, or a part of them: changed options and very late rows start another."""

    def __init__(self, record: StoredPiece, totals: dict[int, TimeWindow]) -> None:
        self.record, self.layout = record, Layout.of(*record.layout)
        self._feeds = {end: feed_of(window) for end, window in totals.items()}
        self._changed = {end for end in totals if end not in record.totals}
        self.is_written = False

    @classmethod
    def begun(cls, record: StoredPiece, metric: Any) -> Self:
        # All rows get one time, so that a feed can score them as it does a window's.
        return cls(record, {_MATURE: TimeWindow(Grouped(metric), 1, 1)})

    @classmethod
    def resumed(cls, record: StoredPiece) -> Self:
        totals = {end: from_bytes(data) for end, data in record.totals.items()}
        are_windows = all(isinstance(own, TimeWindow) for own in totals.values())
        require(are_windows and _MATURE in totals and record.step, "a period has no totals")
        return cls(record, totals)

    @property
    def metric(self) -> Any:
        return self._feeds[_MATURE].window.metric.metric

    @property
    def has_young_panes(self) -> bool:
        return len(self._feeds) > 1

    def has(self, number: int) -> bool:
        return self.record.first <= number and (
            self.record.last is None or number <= self.record.last
        )

    def take(self, pair: Any) -> None:
        sign, _, id, truth, y_pred, moment, (group, weight, key, *_) = pair
        group = (self.record.period, *key_parts(group)) if self.layout.keys else self.record.period
        feed = self._feed_for(moment - moment % self.record.step + self.record.step)
        (feed.defer if sign > 0 else feed.retract)(id, truth, y_pred, 0, (group, weight, key))

    def settle(self) -> int:
        """Scores what it has taken, and returns how many rows its metric refused."""
        feeds = [self._feeds[end] for end in self._changed]
        before = sum(feed.refused for feed in feeds)
        for feed in feeds:
            feed.score_deferred()
        return sum(feed.refused for feed in feeds) - before

    def mature(self, until: int) -> None:
        self.record.matured = max(self.record.matured, until)
        for end in [end for end in self._feeds if _MATURE < end <= self.record.matured]:
            self._feed_for(end).window.merge(self._feeds[end].window)
            del self._feeds[end]
            self._changed.discard(end)

    def stored(self) -> StoredPiece:
        kept = self.record.totals
        self.record.totals = {
            end: feed.window.to_bytes() if end in self._changed else kept[end]
            for end, feed in self._feeds.items()
        }
        self._changed.clear()
        return msgspec.structs.replace(self.record)

    def state(self) -> Any:
        """The mature rows, by period and group."""
        return self._feeds[_MATURE].window.window()

    def _feed_for(self, end: int) -> Feed:
        if end <= self.record.matured:
            end, self.is_written = _MATURE, False
        if end not in self._feeds:
            self._feeds[end] = feed_of(self._feeds[_MATURE].window.empty())
        self._changed.add(end)
        return self._feeds[end]
