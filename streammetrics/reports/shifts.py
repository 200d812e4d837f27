"""The sections that need a reference: drift, and estimates for rows without labels."""

from collections.abc import Iterator
from typing import Any

from streammetrics.core.accumulator import Accumulator
from streammetrics.core.structure import layers_of, readings
from streammetrics.decisions.drift import Drift, drifts
from streammetrics.decisions.estimate import estimate
from streammetrics.errors import SettingError
from streammetrics.metrics.curves import ROCCurve
from streammetrics.metrics.ranking import ROCAUC
from streammetrics.metrics.values import Categories, Distribution
from streammetrics.reports import wording
from streammetrics.reports.charts import charts_of
from streammetrics.reports.layout import MOST_ROWS, Card, Cell, Column, Section, Table, left_out
from streammetrics.reports.panels import Panel
from streammetrics.reports.survey import Survey
from streammetrics.wrappers.composite import levels_of

MOST_DRIFT_CHARTS = 6
_ALL = "(all rows)"
_DRIFT_COLUMNS = "PSI", "KS", "Jensen-Shannon", "Wasserstein", "unseen", "p"


def reference_sections(now: Survey, reference: Accumulator, metric: Any) -> Iterator[Section]:
    then, members = Survey(reference), [r.plain for r in readings(layers_of(reference)[-1])]
    curve = next((member for member in members if isinstance(member, ROCCurve)), None)
    if curve is not None and metric is None:
        metric = ROCAUC(from_logits=curve.from_logits, pos_label=curve.pos_label)
    if curve is None or any(isinstance(member, Distribution | Categories) for member in members):
        try:
            yield _drift_section(now, then)
        except SettingError as error:
            if curve is None:
                raise
            yield Section("Drift", f"Drift is not tested: {error}")
    if metric is not None:
        yield _estimates_section(now, then, metric)


def _drift_section(now: Survey, then: Survey) -> Section:
    overall = list(drifts(then.whole, now.whole))
    found = list(overall)
    if now.segments is not None and then.segments is not None:
        found += drifts(then.segments, now.segments)
    for each in (overall, found):
        each.sort(key=lambda item: not item[1].drifted)
    columns = [Column("values", False), Column("segment", False), *map(Column, _DRIFT_COLUMNS)]
    rows = [_drift_cells(*item) for item in found[:MOST_ROWS]]
    panels = [Panel(wording.name_of(path.items()), each.plot, 3.2) for path, each in overall]
    drifted = sum(each.drifted for _, each in found)
    return Section(
        "Drift",
        f"{drifted or 'None'} of {wording.counted(len(found), 'sample')} drifted from the "
        "reference: a PSI above 0.1 by more than chance explains. Each is tested by itself.",
        charts=charts_of(panels[:MOST_DRIFT_CHARTS]),
        tables=[Table(columns, rows, note=left_out(len(rows), len(found), "rows"))],
    )


def _drift_cells(path: dict[str, Any], drift: Drift) -> list[Cell]:
    psi, *others = (Cell(wording.number(value), value) for value in drift[:-1])
    psi = psi._replace(style="worse", badge="drifted") if drift.drifted else psi
    segment = wording.group_name(path["group"]) if "group" in path else _ALL
    return [Cell(wording.name_of(path.items(), "group")), Cell(segment), psi, *others]


def _estimates_section(now: Survey, then: Survey, metric: Any) -> Section:
    overall = _flat(estimate(metric, then.whole, now.whole), now.whole, metric)
    cards = [
        Card(wording.name_of(path.items()), wording.number(value), is_estimate=True)
        for path, value in overall
    ]
    tables = []
    if now.segments is not None:
        reference = then.whole if then.segments is None else then.segments
        found = _flat(estimate(metric, reference, now.segments), now.segments, metric)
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


def _flat(nested: Any, current: Accumulator, metric: Any) -> list[tuple[dict[str, Any], float]]:
    found = [({"metric": metric.name}, nested)]
    for level in [name for name in levels_of(current) if name != "metric"] + levels_of(metric):
        found = [(path | {level: key}, own) for path, each in found for key, own in each.items()]
    return found
