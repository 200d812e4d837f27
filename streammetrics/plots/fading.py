"""A picture of a faded score, and of the half-lives that it is made of."""

from collections.abc import Iterable
from typing import Any

from streammetrics.plots.axes import tidy, value_label
from streammetrics.plots.series import Point, add_legend, by_series, panels, require_legible


def draw_fading(ax: Any, name: str, by_age: Iterable[Point], faded: Iterable[Point]) -> Any:
    """The places in `by_age` are numbers of half-lives before the newest."""
    points = [*by_age, *(point._replace(place=None) for point in faded)]
    require_legible(len(by_series(points)))
    drawn = [_draw_half_lives(*panel) for panel in panels(ax, name, points, 7, 3.4)]
    return drawn[0]


def _draw_half_lives(ax: Any, name: str, both: list[Point]) -> Any:
    series = by_series(point for point in both if point.place is not None)
    levels, handles = {point.series: point.value for point in both if point.place is None}, []
    for path, points in series.items():
        (dots,) = ax.plot([-age for age in points], [p.value for p in points.values()], "o")
        ax.axhline(levels[path], color=dots.get_color(), linestyle="--")
        handles.append(dots)
    add_legend(ax, handles, list(series))
    ax.locator_params(axis="x", integer=True, min_n_ticks=1)
    xlabel = "half-life, from the newest (dashed: faded value)"
    return tidy(ax, xlabel=xlabel, ylabel=value_label(name))
