"""Tables with a row for each segment or period, and a column for each number."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from streammetrics.metrics.differences import Difference
from streammetrics.plots.axes import percent
from streammetrics.reports import wording
from streammetrics.reports.layout import MOST_ROWS, Bar, Cell, Column, Table, left_out
from streammetrics.reports.scores import Row, Score, Series
from streammetrics.values.period_names import key_parts

MOST_SERIES, MOST_WITH_BARS = 12, 2
_BLANK = Cell("", math.nan)


class Flag(NamedTuple):
    """A number that is worse than some baseline."""

    baseline: float
    badge: str
    style: str


Flags = Mapping[tuple[Any, Series], Flag]


def score_table(
    names: Sequence[str], rows: dict[Any, Row], overall: Row, confidence: float, flags: Flags
) -> Table:
    shown = dict(list(rows.items())[:MOST_ROWS])
    known = list(dict.fromkeys(name for row in (overall, *shown.values()) for name in row.scores))
    flagged = {series for _, series in flags}
    kept = set(sorted(known, key=lambda series: series not in flagged)[:MOST_SERIES])
    chosen = [series for series in known if series in kept]
    columns = [*(Column(name, is_number=False) for name in names), Column("rows")]
    body = [[*_key_cells(group), Cell(f"{row.rows:,}", row.rows)] for group, row in shown.items()]
    interval = f"with {percent(confidence)} interval"
    has_room = len(chosen) <= MOST_WITH_BARS and not any("model" in dict(s) for s in chosen)
    for series in chosen:
        scores = {group: row.scores.get(series) for group, row in shown.items()}
        present = [score for score in scores.values() if score]
        has_differences = any(score.difference for score in present)
        bars = _bars(scores if has_room else {}, overall.scores.get(series))
        note = interval if any(score.interval for score in present) else ""
        columns.append(Column(wording.name_of(series), note=note, has_bars=bool(bars)))
        for cells, (group, score) in zip(body, scores.items(), strict=True):
            flag = flags.get((group, series))
            cells.append(_score_cell(score, bars.get(group), flag) if score else _BLANK)
        if has_differences:
            columns.append(Column("difference", note=interval))
            for cells, score in zip(body, scores.values(), strict=True):
                cells.append(difference_cell(score) if score else _BLANK)
    note = left_out(len(shown), len(rows), "rows")
    return Table(columns, body, note=note + left_out(len(chosen), len(known), "numbers"))


def _key_cells(group: Any) -> list[Cell]:
    return [
        Cell(wording.text(key), int(key) if isinstance(key, int) else None)
        for key in key_parts(group)
    ]


def _score_cell(score: Score, bar: Bar | None, flag: Flag | None) -> Cell:
    notes = [wording.span(score.interval)] if score.interval else []
    tip = f"bounds {wording.bounds(score.bounds)}" if score.bounds else ""
    if score.bounds and wording.number(score.bounds[0]) != wording.number(score.bounds[1]):
        notes, tip = (notes, tip) if score.interval else ([tip], "")
    cell = Cell(wording.number(score.value), score.value, notes, bar=bar, tip=tip)
    if flag is None:
        return cell
    tip = f"baseline {wording.number(flag.baseline)}" + f", {tip}" * bool(tip)
    return cell._replace(style=flag.style, badge=flag.badge, tip=tip)


def difference_cell(score: Score) -> Cell:
    if (difference := score.difference) is None:
        return _BLANK
    value, low, high, _ = difference
    notes = [] if math.isnan(low + high) else [wording.span((low, high), "+")]
    verdict = verdict_of(difference, score.higher_is_better)
    return Cell(wording.number(value, "+"), value, notes, verdict, verdict)


def verdict_of(difference: Difference, higher_is_better: bool | None) -> str:
    if not (difference.low > 0 or difference.high < 0):
        return ""
    if higher_is_better is None:
        return "higher" if difference.low > 0 else "lower"
    return "better" if (difference.low > 0) == higher_is_better else "worse"


def _bars(scores: dict[Any, Score | None], overall: Score | None) -> dict[Any, Bar]:
    """Each score's place on one scale for its column."""
    spans = {
        group: (score.value, *(score.interval or (score.value, score.value)))
        for group, score in scores.items()
        if score and math.isfinite(score.value)
    }
    ends = [end for span in spans.values() for end in span if math.isfinite(end)]
    least, width = min(ends, default=0), max(ends, default=0) - min(ends, default=0)
    if not 0 < width < math.inf:
        return {}

    def place(value: float) -> float:
        return round(4 + 92 * min(max((value - least) / width, 0), 1), 1)

    guide = place(overall.value) if overall and 0 <= overall.value - least <= width else None
    return {
        group: Bar(place(value), place(low), place(high), guide)
        for group, (value, low, high) in spans.items()
    }
