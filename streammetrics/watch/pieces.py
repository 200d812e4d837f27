"""The running totals behind one entry of a history."""

from dataclasses import astuple
from pathlib import Path
from typing import Any, Self

import msgspec

from streammetrics.core.loading import from_bytes
from streammetrics.history.layout import Layout
from streammetrics.monitoring._monitoring import Feed
from streammetrics.monitoring.settings import feed_of
from streammetrics.states.stored import Count, require
from streammetrics.wrappers.grouped import Grouped
from streammetrics.wrappers.time_window import TimeWindow

_OLD_ENOUGH = -(2**63)  # in place of a pane's end


class StoredPiece(msgspec.Struct):
    """Times are microseconds. It has the pairs that are numbered from `first` to `last`."""

    entry: str
    path: str
    layout: tuple[str, str, tuple[str, ...]]
    columns: dict[str, list[str]]  # that were scored, by option
    period: str
    step: Count
    first: Count
    last: Count | None  # None while it takes new pairs
    touched: int  # the clock, when it last took one
    matured: int  # Panes that end by then are old enough.
    totals: dict[int, bytes]  # by the end of each younger pane, and of all the others together


class Piece:
    """A period's pairs, or a part of them: changed options and very late rows start another."""

    def __init__(self, about: StoredPiece, totals: dict[int, TimeWindow]) -> None:
        self.about, self.layout = about, Layout.of(*about.layout)
        self._feeds = {end: feed_of(window) for end, window in totals.items()}
        self._changed = {end for end in totals if end not in about.totals}
        self.is_written = False

    @classmethod
    def begun(cls, entry: str, path: Path, layout: Layout, metric: Any, **about: Any) -> Self:
        stored = StoredPiece(entry, str(path), astuple(layout), last=None, totals={}, **about)
        # All rows get one time, so that a feed can score them as it does a window's.
        return cls(stored, {_OLD_ENOUGH: TimeWindow(Grouped(metric), 1, 1)})

    @classmethod
    def resumed(cls, about: StoredPiece) -> Self:
        totals = {end: from_bytes(data) for end, data in about.totals.items()}
        are_windows = all(isinstance(own, TimeWindow) for own in totals.values())
        require(are_windows and _OLD_ENOUGH in totals and about.step, "a period has no totals")
        return cls(about, totals)

    @property
    def metric(self) -> Any:
        return self._feeds[_OLD_ENOUGH].window.metric.metric

    @property
    def has_young_panes(self) -> bool:
        return len(self._feeds) > 1

    def has(self, number: int) -> bool:
        return self.about.first <= number and (self.about.last is None or number <= self.about.last)

    def take(self, pair: Any) -> None:
        sign, _, id, truth, y_pred, moment, (group, weight, key, *_) = pair
        keys = group if isinstance(group, tuple) else (group,)
        group = (self.about.period, *keys) if self.layout.keys else self.about.period
        feed = self._feed_for(moment - moment % self.about.step + self.about.step)
        (feed.defer if sign > 0 else feed.retract)(id, truth, y_pred, 0, (group, weight, key))

    def settle(self) -> int:
        """Scores what it has taken, and returns how many rows its metric refused."""
        feeds = [self._feeds[end] for end in self._changed]
        before = sum(feed.refused for feed in feeds)
        for feed in feeds:
            feed.score_deferred()
        return sum(feed.refused for feed in feeds) - before

    def mature(self, until: int) -> None:
        self.about.matured = max(self.about.matured, until)
        for end in [end for end in self._feeds if _OLD_ENOUGH < end <= self.about.matured]:
            self._feed_for(end).window.merge(self._feeds[end].window)
            del self._feeds[end]
            self._changed.discard(end)

    def stored(self) -> StoredPiece:
        kept = self.about.totals
        self.about.totals = {
            end: feed.window.to_bytes() if end in self._changed else kept[end]
            for end, feed in self._feeds.items()
        }
        self._changed.clear()
        return msgspec.structs.replace(self.about)

    def state(self) -> Any:
        """The rows that are old enough, by period and group."""
        return self._feeds[_OLD_ENOUGH].window.window()

    def _feed_for(self, end: int) -> Feed:
        if end <= self.about.matured:
            end, self.is_written = _OLD_ENOUGH, False
        if end not in self._feeds:
            self._feeds[end] = feed_of(self._feeds[_OLD_ENOUGH].window.empty())
        self._changed.add(end)
        return self._feeds[end]
