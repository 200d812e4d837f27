"""`streammetrics history --serve`: the page of any question, which the address holds."""

import sys
import threading
from argparse import Namespace
from collections.abc import Callable
from http import HTTPStatus

from streammetrics.cli.history_answer import answer
from streammetrics.cli.outputs import origin_of
from streammetrics.cli.weights import check_weight_kind
from streammetrics.errors import StateError, StreamMetricsError
from streammetrics.history.answers import Budget, Files, reading
from streammetrics.history.layout import position_of
from streammetrics.history.question import Choice, Choices, question_of
from streammetrics.reports import require_report_extra
from streammetrics.reports.filling import drawing, filled
from streammetrics.reports.history_form import choices_in, fields_of
from streammetrics.reports.layout import Form
from streammetrics.reports.page import Request, render
from streammetrics.results.views import Results
from streammetrics.watch.server import HTML, Response, serving

BUDGET = Budget(groups=4000, seconds=30)
LONGEST_WAIT = 60  # seconds, for the requests before this one

_MOST_PERIODS_AT_FIRST = 400
_SECONDS = {"hour": 3600, "day": 86_400, "week": 604_800, "month": 2_678_400}


def serve(first_choices: Choices, options: Namespace) -> int:
    """Until it is interrupted. An address without choices shows `first_choices`."""
    require_report_extra()
    with reading(options.files) as files:
        Choice(question_of(first_choices), files.layout)
    with serving(options.host, options.port, {"/": responder(first_choices, options)}) as address:
        print(f"streammetrics: serving the history. See {address}/", file=sys.stderr, flush=True)
        threading.Event().wait()
    return 0


def responder(first_choices: Choices, options: Namespace) -> Callable[[str], Response]:
    turn = threading.Lock()

    def respond(query: str) -> Response:
        if not turn.acquire(timeout=LONGEST_WAIT):
            return Response(b"The server is busy.\n", status=HTTPStatus.SERVICE_UNAVAILABLE)
        try:
            return _page(query, first_choices, options)
        finally:
            turn.release()

    return respond


def _page(query: str, first_choices: Choices, options: Namespace) -> Response:
    title, choices, layout, note = options.title or "History", Choices(), None, ""
    try:
        with drawing() as cautions, reading(options.files) as files:
            layout, span = files.layout, " to ".join(files.span())
            note = f"Stored: {layout}" + f", from {span}" * bool(span) + "."
            choices = choices_in(query) if query else _with_periods(first_choices, files)
            accumulator, provenance = answer(files, choices, options, BUDGET)
            columns = provenance.scored_columns
            if columns.get("weight"):
                check_weight_kind(accumulator, next(iter(columns.get("weight-kind", [])), None))
        names, form = (
            columns.get("time", []) + columns["by"],
            Form(fields_of(choices, layout), note),
        )
        origin = origin_of(options, columns | {"tz": [layout.tz]})
        request = Request(title, names or None, cautions=cautions, form=form, origin=origin)
        return Response(render(Results(accumulator, options.confidence), request).encode(), HTML)
    except (StreamMetricsError, OSError) as error:
        is_ours = isinstance(error, StateError | OSError)
        status = HTTPStatus.INTERNAL_SERVER_ERROR if is_ours else HTTPStatus.BAD_REQUEST
        page = filled(title, [], [], [], form=Form(fields_of(choices, layout), note, str(error)))
        return Response(page.encode(errors="backslashreplace"), HTML, status)


def _with_periods(choices: Choices, files: Files) -> Choices:
    """By default, the shortest periods that fit on a chart, and all keys if that is quick."""
    first, last = map(position_of, files.span() or ["1970-01-01"] * 2)
    *shorter, longest = files.layout.longer_periods
    fitting = (own for own in shorter if last - first < _MOST_PERIODS_AT_FIRST * _SECONDS[own])
    is_small = sum(entry.states for entry in files.entries()) <= BUDGET.groups // 2
    return {"every": [next(fitting, longest)], "by": [*files.layout.keys] * is_small} | choices
