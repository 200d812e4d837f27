"""The page of `streammetrics drift`."""

from collections.abc import Mapping, Sequence
from typing import Any

from streammetrics.decisions.drift import Drift
from streammetrics.reports import wording
from streammetrics.reports.details import table_of
from streammetrics.reports.filling import drawing, filled, gate_section
from streammetrics.reports.layout import Section
from streammetrics.reports.references import Untested
from streammetrics.reports.shifts import drift_section
from streammetrics.results.drift import ColumnDrift


def with_paths(found: ColumnDrift) -> list[tuple[dict[str, Any], Drift]]:
    return [
        ({"metric": column} | ({"group": ", ".join(key)} if key else {}), drift)
        for key, column, drift in found.flat()
    ]


def render_drift(
    found: ColumnDrift, title: str | None, verdict: Sequence[str] | None, origin: Mapping[str, str]
) -> str:
    untested = Untested(len(found.untested_groups), "one side lacks them")
    with drawing() as cautions:
        sections = [gate_section(verdict)] if verdict else []
        sections.append(drift_section(with_paths(found), untested))
    if found.left_out:
        reasons = [{"column": name, "reason": why} for name, why in found.left_out.items()]
        lead = "These columns were not tested. To test one that both sides have, use --column."
        sections.append(Section("Left out", lead, tables=[table_of("", reasons)]))
    totals = [wording.counted(found.overall.rows, "row")]
    totals.append(f"{found.overall.reference_rows:,} in the reference")
    totals += [wording.counted(len(found.groups), "segment")] if found.groups else []
    return filled(title or "Drift report", totals, sections, cautions, origin=origin)
