"""Pictures of scores across groups and across time."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from streammetrics.errors import LimitError
from streammetrics.extras import import_extra
from streammetrics.plots.axes import axes_or_new, literal, tidy

MOST_DRAWN = 200


class Point(NamedTuple):
    place: Any  # a group, or a time in epoch seconds
    series: tuple[Any, ...]  # the parts of its name
    value: float = math.nan
    interval: tuple[float, float] | None = None


def _series(points: Iterable[Point]) -> dict[tuple[Any, ...], dict[Any, Point]]:
    series: dict[tuple[Any, ...], dict[Any, Point]] = {}
    for point in points:
        series.setdefault(point.series, {})[point.place] = point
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


def draw_groups(ax: Any, name: str, points: Iterable[Point]) -> Any:
    points = list(points)
    groups, series = list(dict.fromkeys(point.place for point in points)), _series(points)
    _require_legible(len(groups))
    ax = axes_or_new(ax, 6, 1.2 + len(groups) * (0.2 + 0.1 * len(series)))
    handles = []
    for index, (path, by_group) in enumerate(series.items()):
        drawn = [by_group.get(group) or Point(group, path) for group in groups]
        rows = np.arange(len(groups)) + 0.5 * ((index + 0.5) / len(series) - 0.5)
        (dots,) = ax.plot([point.value for point in drawn], rows, "o")
        spans = [point.interval or (math.nan, math.nan) for point in drawn]
        ax.hlines(rows, *zip(*spans, strict=True), color=dots.get_color())
        handles.append(dots)
    ax.set_yticks(range(len(groups)), list(map(literal, groups)))
    _legend(ax, handles, list(series))
    xlabel = "value" if name == "collection" else literal(name)
    return tidy(ax, xlabel=xlabel, ylim=(max(len(groups), 1) - 0.5, -0.5))


def draw_history(ax: Any, name: str, points: Iterable[Point], step: float) -> Any:
    series = _series(points)
    _require_legible(len(series))
    ax, handles = axes_or_new(ax, 7, 3.4), []
    for by_time in series.values():
        starts, scores = np.array([(point.place, point.value) for point in by_time.values()]).T
        gaps = np.flatnonzero(np.diff(starts) > 1.5 * step) + 1  # Lines break at empty panes.
        times = (np.insert(starts, gaps, starts[gaps]) * 1e6).astype("M8[us]")
        handles += ax.plot(times, np.insert(scores, gaps, np.nan), marker=".")
    dates = import_extra("matplotlib.dates", "plot")
    if series:
        ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(ax.xaxis.get_major_locator()))
    _legend(ax, handles, list(series))
    ylabel = "value" if name == "collection" else literal(name)
    return tidy(ax, xlabel="start of pane (UTC)", ylabel=ylabel)
