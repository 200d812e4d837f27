"""The two pages that a watcher serves."""

from collections.abc import Sequence

from streammetrics.core.accumulator import Accumulator
from streammetrics.reports import to_html
from streammetrics.watch import facts
from streammetrics.watch.exposition import Exposition
from streammetrics.watch.server import Pages
from streammetrics.watch.watcher import Watcher


def pages_of(
    watcher: Watcher, reference: Accumulator | None, by: Sequence[str] | None, confidence: float
) -> Pages:
    def report() -> bytes:
        monitor, at = watcher.monitor, watcher.clock()
        shifts = {} if reference is None else facts.against(reference, monitor, at, bool(by))
        window, listed = (
            monitor.snapshot(at),
            shifts | facts.accounts(watcher) | facts.problems(watcher),
        )
        page = to_html(window, title="Monitor", confidence=confidence, key_names=by, facts=listed)
        return page.encode()

    series = Exposition(watcher, reference, confidence)
    return {
        "/": ("text/html; charset=utf-8", report),
        "/metrics": ("text/plain; version=0.0.4; charset=utf-8", series.text),
    }
