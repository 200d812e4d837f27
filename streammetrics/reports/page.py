"""The page: its sections in order."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from streammetrics.core.accumulator import Accumulator
from streammetrics.core.structure import has_layer
from streammetrics.decisions.changes import FEWEST_PERIODS
from streammetrics.decisions.phrases import listed
from streammetrics.errors import SettingError
from streammetrics.plots.axes import percent
from streammetrics.reports import wording
from streammetrics.reports.charts import charts_of
from streammetrics.reports.details import as_given, detail_tables, table_of
from streammetrics.reports.filling import drawing, filled, gate_section
from streammetrics.reports.layout import (
    MOST_ROWS,
    Card,
    Cell,
    Column,
    Form,
    Section,
    Table,
    left_out,
)
from streammetrics.reports.panels import (
    MOST_LINES,
    MOST_PANELS,
    curve_panels,
    difference_panels,
    history_panels,
)
from streammetrics.reports.references import Reference
from streammetrics.reports.score_tables import difference_cell, score_table, verdict_of
from streammetrics.reports.scores import Row
from streammetrics.reports.segments import segments_section
from streammetrics.reports.shifts import reference_sections
from streammetrics.reports.survey import Survey
from streammetrics.results.changes import Changes, changes_in
from streammetrics.results.views import Results
from streammetrics.tables.models import models_of
from streammetrics.values.display import printable
from streammetrics.values.period_names import unit_of
from streammetrics.wrappers.time_window import TimeWindow

MOST_CARDS, MOST_WARNINGS, MOST_VERDICTS = 12, 3, 10


class Request(NamedTuple):
    title: str | None = None
    key_names: Sequence[str] | None = None
    reference: Accumulator | None = None
    estimate: Accumulator | None = None
    before: Accumulator | None = None
    facts: Mapping[str, object] | None = None
    cautions: Sequence[str] = ()
    verdict: Sequence[str] | None = None  # a gate's, in lines
    changes: Changes | None = None  # if they are known already
    form: Form | None = None
    first: Iterable[Section | None] = ()  # Generators of these are run while charts can be drawn.
    last: Iterable[Section | None] = ()
    is_live: bool = False
    origin: Mapping[str, str] = {}  # the files and the options that named columns and periods


def render(results: Results, request: Request) -> str:
    survey = Survey(results)
    with drawing() as noted:
        sections = list(
            filter(None, chain(request.first, _sections(survey, request), request.last))
        )
    cautions = list(dict.fromkeys([*results.cautions, *noted]))[:MOST_WARNINGS]
    return filled(
        request.title or _default_title(survey),
        list(_totals(survey, request.origin.get("every"))),
        sections,
        [*map(printable, request.cautions), *cautions],
        description=wording.text(repr(results.accumulator.empty())),
        level=percent(results.confidence),
        origin=request.origin,
        form=request.form,
        is_live=request.is_live,
    )


def _default_title(survey: Survey) -> str:
    name = survey.accumulator.name
    return "Evaluation report" if name == "collection" else f"Report on {name}"


def _totals(survey: Survey, every: str | None) -> Iterator[str]:
    yield wording.counted(survey.accumulator.count, "row")
    if survey.accumulator.skipped:
        yield f"{survey.accumulator.skipped:,} skipped"
    if survey.by_segment:
        yield wording.counted(len(survey.by_segment), "segment")
    if periods := list(survey.periods):
        yield _span(periods, every or (unit_of(periods) if periods[1:] else "period"))
    elif history := survey.history:
        ends = dict.fromkeys([history.moments[0].name, history.moments[-1].name])
        yield f"panes starting {' to '.join(ends)} UTC"


def _span(periods: list[str], unit: str) -> str:
    first, last = (own[:7] if unit == "month" else own for own in (periods[0], periods[-1]))
    if first == last:
        return f"the {unit} of {first}"
    return f"{len(periods):,} {unit}s, from {first} to {'the week of ' * (unit == 'week')}{last}"


def _sections(survey: Survey, request: Request) -> Iterator[Section | None]:
    names = _key_names(survey, request.key_names)
    changes = request.changes or Changes({})
    if request.changes is None and len(survey.periods) >= FEWEST_PERIODS:
        changes = changes_in(survey.accumulator, request.key_names)
    yield gate_section(request.verdict) if request.verdict else None
    if changes.found:
        yield Section("What changed", findings=changes.paragraphs())
    yield comparison_section(survey)
    yield _headline(survey)
    if request.facts:
        yield Section("Facts", tables=[table_of("", as_given(request.facts, "name"))])
    yield _history(survey, names[0] if survey.periods else "pane (UTC)")
    yield segments_section(survey, names[bool(survey.periods) :], request.before, changes)
    if request.reference is not None:
        yield from reference_sections(survey, Reference(request.reference), request.estimate)
    if panels := curve_panels(survey, both_curves=True):
        yield Section("Curves and matrices", charts=charts_of(panels, "square"))
    if tables := list(detail_tables(survey.whole, set(survey.overall.scores))):
        yield Section("Details", tables=tables)


def _key_names(survey: Survey, given: Sequence[str] | None) -> list[str]:
    if given and survey.key_count not in (0, len(given)):
        raise SettingError(
            f"key_names has {wording.counted(len(given), 'name')}, but each group has "
            f"{wording.counted(survey.key_count, 'key')}. Give a name for each, any period's first."
        )
    others = survey.key_count - bool(survey.periods)
    numbered = ["group"] if others == 1 else [f"key {n + 1}" for n in range(others)]
    return list(map(wording.text, given or ["period"] * bool(survey.periods) + numbered))


def _headline(survey: Survey) -> Section | None:
    if not survey.accumulator.count:
        is_window = has_layer(survey.accumulator, TimeWindow)
        return Section("Results", f"There are no rows {'in the window' if is_window else 'yet'}.")
    scores = survey.overall.scores
    cards = [
        Card(
            wording.name_of(series),
            wording.number(score.value),
            wording.span(score.interval) if score.interval else "",
            wording.bounds(score.bounds) if score.bounds else "",
        )
        for series, score in list(scores.items())[:MOST_ROWS]
    ]
    if len(cards) <= MOST_CARDS:
        return Section("Results", cards=cards) if cards else None
    interval = f"{percent(survey.confidence)} interval"
    columns = [Column("metric", False), Column("value"), Column(interval), Column("bounds")]
    rows = [
        [Cell(card.name), Cell(card.value, score.value), Cell(card.interval), Cell(card.bounds)]
        for card, score in zip(cards, scores.values(), strict=False)
    ]
    table = Table(columns, rows, note=left_out(len(rows), len(scores), "numbers"))
    return Section("Results", tables=[table])


def comparison_section(survey: Survey) -> Section | None:
    if not (models := models_of(survey.accumulator)) or not survey.accumulator.count:
        return None
    first, level = wording.text(models[0]), percent(survey.confidence)
    columns = [Column("metric", False), Column("model", False), Column("value")]
    columns += [Column(f"minus {first}", note=f"with {level} interval"), Column("p")]
    rows = [
        [
            Cell(wording.name_of(series, "model")),
            Cell(wording.text(dict(series)["model"])),
            Cell(wording.number(score.value), score.value),
            difference_cell(score),
            Cell("undefined" if math.isnan(p := score.difference.p_value) else f"{p:.2g}", p),
        ]
        for series, score in survey.overall.scores.items()
        if score.difference
    ]
    lead = (
        f"Each model is tested against {first} on the same rows. Judge by the interval of the "
        "difference: the models' own intervals may overlap although one is clearly better."
    )
    charts = charts_of(difference_panels(survey))
    shown = rows[:MOST_ROWS]
    table = Table(columns, shown, note=left_out(len(shown), len(rows), "differences"))
    verdicts = list(islice(_verdicts(survey, first), MOST_VERDICTS))
    return Section("Comparison", lead, charts=charts, tables=[table], findings=verdicts)


def _verdicts(survey: Survey, first: str) -> Iterator[str]:
    """A sentence or two for each other model."""
    found: dict[str, dict[str, list[str]]] = {}
    for series, score in survey.overall.scores.items():
        if score.difference:
            by_verdict = found.setdefault(wording.text(dict(series)["model"]), {})
            names = by_verdict.setdefault(verdict_of(score.difference, score.higher_is_better), [])
            names.append(wording.name_of(series, "model"))
    for model, by_verdict in found.items():
        undecided = by_verdict.pop("", [])
        parts = [f"{word} than {first} in {listed(own)}" for word, own in by_verdict.items()]
        if not parts:
            yield f"No difference was shown between {model} and {first}."
        else:
            rest = f" No difference was shown in {listed(undecided)}." if undecided else ""
            yield f"{model} is {', and '.join(parts)}.{rest}"


def _history(survey: Survey, time_name: str) -> Section | None:
    if (history := survey.history) is None:
        return None
    rows: dict[Any, Row] = {moment.name: moment.row for moment in history.moments}
    panels = history_panels(survey)
    scores = [score for row in rows.values() for score in row.scores.values()]
    lead = left_out(len(rows), history.total, "periods", "latest")
    if any(score.interval for score in scores):
        lead += f"Bands are {percent(survey.confidence)} confidence intervals. "
    if len(survey.overall.scores) > MOST_LINES:
        lead += f"At most {MOST_PANELS} metrics are drawn, with {MOST_LINES} lines each."
    table = score_table([time_name], rows, survey.overall, survey.confidence, {})
    table = table._replace(title="As a table", is_folded=bool(panels))
    charts = charts_of(panels, "wide" if len(panels) == 1 else "half")
    return Section("History", lead, charts=charts, tables=[table])
