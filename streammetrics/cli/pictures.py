"""The picture that `--plot` writes: whatever the accumulator's statistics can show."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from streammetrics.cli.summary import title
from streammetrics.core.leaf import Leaf
from streammetrics.core.metric import read_as
from streammetrics.core.structure import differences, numbers, readings
from streammetrics.errors import SettingError
from streammetrics.extras import import_extra
from streammetrics.metrics.confusion import LabelMetric
from streammetrics.metrics.curves import PRCurve, ROCCurve
from streammetrics.metrics.ranking import AveragePrecision, RankingScore
from streammetrics.metrics.reports import ConfusionMatrix
from streammetrics.plots.axes import literal
from streammetrics.plots.differences import draw_differences
from streammetrics.plots.series import Point, draw_groups
from streammetrics.tables.models import models_of
from streammetrics.wrappers.grouped import Grouped

_MOST_PANELS = 6


def new_figure(path: Path) -> Any:
    figure = import_extra("matplotlib.figure", "plot").Figure(layout="constrained")
    if path.suffix.lower()[1:] not in figure.canvas.get_supported_filetypes():
        raise SettingError(f"--plot is {path}, but it must end in .png, .svg or .pdf.")
    return figure


def save_picture(accumulator: Any, figure: Any, path: Path, confidence: float) -> None:
    by_title = (
        _differences(accumulator, confidence) if models_of(accumulator) else _panels(accumulator)
    )
    panels = list(by_title.items())[:_MOST_PANELS]
    figure.set_size_inches(5.5 * len(panels), 4.5)
    for (name, draw), ax in zip(
        panels, figure.subplots(1, len(panels), squeeze=False)[0], strict=True
    ):
        draw(ax).set_title(literal(name))
    figure.savefig(path)


def _differences(comparison: Any, confidence: float) -> dict[str, Callable[[Any], Any]]:
    """A panel for each metric, since their units differ."""
    by_metric: dict[str, list[Point]] = {}
    for path, (value, low, high, _) in differences(comparison, confidence):
        point = Point(_within_metric(path), (path["model"],), value, (low, high))
        by_metric.setdefault(path["metric"], []).append(point)

    def draw(points: list[Point], ax: Any) -> Any:
        first = models_of(comparison)[0]
        draw_differences(ax, first, points).locator_params("x", nbins=5)
        ax.set_xlabel(f"difference from {literal(first)}, with {100 * confidence:.10g}% interval")
        return ax

    return {name: partial(draw, points) for name, points in (by_metric or {"": []}).items()}


def _panels(accumulator: Any) -> dict[str, Callable[[Any], Any]]:
    if isinstance(accumulator, Grouped):
        has_numbers = any(numbers(accumulator))
        return {"by group": accumulator.plot} if has_numbers else _panels(accumulator.overall())
    members = {accumulator.name: accumulator}
    if isinstance(accumulator, Leaf):
        members = {_title(reading.path): reading.metric for reading in readings(accumulator)}
    panels = {name: _drawable(member).plot for name, member in members.items() if _drawable(member)}
    return panels or {"": partial(draw_groups, name="value", points=_points(accumulator))}


def _title(path: dict[str, Any]) -> str:
    return title((path["metric"], *_within_metric(path)))


def _within_metric(path: dict[str, Any]) -> tuple[Any, ...]:
    """The rest of a path: any group, outputs and label."""
    return tuple(key for level, key in path.items() if level not in ("model", "metric"))


def _points(accumulator: Any) -> Iterator[Point]:
    for path, value, _, _ in numbers(accumulator):
        yield Point(path["metric"], _within_metric(path), value)


def _drawable(metric: Any) -> Any:
    """The metric if it has a picture, or one that does and reads the same statistics."""
    kind: Any
    if hasattr(metric, "plot"):
        return metric
    if isinstance(metric, LabelMetric):
        kind = ConfusionMatrix
    elif isinstance(metric, RankingScore) and getattr(metric, "average", "binary") == "binary":
        kind = PRCurve if isinstance(metric, AveragePrecision) else ROCCurve
    else:
        return None
    return read_as(metric, kind)
