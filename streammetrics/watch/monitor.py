"""A monitor that passes what it joins on to challengers, features and a history."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec

from streammetrics.arrays.times import MICROSECONDS
from streammetrics.core.structure import version_of
from streammetrics.monitoring.monitor import Monitor
from streammetrics.results.current import up_to_newest_prediction
from streammetrics.watch.archive import Archive, StoredArchive, Target, Times
from streammetrics.watch.followers import Challengers, Features, StoredWindow
from streammetrics.wrappers.comparison import Comparison
from streammetrics.wrappers.profile import Profile
from streammetrics.wrappers.time_window import Copies, TimeWindow, axis_of, last_pane_at, moved_on

_MOST_HELD_BACK = 16_384  # rows; followers are much quicker with many at once


class StoredFollowers(msgspec.Struct, forbid_unknown_fields=True):
    challengers: StoredWindow | None = None
    features: StoredWindow | None = None
    archive: StoredArchive | None = None


class Following(NamedTuple):
    comparison: Comparison[Any] | None = None
    profile: Profile | None = None
    target: Target | None = None


class WatchedMonitor(Monitor):
    """One thread logs and saves, and any may read."""

    _challengers: Challengers | None = None
    _features: Features | None = None
    archive: Archive | None = None

    def follow(self, following: Following, stored: StoredFollowers) -> None:
        (comparison, profile, target), settings, join = following, self._settings, self._join
        pairs = join.counts["joined"] + join.counts["defaulted"]
        if comparison is not None:
            self._challengers = Challengers(comparison, settings, stored.challengers, pairs)
        if profile is not None:
            self._features, join.features = Features(profile, settings.shown, stored.features), []
        if target or stored.archive:
            times = Times(
                settings.axis.step, settings.lag, settings.timeout, join.correctable.timeout
            )
            self.archive = Archive(target, times, stored.archive or StoredArchive(), pairs)
        if self._challengers or self.archive:
            join.pairs = []
        if self._challengers or self._features or self.archive:
            self._log_one, self._log_many = self._log_one_attached, self._log_many_attached
            self._copies: Copies = {}

    def attach(self, challengers: Sequence[Any], features: Sequence[Any]) -> None:
        """Give each event of the next `log_` call its challengers' scores and its features."""
        self._attached = challengers, features

    def comparison(self, at: Any) -> TimeWindow | None:
        """The challengers' window, over the same time as a snapshot. It must not be changed."""
        if (own := self._challengers) is None:
            return None
        moment = None if at is None else self._moment(at)
        with self._lock:
            self._pass_on()
            window, due = self._shown(own.window, own.shown, moment, self._copies)
        window = self._with_defaults(window, own.of_waiting(due))
        return up_to_newest_prediction(window, [self]) if at is None else moved_on(window, at)

    def features(self, at: Any, known: object = None) -> tuple[object, Any]:
        """A version, and unless it is the `known` one the window's profiles by group."""
        if (own := self._features) is None:
            return None, None
        with self._lock:
            self._pass_on()
            version = version_of(own.window), last_pane_at(own.window, at, 0)
            return version, None if version == known else moved_on(own.window, at).window()

    def feature_cautions(self) -> list[str]:
        """The limits that the features' window has reached."""
        with self._lock:
            self._pass_on()
            return self._features.cautions() if self._features else []

    def label_flow(self) -> tuple[list[int], list[int]]:
        """In each pane that is kept, the predictions made, and the labels that found theirs."""
        with self._lock:
            made, answered = self._join.predicted.by_pane, self._join.answered.by_pane
            newest = max(made, default=0)
            # The very first pane is seldom full.
            before = max(newest - axis_of(self._settings.kept).panes, min(made, default=0))
            panes = range(before + 1, newest + 1)
            return [made.get(own, 0) for own in panes], [answered.get(own, 0) for own in panes]

    @property
    def shows_unsettled_labels(self) -> bool:
        """Whether the window's younger rows lack corrections that its older ones have had."""
        join = self._join
        return bool(join.counts["corrected"] and join.correctable.timeout > self._settings.lag)

    @property
    def window_settings(self) -> tuple[float, float]:
        """The length and the step, in seconds."""
        return self._settings.shown.length, self._settings.axis.step / MICROSECONDS

    def stored_followers(self) -> StoredFollowers | msgspec.UnsetType:
        with self._lock:
            self._pass_on()
        stored = StoredFollowers(
            self._challengers.stored() if self._challengers else None,
            self._features.stored() if self._features else None,
            self.archive.stored(self._join.clock) if self.archive else None,
        )
        return msgspec.UNSET if stored == StoredFollowers() else stored

    def write_history(self) -> None:
        """Call it once `stored_followers` is in a checkpoint, and before more is logged."""
        if self.archive:
            self.archive.write(self._join.clock)

    def _log_one_attached(
        self, side: int, id: Any, value: Any, moment: int, context: Any, wall_clock: int
    ) -> None:
        (scores,), (features,) = self._attached
        context = self._challengers.context_with(context, scores) if self._challengers else context
        self._join.log_one(side, id, value, moment, context, wall_clock, features)
        self._pass_on(_MOST_HELD_BACK)

    def _log_many_attached(
        self, sides: bytes, ids: Any, values: Any, moments: Any, contexts: Any, wall_clock: int
    ) -> None:
        scores, features = self._attached
        if own := self._challengers:
            contexts = [c and own.context_with(c, s) for c, s in zip(contexts, scores, strict=True)]
        self._join.log_many(sides, ids, values, moments, contexts, wall_clock, list(features))
        self._pass_on(_MOST_HELD_BACK)

    def _pass_on(self, fewest: int = 1) -> None:
        """Give the followers the join's new rows, if there are `fewest`. Call it under the lock."""
        join = self._join
        join.settle()
        if self._features and join.features and len(join.features) >= fewest:
            rows, join.features = join.features, []
            self._features.take(rows)
        if join.pairs and len(join.pairs) >= fewest:
            pairs, join.pairs = join.pairs, []
            if self._challengers:
                self._challengers.take(pairs)
            if self.archive:
                self.archive.take(pairs, join.clock)
