"""A summary as tables for people."""

import dataclasses
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from streammetrics.metrics.curves import PRPoints, ROCPoints
from streammetrics.plots.axes import percent
from streammetrics.results.summary import Summary, bounds_matter, entries, title
from streammetrics.values.display import aligned, printable, shown_name

_ALL, MEAN = "(all)", "(mean)"


def as_table(summary: Summary, period_keys: Sequence[str]) -> str:
    """With periods, each of a group's keys has a column, and `period_keys` are their headings."""
    skipped = f", {summary['skipped']:,} skipped" if summary["skipped"] else ""
    heading = f"{summary['count']:,} row{'s' * (summary['count'] != 1)}{skipped}"
    columns, parts = _parts(summary, period_keys)
    table = _comparison if "differences" in summary else _results
    return "\n\n".join([heading, *table(summary, columns, parts), *_about_text(summary)])


Parts = list[tuple[list[Any], Summary]]  # each group's cells and summary, and last those of all


def _parts(summary: Summary, period_keys: Sequence[str]) -> tuple[list[str], Parts]:
    """Also the headings of the groups' cells."""
    if "groups" not in summary:
        return [], [([], summary)]
    groups = summary["groups"]
    totals = [(_ALL, summary), *([(MEAN, summary["mean"])] if "mean" in summary else [])]
    if period_keys and all(len(name.keys) == len(period_keys) for name in groups):
        parts: Parts = [(list(map(shown_name, name.keys)), part) for name, part in groups.items()]
        parts += [([name, *[""] * (len(period_keys) - 1)], part) for name, part in totals]
        return list(period_keys), parts
    return ["group"], [([shown_name(name)], part) for name, part in [*groups.items(), *totals]]


def _results(summary: Summary, columns: list[str], parts: Parts) -> Iterator[str]:
    scores = [_scores(part, {}) for _, part in parts]
    interval = [_interval_heading(summary)] if "intervals" in summary else []
    if columns:
        paths = list(dict.fromkeys(path for own in scores[::-1] for path in own))
        blank = [""] * (1 + len(interval))
        rows = [
            [*cells, f"{part['count']:,}", *(text for p in paths for text in own.get(p, blank))]
            for (cells, part), own in zip(parts, scores, strict=True)
        ]
        header = [*columns, "rows", *(text for path in paths for text in (title(path), *interval))]
        yield aligned([header, *rows], text_columns=len(columns))
    elif rows := [[title(path), *cells] for path, cells in scores[0].items()]:
        yield aligned([["metric", "value", *interval], *rows] if interval else rows, text_columns=3)
    for cells, part in parts:
        for path, result in entries(part["results"]).items():
            if not isinstance(result, float):
                name = ", ".join(filter(None, map(str, [title(path), *cells])))
                yield f"{printable(name)}\n{_block(result)}"


def _comparison(summary: Summary, columns: list[str], parts: Parts) -> Iterator[str]:
    interval = _interval_heading(summary)
    own_interval = [interval] if "intervals" in summary else []
    header = ["value", *own_interval, f"minus {summary['baseline']}", interval, "p"]
    rows = [
        [*cells, *row[:2], *([f"{part['count']:,}"] if columns else []), *row[2:]]
        for cells, part in parts
        for row in _model_rows(part)
    ]
    header = [*columns, "metric", "model", *(["rows"] if columns else []), *header]
    yield aligned([header, *rows], text_columns=len(columns) + 2)


def _model_rows(summary: Summary) -> Iterator[list[str]]:
    kinds = summary.keys() & {"results", "bounds", "thresholds", "intervals"}
    differences = {
        model: entries(summary["differences"].get(model)) for model in summary["results"]
    }
    spans = {path: found[1:3] for own in differences.values() for path, found in own.items()}
    scores = {
        model: _scores({kind: summary[kind].get(model) for kind in kinds}, spans)
        for model in differences
    }
    undefined = ["undefined"] * (2 if "intervals" in summary else 1)
    for path in dict.fromkeys(path for own in scores.values() for path in own):
        for model, own in scores.items():
            cells = _difference_cells(differences[model].get(path))
            yield [title(path), model, *own.get(path, undefined), *cells]


