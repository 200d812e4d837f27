"""Whether all is well, and if not why, for someone on call."""

import math
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from streammetrics.decisions.drift import Drift, stands_out
from streammetrics.decisions.segments import path_of, worse_segments
from streammetrics.errors import SettingError
from streammetrics.metrics.counting import binomial
from streammetrics.reports import wording
from streammetrics.results.text import some_of
from streammetrics.watch import facts
from streammetrics.watch.live import Live, Shifts
from streammetrics.watch.watcher import Watcher
from streammetrics.wrappers.parts import panes_of

_LEAST_SILENCE = 300  # seconds, before data is stale
_RECENT_SHARE = 1 / 4  # of the window, which is held against the rest
_FALLEN_TO = 2 / 3  # of the labels that were to be expected
_LEVEL = 0.001  # The page asks again every few seconds.
_MOST_NAMED = 5
_LOSSES = "bad lines", "possible losses", "refused", "refused by the history"


class Status:
    def __init__(self, watcher: Watcher, is_grouped: bool) -> None:
        self._watcher, self._is_grouped = watcher, is_grouped
        self._length, self._step = watcher.monitor.window_settings
        self._grown: dict[str, tuple[int, float]] = {}  # each count, and when it was first seen

    def problems(self, live: Live) -> list[str]:
        return [
            *self._watcher.vitals.faults(),
            *self._staleness(),
            *self._fall_of_labels(),
            *facts.cautions(self._watcher, live.current.at),
            *_drift(live.features, live.predictions),
            *self._worsening(live.current.scores.accumulator),
            *self._losses(),
        ]

    def _staleness(self) -> Iterator[str]:
        if (last := self._watcher.last_event) is None:
            yield "No event has been read yet."
        elif (age := time.time() - last) > self._watcher.max_lag + min(
            self._length, max(_LEAST_SILENCE, self._step)
        ):
            yield f"The data is stale: the last event is {wording.duration(age)} old."

    def _fall_of_labels(self) -> Iterator[str]:
        """Young predictions always lack labels, so this goes by the labels that come in."""
        made, answered = self._watcher.monitor.label_flow()
        newest, panes = max(made, default=0), round(self._length / self._step)
        start = newest - panes + 1
        first = max(start, min(made, default=0))
        cut = newest - math.ceil((newest - first + 1) * _RECENT_SHARE) + 1
        (made_then, made_now), (then, now) = (
            (
                sum(n for p, n in own.items() if first <= p < cut),
                sum(n for p, n in own.items() if p >= cut),
            )
            for own in (made, answered)
        )
        if not (then and made_then):
            return
        # In a burst of predictions, their labels are still to come.
        ratio = min(made_now / made_then, (newest - cut + 1) / (cut - first))
        share = _FALLEN_TO * ratio / (1 + _FALLEN_TO * ratio)
        if binomial(then + now, share).at_most(now) < _LEVEL:
            recent = wording.duration((newest - cut + 1) * self._step)
            yield (
                f"Label coverage is falling: {now:,} labels found their predictions in the latest "
                f"{recent}, where about {then * ratio:,.0f} were to be expected."
            )

    def _worsening(self, window: Any) -> Iterator[str]:
        starts = list(panes_of(window))
        if len(starts) < 2:
            return
        cut = starts[-math.ceil(len(starts) * _RECENT_SHARE)]
        with suppress(SettingError):  # No number has an interval and a better side.
            records = worse_segments(
                window.span(cut), window.span(None, cut), false_discoveries=_LEVEL
            )
            for record in [own for own in records if own["flagged"]][:_MOST_NAMED]:
                name = wording.name_of(path_of(record).items(), "group")
                where = f" in {wording.group_name(record['group'])}" * self._is_grouped
                before, after = (wording.number(record[own]) for own in ("baseline", "value"))
                recent = wording.duration(starts[-1] + self._step - cut)
                yield f"{name} became worse{where}: {after} in the latest {recent}, after {before}."

    def _losses(self) -> Iterator[str]:
        """A count is a problem for one window after it has grown."""
        counts, tally = facts.accounts(self._watcher), self._watcher.tally.counts
        latest = {"bad lines": tally.latest_bad_lines, "possible losses": tally.latest_losses}
        for name in (name for name in _LOSSES if counts[name]):
            if self._grown.get(name, (0,))[0] != counts[name]:
                self._grown[name] = counts[name], time.time()
            if time.time() - self._grown[name][1] <= self._length:
                example = "".join(f" The latest: {own}" for own in latest.get(name, [])[-1:])
                yield f"{name.capitalize()}: {counts[name]:,} since the start.{example}"


def _drift(features: Shifts | None, predictions: Shifts | None) -> Iterator[str]:
    """Among hundreds of tests, a few drift by chance. The table below has those too."""
    for shifts in filter(None, (features, predictions)):
        by_name: dict[str, list[tuple[dict[str, Any], Drift]]] = {}
        for path, drift in shifts.drifts:
            if stands_out(drift, len(shifts.drifts)):
                name = f"The feature {wording.text(path['metric'])} has"
                by_name.setdefault(name if shifts is features else "Predictions have", []).append(
                    (path, drift)
                )
        for name, found in by_name.items():
            reasons = dict.fromkeys(reason for _, drift in found for reason in drift.reasons)
            places = [_place(path, shifts) for path, _ in found]
            then, now = found[0][1].missing
            missing = f" Missing values went from {then:.1%} to {now:.1%}." * ("missing" in reasons)
            where = some_of(places, _MOST_NAMED)
            yield f"{name} drifted ({', '.join(reasons)}) in: {where}.{missing}"


def _place(path: dict[str, Any], shifts: Shifts) -> str:
    if "group" not in path:
        return "all rows"
    keys = shifts.rolled_up.get(path["group"])
    against = "" if keys is None else f" (against {wording.group_name(keys) or 'all rows'})"
    return wording.group_name(path["group"]) + against
