"""An accumulator's results as plain nested data, which `--json` prints."""

import dataclasses
import json
import math
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from streammetrics.core.structure import differences, readings
from streammetrics.errors import SettingError
from streammetrics.metrics.results import fields_of
from streammetrics.tables.models import models_of
from streammetrics.tree.composite import levels_of
from streammetrics.wrappers.grouped import grouped_view
from streammetrics.wrappers.parts import groups_of

Summary = dict[str, Any]


class GroupName(str):
    """A group as JSON has it, with its keys for a table's columns."""

    keys: tuple[Any, ...]


def summarize(
    accumulator: Any, typed_name: str | None, confidence: float, with_intervals: bool = False
) -> Summary:
    """Counts and results; with groups, over all rows and again for each group.

    Results are keyed by model if there are models, then by metric, then by any outputs.
    """
    of = partial(_summary, typed_name, confidence, with_intervals)
    summary = {"count": accumulator.count, "skipped": accumulator.skipped}
    grouped = grouped_view(accumulator)
    whole = accumulator if grouped is None else grouped.overall()
    summary = of(whole) | summary | _about_text(whole)
    if grouped is not None:
        summary["groups"] = {_name(group): of(view) for group, view in groups_of(grouped).items()}
    return summary


def _summary(
    typed_name: str | None, confidence: float, with_intervals: bool, accumulator: Any
) -> Summary:
    summary = {"count": accumulator.count, "skipped": accumulator.skipped}
    models = models_of(accumulator)
    renamed = (
        {"metric": typed_name} if typed_name and "metric" not in levels_of(accumulator) else {}
    )
    results = {model: dict[str, Any]() for model in models}
    bounds, intervals = dict[str, Any](), dict[str, Any]()
    for reading in readings(accumulator):
        path = reading.path | renamed
        _put(results, path, reading.metric.result())
        with suppress(SettingError):
            _put(bounds, path, reading.bounds())
        if with_intervals and (interval := reading.reported_interval(confidence)) is not None:
            _put(intervals, path, interval)
    inexact = {name: ends for name, ends in bounds.items() if has_width(ends)}
    summary |= {"results": results} | ({"bounds": inexact} if inexact else {})
    if with_intervals:
        summary |= {"confidence": confidence, "intervals": intervals}
    if models:
        by_model = {model: dict[str, Any]() for model in models[1:]}
        for path, difference in differences(accumulator, confidence):
            _put(by_model, path | renamed, difference)
        summary |= {"baseline": models[0], "confidence": confidence, "differences": by_model}
    return summary


def _about_text(accumulator: Any) -> Summary:
    """Text scores compare only under the same settings, so they are published with them."""
    settings, details = dict[str, Any](), dict[str, Any]()
    for reading in readings(accumulator):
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
    return str(path[0]) + "".join(f" [{key}]" for key in path[1:])


def has_width(bounds: Any) -> bool:
    if isinstance(bounds, dict):
        return any(map(has_width, bounds.values()))
    return bounds is not None and bool(bounds[0] < bounds[1])


def _name(group: Any) -> GroupName:
    # As JSON, several keys cannot run together into another group's name.
    is_tuple = isinstance(group, tuple)
    name = GroupName(json.dumps(group, ensure_ascii=False) if is_tuple else group)
    name.keys = group if is_tuple else (group,)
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
