"""Reads the sides of a join, and scores the rows that go together."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from streammetrics.arrays.adapters import Array, as_list, to_array
from streammetrics.errors import InputError
from streammetrics.tables.attempts import Attempt, until_settled
from streammetrics.tables.columns import LineKinds, Request
from streammetrics.tables.database import database_for_joins
from streammetrics.tables.findings import Findings
from streammetrics.tables.formats.arrow import BATCH_BYTES
from streammetrics.tables.formats.sources import ReadOptions
from streammetrics.tables.joins.ids import as_row_keys
from streammetrics.tables.joins.matching import Matching
from streammetrics.tables.joins.plan import Join, JoinTally
from streammetrics.tables.joins.sides import Files, Frames, Reading, Side
from streammetrics.tables.joins.stored import Column, Stored
from streammetrics.tables.models import models_of
from streammetrics.tables.queries import differing_rows
from streammetrics.tables.scoring import Scored, Scorer
from streammetrics.values.scalars import quote

_BATCH_ROWS = 2**20


def score_joined(
    join: Join, models: Sequence[Side], truth: Side | None, options: ReadOptions
) -> tuple[Scored, JoinTally]:
    """`models` has one side with all predictions, or one for each model."""
    with database_for_joins() as (connection, folder):
        tables = _Tables(join, models, truth, folder)
        findings = until_settled(tables.read, join.request, options)
        stored = list(tables.stored.values())
        matching = Matching(connection, join, stored[: len(models)], stored[-1] if truth else None)
        tally, scorer = matching.checked(findings), Scorer(join.request, findings)
        if tally.defaulted:
            _check_defaulted(join.request, stored[-1])
        if len(models) > 1:
            findings.named_like_baseline = _read_from_baseline(join.request, models)
        row_bytes = sum(own.spool.size / max(own.count, 1) for own in stored)
        batch_rows = max(1, min(_BATCH_ROWS, int(BATCH_BYTES / max(row_bytes, 1))))
        without_truth = stored[-1].count if tally.defaulted else -1
        for rows in matching.rows(batch_rows, without_truth):
            tables.score(dict(zip(stored, rows, strict=True)), scorer)
        scorer.end_table(stored[0].place)
        scorer.skip(matching.lacking)
    return scorer.scored, tally


class _Tables:
    """A column is taken from the first side that has it, unless it is one side's own."""

    def __init__(
        self, join: Join, models: Sequence[Side], truth: Side | None, folder: Path
    ) -> None:
        self._join, self._request, self._folder, self._truth = join, join.request, folder, truth
        predictions = join.request.predictions
        own = [predictions] if len(models) == 1 else [[argument] for argument in predictions]
        self._own_arguments = dict(zip(models, own, strict=True)) | (
            {truth: ["y_true"]} if truth else {}
        )
        self._wanted: dict[Side, Request] = {}
        self._kept: dict[Side, list[Column]] = {}
        self.stored: dict[Side, Stored] = {}

    def read(self, attempt: Attempt) -> Findings:
        reading = Reading(attempt, Findings(), {})
        if not self._wanted:
            self._assign_columns(reading)
        for number, (side, wanted) in enumerate(self._wanted.items()):
            if isinstance(side, Frames) and side in self.stored:
                continue
            stored = Stored(side.name, self._folder / str(number), self._join, self._kept[side])
            stored.fill(side.rows(wanted, reading), wanted.arguments)
            if side is self._truth and (label := self._join.default_label) is not None:
                labels = replace(wanted, arguments={"y_true": wanted.arguments["y_true"]})
                stored.keep(side.as_row(label, labels, reading), labels.arguments)
            self.stored[side] = stored
        reading.findings.raise_errors()
        return reading.findings

    def score(self, rows: dict[Stored, Array], scorer: Scorer) -> None:
        """Adds the rows with these numbers in each side."""
        values: dict[Column, Any] = {}
        holders: dict[Column, Stored] = {}
        for stored, numbers in rows.items():
            for column, taken in stored.take(numbers).items():
                if (holder := holders.setdefault(column, stored)) is not stored:
                    _require_same(column[1], rows, {holder: values[column], stored: taken})
                values.setdefault(column, taken)

        def place(sides: list[Stored], row: int | None) -> str:
            places = (own.place(None if row is None else int(rows[own][row])) for own in sides)
            return "and ".join(dict.fromkeys(places))

        arguments = self._request.arguments.items()
        columns = {own: [values[own, name] for name in names] for own, names in arguments}
        places = {own: partial(place, [holders[own, n] for n in names]) for own, names in arguments}
        keys = [
            as_row_keys(values["id", name]) for name in self._join.ids if ("id", name) in values
        ]
        hint = next((side.hint for side in self.stored if isinstance(side, Files)), None)
        key = None if not keys else keys[0] if len(keys) == 1 else tuple(keys)
        scorer.add(columns, partial(place, [next(iter(rows))]), hint, key, places)

    def _assign_columns(self, reading: Reading) -> None:
        sides, join = list(self._own_arguments), self._join
        own = {argument for arguments in self._own_arguments.values() for argument in arguments}
        needed = {side: self._needed_of(side) for side in sides}

        def holders(name: Any, every: bool) -> list[Side]:
            """If no side has it, the first is asked for it, and says so."""
            having = (s for s in sides if len(sides) == 1 or s.has(name, needed[s], reading))
            return (list(having) or sides[:1]) if every else [next(having, sides[0])]

        kept = {side: self._columns(self._own_arguments[side]) for side in sides}
        for argument, name in self._columns([a for a in self._request.arguments if a not in own]):
            for side in holders(name, every=argument == "y_true"):
                kept[side].append((argument, name))
        if join.ids_are_keys:
            kept[sides[0]] += [("id", name) for name in join.ids]
        timed = holders(join.time[0], every=True) if join.time else []
        for side in sides:
            arguments = {"id": join.ids} | ({"time": join.time} if side in timed else {})
            for argument, name in kept[side]:
                if name not in (names := arguments.get(argument, ())):
                    arguments[argument] = *names, name
            self._wanted[side] = replace(needed[side], arguments=arguments)
        self._kept = kept

    def _needed_of(self, side: Side) -> Request:
        arguments = {own: self._request.arguments[own] for own in self._own_arguments[side]}
        kinds = None
        if self._truth:
            others = self._request.predictions if side is self._truth else ["y_true"]
            names = (self._columns(own) for own in (self._own_arguments[side], others))
            kinds = LineKinds(*([name for _, name in columns] for columns in names))
        return replace(self._request, arguments={"id": self._join.ids} | arguments, lines=kinds)

    def _columns(self, arguments: Sequence[str]) -> list[Column]:
        named = ((own, name) for own in arguments for name in self._request.arguments[own])
        return list(dict.fromkeys(named))


