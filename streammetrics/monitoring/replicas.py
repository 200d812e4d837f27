"""What to show of one or more monitors, and what a reader must know beside it."""

from collections.abc import Sequence
from typing import Any

from streammetrics.monitoring.join import dropped_caution
from streammetrics.monitoring.monitor import Monitor
from streammetrics.wrappers.time_window import TimeWindow, moved_on


def up_to_newest_prediction(snapshots: TimeWindow, monitors: Sequence[Monitor]) -> TimeWindow:
    """Merged snapshots end with the newest labelled row, however long ago labels stopped."""
    times = [time for monitor in monitors if (time := monitor.newest_pane) is not None]
    return moved_on(snapshots, max(times, default=None))


def cautions_of(monitors: Sequence[Monitor], at: Any = None) -> list[str]:
    cautions = []
    if dropped := sum(sum(monitor.dropped()) for monitor in monitors):
        cautions.append(dropped_caution(dropped))
    coverage = [monitor.coverage_counts(at) for monitor in monitors]
    if any(predicted for _, predicted in coverage) and not any(covered for covered, _ in coverage):
        cautions.append(
            "No prediction in the window has a label. Labels have stopped, or they take longer "
            "than the window is long, which a lag (--lag) allows for."
        )
    return cautions
