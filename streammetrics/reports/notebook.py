"""The compact table that a notebook shows. It needs no extra, and reads only the first results."""

import warnings
from collections.abc import Iterator
from html import escape
from itertools import chain, islice

from streammetrics.core.accumulator import Accumulator
from streammetrics.core.readings import Reading
from streammetrics.core.result_rows import result_rows
from streammetrics.core.structure import readings
from streammetrics.reports import wording
from streammetrics.reports.scores import PICTURED, scores_of
from streammetrics.wrappers.grouped import Grouped
from streammetrics.wrappers.parts import groups_of, has_more_parts

MOST_SHOWN, MOST_MERGED = 20, 2000
_COLUMNS = "group", "metric", "value", "95% interval", "bounds"


def compact_html(accumulator: Accumulator) -> str:
    try:
        with warnings.catch_warnings(action="ignore"):
            body = _table(accumulator) if accumulator.count else ""
    except Exception as error:  # noqa: BLE001  A user's formula may raise anything.
        body = f"<p>No result: {escape(wording.text(error))}</p>"
    return f"<div><code>{escape(wording.text(repr(accumulator)))}</code>{body}</div>"


def _table(accumulator: Accumulator) -> str:
    """Reading merges panes and buckets, so it is not done if there are many."""
    parts: dict[object, Accumulator] = {None: accumulator}
    if isinstance(accumulator, Grouped):
        parts = groups_of(accumulator, islice(accumulator, MOST_SHOWN + 1))
    if any(has_more_parts(part, MOST_MERGED) for part in parts.values()):
        return "<p>It is too large to read at a glance. See <code>to_html()</code>.</p>"
    found = (
        row
        for group, part in parts.items()
        for each in readings(part)
        for row in _rows(group, each)
    )
    rows = list(islice(found, MOST_SHOWN + 1))
    shown = rows[:MOST_SHOWN]
    filled = [index for index in range(len(_COLUMNS)) if any(row[index] for row in shown)]
    head = "".join(f"<th>{_COLUMNS[index]}</th>" for index in filled)
    lines = ("".join(f"<td>{escape(row[index])}</td>" for index in filled) for row in shown)
    body = "".join(f"<tr>{line}</tr>" for line in lines)
    more = "<p>There are more. See <code>records()</code>.</p>" * (len(rows) > len(shown))
    return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>{more}"


def _rows(group: object, reading: Reading) -> Iterator[tuple[str, ...]]:
    group = reading.path.get("group", group)
    name, is_empty = "" if group is None else wording.group_name(group), True
    # The jackknife would read the metric again for each of its buckets.
    rows = result_rows([reading], None if reading.jackknife else 0.95)
    for series, score in chain.from_iterable(map(scores_of, rows)):
        interval = wording.span(score.interval) if score.interval else ""
        bounds = wording.bounds(score.bounds) if score.bounds else ""
        yield name, wording.name_of(series, "group"), wording.number(score.value), interval, bounds
        is_empty = False
    if is_empty:
        advice = "see plot()" if isinstance(reading.plain, PICTURED) else "see result()"
        yield name, wording.name_of(reading.path.items(), "group"), advice, "", ""
