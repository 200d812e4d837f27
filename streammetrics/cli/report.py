"""Results as a table for people, or as JSON."""

import dataclasses
import json
import math
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from streammetrics.core.structure import readings
from streammetrics.errors import SettingError
from streammetrics.metrics.curves import PRPoints, ROCPoints
from streammetrics.metrics.results import aligned, printable
from streammetrics.wrappers.composite import levels_of
from streammetrics.wrappers.grouped import grouped_view


def summarize(accumulator: Any, typed_name: str | None = None) -> dict[str, Any]:
    """Counts and results by metric; with groups, over all rows and again for each group."""
    summary = {"count": accumulator.count, "skipped": accumulator.skipped}
    if (grouped := grouped_view(accumulator)) is not None:
        groups = {_text(group): summarize(grouped[group], typed_name) for group in grouped}
        return summarize(grouped.overall(), typed_name) | summary | {"groups": groups}
    results, bounds = dict[str, Any](), dict[str, Any]()
    for reading in readings(accumulator):
        is_renamed = typed_name and "metric" not in levels_of(accumulator)
        name = str(typed_name if is_renamed else reading.path["metric"])
        answers = [(results, reading.metric.result())]
        with suppress(SettingError):
            answers.append((bounds, reading.bounds()))
        for by_name, answer in answers:
            if "output" in reading.path:
                by_name.setdefault(name, {})[reading.path["output"]] = answer
            else:
                by_name[name] = answer
    inexact = {name: ends for name, ends in bounds.items() if _has_width(ends)}
    return summary | {"results": results} | ({"bounds": inexact} if inexact else {})


def _has_width(bounds: Any) -> bool:
    if isinstance(bounds, dict):
        return any(map(_has_width, bounds.values()))
    return bounds is not None and bool(bounds[0] < bounds[1])


def _text(group: object) -> str:
    # As JSON, several keys cannot run together into another group's name.
    return json.dumps(group, ensure_ascii=False) if isinstance(group, tuple) else str(group)


def as_json(summary: dict[str, Any]) -> str:
    return json.dumps(_plain(summary), allow_nan=False)


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        value = vars(value)
    elif hasattr(value, "_asdict"):
        value = value._asdict()
    elif isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value


def as_table(summary: dict[str, Any]) -> str:
    skipped = f", {summary['skipped']:,} skipped" if summary["skipped"] else ""
    blocks = [f"{summary['count']:,} row{'s' * (summary['count'] != 1)}{skipped}"]
    parts = [*summary.get("groups", {}).items(), ("(all)", summary)]
    scores = [dict(_scores(part)) for _, part in parts]
    if "groups" in summary:
        names = list(dict.fromkeys(name for own in scores[::-1] for name in own))
        rows = [
            [group, f"{part['count']:,}", *(own.get(name, "") for name in names)]
            for (group, part), own in zip(parts, scores, strict=True)
        ]
        blocks.append(aligned([["group", "rows", *names], *rows]))
    elif scores[0]:
        blocks.append(aligned(list(scores[0].items()), text_columns=2))
    for group, part in parts:
        for name, result, _ in _entries(part["results"], part.get("bounds")):
            if not isinstance(result, float):
                title = f"{name}, {group}" if "groups" in summary else name
                blocks.append(f"{printable(title)}\n{_block(result)}")
    return "\n\n".join(blocks)


def _entries(results: Any, bounds: Any, prefix: str = "") -> Iterator[tuple[str, Any, Any]]:
    """Each result with its bounds, named by its metric and any output and label."""
    for key, result in results.items():
        name, ends = f"{prefix} [{key}]" if prefix else key, (bounds or {}).get(key)
        yield from _entries(result, ends, name) if type(result) is dict else [(name, result, ends)]


def _scores(summary: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for name, result, bounds in _entries(summary["results"], summary.get("bounds")):
        if isinstance(result, float):
            yield name, _number(result, bounds)


def _number(value: float, bounds: Any) -> str:
    text = "undefined" if math.isnan(value) else f"{value:.6g}"
    if not _has_width(bounds):
        return text
    low, high = math.floor(bounds[0] * 1e6) / 1e6, math.ceil(bounds[1] * 1e6) / 1e6
    return f"{text} (bounds {low:.6f} to {high:.6f})"


def _block(result: object) -> str:
    if isinstance(result, ROCPoints | PRPoints):
        return f"A curve with {len(result.thresholds):,} thresholds. See it with --plot or --json."
    return str(result)
