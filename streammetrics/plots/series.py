"""Pictures of scores across groups and across time."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from streammetrics.errors import LimitError, SettingError
from streammetrics.extras import import_extra
from streammetrics.plots.axes import axes_or_new, literal, tidy

MOST_DRAWN = 200


def numbers_in(nested: Any, path: tuple[Any, ...] = ()) -> Iterator[tuple[tuple[Any, ...], Any]]:
    """Each number or pair of numbers in nested dicts, with the keys that lead to it."""
    if isinstance(nested, dict):
        for key, value in nested.items():
            yield from numbers_in(value, (*path, key))
    elif isinstance(nested, int | float | tuple):
        yield path, nested


def _series(results: dict[Any, Any]) -> dict[tuple[Any, ...], dict[Any, Any]]:
    """Turns the outermost keys into the points of one series for each path below them."""
    series: dict[tuple[Any, ...], dict[Any, Any]] = {}
    for (point, *path), value in numbers_in(results):
        series.setdefault(tuple(path), {})[point] = value
    if results and not series:
        raise SettingError("Only numbers can be drawn side by side. Plot one part at a time.")
    return series


def _require_legible(count: int) -> None:
    if count > MOST_DRAWN:
        raise LimitError(f"{count:,} groups or lines are past the {MOST_DRAWN} that can be drawn.")


def _legend(ax: Any, handles: list[Any], paths: list[tuple[Any, ...]]) -> None:
    if any(paths):
        names = [" · ".join(map(literal, path)) for path in paths]
        legend = ax.legend(handles, ["x"] * len(names), frameon=False, loc=(1.01, 0))
        for text, name in zip(legend.get_texts(), names, strict=True):
            text.set_text(name)  # Given directly, a name that starts with _ would be hidden.


def draw_groups(ax: Any, name: str, results: dict[Any, Any], intervals: Any) -> Any:
    _require_legible(len(results))
    series, ends = _series(results), _series(intervals) if any((intervals or {}).values()) else {}
    ax = axes_or_new(ax, 6, 1.2 + len(results) * (0.2 + 0.1 * len(series)))
    handles = []
    for index, (path, values) in enumerate(series.items()):
        rows = np.arange(len(results)) + 0.5 * ((index + 0.5) / len(series) - 0.5)
        (dots,) = ax.plot([values.get(group, math.nan) for group in results], rows, "o")
        spans = [ends.get(path, {}).get(group, (math.nan, math.nan)) for group in results]
        ax.hlines(rows, *zip(*spans, strict=True), color=dots.get_color())
        handles.append(dots)
    ax.set_yticks(range(len(results)), list(map(literal, results)))
    _legend(ax, handles, list(series))
    xlabel = "value" if name == "collection" else literal(name)
    return tidy(ax, xlabel=xlabel, ylim=(max(len(results), 1) - 0.5, -0.5))


def draw_history(ax: Any, name: str, history: dict[float, Any], step: float) -> Any:
    series = _series(history)
    _require_legible(len(series))
    ax, handles = axes_or_new(ax, 7, 3.4), []
    for values in series.values():
        starts, scores = np.array(list(values.items())).T
        gaps = np.flatnonzero(np.diff(starts) > 1.5 * step) + 1  # Lines break at empty panes.
        times = (np.insert(starts, gaps, starts[gaps]) * 1e6).astype("M8[us]")
        handles += ax.plot(times, np.insert(scores, gaps, np.nan), marker=".")
    dates = import_extra("matplotlib.dates", "plot")
    if series:
        ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(ax.xaxis.get_major_locator()))
    _legend(ax, handles, list(series))
    ylabel = "value" if name == "collection" else literal(name)
    return tidy(ax, xlabel="start of pane (UTC)", ylabel=ylabel)
