"""What a reader must know beside the results of one or more monitors."""

from collections.abc import Sequence
from typing import Any

from streammetrics.monitoring.join import dropped_caution
from streammetrics.monitoring.monitor import Monitor

_MOST_ORPHANS = 0.1  # as a share of the labels that were joined


def cautions_of(monitors: Sequence[Monitor], at: Any = None) -> list[str]:
    return [*_about_the_join(monitors, at), *_about_corrections(monitors)]


def _about_corrections(monitors: Sequence[Monitor]) -> list[str]:
    if not (forgotten := sum(monitor.corrections().forgotten for monitor in monitors)):
        return []
    return [
        f"Pairs that were forgotten for lack of room, and so miss their corrections: {forgotten:,} "
        "since the start. Raise max_pending (--max-pending), or shorten --corrections."
    ]


def _about_the_join(monitors: Sequence[Monitor], at: Any) -> list[str]:
    if dropped := sum(sum(monitor.dropped()) for monitor in monitors):
        return [dropped_caution(dropped), *_lack_of_labels(monitors, at, has_dropped=True)]
    return [*_lack_of_labels(monitors, at, has_dropped=False), *_late_labels(monitors)]


def _lack_of_labels(monitors: Sequence[Monitor], at: Any, has_dropped: bool) -> list[str]:
    coverage = [monitor.coverage_counts(at) for monitor in monitors]
    if not any(predicted for _, predicted in coverage):
        return []
    if not any(covered for covered, _ in coverage):
        room = ", or --max-pending is too small" if has_dropped else ""
        return [
            f"No prediction in the window has a label. Labels have stopped{room}, or they come "
            "later than --lag and --timeout allow. Set both to the time that labels take."
        ]
    if all(monitor._has_only_defaults(at) for monitor in monitors):
        return [
            "Every prediction in the window has the default label. If some should have another, "
            "labels have stopped, or come later than --timeout allows."
        ]
    return []


def _late_labels(monitors: Sequence[Monitor]) -> list[str]:
    counts = [monitor.counts() for monitor in monitors if monitor.details().defaulted]
    orphans, joined = sum(own.orphan_labels for own in counts), sum(own.joined for own in counts)
    if orphans <= _MOST_ORPHANS * joined:
        return []
    return [
        f"{orphans:,} of {orphans + joined:,} labels since the start found no prediction. If they "
        "came late, their predictions were given the default label by mistake. Raise --timeout."
    ]
