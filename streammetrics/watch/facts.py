"""What the page, and a run's last message, say beside the scores."""

import math

from streammetrics.decisions.drift import verdict_of
from streammetrics.reports import wording
from streammetrics.reports.references import about_rolled_up
from streammetrics.results.cautions import cautions_of
from streammetrics.watch.live import Live
from streammetrics.watch.watcher import Watcher

MEANINGS = {
    "files": "Files that are followed",
    "lines": "Lines read, without blank ones",
    "bad lines": "Lines that could not be used",
    "possible losses": "Files that were truncated or removed, perhaps before all was read",
    "waiting for slower files": "Events that are read, but not yet applied",
    "applied early": "Events that were applied before slower files had been read as far",
    "joined": "Predictions that got a label in time",
    "defaulted": "Predictions that timed out, and were scored with the default label",
    "never labelled": "Predictions that timed out, and are not scored",
    "pending predictions": "Predictions that wait for a label",
    "held predictions": "Predictions whose times are far ahead",
    "duplicate predictions": "Predictions whose id had come before",
    "dropped predictions": "Predictions that --max-pending had no room for",
    "corrections": "Labels that replaced a different one, or the default",
    "pending labels": "Labels that wait for their prediction",
    "held labels": "Labels whose times are far ahead",
    "duplicate labels": "Labels whose id had one, and that changed nothing",
    "orphan labels": "Labels that timed out without a prediction",
    "dropped labels": "Labels that --max-pending had no room for",
    "correctable pairs": "Scored pairs that are remembered for --corrections",
    "forgotten pairs": "Scored pairs that --max-pending had no room to remember",
    "refused": "Defaulted or once held events that the metric then refused",
    "refused by the history": "Rows that an entry's earlier metrics could not take",
}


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
    join, details, dropped = monitor.counts(), monitor.details(), monitor.dropped()
    corrected, correctable, forgotten = monitor.corrections()
    return named | {
        "joined": join.joined,
        "defaulted": details.defaulted,
        "never labelled": join.never_labelled - details.defaulted - dropped.predictions,
        "pending predictions": join.pending_predictions - details.held_predictions,
        "held predictions": details.held_predictions,
        "duplicate predictions": join.duplicate_predictions,
        "dropped predictions": dropped.predictions,
        "corrections": corrected,
        "pending labels": join.pending_labels - details.held_labels,
        "held labels": details.held_labels,
        "duplicate labels": join.duplicate_labels - corrected,
        "orphan labels": join.orphan_labels - dropped.labels,
        "dropped labels": dropped.labels,
        "correctable pairs": correctable,
        "forgotten pairs": forgotten,
        "refused": details.refused,
        "refused by the history": monitor.archive.refused if monitor.archive else 0,
    }


def cautions(watcher: Watcher) -> list[str]:
    """Why the results may not be those of all rows."""
    monitor = watcher.monitor
    return cautions_of([monitor]) + watcher.tally.counts.cautions() + monitor.feature_cautions()


def against(live: Live) -> dict[str, str]:
    """Drift and estimates over all predictions, and the groups that drifted or had no test."""
    found = {}
    for shifts in filter(None, (live.predictions, live.features)):
        are_features = shifts is live.features
        for path, drift in shifts.drifts:
            group = f" in {wording.group_name(path['group'])}" if "group" in path else ""
            if drift.drifted or not group:
                figures = f", PSI {drift.psi:.3g}, p = {drift.p_value:.2g}"
                name = f"feature {wording.text(path['metric'])}" if are_features else "predictions"
                found[name + group] = verdict_of(drift) + figures * (not math.isnan(drift.p_value))
        untested = shifts.reference.untested(shifts.survey)
        note = (
            str(untested)
            if shifts.drifts and untested.segments
            else about_rolled_up(shifts.rolled_up)
        )
        found |= (
            {f"{'features' if are_features else 'predictions'} by segment": note} if note else {}
        )
    for path, value in live.estimates() or ():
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
