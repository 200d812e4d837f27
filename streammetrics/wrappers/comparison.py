"""Several models scored on the same rows, and whether they differ."""

import math
from collections.abc import Iterator, Sequence
from functools import cache, cached_property, partial
from typing import Any, Generic, Self, overload

from streammetrics.core._core import Part
from streammetrics.core.accumulator import Accumulator
from streammetrics.core.checks import whole
from streammetrics.core.readings import Reading
from streammetrics.core.settings import setting
from streammetrics.errors import SettingError
from streammetrics.metrics.differences import UNDEFINED, Paired, differences_by_model
from streammetrics.metrics.intervals import ROUNDING, Spread, jackknife
from streammetrics.tree.bucketed import MOST_BUCKETS, Bucketed
from streammetrics.tree.leave_one_out import LeftOut
from streammetrics.tree.side_by_side import (
    SideBySide,
    leaf_template,
    model_names,
    readings_by_model,
    views_by_model,
)
from streammetrics.tree.template_types import ResultT, TemplateT, Wraps
from streammetrics.tree.templated import template
from streammetrics.values.scalars import UnusableValueError
from streammetrics.wrappers.fairness import Fairness
from streammetrics.wrappers.points import draw_side_by_side


def _comparable(value: object) -> Accumulator:
    metric = template(value) if isinstance(value, Fairness) else leaf_template(value)
    if not all(isinstance(each.metric.result(), float | dict) for each in metric._readings()):
        raise UnusableValueError("but only numbers can be compared. Use metrics such as F1().")
    return metric


class Comparison(Bucketed, Generic[TemplateT], name="streammetrics.comparison"):
    """Scores several models on the same rows, and tests each against the first.

    `y_pred` is `{model: predictions}`, and `key=` is as for `Jackknife`. Under
    `nan_policy="omit"`, a row that is missing for one model is left out for all.

    >>> from streammetrics import Accuracy
    >>> models = Comparison(Accuracy(), ["old", "new"])
    >>> models.update([1] * 400, {"old": [1, 1, 0, 0] * 100, "new": [1, 1, 1, 0] * 100}).result()
    {'old': 0.5, 'new': 0.75}
    >>> models.differences()["new"].low > 0
    True
    """

    metric: TemplateT = setting(_comparable, kw_only=False)
    models: Sequence[str] = setting(model_names, kw_only=False)
    buckets: int = setting(whole(2, MOST_BUCKETS), default=64)

    @overload
    def result(self: Wraps[ResultT]) -> dict[str, ResultT]: ...
    @overload
    def result(self) -> dict[str, Any]: ...
    def result(self) -> dict[str, Any]:
        """Each model's result."""
        return {model: view.result() for model, view in self._views().items()}

    def __getitem__(self, model: str) -> TemplateT:
        """A copy of one model's accumulator."""
        view: TemplateT = self._views()[model]
        return view.copy()

    def __iter__(self) -> Iterator[str]:  # type: ignore[override]
        return iter(self.models)

    def overall(self) -> Any:
        raise SettingError(f"{self._describe()} has no overall(), since it has no groups.")

    def plot(self, ax: Any = None, *, confidence: float = 0.95) -> Any:
        """Draw the differences with their intervals, and return the first metric's axes."""
        return draw_side_by_side(ax, self, confidence)

    @cached_property
    def _template(self) -> Accumulator:
        if isinstance(self.metric, Fairness):
            return self.metric._counting_with(SideBySide(self.metric._template, self.models))
        return SideBySide(self.metric, self.models)

    def _over(self, part: Any) -> Self:
        view = super()._over(part)
        vars(view)["_template"] = self._template
        return view

    def _views(self) -> dict[str, Any]:
        return views_by_model(self._split.merged(self._split.parts), self.metric, self.models)

    def _readings_of(self, part: Part) -> Iterator[Reading]:
        return readings_by_model(part, self.metric, self.models)

    def _readings(self) -> Iterator[Reading]:
        buckets = self._leave_one_out()
        rivals: dict[tuple[Any, ...], list[Reading]] = {}  # each metric's readings, by model
        for reading in buckets.readings:
            rivals.setdefault(_without_model(reading), []).append(reading)

        @cache
        def tested(path: Any, share: float, confidence: float, horizon: int | None) -> Any:
            numbers = {each.path["model"]: buckets.numbers(each, share) for each in rivals[path]}
            return _differences(numbers, confidence, horizon)

        def difference(reading: Reading, *test: Any, share: float = 1.0) -> Any:
            reading.warn_if_biased()
            return tested(_without_model(reading), share, *test)[reading.path["model"]]

        for reading in buckets.readings:
            is_first = reading.path["model"] == self.models[0]
            yield reading._replace(
                jackknife=partial(buckets.uncertainty, reading),
                difference=None if is_first else partial(difference, reading),
            )


def _without_model(reading: Reading) -> tuple[Any, ...]:
    return tuple(key for name, key in reading.path.items() if name != "model")


def _differences(
    numbers: dict[str, dict[Any, LeftOut]], confidence: float, horizon: int | None
) -> dict[str, Any]:
    """For each model after the first, shaped as the metric's result."""
    (_, first), *others = numbers.items()
    pairs = {
        label: {model: _paired(first.get(label), own.get(label)) for model, own in others}
        for label in {label for own in numbers.values() for label in own}
    }
    return differences_by_model(pairs, list(numbers)[1:], confidence, horizon)


def _paired(first: LeftOut | None, other: LeftOut | None) -> Paired:
    """A label has no value for a model that has neither predicted nor met it."""
    if first is None or other is None:
        return UNDEFINED
    value, scale = other.value - first.value, max(abs(first.value), abs(other.value))
    if len(first.sizes) != len(other.sizes):
        return UNDEFINED._replace(value=value)
    error, freedom, bias = _spread_of_difference(first, other, scale)
    slack = sum(max(abs(end - each.value) for end in each.bounds) for each in (first, other))
    if not error and abs(value) <= ROUNDING * scale:
        slack = max(slack, abs(value))
    least, most = first.result_range
    trials = min(first.trials, other.trials, first.rows / first.rows_per_key)
    shifts = None if first.quantile else first.shifts(value, other.without - first.without)
    return Paired(value, error, freedom, slack, first.rows, trials, most - least, bias, shifts)


def _spread_of_difference(first: LeftOut, other: LeftOut, scale: float) -> Spread:
    if first.quantile is None or other.quantile is None:
        value = other.value - first.value
        return jackknife(value, first.sizes, other.without - first.without, scale)
    # Buckets cannot show how two quantiles move together, so they are taken as independent.
    error = math.hypot(first.quantile.error, other.quantile.error)
    return Spread(error, first.quantile.freedom)
