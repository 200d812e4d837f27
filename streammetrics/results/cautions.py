"""What a reader must know beside the results of one or more monitors."""

from collections.abc import Iterator, Sequence
from typing import Any

from streammetrics.monitoring.join import dropped_caution
from streammetrics.monitoring.monitor import Monitor

_MOST_ORPHANS = 0.1  # as a share of the labels that were joined


def cautions_of(monitors: Sequence[Monitor]) -> list[str]:
    return [*about_the_window(monitors, None), *dict(about_losses(monitors)).values()]


def about_the_window(monitors: Sequence[Monitor], at: Any) -> Iterator[str]:
    coverage = [monitor.coverage_counts(at) for monitor in monitors]
    if not any(predicted for _, predicted in coverage):
        return
    if not any(covered for covered, _ in coverage):
        room = ", or --max-pending is too small" if _dropped(monitors) else ""
        yield (
            f"No prediction in the window has a label. Labels have stopped{room}, or they come "
            "later than --lag and --timeout allow. Set both to the time that labels take."
        )
    elif all(monitor._has_only_defaults(at) for monitor in monitors):
        yield (
            "Every prediction in the window has the default label. If some should have another, "
            "labels have stopped, or come later than --timeout allows."
        )


def about_losses(monitors: Sequence[Monitor]) -> Iterator[tuple[str, str]]:
    """Since the start, each with the name of its count."""
    counts = [monitor.counts() for monitor in monitors if monitor.details().defaulted]
    orphans, joined = sum(own.orphan_labels for own in counts), sum(own.joined for own in counts)
    if dropped := _dropped(monitors):
        yield "dropped", dropped_caution(dropped)
    elif orphans > _MOST_ORPHANS * joined:
        message = (
            f"{orphans:,} of {orphans + joined:,} labels since the start found no prediction. If "
            "they came late, their predictions were given the default label by mistake. Raise "
            "--timeout."
        )
        yield "orphans", message
    if forgotten := sum(monitor.corrections().forgotten for monitor in monitors):
        message = (
            "Pairs that were forgotten for lack of room, and so miss their corrections: "
            f"{forgotten:,} since the start. Raise max_pending (--max-pending), or shorten "
            "--corrections."
        )
        yield "forgotten", message


def _dropped(monitors: Sequence[Monitor]) -> int:
    return sum(sum(monitor.dropped()) for monitor in monitors)
