"""The drift of named columns, over all rows and in each group, as text, JSON and CSV."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from streammetrics.decisions.drift import Drift, DriftFields, drift_between, stands_out, verdict_of
from streammetrics.errors import SettingError
from streammetrics.results.spreadsheet import csv_text, unlike
from streammetrics.results.summary import Summary, group_name
from streammetrics.results.text import formatted, some_of
from streammetrics.results.views import Results
from streammetrics.values.display import aligned, printable, shown_name
from streammetrics.values.period_names import key_of, key_parts
from streammetrics.values.scalars import quote

MOST_PRINTED = 40  # of the groups' drifted columns


class Sample(NamedTuple):
    """One side. `columns` picks each column's accumulator from one that has no groups."""

    results: Results
    columns: Callable[[Any], dict[str, Any]]

    def groups(self) -> dict[tuple[str, ...], Any]:
        """Keys are text, since a table's are numbers only until one of them is not."""
        return {
            tuple(map(str, key_parts(key))): own.accumulator
            for key, own in self.results.groups.items()
        }


class Tested(NamedTuple):
    reference_rows: int
    rows: int
    drifts: dict[str, Drift]
    drifted: dict[str, tuple[Any, Any]]  # those columns' samples


class ColumnDrift:
    """`left_out` says why each other column is not tested."""

    def __init__(self, reference: Sample, current: Sample, left_out: dict[str, str]) -> None:
        self._samples, self.left_out = (reference, current), left_out
        self._wholes = [sample.results.overall.accumulator for sample in self._samples]
        self.overall = self._tested(self._wholes)

    @cached_property
    def groups(self) -> dict[tuple[str, ...], Tested]:
        """Each is tested against itself, if both sides have groups."""
        if any(sample.results.grouped is None for sample in self._samples):
            return {}
        sides = [sample.groups() for sample in self._samples]
        if len({len(key) for side in sides for key in side}) > 1:
            raise SettingError("The two sides' groups have different keys. Give both one --by.")
        blanks = [whole.empty() for whole in self._wholes]
        return {
            key: self._tested([own.get(key, no) for own, no in zip(sides, blanks, strict=True)])
            for key in sorted(sides[0] | sides[1])
        }

    @cached_property
    def untested_groups(self) -> list[tuple[str, ...]]:
        return [key for key, own in self.groups.items() if not (own.rows and own.reference_rows)]

    def flat(self) -> Iterator[tuple[tuple[str, ...], str, Drift]]:
        """Each group's keys, column and drift. Those of all rows come first, without keys."""
        for key, tested in [((), self.overall), *self.groups.items()]:
            yield from ((key, column, drift) for column, drift in tested.drifts.items())

    def is_sure(self, key: tuple[str, ...], column: str) -> bool:
        """Whether a drift stands out among all the columns, or among all those of all groups."""
        among = len(self.overall.drifts) * (
            len(self.groups) - len(self.untested_groups) if key else 1
        )
        return stands_out((self.groups[key] if key else self.overall).drifts[column], among)

    def summary(self) -> Summary:
        summary = _summary(self.overall) | {"left_out": self.left_out}
        if self.groups:
            named = ((key_of(key), own) for key, own in self.groups.items())
            summary["groups"] = {group_name(key): _summary(own) for key, own in named}
        return summary

    def as_csv(self, key_names: Sequence[str]) -> str:
        others = ["column", "reference_rows", "rows", *DriftFields._fields]
        others += ["reasons", "reference_missing", "missing"]
        width = max(map(len, self.groups), default=0)
        names = key_names if len(key_names) == width else [f"group_{n}" for n in range(width)]
        rows: list[list[Any]] = [[*unlike(others, names), *others]]
        for key, column, drift in self.flat():
            tested = self.groups[key] if key else self.overall
            counts = tested.reference_rows, tested.rows
            cells = [column, *counts, *drift, " ".join(drift.reasons), *drift.missing]
            rows.append([*(key or [None] * width), *cells])
        return csv_text(rows)

    def as_table(self) -> str:
        heading = f"{self.overall.rows:,} rows, against {self.overall.reference_rows:,} before"
        header = ["column", "verdict", "PSI", "KS", "unseen", "missing before", "missing now"]
        rows = [_cells(column, drift) for column, drift in self.overall.drifts.items()]
        blocks = [heading, aligned([header, *rows], text_columns=2)]
        for column, (before, now) in self.overall.drifted.items():
            if "unseen" in self.overall.drifts[column].reasons:
                shares, known = now.result(), before.result()
                new = sorted(shares.keys() - known, key=lambda own: (-shares[own], own))
                blocks.append(f"New in {printable(column)}: {some_of(list(map(quote, new)), 5)}.")
        if self.groups:
            drifted = [
                [", ".join(map(shown_name, k)), *_cells(c, own)]
                for k, c, own in self.flat()
                if k and own.drifted
            ]
            blocks.append(self._about_groups(len(drifted)))
            if drifted:
                blocks.append(
                    aligned([["group", *header], *drifted[:MOST_PRINTED]], text_columns=3)
                )
        if self.left_out:
            reasons = (f"{printable(name)} ({why})" for name, why in self.left_out.items())
            blocks.append(f"Left out: {', '.join(reasons)}.")
        return "\n\n".join(blocks)

    def _about_groups(self, drifted: int) -> str:
        untested = [", ".join(map(shown_name, key)) for key in self.untested_groups]
        text = f"Groups tested: {len(self.groups) - len(untested):,}. Drifted columns: {drifted:,}."
        if drifted > MOST_PRINTED:
            text += f" The first {MOST_PRINTED} follow, and --csv lists all."
        return text + f"\nNot tested, since one side lacks them: {some_of(untested)}." * bool(
            untested
        )

    def _tested(self, sides: list[Any]) -> Tested:
        before, now = (own.columns(side) for own, side in zip(self._samples, sides, strict=True))
        drifts = {name: drift_between(own, now[name]) for name, own in before.items()}
        reference_rows, rows = (side.count + side.skipped for side in sides)
        drifted = {name: (before[name], now[name]) for name, own in drifts.items() if own.drifted}
        return Tested(reference_rows, rows, drifts, drifted)


def drift_fields(drift: Drift) -> Summary:
    return drift._asdict() | {"missing": drift.missing, "reasons": drift.reasons}


def _summary(tested: Tested) -> Summary:
    drifts = {column: drift_fields(drift) for column, drift in tested.drifts.items()}
    return {"count": tested.rows, "reference_count": tested.reference_rows, "drift": drifts}


def _cells(column: str, drift: Drift) -> list[str]:
    ks = "" if math.isnan(drift.ks) else f"{drift.ks:.3f}"
    shares = (formatted(share, ".1%") for share in (drift.unseen, *drift.missing))
    return [column, verdict_of(drift), formatted(drift.psi, ".3f"), ks, *shares]
