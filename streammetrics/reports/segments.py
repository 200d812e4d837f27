"""The section on segments: which are worse, and how each did in each period."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice
from statistics import median
from typing import Any

import numpy as np

from streammetrics.arrays.adapters import Array
from streammetrics.core.accumulator import Accumulator
from streammetrics.decisions.segments import path_of, segment_tests
from streammetrics.decisions.support import base_rate
from streammetrics.errors import SettingError
from streammetrics.reports import wording
from streammetrics.reports.layout import Cell, Column, Section, Table, left_out
from streammetrics.reports.score_tables import Flag, Flags, score_table
from streammetrics.reports.scores import Row, Score, Series, row_of
from streammetrics.reports.survey import Survey
from streammetrics.results.changes import Changes
from streammetrics.results.views import Results
from streammetrics.tables.models import models_of
from streammetrics.values.period_names import key_of, key_parts
from streammetrics.wrappers.parts import regrouped

MOST_GRIDS, MOST_GRID_PERIODS, MOST_GRID_SEGMENTS = 4, 62, 200
_SHADES = 4
_LASTING_SHARE = 1 / 3  # of a segment's gap, in the first and in the last quarter of the periods
_ABOUT_CHANGES = (
    "A segment became worse if it lost against its own past. It is harder if it scores below the "
    "other segments, and always harder if it does so both early and late."
)


def segments_section(
    survey: Survey, names: Sequence[str], before: Accumulator | None, changes: Changes
) -> Section | None:
    if survey.segments is None and before is not None:
        raise SettingError(f"before= compares segments, but {survey.accumulator!r} has none.")
    if survey.of_segments is None or not survey.by_segment:
        return None
    flags, lead = _tested(survey.of_segments, before)
    if changes.found and before is None:
        flags, lead = _with_changes(survey, flags, changes), f"{lead} {_ABOUT_CHANGES}"
    order = dict.fromkeys([*(group for group, _ in flags), *survey.by_segment])
    rows = {group: survey.by_segment[group] for group in order}
    table = score_table(names, rows, survey.overall, survey.confidence, flags)
    _add_base_rates(
        table, [survey.of_segments.groups[own] for own in islice(order, len(table.rows))]
    )
    return Section("Segments", lead, tables=[table, *_grids(survey, names, list(order))])


def _add_base_rates(table: Table, segments: list[Results]) -> None:
    """Many metrics move with the share of positives, though the model is no worse."""
    known = ((base_rate(reading) for reading in own.readings) for own in segments)
    rates = [next((rate for rate in own if rate is not None), math.nan) for own in known]
    if not all(map(math.isnan, rates)):
        table.columns.append(Column("base rate", note="share of positives"))
        for cells, rate in zip(table.rows, rates, strict=True):
            cells.append(Cell("" if math.isnan(rate) else f"{100 * rate:.3g}%", rate))


def _with_changes(survey: Survey, harder: Flags, changes: Changes) -> Flags:
    """The segments that became worse come first."""
    flags = {
        (record["group"], _series(record)): Flag(record["baseline"], "became worse", "worse")
        for explanation in changes.found.values()
        for record in explanation.worse
        if record.get("key") is None
    }
    harder = {place: flag for place, flag in harder.items() if place not in flags}
    periods, changed = list(survey.periods), {group for group, _ in flags}
    ends = periods[: len(periods) // 4], periods[-(len(periods) // 4) :]
    at_ends = [_gaps(survey, harder, set(own), changed) for own in ends] if harder else []
    for (group, series), flag in harder.items():
        gap = flag.baseline - survey.by_segment[group].scores[series].value
        is_lasting = all(own.get((group, series), 0) / gap > _LASTING_SHARE for own in at_ends)
        flags[group, series] = Flag(flag.baseline, "always " * is_lasting + "harder", "harder")
    return flags


def _gaps(
    survey: Survey, places: Flags, periods: set[str], without: set[Any]
) -> dict[tuple[Any, Any], float]:
    """The other segments' median minus each value, in some periods and among some segments."""

    def segment_of(key: tuple[Any, ...]) -> Any:
        segment = key_of(key[1:])
        return segment if key[0] in periods and segment not in without else None

    assert survey.grouped is not None
    values: dict[Any, dict[Any, float]] = {}
    for group, results in Results(regrouped(survey.grouped, segment_of)).groups.items():
        for series, score in row_of(results, values_only=True).scores.items():
            if not math.isnan(score.value):
                values.setdefault(series, {})[group] = score.value
    return {
        (group, series): median(other for name, other in own.items() if name != group) - own[group]
        for group, series in places
        if group in (own := values.get(series, {})) and len(own) > 1
    }


