"""The sections that a watcher's page has beside those of any report."""

import datetime as dt
import time
from collections.abc import Iterator

from streammetrics.reports import wording
from streammetrics.reports.details import listed, table_of
from streammetrics.reports.history_form import fields_of
from streammetrics.reports.layout import Card, Cell, Column, Form, Section, Table
from streammetrics.reports.page import comparison_section
from streammetrics.reports.references import about_rolled_up
from streammetrics.reports.score_tables import score_table
from streammetrics.reports.shifts import drift_section, estimates_section
from streammetrics.reports.survey import Survey
from streammetrics.values.display import printable
from streammetrics.watch import facts
from streammetrics.watch.live import Live, Shifts, Showing
from streammetrics.watch.status import Status
from streammetrics.watch.watcher import Watcher


def status_section(
    watcher: Watcher, status: Status, live: Live, showing: Showing
) -> Iterator[Section]:
    problems, vitals, now = status.problems(live), watcher.vitals, time.time()

    def ago(then: float | None) -> str:
        return "none in this run" if then is None else f"{wording.duration(round(now - then))} ago"

    cards = [
        Card("now", f"{dt.datetime.fromtimestamp(now, dt.UTC):%Y-%m-%d %H:%M:%S} UTC"),
        Card("last event", ago(watcher.last_event)),
        Card("last label", ago(vitals.last_label)),
        Card("last checkpoint", ago(vitals.saved_at)),
    ]
    length, step = map(wording.duration, watcher.monitor.window_settings)
    lag = f", and ends {wording.duration(watcher.monitor.lag)} back" * bool(watcher.monitor.lag)
    yield Section(
        "Status",
        findings=[f"{wording.counted(len(problems), 'problem')}:" if problems else "All is well."],
        items=[*map(printable, problems), *showing.cautions],
        cards=cards,
        tables=[Table([], [], note=f"The window is {length} long, moves by {step}{lag}.")],
        style="unwell" if problems else "well",
    )


def beside_scores(live: Live, showing: Showing) -> Iterator[Section | None]:
    yield _drift("Drift of features", live.features)
    yield _drift("Drift of predictions", live.predictions)
    if (estimates := live.estimates()) is not None:
        yield estimates_section(estimates, bool(showing.by))
    if live.comparison is not None:
        yield _challengers(Survey(live.comparison), live.shown.accumulator.count, showing)


def last_sections(watcher: Watcher) -> Iterator[Section]:
    if (archive := watcher.monitor.archive) and archive.target:
        form = Form(fields_of({"every": [archive.target.layout.every]}, archive.target.layout))
        yield Section("Earlier periods", f"The history keeps {archive.target.layout}.", form=form)
    counts = facts.accounts(watcher).items()
    rows = [[Cell(name), Cell(f"{n:,}", n), Cell(facts.MEANINGS[name])] for name, n in counts]
    tables = [Table([Column("name", False), Column("value"), Column("meaning", False)], rows)]
    if problems := facts.problems(watcher):
        tables.append(table_of("The latest problems", listed(problems, "problem")))
    yield Section("Counters", "These count from the state's first line.", tables=tables)


def _drift(name: str, shifts: Shifts | None) -> Section | None:
    if not (shifts and shifts.drifts):
        return None
    untested, note = shifts.reference.untested(shifts.survey), about_rolled_up(shifts.rolled_up)
    return drift_section(shifts.drifts, untested, note)._replace(name=name)


def _challengers(survey: Survey, all_rows: int, showing: Showing) -> Section:
    rows = (
        f"{survey.accumulator.count:,} of the window's {all_rows:,} rows have every model's score."
    )
    if (section := comparison_section(survey)) is None:
        return Section("Challengers", rows)
    tables = list(section.tables)
    if survey.by_segment:
        tables.append(
            score_table(showing.by, survey.by_segment, survey.overall, survey.confidence, {})
        )
    return section._replace(name="Challengers", lead=f"{section.lead} {rows}", tables=tables)
