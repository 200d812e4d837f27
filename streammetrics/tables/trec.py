"""Scoring TREC runs against their relevance judgments (qrels)."""

import math
import re
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

from streammetrics.core.structure import form_of, keywords_of
from streammetrics.errors import InputError, InputWarning
from streammetrics.tables.formats.content import Readable, naming_errors, text_lines
from streammetrics.tables.models import as_y_pred
from streammetrics.values.scalars import quote

LONGEST_LINE = 100_000
_QUERIES_IN_A_BATCH = 100
_NUMBER = re.compile(r"[-+.\d]+([eE][-+]?\d+)?")


class _Layout(NamedTuple):
    fields: tuple[str, ...]
    number: str


_QRELS = _Layout(("query", "iteration", "item", "relevance"), "relevance")
_RUN = _Layout(("query", "Q0", "item", "rank", "score", "tag"), "score")


class QueryTally(NamedTuple):
    judged: int
    unanswered: int  # by every run
    left_out: int

    def __str__(self) -> str:
        fate = (
            "are left out. To count them as 0, pass --all-queries"
            if self.left_out
            else "count as 0"
        )
        text = (
            f"{self.unanswered:,} of the {self.judged:,} judged queries have no answer, and {fate}."
        )
        return text if self.unanswered else ""

    @property
    def heading(self) -> str:
        return "queries"


def score_runs(
    qrels: Readable,
    runs: Sequence[Readable],
    template: Any,
    encoding: str,
    all_queries: bool = False,
) -> tuple[Any, QueryTally]:
    """Like trec_eval, it scores the judged queries that a run answers, and ignores the ranks.

    `runs` has a file for each model. A query that only other runs answer counts as an empty
    ranking, so that a run cannot gain by leaving out hard queries. With `all_queries`, so does
    one that no run answers.
    """
    judged, retrieved = _read(qrels, _QRELS, encoding), [_read(run, _RUN, encoding) for run in runs]
    queries = [query for query in judged if any(query in own for own in retrieved)]
    omits, lacking = form_of(template).omits_missing and not all_queries, len(judged) - len(queries)
    for run, own in zip(runs, retrieved, strict=True):
        unanswered = [query for query in queries if query not in own]
        if len(unanswered) == len(queries):
            raise InputError(f"{run} has no query that {qrels} judges. Check that their ids match.")
        if unanswered and not (omits or all_queries):
            _warn_of_unanswered(run, unanswered)
    queries = list(judged) if all_queries else queries
    accumulator, no_answer = template.empty(), None if omits else dict[str, float]()
    for start in range(0, len(queries), _QUERIES_IN_A_BATCH):
        batch = queries[start : start + _QUERIES_IN_A_BATCH]
        rankings = [[own.get(query, no_answer) for query in batch] for own in retrieved]
        keys = {"key": batch} if "key" in keywords_of(template) else {}
        accumulator.update([judged[q] for q in batch], as_y_pred(template, rankings), **keys)
    return accumulator, QueryTally(len(judged), lacking, len(judged) - len(queries))


def _warn_of_unanswered(run: Readable, queries: list[str]) -> None:
    warnings.warn(
        f"{run} lacks {len(queries):,} of the queries that another run answers, such as "
        f"{quote(queries[0])}, and counts as finding nothing for them. To leave them out for "
        "all runs, pass --omit-missing.",
        InputWarning,
        stacklevel=1,
    )


def _read(path: Readable, layout: _Layout, encoding: str) -> dict[str, dict[str, float]]:
    queries: dict[str, dict[str, float]] = {}
    with naming_errors(path):
        for number, line, _ in text_lines(path, encoding, longest=LONGEST_LINE):
            fields = line.split()
            if not fields or fields[0].startswith("#"):
                continue
            place = f"{path}, line {number}"
            if len(fields) != len(layout.fields) and not (layout is _RUN and _has_long_tag(fields)):
                raise InputError(
                    f"{place} is {quote(line.strip())}, but it must have the fields "
                    f"{', '.join(layout.fields)}, with spaces between them."
                )
            items, item = queries.setdefault(fields[0], {}), fields[2]
            value = _number(fields[layout.fields.index(layout.number)], place, layout)
            if item in items and (layout is _RUN or items[item] != value):
                raise InputError(f"{place} has {quote(item)} again for its query. Keep one line.")
            items[item] = value
    return queries


def _has_long_tag(fields: list[str]) -> bool:
    """Rather than a space in an id, or two lines that ran together."""
    if len(fields) <= len(_RUN.fields):
        return False
    _, marker, _, rank, _, tag, *more = fields
    return rank.isdigit() and not _NUMBER.fullmatch(tag) and marker not in more


def _number(text: str, place: str, layout: _Layout) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if math.isnan(number) or (layout is _QRELS and math.isinf(number)):
        raise InputError(f"{place} has the {layout.number} {quote(text)}. Write a number there.")
    return number
