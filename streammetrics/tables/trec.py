"""Scoring a TREC run against its relevance judgments (qrels)."""

import math
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from streammetrics.errors import InputError
from streammetrics.inputs.scalars import quote
from streammetrics.tables.formats.content import naming_errors, text_lines

LONGEST_LINE = 100_000
_QUERIES_IN_A_BATCH = 100


class _Layout(NamedTuple):
    fields: tuple[str, ...]
    number: str


_QRELS = _Layout(("query", "iteration", "item", "relevance"), "relevance")
_RUN = _Layout(("query", "Q0", "item", "rank", "score", "tag"), "score")


def score_run(qrels: Path, run: Path, template: Any, encoding: str) -> Any:
    """Like trec_eval, it scores the queries that are in both files, and ignores the ranks."""
    judged, retrieved = _read(qrels, _QRELS, encoding), _read(run, _RUN, encoding)
    if judged.keys().isdisjoint(retrieved):
        raise InputError(f"{run} has no query that {qrels} judges. Check that their ids match.")
    accumulator = template.empty()
    queries = (query for query in retrieved if query in judged)
    while batch := list(islice(queries, _QUERIES_IN_A_BATCH)):
        accumulator.update([judged[q] for q in batch], [retrieved[q] for q in batch])
    return accumulator


def _read(path: Path, layout: _Layout, encoding: str) -> dict[str, dict[str, float]]:
    queries: dict[str, dict[str, float]] = {}
    with naming_errors(path):
        for number, line, _ in text_lines(path, encoding, longest=LONGEST_LINE):
            fields = line.split()
            if not fields or fields[0].startswith("#"):
                continue
            place = f"{path}, line {number}"
            if len(fields) != len(layout.fields):
                raise InputError(
                    f"{place} is {quote(line.strip())}, but it must have the fields "
                    f"{', '.join(layout.fields)}, with spaces between them."
                )
            items, item = queries.setdefault(fields[0], {}), fields[2]
            if item in items:
                raise InputError(f"{place} has {quote(item)} again for its query. Keep one line.")
            items[item] = _number(fields[layout.fields.index(layout.number)], place, layout)
    return queries


def _number(text: str, place: str, layout: _Layout) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if math.isnan(number) or (layout is _QRELS and math.isinf(number)):
        raise InputError(f"{place} has the {layout.number} {quote(text)}. Write a number there.")
    return number
