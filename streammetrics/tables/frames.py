"""Scoring frames in memory."""

from collections.abc import Iterable
from typing import Any

from streammetrics.arrays.adapters import is_from
from streammetrics.tables.columns import KEY_ARGUMENTS, Request
from streammetrics.tables.findings import Findings
from streammetrics.tables.nested import find_fields, pick_all
from streammetrics.tables.scoring import Place, Scored, Scorer
from streammetrics.tables.streams import count_rows, named_columns
from streammetrics.tables.temporal import as_periods, period_frequency


def place_in_memory(row: int | None) -> str:
    return "" if row is None else f"row {row}, "


def shifted(place: Place, first_row: int) -> Place:
    return lambda row: place(None if row is None else first_row + row)


def score_frames(
    frames: Iterable[Any], request: Request, findings: Findings, place: Place = place_in_memory
) -> Scored:
    scorer, first_row = Scorer(request, findings), 0
    for frame in frames:
        columns, rows = columns_of(frame, request)
        scorer.add(columns, shifted(place, first_row))
        first_row += rows
    scorer.end_table(place)
    return scorer.scored


def columns_of(frame: Any, request: Request, where: str = "") -> tuple[dict[str, list[Any]], int]:
    """Each argument's columns, and their length."""
    named = named_columns(frame) or []
    found = find_fields(request.names, [name for name, _ in named], where)
    rows = count_rows(dict(named[position] for position, _ in found.values()))
    picked = pick_all(request.names, named, where)
    is_arrow = is_from(frame, "pyarrow", "Table", "RecordBatch")

    def column(argument: str, name: Any) -> Any:
        may_be_periods = is_arrow and argument in ("time", *KEY_ARGUMENTS)
        position = found[name].position
        if may_be_periods and (frequency := period_frequency(frame.schema.field(position))):
            return as_periods(picked[name], frequency)
        return picked[name]

    return {
        argument: [column(argument, name) for name in names]
        for argument, names in request.arguments.items()
    }, rows
