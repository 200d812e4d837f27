"""What the page, and a run's last message, say beside the scores."""

from streammetrics.watch.watcher import Watcher


def accounts(watcher: Watcher) -> dict[str, int]:
    """What has become of every line and event."""
    counts, monitor = watcher.tally.counts, watcher.monitor
    named = {
        "files": len(watcher.folder.files),
        "lines": counts.lines,
        "bad lines": counts.bad_lines,
        "possible losses": counts.possible_losses,
        "waiting for slower files": len(watcher.ordering.waiting),
    }
    of_join = monitor.counts()._asdict() | monitor.details()._asdict()
    return named | {name.replace("_", " "): count for name, count in of_join.items()}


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
