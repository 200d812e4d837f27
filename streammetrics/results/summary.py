"""An accumulator's results as plain nested data, which `--json` prints."""

import dataclasses
import json
import math
from contextlib import suppress
from typing import Any

import numpy as np

from streammetrics.errors import SettingError
from streammetrics.metrics.results import fields_of
from streammetrics.results.views import Results
from streammetrics.tables.models import models_of
from streammetrics.tree.composite import levels_of
from streammetrics.values.display import shown_name
from streammetrics.values.period_names import key_parts

Summary = dict[str, Any]


class GroupName(str):
    """A group as JSON has it, with its keys for a table's columns."""

    keys: tuple[Any, ...]


def summarize(
    results: Results, typed_name: str | None, with_intervals: bool = False, with_mean: bool = False
) -> Summary:
    """Counts and results; with groups, over all rows and again for each group.

    Results are keyed by model if there are models, then by metric, then by any outputs.
    """
    accumulator = results.accumulator
    summary = _summary(results.overall, typed_name, with_intervals)
    summary |= {"count": accumulator.count, "skipped": accumulator.skipped}
    summary |= _about_text(results.overall)
    if results.grouped is not None:
        summary["groups"] = {
            group_name(group): _summary(own, typed_name, with_intervals)
            for group, own in results.groups.items()
        }
    if with_mean:
        summary["mean"] = _summary(results.mean, typed_name, with_intervals)
    return summary


def _summary(results: Results, typed_name: str | None, with_intervals: bool) -> Summary:
    accumulator, confidence = results.accumulator, results.confidence
    models = models_of(accumulator)
    is_renamed = typed_name and "metric" not in levels_of(accumulator)
    values, differences = (
        {model: dict[str, Any]() for model in own} for own in (models, models[1:])
    )
    bounds, intervals, thresholds = dict[str, Any](), dict[str, Any](), dict[str, Any]()
    for row in results.rows:
        path = row.path | {"metric": typed_name} if is_renamed else row.path
        _put(values, path, row.value)
        _put(bounds, path, row.bounds)
        _put(intervals, path, row.interval if with_intervals else None)
        _put(thresholds, path, row.threshold)
        _put(differences, path, row.difference)
    summary = {"count": accumulator.count, "skipped": accumulator.skipped, "results": values}
    if inexact := {name: ends for name, ends in bounds.items() if has_width(ends)}:
        summary["bounds"] = inexact
    if thresholds:
        summary["thresholds"] = thresholds
    if with_intervals:
        summary |= {"confidence": confidence, "intervals": intervals}
    if models:
        summary |= {"baseline": models[0], "confidence": confidence, "differences": differences}
    return summary


def _about_text(results: Results) -> Summary:
    """Text scores compare only under the same settings, so they are published with them."""
    settings, details = dict[str, Any](), dict[str, Any]()
    for reading in (row.reading for row in results.rows):
        if getattr(reading.plain, "family", None) == "text":
            settings[reading.path["metric"]] = reading.plain.settings
            with suppress(SettingError):
                _put(details, reading.path, reading.details())
    return {"settings": settings, "details": details} if settings else {}


def without_intervals(summary: Summary) -> list[str]:
    """The names of the metrics that are numbers, but have no interval."""
    intervals, at = entries(summary["intervals"]), int("baseline" in summary)
    numbers = (path for path, own in entries(summary["results"]).items() if isinstance(own, float))
    return list(dict.fromkeys(path[at] for path in numbers if path not in intervals))


def _put(nested: dict[Any, Any], path: dict[str, Any], answer: Any) -> None:
    if answer is None:
        return
    first = {level: path[level] for level in ("model", "metric") if level in path}
    *outer, last = (first | path).values()
    for key in outer:
        nested = nested.setdefault(key, {})
    nested[last] = answer


def entries(by_metric: dict[Any, Any] | None) -> dict[tuple[Any, ...], Any]:
    """Nested answers by their path: the metric, then any outputs and label."""
    flat: dict[tuple[Any, ...], Any] = {}
    for key, answer in (by_metric or {}).items():
        inner = entries(answer) if type(answer) is dict else {(): answer}
        flat |= {(key, *path): own for path, own in inner.items()}
    return flat


def title(path: tuple[Any, ...]) -> str:
    return str(path[0]) + "".join(f" [{shown_name(key)}]" for key in path[1:])


def has_width(bounds: Any) -> bool:
    if isinstance(bounds, dict):
        return any(map(has_width, bounds.values()))
    return bounds is not None and bool(bounds[0] < bounds[1])


def bounds_matter(bounds: Any, interval: Any) -> bool:
    """For people. Under a tenth as wide as the interval beside them, bounds add nothing."""
    if not has_width(bounds):
        return False
    return not (interval and 10 * (bounds[1] - bounds[0]) < interval[1] - interval[0] < math.inf)


def group_name(group: Any) -> GroupName:
    # As JSON, several keys cannot run together into another group's name.
    name = GroupName(json.dumps(group, ensure_ascii=False) if isinstance(group, tuple) else group)
    name.keys = key_parts(group)
    return name


def as_json(summary: Summary) -> str:
    return json.dumps(_plain(summary), allow_nan=False)


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        value = fields_of(value)
    elif hasattr(value, "_asdict"):
        value = value._asdict()
    elif isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value
