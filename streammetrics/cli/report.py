"""A summary as tables for people."""

import math
from collections.abc import Iterator
from typing import Any

from streammetrics.cli.summary import Summary, entries, has_width, title
from streammetrics.metrics.curves import PRPoints, ROCPoints
from streammetrics.metrics.results import aligned, printable


def as_table(summary: Summary) -> str:
    skipped = f", {summary['skipped']:,} skipped" if summary["skipped"] else ""
    heading = f"{summary['count']:,} row{'s' * (summary['count'] != 1)}{skipped}"
    blocks = [_comparison(summary)] if "differences" in summary else _results(summary)
    return "\n\n".join([heading, *blocks])


def _interval_text(difference: Any) -> str:
    if math.isnan(difference.low) or math.isnan(difference.high):
        return "undefined"
    return f"{difference.low:+.4g} to {difference.high:+.4g}"


def _parts(summary: Summary) -> list[tuple[str, Summary]]:
    return [*summary.get("groups", {}).items(), ("(all)", summary)]


def _results(summary: Summary) -> Iterator[str]:
    parts = _parts(summary)
    scores = [
        {title(path): text for path, text in _scores(part["results"], part.get("bounds")).items()}
        for _, part in parts
    ]
    if "groups" in summary:
        names = list(dict.fromkeys(name for own in scores[::-1] for name in own))
        rows = [
            [group, f"{part['count']:,}", *(own.get(name, "") for name in names)]
            for (group, part), own in zip(parts, scores, strict=True)
        ]
        yield aligned([["group", "rows", *names], *rows])
    elif scores[0]:
        yield aligned(list(scores[0].items()), text_columns=2)
    for group, part in parts:
        for path, result in entries(part["results"]).items():
            if not isinstance(result, float):
                name = f"{title(path)}, {group}" if "groups" in summary else title(path)
                yield f"{printable(name)}\n{_block(result)}"


def _comparison(summary: Summary) -> str:
    minus, interval = (
        f"minus {summary['baseline']}",
        f"{100 * summary['confidence']:.10g}% interval",
    )
    header = ["metric", "model", "value", minus, interval, "p"]
    if "groups" not in summary:
        return aligned([header, *_model_rows(summary)], text_columns=2)
    rows = [
        [group, *row[:2], f"{part['count']:,}", *row[2:]]
        for group, part in _parts(summary)
        for row in _model_rows(part)
    ]
    return aligned([["group", *header[:2], "rows", *header[2:]], *rows], text_columns=3)


def _model_rows(summary: Summary) -> Iterator[list[str]]:
    bounds = summary.get("bounds", {})
    scores = {model: _scores(own, bounds.get(model)) for model, own in summary["results"].items()}
    differences = {model: entries(summary["differences"].get(model)) for model in scores}
    for path in dict.fromkeys(path for own in scores.values() for path in own):
        for model, own in scores.items():
            cells = _difference_cells(differences[model].get(path))
            yield [title(path), model, own.get(path, "undefined"), *cells]


def _difference_cells(difference: Any) -> list[str]:
    if difference is None:
        return ["", "", ""]
    value, p_value = _formatted(difference.value, "+.4g"), _formatted(difference.p_value, ".2g")
    return [value, _interval_text(difference), p_value]


def _scores(results: Any, bounds: Any) -> dict[tuple[Any, ...], str]:
    ends = entries(bounds)
    return {
        path: _number(result, ends.get(path))
        for path, result in entries(results).items()
        if isinstance(result, float)
    }


def _formatted(value: float, spec: str) -> str:
    return "undefined" if math.isnan(value) else format(value, spec)


def _number(value: float, bounds: Any) -> str:
    text = _formatted(value, ".6g")
    if not has_width(bounds):
        return text
    low, high = math.floor(bounds[0] * 1e6) / 1e6, math.ceil(bounds[1] * 1e6) / 1e6
    return f"{text} (bounds {low:.6f} to {high:.6f})"


def _block(result: object) -> str:
    if isinstance(result, ROCPoints | PRPoints):
        return f"A curve with {len(result.thresholds):,} thresholds. See it with --plot or --json."
    return str(result)
