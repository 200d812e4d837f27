"""Adding a table's batches to an accumulator, here or on a worker."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from streammetrics.core.accumulator import merge
from streammetrics.errors import InputError, Remedy
from streammetrics.tables.columns import Request
from streammetrics.tables.findings import Findings
from streammetrics.tables.mistakes import MistakeChecks


class Scored(NamedTuple):
    """An accumulator, and what looked wrong in its rows."""

    accumulator: Any
    findings: Findings

    def reported(self) -> Any:
        """The accumulator, after the warnings have been issued."""
        self.findings.report()
        return self.accumulator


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
        self._request, self._checks = request, MistakeChecks(request, findings)

    def add(
        self,
        columns: Mapping[str, Sequence[Any]],
        place: Callable[[int | None], str],
        hint: Callable[[InputError], str | None] = lambda error: None,
    ) -> None:
        """Takes each argument's columns. `place` words a row's place, and `hint` adds to errors."""
        try:
            values = self._request.values(columns)
            self._checks.check(columns, values, place(None))
            self.scored.accumulator.update(**values)
        except InputError as error:
            if error.argument == "values":
                error.argument = "y_pred"
            if error.argument is None or error.argument not in self._request.arguments:
                raise
            is_missing = error.remedy is Remedy.OMIT_MISSING
            cause = None if is_missing else self._checks.likely_cause(error.argument)
            addition = f"The likely cause: {cause}" if cause else hint(error)
            parts = place(error.row) + self._request.describe(error.argument), error.problem
            raise error.reworded(" ".join(filter(None, (*parts, addition)))) from None