def _tested(segments: Results, before: Accumulator | None) -> tuple[Flags, str]:
    """The numbers that are worse, worst first, and a sentence about them."""
    earlier = None if before is None else Survey(Results(before)).segments or before
    try:
        records = segment_tests(segments.accumulator, segments.readings, earlier)
    except SettingError:
        if before is not None:
            raise
        return {}, _why_untested(segments)
    # Beside "better" than another model, "worse" would be read as against that model.
    word = "harder" if before is None and models_of(segments.accumulator) else "worse"
    flags = {
        (record["group"], _series(record)): Flag(record["baseline"], word, word)
        for record in records
        if record["flagged"]
    }
    tested = {record["group"] for record in records if not math.isnan(record["p_value"])}
    if not tested:
        return {}, _why_untested(segments)
    worse = len({group for group, _ in flags})
    untested = len({record["group"] for record in records} - tested)
    baseline = "the others" if before is None else "before"
    return flags, (
        f"{worse or 'None'} of {wording.counted(len(tested), 'tested segment')} "
        f"{'are' if worse > 1 else 'is'} {word} than {baseline} by more than chance explains."
        + " About one mark in twenty may still be due to chance." * bool(worse)
        + f" {untested:,} could not be tested, for lack of an interval or a baseline."
        * bool(untested)
    )


def _why_untested(segments: Results) -> str:
    rated = [
        row
        for row in segments.rows
        if row.is_number and row.reading.plain.higher_is_better is not None
    ]
    if not rated:
        return "Segments are not tested, since no number here has a better side."
    if any(row.interval or row.reading.jackknife for row in rated):
        return "No segment could be tested: each needs an interval, and a baseline."
    return (
        "Segments are not tested, since no number here has an interval. To test them, score the "
        "rows with --interval, or in Python inside a Jackknife."
    )


def _series(record: dict[str, Any]) -> Series:
    path = path_of(record).items()
    return tuple((level, key) for level, key in path if level not in ("group", "key", "at"))


def _grids(survey: Survey, names: Sequence[str], order: list[Any]) -> Iterator[Table]:
    """For each number, a row for each segment and a column for each period."""
    if survey.grouped is None or not survey.periods:
        return
    periods, segments = list(survey.periods)[-MOST_GRID_PERIODS:], order[:MOST_GRID_SEGMENTS]
    parts = survey.results.groups
    found = [[parts.get((p, *key_parts(s))) for p in periods] for s in segments]
    grid = [
        [Row(0, {}) if part is None else row_of(part, values_only=True) for part in line]
        for line in found
    ]
    columns = [Column(", ".join(names), is_number=False)]
    columns += [Column(period[5:10], note=period[11:] or period[:4]) for period in periods]
    note = (
        "Red is worse than the median cell and blue is better; where neither side is better, red "
        "is higher. Shades are no test, and the values come without intervals or bounds. "
        + left_out(len(periods), len(survey.periods), "periods", "latest")
        + left_out(len(segments), len(order), "segments")
        + left_out(MOST_GRIDS, len(survey.overall.scores), "numbers")
    )
    for series, overall in islice(survey.overall.scores.items(), MOST_GRIDS):
        values = [[row.scores.get(series, Score(math.nan)).value for row in own] for own in grid]
        styles = _shades(np.array(values), overall.higher_is_better)
        body = [
            [Cell(wording.group_name(segment)), *map(_grid_cell, rows, own, shades)]
            for segment, rows, own, shades in zip(segments, grid, values, styles, strict=True)
        ]
        yield Table(
            columns, body, f"{wording.name_of(series)} in each period", note, style="grid periods"
        )
        note = ""


def _shades(values: Array, higher_is_better: bool | None) -> list[list[str]]:
    defined = np.isfinite(values)
    gains = np.where(defined, values - np.median(values[defined]), 0) * (
        1 if higher_is_better else -1
    )
    steps = np.rint(_SHADES * gains / (np.abs(gains).max() or 1)).astype(int).tolist()
    return [[f"blue{n}" if n > 0 else f"red{-n}" if n else "" for n in line] for line in steps]


def _grid_cell(row: Row, value: float, style: str) -> Cell:
    text = wording.number(value) if row.rows else ""
    return Cell(text, value, style=style, tip=wording.counted(row.rows, "row"))