def _check_defaulted(request: Request, truth: Stored) -> None:
    """Skipping the rows that lack such a column would leave only those that have truth."""
    for argument, name in truth.kept:
        if argument != "y_true" and not (argument == "group" and request.missing_group is not None):
            other = ", or name their group with missing_group= (--missing-group)"
            raise InputError(
                f"Only {truth.name} has the column {quote(name)}, so the rows with the default "
                f"label lack it. Add it to the predictions{other * (argument == 'group')}."
            )


def _require_same(name: Any, rows: dict[Stored, Array], truths: dict[Stored, Any]) -> None:
    for row in differing_rows(*(to_array("y_true", own) for own in truths.values())).tolist():
        first, second = (
            f"{quote(as_list(values)[row])} in {stored.where(int(rows[stored][row]))}"
            for stored, values in truths.items()
        )
        raise InputError(
            f"The models' truths differ for one id: column {quote(name)} is {first}, but {second}. "
            "Check that both ran on the same rows, or name the right labels with truth= (--truth)."
        )


def _read_from_baseline(request: Request, sides: Sequence[Side]) -> list[str]:
    """The models that have the first one's files. Two files may well hold equal predictions."""
    first, *others = (
        {file.location.resolve() for file in side.files} if isinstance(side, Files) else side
        for side in sides
    )
    names = models_of(request.template)[1:]
    return [name for name, files in zip(names, others, strict=True) if files == first]
