"""An accumulator's numbers as the points of a picture."""

from collections.abc import Iterator
from typing import Any

from streammetrics.core.accumulator import Accumulator
from streammetrics.core.readings import check_confidence
from streammetrics.core.result_rows import result_rows
from streammetrics.core.structure import form_of
from streammetrics.errors import SettingError
from streammetrics.forms.models import ModelsForm
from streammetrics.metrics.differences import Difference
from streammetrics.plots.differences import draw_differences
from streammetrics.plots.series import Point, draw_groups
from streammetrics.values.period_names import key_parts


def draw_side_by_side(ax: Any, accumulator: Accumulator, confidence: float = 0.95) -> Any:
    """The differences between models if there are any, or else each group's numbers."""
    confidence = check_confidence(confidence)
    if isinstance(form := form_of(accumulator), ModelsForm):
        rows = result_rows(accumulator._readings(), confidence)
        points = (point_of_difference(row.path, row.difference) for row in rows if row.difference)
        return draw_differences(ax, form.models[0], points, confidence)
    return draw_groups(ax, accumulator.name, _points(accumulator, "group", confidence))


def points_at(place: Any, accumulator: Accumulator) -> Iterator[Point]:
    """A point at one place for each number, in a series named by its path."""
    return (point._replace(place=place) for point in _points(accumulator, None, None))


def point_of_difference(path: dict[str, Any], difference: Difference) -> Point:
    """It lies at its group, output and label, or without any at its model."""
    place, model = keys_besides(path, "model", "metric"), path["model"]
    flat = tuple(part for key in place for part in key_parts(key))
    value, low, high, _ = difference
    return Point(flat or model, (model,) if place else (), value, (low, high), path["metric"])


def keys_besides(path: dict[str, Any], *levels: str | None) -> tuple[Any, ...]:
    return tuple(key for level, key in path.items() if level not in levels)


def _points(accumulator: Accumulator, by: str | None, confidence: float | None) -> Iterator[Point]:
    found = [row for row in result_rows(accumulator._readings(), confidence) if row.is_number]
    if accumulator.count and not found:
        raise SettingError("Only numbers can be drawn side by side. Plot one part at a time.")
    for row in found:
        series = keys_besides(row.path, "metric", by)
        yield Point(by and row.path[by], series, row.value, row.interval, row.path["metric"])
