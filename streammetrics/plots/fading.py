"""A picture of a faded score, and of the half-lives that it is made of."""

from collections.abc import Iterable
from typing import Any

from streammetrics.plots.axes import literal, tidy
from streammetrics.plots.series import Point, _legend, _require_legible, _series, panels


def draw_fading(ax: Any, name: str, by_age: Iterable[Point], faded: Iterable[Point]) -> Any:
    """The places in `by_age` are numbers of half-lives before the newest."""
    points = [*by_age, *(point._replace(place=None) for point in faded)]
    _require_legible(len(_series(points)))
    drawn = [_draw_half_lives(*panel) for panel in panels(ax, name, points, 7, 3.4)]
    return drawn[0]


def _draw_half_lives(ax: Any, name: str, both: list[Point]) -> Any:
    series = _series(point for point in both if point.place is not None)
    levels, handles = {point.series: point.value for point in both if point.place is None}, []
    for path, points in series.items():
        (dots,) = ax.plot([-age for age in points], [p.value for p in points.values()], "o")
        ax.axhline(levels[path], color=dots.get_color(), linestyle="--")
        handles.append(dots)
    _legend(ax, handles, list(series))
    ax.locator_params(axis="x", integer=True, min_n_ticks=1)
    ylabel = "value" if name == "collection" else literal(name)
    return tidy(ax, xlabel="half-life, from the newest (dashed: faded value)", ylabel=ylabel)
