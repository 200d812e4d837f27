"""The section on segments: which are worse, and how each did in each period."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np

from streammetrics.arrays.adapters import Array
from streammetrics.core.accumulator import Accumulator
from streammetrics.decisions.segments import path_of, segment_tests
from streammetrics.errors import SettingError
from streammetrics.reports import wording
from streammetrics.reports.layout import Cell, Column, Section, Table, left_out
from streammetrics.reports.score_tables import Flags, key_cells, score_table
from streammetrics.reports.scores import Row, Score, row_of
from streammetrics.reports.survey import Survey
from streammetrics.results.views import Results

MOST_GRIDS, MOST_GRID_PERIODS, MOST_GRID_SEGMENTS = 4, 62, 200
_SHADES = 4


def segments_section(
    survey: Survey, names: Sequence[str], before: Accumulator | None
) -> Section | None:
    if survey.segments is None and before is not None:
        raise SettingError(f"before= compares segments, but {survey.accumulator!r} has none.")
    if survey.of_segments is None or not survey.by_segment:
        return None
    flags, lead = _tested(survey.of_segments, before)
    order = dict.fromkeys([*(group for group, _ in flags), *survey.by_segment])
    rows = {group: survey.by_segment[group] for group in order}
    table = score_table(names, rows, survey.overall, survey.confidence, flags)
    return Section("Segments", lead, tables=[table, *_grids(survey, names, list(order))])


def _tested(segments: Results, before: Accumulator | None) -> tuple[Flags, str]:
    """The numbers that are worse, worst first, and a sentence about them."""
    earlier = None if before is None else Survey(Results(before)).segments or before
    try:
        records = segment_tests(segments.accumulator, segments.readings, earlier)
    except SettingError:
        if before is not None:
            raise
        return (
            {},
            "Segments are not tested, since no number here has both an interval and a better side.",
        )
    flags = {
        (record["group"], _series(record)): record["baseline"]
        for record in records
        if record["flagged"]
    }
    tested = {record["group"] for record in records if not math.isnan(record["p_value"])}
    if not tested:
        return {}, "No segment could be tested: each needs an interval, and a baseline."
    worse = len({group for group, _ in flags})
    untested = len({record["group"] for record in records} - tested)
    baseline = "the others" if before is None else "before"
    return flags, (
        f"{worse or 'None'} of {wording.counted(len(tested), 'tested segment')} "
        f"{'are' if worse > 1 else 'is'} worse than {baseline} by more than chance explains."
        + " About one mark in twenty may still be due to chance." * bool(worse)
        + f" {untested:,} could not be tested, for lack of an interval or a baseline."
        * bool(untested)
    )


def _series(record: dict[str, Any]) -> tuple[tuple[str, Any], ...]:
    return tuple((level, key) for level, key in path_of(record).items() if level != "group")


def _grids(survey: Survey, names: Sequence[str], order: list[Any]) -> Iterator[Table]:
    """For each number, a row for each segment and a column for each period."""
    if survey.grouped is None or not survey.periods:
        return
    periods, segments = list(survey.periods)[-MOST_GRID_PERIODS:], order[:MOST_GRID_SEGMENTS]
    parts = survey.results.groups
    found = [[parts.get((p, *wording.key_parts(s))) for p in periods] for s in segments]
    grid = [
        [Row(0, {}) if part is None else row_of(part, values_only=True) for part in line]
        for line in found
    ]
    columns = [Column(name, is_number=False) for name in names]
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
            [*key_cells(segment), *map(_grid_cell, rows, own, shades)]
            for segment, rows, own, shades in zip(segments, grid, values, styles, strict=True)
        ]
        yield Table(columns, body, f"{wording.name_of(series)} in each period", note, style="grid")
        note = ""


def _shades(values: Array, higher_is_better: bool | None) -> list[list[str]]:
    defined = np.isfinite(values)
    gains = np.where(defined, values - np.median(values[defined]), 0) * (
        1 if higher_is_better else -1
    )
    steps = np.rint(_SHADES * gains / (np.abs(gains).max() or 1)).astype(int).tolist()
    return [[f"good{n}" if n > 0 else f"bad{-n}" if n else "" for n in line] for line in steps]


def _grid_cell(row: Row, value: float, style: str) -> Cell:
    text = wording.number(value) if row.rows else ""
    return Cell(text, value, style=style, tip=wording.counted(row.rows, "row"))
