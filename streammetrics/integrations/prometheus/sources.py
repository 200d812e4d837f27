"""A collector's source at one moment, with its replicas merged and its windows moved on."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple, TypeAlias

from streammetrics.arrays.times import read_time
from streammetrics.core.accumulator import Accumulator, merge
from streammetrics.core.structure import has_layer
from streammetrics.errors import InputError, SettingError
from streammetrics.monitoring.monitor import Monitor
from streammetrics.monitoring.replicas import up_to_newest_prediction
from streammetrics.values.scalars import quote
from streammetrics.wrappers.fading import Fading
from streammetrics.wrappers.grouped import grouped_view
from streammetrics.wrappers.parts import groups_of
from streammetrics.wrappers.time_window import TimeWindow, moved_on

Source: TypeAlias = Monitor | Accumulator | Sequence[Monitor] | Sequence[Accumulator]


class Current(NamedTuple):
    scores: Accumulator
    predictions: Accumulator | None = None  # what the monitors' `on_prediction` holds
    monitors: Sequence[Monitor] = ()
    at: Any = None
    faded_groups: frozenset[Any] = frozenset()  # still in `scores`, but with no rows left by `at`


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


def read(source: Source, at: Any, lag: int | None) -> Current:
    """`lag` is in microseconds. Monitors, and snapshots that were never bytes, know their own."""
    replicas = check_source(source)
    if isinstance(replicas[0], Monitor):
        return _of_monitors(replicas, at)
    scores = _merged(replicas)
    if isinstance(scores, TimeWindow):
        return Current(moved_on(scores, at, lag).window())
    if at is None:
        return Current(scores)
    return _faded(scores, at)


def _of_monitors(monitors: list[Monitor], at: Any) -> Current:
    if len(lags := {monitor.lag for monitor in monitors}) > 1:
        raise SettingError(f"source has monitors with the lags {sorted(lags)}. Give all the same.")
    window = _merged([monitor.snapshot(at) for monitor in monitors])
    window = up_to_newest_prediction(window, monitors) if at is None else moved_on(window, at)
    predictions = []
    for monitor in monitors:
        with suppress(SettingError):  # It has no `on_prediction`.
            predictions.append(monitor.predictions(at))
    unlabelled = _merged(predictions).window() if predictions else None
    return Current(window.window(), unlabelled, monitors, at)


def _merged(replicas: list[Any]) -> Any:
    return replicas[0] if len(replicas) == 1 else merge(replicas)


def _faded(scores: Accumulator, at: Any) -> Current:
    """Faded values stay as they are until all their rows are too old."""
    if not (has_layer(scores, Fading) and hasattr(scores, "truncation")):
        raise SettingError(
            "at moves a TimeWindow or a Fading, which must be the outermost wrapper."
        )
    read_time(at, "at")  # which refuses what is no time
    grouped = grouped_view(scores)
    parts = {None: scores} if grouped is None else groups_of(grouped)
    faded = frozenset(group for group, part in parts.items() if _has_faded(part, at))
    return Current(scores.empty()) if faded == parts.keys() else Current(scores, faded_groups=faded)


def _has_faded(fading: Any, at: Any) -> bool:
    with suppress(InputError):  # The clock may trail the events.
        return bool(fading.truncation(at) == 1)
    return False