def _difference_cells(difference: Any) -> list[str]:
    if difference is None:
        return ["", "", ""]
    value, low, high, p_value = difference
    return [formatted(value, "+.4g"), _span((low, high), "+.4g"), formatted(p_value, ".2g")]


def _scores(summary: Summary, other_spans: Mapping[Any, Any]) -> dict[tuple[Any, ...], list[str]]:
    """Each number's cell by its path, and its interval's if they were asked for.

    `other_spans` are intervals that stand beside the numbers that have none of their own.
    """
    ends, spans, cuts = (entries(summary.get(own)) for own in ("bounds", "intervals", "thresholds"))
    beside = {**other_spans, **spans}
    ends = {path: own for path, own in ends.items() if bounds_matter(own, beside.get(path))}
    return {
        path: [_number(result, ends.get(path)) + _at_threshold(cuts.get(path))]
        + ([_span(spans.get(path), _digits(spans.get(path)))] if "intervals" in summary else [])
        for path, result in entries(summary["results"]).items()
        if isinstance(result, float)
    }


def _interval_heading(summary: Summary) -> str:
    return f"{percent(summary['confidence'])} interval"


def _digits(interval: Any) -> str:
    """A format with enough digits to tell the ends apart."""
    low, high = interval or (0, 0)
    needed = (
        digits for digits in range(4, 18) if f"{low:.{digits - 1}g}" != f"{high:.{digits - 1}g}"
    )
    return f".{next(needed, 4)}g"


def _span(interval: Any, spec: str) -> str:
    if interval is None:
        return "none"
    low, high = interval
    return "undefined" if math.isnan(low) or math.isnan(high) else f"{low:{spec}} to {high:{spec}}"


def formatted(value: float, spec: str) -> str:
    return "undefined" if math.isnan(value) else format(value, spec)


def _number(value: float, bounds: Any) -> str:
    text = formatted(value, ".6g")
    if bounds is None:
        return text
    low, high = math.floor(bounds[0] * 1e6) / 1e6, math.ceil(bounds[1] * 1e6) / 1e6
    return f"{text} (bounds {low:.6f} to {high:.6f})"


def _at_threshold(threshold: float | None) -> str:
    """With all its digits, since a rounded one would pass other rows."""
    return "" if threshold is None else f" at threshold {threshold!r}"


def _block(result: object) -> str:
    if isinstance(result, ROCPoints | PRPoints):
        return f"A curve with {len(result.thresholds):,} thresholds. See it with --plot or --json."
    return str(result)


def _about_text(summary: Summary) -> Iterator[str]:
    at = int("baseline" in summary)  # where a path has the metric's name
    for name, settings in summary.get("settings", {}).items():
        rows = [["settings", ", ".join(f"{key}={value!r}" for key, value in settings.items())]]
        for path, details in entries(summary["details"]).items():
            if path[at] == name:
                rows.append(
                    [" ".join(map(str, path[:at] + path[at + 1 :])) or "details", _fields(details)]
                )
        lines = aligned(rows, text_columns=2).splitlines()
        yield "\n  ".join([printable(name), *lines])


def _fields(details: Any) -> str:
    fields = vars(details) if dataclasses.is_dataclass(details) else details._asdict()
    return ", ".join(f"{name}={_short(value)}" for name, value in fields.items())


def _short(value: Any) -> str:
    if isinstance(value, tuple):
        return "/".join(map(_short, value))
    return formatted(value, ".6g") if isinstance(value, float) else str(value)


def some_of(names: Sequence[str], most: int = 20) -> str:
    return "; ".join(names[:most]) + f"; and {len(names) - most:,} more" * (len(names) > most)
