"""The picture that `--plot` writes: whatever the accumulator's statistics can show."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from streammetrics.core.leaf import Leaf
from streammetrics.core.metric import read_as
from streammetrics.core.structure import numbers, readings
from streammetrics.errors import SettingError
from streammetrics.extras import import_extra
from streammetrics.metrics.confusion import LabelMetric
from streammetrics.metrics.curves import PRCurve, ROCCurve
from streammetrics.metrics.ranking import AveragePrecision, RankingScore
from streammetrics.metrics.reports import ConfusionMatrix
from streammetrics.plots.axes import literal
from streammetrics.plots.series import Point, draw_groups
from streammetrics.wrappers.grouped import Grouped

_MOST_PANELS = 6


def new_figure(path: Path) -> Any:
    figure = import_extra("matplotlib.figure", "plot").Figure(layout="constrained")
    if path.suffix.lower()[1:] not in figure.canvas.get_supported_filetypes():
        raise SettingError(f"--plot is {path}, but it must end in .png, .svg or .pdf.")
    return figure


def save_picture(accumulator: Any, figure: Any, path: Path) -> None:
    panels = list(_panels(accumulator).items())[:_MOST_PANELS]
    figure.set_size_inches(5.5 * len(panels), 4.5)
    for (title, draw), ax in zip(
        panels, figure.subplots(1, len(panels), squeeze=False)[0], strict=True
    ):
        draw(ax).set_title(literal(title))
    figure.savefig(path)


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
    return f"{path['metric']} [{path['output']}]" if "output" in path else str(path["metric"])


def _points(accumulator: Any) -> Iterator[Point]:
    for path, value, _, _ in numbers(accumulator):
        yield Point(path["metric"], tuple(path[n] for n in ("output", "class") if n in path), value)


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
