"""Pictures of scores across groups and across time."""

import math
from collections.abc import Iterable
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from streammetrics.errors import LimitError
from streammetrics.extras import import_extra
from streammetrics.plots.axes import axes_or_new, grid, literals, tidy, value_label

MOST_DRAWN, MOST_PANELS = 200, 24
_MARKERS, _COLORS = "os^Dv", 10


class Point(NamedTuple):
    place: Any  # a group, or a time in epoch seconds
    series: tuple[Any, ...]  # the parts of its name
    value: float = math.nan
    interval: tuple[float, float] | None = None
    metric: str = ""  # Metrics differ in their units, so each gets a panel.


def by_metric(points: Iterable[Point]) -> dict[str, list[Point]]:
    found: dict[str, list[Point]] = {}
    for point in points:
        found.setdefault(point.metric, []).append(point)
    return found


def panels(
    ax: Any, name: str, points: list[Point], width: float, height: float
) -> list[tuple[Any, str, list[Point]]]:
    """Each panel's axes, metric and points. Axes that are given take all the metrics."""
    metrics = by_metric(points)
    if len(metrics) <= 1:
        only = next(iter(metrics), "") or name
        return [(axes_or_new(ax, width, height), only, points)]
    if ax is None and len(metrics) <= MOST_PANELS:
        axes = grid(len(metrics), 0.8 * width, height)
        return list(zip(axes, metrics, metrics.values(), strict=True))
    named = [point._replace(series=(*point.series, point.metric)) for point in points]
    return [(axes_or_new(ax, width, height), "value", named)]


def groups_height(points: list[Point]) -> float:
    groups, series = {point.place for point in points}, {point.series for point in points}
    require_legible(len(groups))
    return 1.2 + len(groups) * (0.2 + 0.1 * len(series))


def _marker(index: int) -> str:
    """It changes when the colours start again."""
    return _MARKERS[index // _COLORS % len(_MARKERS)]


def by_series(points: Iterable[Point]) -> dict[tuple[Any, ...], dict[Any, Point]]:
    series: dict[tuple[Any, ...], dict[Any, Point]] = {}
    for point in points:
        series.setdefault(point.series, {})[point.place] = point
    return series


def require_legible(count: int) -> None:
    if count > MOST_DRAWN:
        raise LimitError(f"{count:,} groups or lines are past the {MOST_DRAWN} that can be drawn.")


def add_legend(ax: Any, handles: list[Any], paths: list[tuple[Any, ...]]) -> None:
    if any(paths):
        parts = list(dict.fromkeys(chain.from_iterable(paths)))
        labels = dict(zip(parts, literals(parts), strict=True))
        names = [" · ".join(labels[part] for part in path) for path in paths]
        legend = ax.legend(handles, ["x"] * len(names), frameon=False, loc=(1.01, 0))
        for text, name in zip(legend.get_texts(), names, strict=True):
            text.set_text(name)  # Given directly, a name that starts with _ would be hidden.


def draw_groups(ax: Any, name: str, points: Iterable[Point]) -> Any:
    """Returns the first panel's axes."""
    points = list(points)
    drawn = [draw_dots(*panel) for panel in panels(ax, name, points, 6, groups_height(points))]
    return drawn[0]


def draw_dots(ax: Any, name: str, points: list[Point]) -> Any:
    groups, series = list(dict.fromkeys(point.place for point in points)), by_series(points)
    handles = []
    for index, (path, by_group) in enumerate(series.items()):
        drawn = [by_group.get(group) or Point(group, path) for group in groups]
        rows = np.arange(len(groups)) + 0.5 * ((index + 0.5) / len(series) - 0.5)
        (dots,) = ax.plot([point.value for point in drawn], rows, _marker(index))
        spans = [point.interval or (math.nan, math.nan) for point in drawn]
        ax.hlines(rows, *zip(*spans, strict=True), color=dots.get_color())
        handles.append(dots)
    ax.set_yticks(range(len(groups)), literals(groups))
    add_legend(ax, handles, list(series))
    return tidy(ax, xlabel=value_label(name), ylim=(max(len(groups), 1) - 0.5, -0.5))


def draw_history(
    ax: Any, name: str, points: Iterable[Point], step: float, xlabel: str = "start of pane (UTC)"
) -> Any:
    """Returns the first panel's axes."""
    points = list(points)
    require_legible(len(by_series(points)))
    drawn = [_draw_lines(*panel, step, xlabel) for panel in panels(ax, name, points, 7, 3.4)]
    return drawn[0]


def _draw_lines(ax: Any, name: str, points: list[Point], step: float, xlabel: str) -> Any:
    series, handles = by_series(points), []
    for index, by_time in enumerate(series.values()):
        rows = np.array(
            [(p.place, p.value, *(p.interval or (math.nan, math.nan))) for p in by_time.values()]
        )
        gaps = np.flatnonzero(np.diff(rows[:, 0]) > 1.5 * step) + 1  # Lines break at empty panes.
        times = (np.insert(rows[:, 0], gaps, rows[gaps, 0]) * 1e6).astype("M8[us]")
        scores, lows, highs = np.insert(rows[:, 1:], gaps, np.nan, axis=0).T
        (line,) = ax.plot(times, scores, marker=_marker(index), markersize=3)
        if np.isfinite(lows).any():
            ax.fill_between(times, lows, highs, color=line.get_color(), alpha=0.15, linewidth=0)
        handles.append(line)
    dates = import_extra("matplotlib.dates", "plot")
    if series:
        # No tick lies past the last period, and the label has the date, so June is not named July.
        first, last = (end(point.place for point in points) for end in (min, max))
        ax.set_xlim((np.array([first - step / 2, last + step / 2]) * 1e6).astype("M8[us]"))
        ticks = dates.ConciseDateFormatter(ax.xaxis.get_major_locator(), show_offset=False)
        ax.xaxis.set_major_formatter(ticks)
        xlabel += f", from {np.datetime64(int(first // 86_400), 'D')}"
    add_legend(ax, handles, list(series))
    return tidy(ax, xlabel=xlabel, ylabel=value_label(name))
