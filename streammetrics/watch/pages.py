"""The pages that a watcher serves."""

from collections.abc import Callable
from http import HTTPStatus
from itertools import chain

from streammetrics.reports.page import Request, render
from streammetrics.results.summary import as_json, summarize
from streammetrics.watch.exposition import Exposition
from streammetrics.watch.live import Live, LiveReader, Showing
from streammetrics.watch.sections import beside_scores, last_sections, status_section
from streammetrics.watch.server import HTML, Pages, Response
from streammetrics.watch.status import Status
from streammetrics.watch.watcher import Watcher


def pages_of(
    watcher: Watcher, showing: Showing, of_history: Callable[[str], Response] | None = None
) -> Pages:
    """`of_history` answers an address that has a query."""
    reader = LiveReader(watcher.monitor, showing)
    status = Status(watcher, bool(showing.by))

    def read() -> Live:
        return reader.read(watcher.clock())

    def report(query: str) -> Response:
        if query and of_history:
            return of_history(query)
        live = read()
        first = status_section(watcher, status, live, showing)
        last = chain(beside_scores(live, showing), last_sections(watcher))
        request = Request(showing.title or "Monitor", showing.by or None, first=first, last=last)
        return Response(render(live.current.scores, request._replace(is_live=True)).encode(), HTML)

    def results(query: str) -> Response:
        live = read()
        summary = summarize(live.shown, showing.typed_name, showing.with_intervals)
        return Response(as_json(summary | live.additions(showing)).encode(), "application/json")

    def health(query: str) -> Response:
        faults = watcher.vitals.faults()
        text = "".join(f"{line}\n" for line in faults or ["ok"]).encode(errors="backslashreplace")
        return Response(text, status=HTTPStatus.SERVICE_UNAVAILABLE if faults else HTTPStatus.OK)

    series = Exposition(watcher, read, showing)
    return {
        "/": report,
        "/metrics": lambda _: Response(series.text(), "text/plain; version=0.0.4; charset=utf-8"),
        "/results.json": results,
        "/healthz": health,
    }
