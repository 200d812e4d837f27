"""The two pages that a watcher serves."""

from collections.abc import Sequence

from streammetrics.core.accumulator import Accumulator
from streammetrics.reports.page import Request, render
from streammetrics.watch import facts
from streammetrics.watch.exposition import Exposition
from streammetrics.watch.server import Pages
from streammetrics.watch.watcher import Watcher


def pages_of(
    watcher: Watcher,
    reference: Accumulator | None,
    by: Sequence[str] | None,
    confidence: float,
    lasting_cautions: Sequence[str] = (),
) -> Pages:
    def report() -> bytes:
        monitor, at = watcher.monitor, watcher.clock()
        shifts = {} if reference is None else facts.against(reference, monitor, at, bool(by))
        listed = shifts | facts.accounts(watcher) | facts.problems(watcher)
        cautions = [*facts.cautions(watcher, at), *lasting_cautions]
        request = Request(confidence, "Monitor", by, facts=listed, cautions=cautions)
        return render(monitor.snapshot(at), request).encode()

    series = Exposition(watcher, reference, confidence)
    return {
        "/": ("text/html; charset=utf-8", report),
        "/metrics": ("text/plain; version=0.0.4; charset=utf-8", series.text),
    }
