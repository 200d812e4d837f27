"""Adding a table's batches to an accumulator, here or on a worker."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from streammetrics.arrays.adapters import to_array
from streammetrics.core.accumulator import merge
from streammetrics.core.structure import keywords_of
from streammetrics.errors import InputError, Remedy
from streammetrics.forms.queries import QueryForm, is_list
from streammetrics.tables.columns import Request
from streammetrics.tables.findings import Findings
from streammetrics.tables.mistakes import MistakeChecks, likely_cause
from streammetrics.tables.models import (
    bare_problem,
    copies_of_baseline,
    named_like_baseline,
    warn_of_copies_of_baseline,
)
from streammetrics.tables.queries import QueryGatherer
from streammetrics.values.scalars import quote

Place = Callable[[int | None], str]  # words where a row is, as the start of a message

_SKIPPED_AT_ONCE = 2**16


class Scored(NamedTuple):
    """An accumulator, and what looked wrong in its rows."""

    accumulator: Any
    findings: Findings

    def reported(self) -> Any:
        """The accumulator, after the warnings have been issued."""
        self.findings.report()
        warn_of_copies_of_baseline(self.copies_of_baseline())
        return self.accumulator

    def copies_of_baseline(self) -> list[str]:
        return copies_of_baseline(self.accumulator, self.findings.named_like_baseline)


def merge_scored(parts: Iterable[Scored]) -> Scored:
    """Leaves the parts as they were, since a retried task reads them again."""
    findings = Findings()

    def accumulator_of(part: Scored) -> Any:
        findings.merge(part.findings)
        return part.accumulator

    return Scored(merge(map(accumulator_of, parts)), findings)


class Scorer:
    """Adds batches to a new accumulator, and names the row and column in any error."""

    def __init__(self, request: Request, findings: Findings) -> None:
        self.scored = Scored(request.template.empty(), findings)
        self._request, self._gatherer = request, QueryGatherer(request.gathered)
        self._checks = [MistakeChecks(request, own, findings) for own in request.predictions]
        columns = [request.arguments[argument] for argument in request.predictions]
        findings.named_like_baseline = named_like_baseline(request.template, columns)

    def add(
        self,
        columns: Mapping[str, Sequence[Any]],
        place: Place,
        hint: Callable[[InputError], str | None] | None = None,
        keys: Any = None,
        places: Mapping[str, Place] | None = None,
    ) -> None:
        """Takes each argument's columns, and `keys` for rows that have no column of them.

        `place` words a row's place, unless `places` does for the argument. `hint` adds to errors.
        """
        try:
            values = self._request.values(columns) | ({} if keys is None else {"key": keys})
            if "query" in values:
                self._gatherer.add(self._request.taken(values), place)
                self._add_queries(place)
                return
            if not isinstance(form := self._request.form, QueryForm):
                for checks in self._checks:
                    checks.check(columns, values, place(None))
            elif form.lists is None:
                for prediction in self._request.predictions:
                    _refuse_two_lists(values, prediction)
            self.scored.accumulator.update(**self._request.for_update(values))
        except InputError as error:
            if (argument := self._request.at_fault(error)) is None:
                raise
            is_missing = error.remedy is Remedy.OMIT_MISSING
            cause = None if is_missing else likely_cause(self.scored.findings, argument)
            addition = f"The likely cause: {cause}" if cause else hint and hint(error)
            if is_missing and argument == "group":
                addition = "To keep them, name their group with missing_group= (--missing-group)."
            where = (places or {}).get(argument, place)(error.row)
            parts = where + self._request.describe(argument), bare_problem(error)
            raise error.reworded(" ".join(filter(None, (*parts, addition)))) from None

    def skip(self, rows: int) -> None:
        """Counts rows of which nothing is known. The metric must omit missing values."""
        request = self._request
        arguments = {"y_true", *request.predictions} & request.arguments.keys()
        for start in range(0, rows, _SKIPPED_AT_ONCE):
            nothing = [None] * min(rows - start, _SKIPPED_AT_ONCE)
            values = dict.fromkeys(arguments | keywords_of(request.template), nothing)
            self.scored.accumulator.update(**request.for_update(values))

    def end_table(self, place: Place) -> None:
        """Adds the query that the last rows belong to, if any."""
        self._gatherer.end_query()
        self._add_queries(place)

    def _add_queries(self, place: Place) -> None:
        ids, values = self._gatherer.take()
        try:
            if ids:
                self.scored.accumulator.update(**self._request.for_update(values))
        except InputError as error:
            if (argument := self._request.at_fault(error)) is None or error.row is None:
                raise
            where = f"{place(None)}query {quote(ids[error.row])}, "
            column = self._request.describe(argument)
            raise error.reworded(f"{where}{column} {bare_problem(error)}") from None


def _refuse_two_lists(values: dict[str, Any], prediction: str) -> None:
    for argument in ("y_true", prediction):
        values[argument] = to_array(argument, values[argument])
    for row, query in enumerate(zip(values["y_true"], values[prediction], strict=False)):
        if all(map(is_list, query)):
            problem = (
                "holds a list, and so does the prediction. Give the metric lists='ids' for "
                "relevant and ranked items, or lists='scores' for relevance and scores."
            )
            raise InputError(problem, "y_true", row)
