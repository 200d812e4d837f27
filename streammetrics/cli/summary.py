"""An accumulator's results as plain nested data, which `--json` prints."""

import dataclasses
import json
import math
from contextlib import suppress
from typing import Any

import numpy as np

from streammetrics.core.structure import differences, readings
from streammetrics.errors import SettingError
from streammetrics.tables.models import models_of
from streammetrics.wrappers.composite import levels_of
from streammetrics.wrappers.grouped import grouped_view

Summary = dict[str, Any]


def summarize(accumulator: Any, typed_name: str | None, confidence: float) -> Summary:
    """Counts and results; with groups, over all rows and again for each group.

    Results are keyed by model if there are models, then by metric, then by any outputs.
    """
    summary = {"count": accumulator.count, "skipped": accumulator.skipped}
    if (grouped := grouped_view(accumulator)) is not None:
        groups = {_text(g): summarize(grouped[g], typed_name, confidence) for g in grouped}
        return summarize(grouped.overall(), typed_name, confidence) | summary | {"groups": groups}
    models = models_of(accumulator)
    renamed = (
        {"metric": typed_name} if typed_name and "metric" not in levels_of(accumulator) else {}
    )
    results, bounds = {model: dict[str, Any]() for model in models}, dict[str, Any]()
    for reading in readings(accumulator):
        _put(results, reading.path | renamed, reading.metric.result())
        with suppress(SettingError):
            _put(bounds, reading.path | renamed, reading.bounds())
    inexact = {name: ends for name, ends in bounds.items() if has_width(ends)}
    summary |= {"results": results} | ({"bounds": inexact} if inexact else {})
    if models:
        by_model = {model: dict[str, Any]() for model in models[1:]}
        for path, difference in differences(accumulator, confidence):
            _put(by_model, path | renamed, difference)
        summary |= {"baseline": models[0], "confidence": confidence, "differences": by_model}
    return summary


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


def _text(group: object) -> str:
    # As JSON, several keys cannot run together into another group's name.
    return json.dumps(group, ensure_ascii=False) if isinstance(group, tuple) else str(group)


def as_json(summary: Summary) -> str:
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
