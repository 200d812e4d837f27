"""Whether all is well, and if not why, for someone on call."""

import math
import time
from collections.abc import Iterator
from itertools import accumulate, islice
from typing import Any

from streammetrics.decisions.drift import Drift, stands_out
from streammetrics.decisions.segments import path_of, worse_segments
from streammetrics.errors import SettingError
from streammetrics.metrics.counting import binomial
from streammetrics.reports import wording
from streammetrics.reports.scores import Series
from streammetrics.results.cautions import about_losses, about_the_window
from streammetrics.results.text import some_of
from streammetrics.watch.live import Live, Shifts
from streammetrics.watch.watcher import Watcher
from streammetrics.wrappers.parts import panes_of

_LEAST_SILENCE = 300  # seconds, before data is stale
_RECENT_SHARE = 1 / 4  # of the window, which is held against earlier panes
_FALLEN_TO = 2 / 3  # of the labels that were to be expected
_LEVEL = 0.001  # The page asks again every few seconds.
_MOST_NAMED = 5


class Status:
    def __init__(self, watcher: Watcher, is_grouped: bool) -> None:
        self._watcher, self._is_grouped = watcher, is_grouped
        self._length, self._step = watcher.monitor.window_settings

    def problems(self, live: Live) -> list[str]:
        return [
            *self._watcher.vitals.faults(),
            *self._staleness(),
            *self._fall_of_labels(),
            *about_the_window([self._watcher.monitor], live.current.at),
            *_drift(live.features, live.predictions),
            *self._watcher.monitor.feature_cautions(),
            *self._worsening(live.current.scores.accumulator),
            *_lack_of_challengers(live),
            *self._losses(),
        ]

    def _staleness(self) -> Iterator[str]:
        watcher, now = self._watcher, time.time()
        longest = watcher.max_lag + min(self._length, max(_LEAST_SILENCE, self._step))
        if watcher.last_event is None:
            yield "No event has been read yet."
        elif (age := now - watcher.last_event) > longest:
            yield f"The data is stale: the last event is {wording.duration(age)} old."
        elif (pane := watcher.monitor.newest_pane) is None:
            yield "Labels come, but no prediction has been read yet."
        elif (age := now - pane - self._step) > longest:
            yield f"Labels come, but the last prediction is over {wording.duration(age)} old."

    def _fall_of_labels(self) -> Iterator[str]:
        """Young predictions always lack labels, so this goes by the labels that come in."""
        made, answered = self._watcher.monitor.label_flow()
        recent = math.ceil(min(len(made), self._length / self._step) * _RECENT_SHARE)
        then, now = sum(answered[:-recent]), sum(answered[-recent:])
        if not then:
            return
        # Labels trail their predictions by an unknown time. So the recent ones may be of the
        # quietest stretch of traffic, and the earlier ones of the busiest.
        ratio = min(_moving_sums(made, recent)) / max(_moving_sums(made, len(made) - recent))
        share = _FALLEN_TO * ratio / (1 + _FALLEN_TO * ratio)
        if ratio and binomial(then + now, share).at_most(now) < _LEVEL:
            yield (
                f"Label coverage is falling: {now:,} labels found their predictions in the latest "
                f"{wording.duration(recent * self._step)}, where {then * ratio:,.0f} or more were "
                "to be expected."
            )

    def _worsening(self, window: Any) -> Iterator[str]:
        starts = list(panes_of(window))
        if len(starts) < 2:
            return
        cut = starts[-math.ceil(len(starts) * _RECENT_SHARE)]
        now, then = window.span(cut), window.span(None, cut)
        found = _flagged(now, then)
        if found and self._watcher.monitor.shows_unsettled_labels:
            # That makes all segments look worse, so one must also have fallen behind the others.
            fallen_behind = _flagged(now).keys() - _flagged(then).keys()
            found = {path: own for path, own in found.items() if path in fallen_behind}
        recent = wording.duration(starts[-1] + self._step - cut)
        for path, record in islice(found.items(), _MOST_NAMED):
            name = wording.name_of(path, "group")
            where = f" in {wording.group_name(record['group'])}" * self._is_grouped
            before, after = (wording.number(record[own]) for own in ("baseline", "value"))
            yield f"{name} became worse{where}: {after} in the latest {recent}, after {before}."

    def _losses(self) -> Iterator[str]:
        """A count is a problem for one window after it has grown."""
        vitals, counts = self._watcher.vitals, self._watcher.tally.counts
        latest = {"bad lines": counts.latest_bad_lines, "possible losses": counts.latest_losses}
        messages = {
            name: f"{name.capitalize()}: {vitals.losses[name]:,} since the start."
            + "".join(f" The latest: {own}" for own in latest.get(name, [])[-1:])
            for name in (*latest, "refused", "refused by the history")
        }
        messages |= dict(about_losses([self._watcher.monitor]))
        messages |= {"applied early": "".join(counts.cautions())}
        since = time.time() - self._length
        return (text for name, text in messages.items() if vitals.grown_at.get(name, 0) > since)


def _moving_sums(counts: list[int], length: int) -> list[int]:
    totals = [0, *accumulate(counts)]
    return [end - start for start, end in zip(totals, totals[length:], strict=False)]


def _flagged(segments: Any, before: Any = None) -> dict[Series, dict[str, Any]]:
    try:
        records = worse_segments(segments, before, false_discoveries=_LEVEL)
    except SettingError:  # No number has an interval and a better side.
        return {}
    return {tuple(path_of(record).items()): record for record in records if record["flagged"]}


def _lack_of_challengers(live: Live) -> Iterator[str]:
    if live.comparison and live.shown.accumulator.count and not live.comparison.accumulator.count:
        yield "No row in the window has a score of every challenger."


def _drift(features: Shifts | None, predictions: Shifts | None) -> Iterator[str]:
    """Among hundreds of tests, a few drift by chance. The table below has those too."""
    for shifts in filter(None, (features, predictions)):
        places: dict[str, list[str]] = {}
        for path, drift in shifts.drifts:
            if stands_out(drift, len(shifts.drifts)):
                places.setdefault(path["metric"], []).append(_place(path, drift, shifts))
        for name, own in places.items():
            who = (
                f"The feature {wording.text(name)} has"
                if shifts is features
                else "Predictions have"
            )
            yield f"{who} drifted in {some_of(own, _MOST_NAMED)}."


def _place(path: dict[str, Any], drift: Drift, shifts: Shifts) -> str:
    """Such as "br (tails, missing went from 0.0% to 25.0%)"."""
    missing = "missing went from {:.1%} to {:.1%}".format(*drift.missing)
    notes = [missing if reason == "missing" else reason for reason in drift.reasons]
    if (keys := shifts.rolled_up.get(path.get("group"))) is not None:
        notes.append(f"against {wording.group_name(keys) or 'all rows'}")
    name = wording.group_name(path["group"]) if "group" in path else "all rows"
    return f"{name} ({', '.join(notes)})"
