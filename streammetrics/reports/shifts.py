"""The sections that need a reference: drift, and estimates for rows without labels."""

import math
from collections.abc import Iterator
from typing import Any

from streammetrics.decisions.drift import Drift, verdict_of
from streammetrics.errors import SettingError
from streammetrics.reports import wording
from streammetrics.reports.charts import charts_of
from streammetrics.reports.layout import MOST_ROWS, Card, Cell, Column, Section, Table, left_out
from streammetrics.reports.panels import Panel
from streammetrics.reports.references import Reference, Untested, about_rolled_up
from streammetrics.reports.survey import Survey

MOST_DRIFT_CHARTS = 6
_ALL = "(all rows)"
_DRIFT_COLUMNS = "PSI", "KS", "Jensen-Shannon", "Wasserstein", "unseen", "p"


def reference_sections(now: Survey, reference: Reference, metric: Any) -> Iterator[Section]:
    if reference.has_values:
        try:
            rolled_up = about_rolled_up(reference.rolled_up(now))
            yield drift_section(reference.drifts(now), reference.untested(now), rolled_up)
        except SettingError as error:
            if reference.curve is None:
                raise
            yield Section("Drift", f"Drift is not tested: {error}")
    if (metric := reference.default_metric if metric is None else metric) is not None:
        yield estimates_section(reference.estimates(metric, now), now.segments is not None)


def drift_panels(found: list[tuple[dict[str, Any], Drift]]) -> list[Panel]:
    """Of all rows, and of a segment where only that drifted. Those that drifted come first."""
    shown: dict[str, tuple[dict[str, Any], Drift]] = {}
    for path, each in sorted(found, key=lambda item: not item[1].drifted):
        shown.setdefault(wording.name_of(path.items(), "group"), (path, each))
    panels = (Panel(wording.name_of(path.items()), each.plot, 3.2) for path, each in shown.values())
    return list(panels)[:MOST_DRIFT_CHARTS]


def drift_section(
    found: list[tuple[dict[str, Any], Drift]], untested: Untested, note: str = ""
) -> Section:
    found = sorted(found, key=lambda item: not item[1].drifted)
    columns = [Column("values", False), Column("segment", False), *map(Column, _DRIFT_COLUMNS)]
    columns += [Column("missing", note="before, now"), Column("verdict", False)]
    rows = [_drift_cells(*item) for item in found[:MOST_ROWS]]
    drifted = sum(each.drifted for _, each in found)
    tested = sum(not math.isnan(each.p_value) for _, each in found)
    lead = (
        f"{drifted or 'None'} of {wording.counted(tested, 'tested sample')} drifted from the "
        "reference by more than chance explains: in its distribution (a PSI above 0.1), its tails, "
        "unseen categories or missing values. Each is tested by itself."
        if tested
        else "Nothing was tested, since the reference or the sample has no rows."
    )
    return Section(
        "Drift",
        lead + f" {untested}." * bool(untested.segments) + f" {note}".rstrip(),
        charts=charts_of(drift_panels(found)),
        tables=[Table(columns, rows, note=left_out(len(rows), len(found), "rows"))],
    )


def _drift_cells(path: dict[str, Any], drift: Drift) -> list[Cell]:
    psi, *others = (Cell(wording.number(value), value) for value in drift[:-1])
    psi = psi._replace(style="worse", badge="drifted") if drift.drifted else psi
    segment = wording.group_name(path["group"]) if "group" in path else _ALL
    missing = Cell(", ".join(map(wording.number, drift.missing)), drift.missing[1])
    name = Cell(wording.name_of(path.items(), "group"))
    return [name, Cell(segment), psi, *others, missing, Cell(verdict_of(drift))]


def estimates_section(estimates: list[tuple[dict[str, Any], float]], has_segments: bool) -> Section:
    cards = [
        Card(wording.name_of(path.items()), wording.number(value), is_estimate=True)
        for path, value in estimates
        if "group" not in path
    ]
    tables = []
    if has_segments:
        found = [(path, value) for path, value in estimates if "group" in path]
        rows = [
            [
                Cell(wording.group_name(path["group"])),
                Cell(wording.name_of(path.items(), "group")),
                Cell(wording.number(value), value, badge="estimate"),
            ]
            for path, value in found[:MOST_ROWS]
        ]
        columns = [Column("segment", False), Column("metric", False), Column("estimate")]
        tables.append(Table(columns, rows, note=left_out(len(rows), len(found), "rows")))
    lead = (
        "These are estimated from scores alone, and not measured. They assume that a score means "
        "what it meant in the reference, so they have neither intervals nor bounds."
    )
    return Section("Estimates", lead, cards, tables=tables)
