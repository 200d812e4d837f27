"""What the page, and a run's last message, say beside the scores."""

import math
from typing import Any

from streammetrics.core.accumulator import Accumulator
from streammetrics.decisions.drift import verdict_of
from streammetrics.reports import wording
from streammetrics.reports.references import Reference
from streammetrics.reports.survey import Survey
from streammetrics.results.cautions import cautions_of
from streammetrics.results.current import Current
from streammetrics.watch.watcher import Watcher


def accounts(watcher: Watcher) -> dict[str, int]:
    """What has become of every line and event."""
    counts, monitor = watcher.tally.counts, watcher.monitor
    named = {
        "files": len(watcher.folder.files),
        "lines": counts.lines,
        "bad lines": counts.bad_lines,
        "possible losses": counts.possible_losses,
        "waiting for slower files": watcher.ordering.count,
        "applied early": counts.applied_early,
    }
    of_join = monitor.counts()._asdict() | monitor.details()._asdict()
    of_join |= {f"dropped_{side}": count for side, count in monitor.dropped()._asdict().items()}
    return named | {name.replace("_", " "): count for name, count in of_join.items()}


def cautions(watcher: Watcher, at: Any) -> list[str]:
    """Why the scores may not be those of all rows."""
    return cautions_of([watcher.monitor], at) + watcher.tally.counts.cautions()


def against(reference: Accumulator, current: Current, is_grouped: bool) -> dict[str, str]:
    """Drift and estimates over all predictions, and the groups that drifted or had no test."""
    then, predictions = Reference(reference), current.predictions or current.scores
    now, found = Survey(predictions if is_grouped else predictions.overall), {}
    drifts = then.drifts(now) if then.has_values else []
    for path, drift in drifts:
        group = f" in {wording.group_name(path['group'])}" if "group" in path else ""
        if drift.drifted or not group:
            figures = f", PSI {drift.psi:.3g}, p = {drift.p_value:.2g}"
            is_tested = not math.isnan(drift.p_value)
            found[f"predictions{group}"] = verdict_of(drift) + figures * is_tested
    if drifts and (untested := then.untested(now, drifts)).segments:
        found["predictions by segment"] = str(untested)
    if (metrics := then.estimable_in(current.scores.accumulator)) is not None:
        for path, value in then.estimates(metrics, now):
            if "group" not in path:
                found[f"estimated {path['metric']}"] = f"{wording.number(value)}, from scores alone"
    return found


def problems(watcher: Watcher) -> dict[str, str]:
    """The latest bad lines and possible losses, each with its number."""
    counts = watcher.tally.counts
    return {
        f"{kind} {number:,}": message
        for kind, total, latest in [
            ("bad line", counts.bad_lines, counts.latest_bad_lines),
            ("possible loss", counts.possible_losses, counts.latest_losses),
        ]
        for number, message in enumerate(latest, total - len(latest) + 1)
    }
