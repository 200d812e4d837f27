"""The mean of each metric over the groups, as a reading of its own."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any

from streammetrics.core.readings import Interval, Reading, as_answer, by_label
from streammetrics.errors import SettingError
from streammetrics.metrics.differences import differences_by_model
from streammetrics.metrics.labelled import mean
from streammetrics.metrics.mean_errors import mean_of_differences, uncertainty_of_mean


@dataclass(frozen=True)
class GroupMean:
    """One metric in every group. A group counts for the labels whose result it defines."""

    groups: list[Reading]
    is_weighted: bool = False

    @cached_property
    def plain(self) -> Any:
        return self.groups[0].plain.empty()

    @property
    def count(self) -> int:
        return sum(group.metric.count for group in self.groups)

    def result(self) -> Any:
        return as_answer({label: self._mean(own) for label, own in self._values.items()})

    def bounds(self) -> Any:
        return as_answer(self._bounds([by_label(group.bounds()) for group in self.groups]))

    def uncertainty(self) -> Any:
        known = [by_label(_uncertainty(group)) for group in self.groups]
        try:
            bounds = by_label(self.bounds())
        except SettingError:
            bounds = {label: (value, value) for label, value in by_label(self.result()).items()}
        of_mean = partial(uncertainty_of_mean, ends=self.plain.result_range)
        return as_answer(
            {
                label: of_mean([known[at][label] for at in own], bounds[label])
                for label, own in self._values.items()
            }
        )

    @cached_property
    def _values(self) -> dict[Any, dict[int, float]]:
        """By label, and then by the position of each group that defines it."""
        values: dict[Any, dict[int, float]] = {}
        for position, group in enumerate(self.groups):
            if not isinstance(result := group.metric.result(), float | dict):
                raise SettingError(f"{self.plain!r} has no mean, since it is not a number.")
            for label, value in by_label(result).items():
                values.setdefault(label, {}).update({} if math.isnan(value) else {position: value})
        if len(values) > 1 and not values.get(None):  # A group without rows has no labels.
            values.pop(None, None)
        return values

    def _bounds(self, known: list[dict[Any, Interval]]) -> dict[Any, Any]:
        return {
            label: tuple(self._mean({at: known[at][label][end] for at in own}) for end in (0, 1))
            for label, own in self._values.items()
        }

    def _mean(self, values: dict[int, float]) -> float:
        rows = [self.groups[at].metric.count for at in values] if self.is_weighted else None
        return mean(list(values.values()), rows)


def mean_readings(readings: Iterable[Reading], *, is_weighted: bool = False) -> Iterator[Reading]:
    """From the readings of an accumulator that has groups."""
    by_path: dict[tuple[Any, ...], list[Reading]] = defaultdict(list)
    for reading in readings:
        by_path[tuple(reading.without("group").path.items())].append(reading)
    rivals: dict[tuple[Any, ...], dict[str, list[Reading]]] = defaultdict(dict)
    for path, groups in by_path.items():
        if groups[0].difference:
            rivals[_without_model(path)][dict(path)["model"]] = groups
    tested = cache(lambda path, *test: _differences(rivals[path], *test))

    def difference(path: tuple[Any, ...], *test: Any) -> Any:
        return tested(_without_model(path), *test)[dict(path)["model"]]

    for path, groups in by_path.items():
        metric = GroupMean(groups, is_weighted)
        against_first = partial(difference, path) if groups[0].difference else None
        yield Reading(dict(path), metric, metric.uncertainty, against_first)


def _uncertainty(group: Reading) -> Any:
    if group.jackknife is not None:
        return group.jackknife()
    if (known := group.uncertainty()) is None:
        group.interval(0.95)  # which says why there is none
    return known


def _differences(models: dict[str, list[Reading]], confidence: float, horizon: int | None) -> Any:
    pairs: dict[Any, dict[str, Any]] = defaultdict(lambda: defaultdict(list))
    for model, groups in models.items():
        for group in groups:
            assert group.difference is not None
            for label, tested in by_label(group.difference(confidence, horizon)).items():
                pairs[label][model].append(tested.paired)
    means = {
        label: {model: mean_of_differences(groups) for model, groups in own.items()}
        for label, own in pairs.items()
    }
    return differences_by_model(means, list(models), confidence, horizon)


def _without_model(path: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple((level, key) for level, key in path if level != "model")
