"""Choosing what to draw, for the page and for `--plot`."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from streammetrics.core.metric import read_as
from streammetrics.core.readings import Reading
from streammetrics.core.structure import readings
from streammetrics.metrics.classification import Recall
from streammetrics.metrics.confusion import LabelMetric
from streammetrics.metrics.curves import PRCurve, ROCCurve
from streammetrics.metrics.ranking import AveragePrecision, HistogramMetric
from streammetrics.metrics.reports import ConfusionMatrix
from streammetrics.plots.classifiers import draw_matrix, matrix_side
from streammetrics.plots.differences import draw_differences
from streammetrics.plots.series import (
    MOST_DRAWN,
    Point,
    by_metric,
    draw_groups,
    draw_history,
    groups_height,
)
from streammetrics.reports.scores import Row
from streammetrics.reports.survey import Survey
from streammetrics.reports.wording import name_of
from streammetrics.tables.models import models_of
from streammetrics.tree.faded import FadedMetric, rescaled
from streammetrics.wrappers.fading import Fading
from streammetrics.wrappers.multi_output import MultiOutputAverage
from streammetrics.wrappers.points import keys_besides, point_of_difference

MOST_PANELS, MOST_LINES, MOST_MATRIX_LABELS = 12, 10, 1000
_TITLES = {ROCCurve: "ROC curve", PRCurve: "precision and recall", ConfusionMatrix: "confusion"}


class Panel(NamedTuple):
    title: str
    draw: Callable[[Any], Any]  # takes axes, and returns them
    height: float = 3.6  # in inches
    width: float | None = None  # if it needs more than others


def main_panels(survey: Survey) -> list[Panel]:
    """For a single picture: the history and the segments, or else the curves, or the numbers."""
    panels = history_panels(survey)
    if not panels or len(survey.by_segment) <= MOST_DRAWN:
        panels += _dot_panels(survey, survey.by_segment)
    if models_of(accumulator := survey.accumulator):
        panels += [] if survey.by_segment else _dot_panels(survey, {(): survey.overall})
    elif not panels:
        panels = curve_panels(survey)
        if not panels and isinstance(accumulator, Fading) and survey.overall.scores:
            panels = [Panel(accumulator.name, accumulator.plot)]
    nothing = Panel("", partial(draw_groups, name="value", points=[]))
    return (panels or _dot_panels(survey, {(): survey.overall}) or [nothing])[:MOST_PANELS]


def history_panels(survey: Survey) -> list[Panel]:
    if (history := survey.history) is None:
        return []
    points = (point for each in history.moments for point in _points(each.start, each.row))
    draw = partial(draw_history, step=history.step, xlabel=history.axis)
    return [
        Panel(name, partial(draw, name=name, points=_first_lines(own)), 3.0)
        for name, own in islice(by_metric(points).items(), MOST_PANELS)
    ]


def difference_panels(survey: Survey) -> list[Panel]:
    fits = len(survey.overall.scores) <= MOST_DRAWN
    return _dot_panels(survey, {(): survey.overall}) if fits else []


def _dot_panels(survey: Survey, rows: dict[Any, Row]) -> list[Panel]:
    """A dot for each group: its value, or with models its difference."""
    models = models_of(survey.accumulator)
    of_row = _differences if models else _points
    panels = []
    for name, own in by_metric(p for item in rows.items() for p in of_row(*item)).items():
        draw = partial(draw_groups, name=name, points=own)
        if models:
            draw = partial(
                draw_differences, first_model=models[0], points=own, confidence=survey.confidence
            )
        panels.append(Panel(name, draw, max(groups_height(own), 2.0)))
    return panels[:MOST_PANELS]


def _points(place: Any, row: Row) -> Iterator[Point]:
    for series, score in row.scores.items():
        path = dict(series)
        rest = keys_besides(path, "metric")
        own_place, rest = (rest, ()) if place == () else (place, rest)
        yield Point(own_place, rest, score.value, score.interval, path["metric"])


def _differences(group: Any, row: Row) -> Iterator[Point]:
    for series, score in row.scores.items():
        if score.difference:
            path = dict(series) if group == () else dict((("group", group), *series))
            yield point_of_difference(path, score.difference)


def _first_lines(points: list[Point]) -> list[Point]:
    kept = list(dict.fromkeys(point.series for point in points))[:MOST_LINES]
    return [point for point in points if point.series in kept]


def curve_panels(survey: Survey, *, both_curves: bool = False) -> list[Panel]:
    """The curves and matrices of all rows. Metrics that read the same statistics share one."""
    panels: dict[Any, Panel] = {}
    for reading in readings(survey.whole) if survey.whole.count else ():
        for identity, panel in _pictures(reading, both_curves):
            panels.setdefault((keys_besides(reading.path, "metric"), identity), panel)
        if len(panels) >= MOST_PANELS:
            break
    return list(panels.values())[:MOST_PANELS]


def _pictures(reading: Reading, both_curves: bool) -> Iterable[tuple[str, Panel]]:
    metric = reading.plain
    if isinstance(reading.metric, MultiOutputAverage) or not metric.count:
        return
    for kind in _kinds(metric, both_curves):
        view = read_as(metric, kind)
        draw = view.plot
        if kind is ConfusionMatrix and isinstance(reading.metric, FadedMetric):
            draw = partial(_draw_faded_matrix, view, reading.metric.scale)
        title = name_of((reading.path | {"metric": _TITLES[kind]}).items())
        if kind is ConfusionMatrix and view.threshold is not None:
            title += f" at {view.threshold:g}"
        side = matrix_side(labels_of(view)) if kind is ConfusionMatrix else 0
        panel = Panel(title, draw)
        yield (
            repr(view),
            panel._replace(height=side, width=side + 0.8) if side > panel.height else panel,
        )
    if hasattr(metric, "plot") and not isinstance(metric, tuple(_TITLES)):
        yield repr(metric), Panel(name_of(reading.path.items()), metric.plot)


def _kinds(metric: Any, both_curves: bool) -> list[Any]:
    """The metrics that have a picture and read this one's statistics."""
    if isinstance(metric, LabelMetric):
        return [ConfusionMatrix] if len(labels_of(metric)) <= MOST_MATRIX_LABELS else []
    if isinstance(metric, HistogramMetric) and getattr(metric, "average", "binary") == "binary":
        own = PRCurve if isinstance(metric, AveragePrecision | PRCurve) else ROCCurve
        return [ROCCurve, PRCurve] if both_curves else [own]
    return []


def labels_of(metric: LabelMetric) -> list[Any]:
    """Those of its confusion matrix, found without making one."""
    return list(read_as(read_as(metric, ConfusionMatrix), Recall, average=None).result())


def _draw_faded_matrix(matrix: ConfusionMatrix, scale: float, ax: Any) -> Any:
    table = rescaled(matrix.result(), scale)
    return draw_matrix(ax, table.labels, table.counts)
