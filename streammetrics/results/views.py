"""The results of an accumulator that no longer changes, for any number of outputs."""

from collections.abc import Callable, Iterable
from functools import cached_property, partial
from itertools import groupby
from typing import Any

from streammetrics.core.readings import Reading
from streammetrics.core.result_rows import ResultRow, result_rows
from streammetrics.core.structure import keywords_of, readings
from streammetrics.tree.group_means import mean_readings
from streammetrics.wrappers.grouped import Grouped, grouped_view
from streammetrics.wrappers.parts import groups_of


class Results:
    """Each view, and each number in it, is computed when it is first asked for."""

    def __init__(
        self, accumulator: Any, confidence: float = 0.95, cautions: list[str] | None = None
    ) -> None:
        self.accumulator, self.confidence = accumulator, confidence
        self._readings: Callable[[], Iterable[Reading]] = partial(readings, accumulator)
        self.cautions = [] if cautions is None else cautions  # the warnings of all views so far

    def like(self, accumulator: Any) -> "Results":
        """Those of another view of the same rows."""
        return Results(accumulator, self.confidence, self.cautions)

    @cached_property
    def rows(self) -> list[ResultRow]:
        if self.grouped is None:
            return list(result_rows(self._readings(), self.confidence, self.cautions))
        return [
            row._replace(path={"group": group} | row.path)
            for group, own in self.groups.items()
            for row in own.rows
        ]

    @property
    def readings(self) -> list[Reading]:
        """Those behind the rows, which remember what they have computed for an interval."""
        by_answers = {row.answers: row.metric_path for row in self.rows}
        return [answers.reading._replace(path=path) for answers, path in by_answers.items()]

    @cached_property
    def grouped(self) -> Grouped | None:
        return grouped_view(self.accumulator)

    @cached_property
    def groups(self) -> dict[Any, "Results"]:
        parts = {} if self.grouped is None else groups_of(self.grouped)
        groups = {group: self.like(part) for group, part in parts.items()}
        if self.grouped is not None and "key" in keywords_of(self.accumulator) - keywords_of(
            self.grouped
        ):
            # A jackknife around a window cannot be cut into groups, but its readings can.
            for group, own in groupby(self._readings(), lambda reading: reading.path["group"]):
                groups[group]._readings = [reading.without("group") for reading in own].copy
        return groups

    @cached_property
    def overall(self) -> "Results":
        """All rows, without groups."""
        return self if self.grouped is None else self.like(self.grouped.overall())

    @cached_property
    def mean(self) -> "Results":
        """The mean of the groups' results. There must be a `Grouped`."""
        mean = self.like(self.overall.accumulator)
        mean._readings = partial(mean_readings, self.readings or self.overall.readings)
        return mean
