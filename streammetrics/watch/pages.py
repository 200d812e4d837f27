"""The two pages that a watcher serves."""

from collections.abc import Sequence

from streammetrics.core.accumulator import Accumulator
from streammetrics.reports.page import Request, render
from streammetrics.watch import facts
from streammetrics.watch.exposition import Exposition
from streammetrics.watch.server import HTML, Pages, Response
from streammetrics.watch.watcher import Watcher


def pages_of(
    watcher: Watcher,
    reference: Accumulator | None,
    by: Sequence[str] | None,
    confidence: float,
    lasting_cautions: Sequence[str] = (),
    title: str | None = None,
) -> Pages:
    series = Exposition(watcher, reference, confidence)

    def report() -> bytes:
        now = series.current()
        shifts = {} if reference is None else facts.against(reference, now, bool(by))
        listed = shifts | facts.accounts(watcher) | facts.problems(watcher)
        cautions = [*facts.cautions(watcher, now.at), *lasting_cautions]
        request = Request(title or "Monitor", by, facts=listed, cautions=cautions)
        return render(now.scores, request).encode()

    return {
        "/": lambda _: Response(report(), HTML),
        "/metrics": lambda _: Response(series.text(), "text/plain; version=0.0.4; charset=utf-8"),
    }
