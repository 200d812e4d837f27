"""An accumulator's numbers as the points of a picture."""

from collections.abc import Iterator
from typing import Any

from streammetrics.core.accumulator import Accumulator
from streammetrics.core.structure import differences, numbers
from streammetrics.errors import SettingError
from streammetrics.plots.series import Point
from streammetrics.wrappers.composite import levels_of


def points_at(place: Any, accumulator: Accumulator) -> Iterator[Point]:
    """A point at one place for each number, in a series named by its path."""
    return (point._replace(place=place) for point in _points(accumulator, None, None))


def points_by_group(accumulator: Accumulator) -> Iterator[Point]:
    """A point for each number, with its 95% interval, at the place of its group."""
    return _points(accumulator, "group", 0.95)


def points_of_differences(accumulator: Accumulator) -> Iterator[Point]:
    """A point for each difference, with its 95% interval, in a series for each model."""
    for path, (value, low, high, _) in differences(accumulator):
        place = tuple(key for name, key in path.items() if name != "model")
        yield Point(place, (path["model"],), value, (low, high))


def _points(accumulator: Accumulator, by: str | None, confidence: float | None) -> Iterator[Point]:
    named = [name for name in (*levels_of(accumulator), "class") if name != by]
    found = list(numbers(accumulator, confidence))
    if accumulator.count and not found:
        raise SettingError("Only numbers can be drawn side by side. Plot one part at a time.")
    for path, value, _, interval in found:
        series = tuple(path[name] for name in named if name in path)
        yield Point(by and path[by], series, value, interval)
