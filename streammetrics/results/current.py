"""A source's results at one moment, with its replicas merged and its windows moved on."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple, TypeAlias

from streammetrics.arrays.times import MICROSECONDS, read_time
from streammetrics.core.accumulator import Accumulator, merge
from streammetrics.core.locks import new_lock
from streammetrics.core.structure import has_layer, version_of
from streammetrics.errors import InputError, SettingError
from streammetrics.monitoring.monitor import Monitor
from streammetrics.results.views import Results
from streammetrics.values.scalars import quote
from streammetrics.wrappers.fading import Fading
from streammetrics.wrappers.grouped import grouped_view
from streammetrics.wrappers.parts import groups_of
from streammetrics.wrappers.time_window import Copies, TimeWindow, last_pane_at, moved_on

Source: TypeAlias = Monitor | Accumulator | Sequence[Monitor] | Sequence[Accumulator]


class Current(NamedTuple):
    scores: Results
    predictions: Results | None = None  # what the monitors' `on_prediction` holds
    monitors: Sequence[Monitor] = ()
    at: Any = None
    faded_groups: frozenset[Any] = frozenset()  # still in `scores`, but with no rows left by `at`


class Latest:
    """Reads a source, and gives the same `Results` again while its rows and window stay the same.

    `lag` is in microseconds. Monitors, and snapshots that were never bytes, know their own.
    """

    def __init__(self, confidence: float, lag: int | None = None) -> None:
        self._confidence, self._lag, self._lock = confidence, lag, new_lock()
        self._copies: dict[Monitor, Copies] = {}
        self._kept: tuple[object, Current] | None = None

    def read(self, source: Source, at: Any) -> Current:
        replicas = check_source(source)
        version = [self._version(replica, at) for replica in replicas]
        with self._lock:
            if self._kept is None or self._kept[0] != version:
                self._kept = None  # so that there is only one in memory
                self._kept = version, self._current(replicas, at)
            return self._kept[1]._replace(at=at)

    def _version(self, replica: Any, at: Any) -> object:
        if isinstance(replica, Monitor):
            return replica, replica._version(at)
        if isinstance(replica, TimeWindow):
            return version_of(replica), last_pane_at(replica, at, self._lag)
        return version_of(replica), None if at is None else _faded_groups(replica, at)

    def _current(self, replicas: list[Any], at: Any) -> Current:
        if isinstance(replicas[0], Monitor):
            self._copies = {monitor: self._copies.get(monitor, {}) for monitor in replicas}
            window, predictions = _windows_of(replicas, at, self._copies)
            unlabelled = None if predictions is None else Results(predictions, self._confidence)
            return Current(Results(window, self._confidence), unlabelled, replicas)
        scores, faded = _merged(replicas), frozenset[Any]()
        if isinstance(scores, TimeWindow):
            scores = moved_on(scores, at, self._lag)
        elif at is not None:
            faded, has_rows = _faded_groups(scores, at)
            scores = scores if has_rows else scores.empty()
        return Current(Results(scores, self._confidence), faded_groups=faded)


def check_source(source: object) -> list[Any]:
    """The source as a list of monitors, or of accumulators."""
    replicas = list(source) if isinstance(source, list | tuple) else [source]
    for kind in (Monitor, Accumulator):
        if replicas and all(isinstance(replica, kind) for replica in replicas):
            return replicas
    raise SettingError(
        f"source is {quote(source)}. Pass a Monitor or an accumulator, a list of one or more of "
        "either, or a function that returns one of these."
    )


def up_to_newest_prediction(snapshots: TimeWindow, monitors: Sequence[Monitor]) -> TimeWindow:
    """Merged snapshots end with the newest labelled row, however long ago labels stopped."""
    times = [time for monitor in monitors if (time := monitor.newest_pane) is not None]
    lag = round(max(monitor.lag for monitor in monitors) * MICROSECONDS)
    return moved_on(snapshots, max(times, default=None), lag)


def _windows_of(
    monitors: list[Monitor], at: Any, copies: dict[Monitor, Copies]
) -> tuple[TimeWindow, TimeWindow | None]:
    """Those of the scores, and of `on_prediction`."""
    if len(lags := {monitor.lag for monitor in monitors}) > 1:
        raise SettingError(f"source has monitors with the lags {sorted(lags)}. Give all the same.")
    window = _merged([own._snapshot(at, copies[own]) for own in monitors])
    window = up_to_newest_prediction(window, monitors) if at is None else moved_on(window, at)
    predictions = []
    for monitor in monitors:
        with suppress(SettingError):  # It has no `on_prediction`.
            predictions.append(monitor.predictions(at))
    return window, _merged(predictions) if predictions else None


def _merged(replicas: list[Any]) -> Any:
    return replicas[0] if len(replicas) == 1 else merge(replicas)


def _faded_groups(scores: Accumulator, at: Any) -> tuple[frozenset[Any], bool]:
    """The groups whose rows are all too old by `at`, and whether any group still has rows."""
    if not (has_layer(scores, Fading) and hasattr(scores, "truncation")):
        raise SettingError(
            "at moves a TimeWindow or a Fading, which must be the outermost wrapper."
        )
    read_time(at, "at")  # which refuses what is no time
    grouped = grouped_view(scores)
    parts = {None: scores} if grouped is None else groups_of(grouped)
    faded = frozenset(group for group, part in parts.items() if _has_faded(part, at))
    return faded, faded != parts.keys()


def _has_faded(fading: Any, at: Any) -> bool:
    with suppress(InputError):  # The clock may trail the events.
        return bool(fading.truncation(at) == 1)
    return False
