"""Results as flat rows, from which every output is made."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from streammetrics.core.readings import Interval, Reading, by_label
from streammetrics.errors import SettingError, noting_warnings


class Answers:
    """What is asked of one reading. Each is computed on first use, once for all its labels."""

    def __init__(self, reading: Reading, confidence: float | None, cautions: list[str]) -> None:
        self.reading, self.confidence, self._cautions = reading, confidence, cautions
        self.count: int = reading.metric.count
        self.result = self._noted(reading.metric.result)

    @cached_property
    def bounds(self) -> Any:
        with suppress(SettingError):
            return self._noted(self.reading.bounds)
        return None

    @cached_property
    def intervals(self) -> dict[Any, Interval | None]:
        if self.confidence is None:
            return {}
        return by_label(self._noted(self.reading.reported_interval, self.confidence))

    @cached_property
    def differences(self) -> dict[Any, Any]:
        if self.confidence is None or self.reading.difference is None:
            return {}
        return by_label(self._noted(self.reading.difference, self.confidence, None))

    def _noted(self, compute: Callable[..., Any], *arguments: Any) -> Any:
        with noting_warnings(self._cautions):
            return compute(*arguments)


class ResultRow(NamedTuple):
    """One number, or a whole result of another kind, such as a curve."""

    path: dict[str, Any]  # such as `{"group": "fr", "metric": "f1", "class": "cat"}`
    value: Any  # None for a class that only other models have
    answers: Answers

    @property
    def reading(self) -> Reading:
        return self.answers.reading

    @property
    def label(self) -> Any:
        return self.path.get("class")

    @property
    def metric_path(self) -> dict[str, Any]:
        """The path without the class."""
        return {level: key for level, key in self.path.items() if level != "class"}

    @property
    def rows(self) -> int:
        return self.answers.count

    @property
    def is_number(self) -> bool:
        return isinstance(self.value, int | float)

    @property
    def bounds(self) -> Any:
        """None if the metric has none. A distribution has them by statistic."""
        bounds = self.answers.bounds
        return bounds if self.label is None else by_label(bounds).get(self.label)

    @property
    def interval(self) -> Interval | None:
        return self.answers.intervals.get(self.label) if self.is_number else None

    @property
    def threshold(self) -> float | None:
        """The one that gives an operating point's value."""
        plain = self.reading.plain
        threshold = plain.threshold() if hasattr(plain, "_is_operating_point") else math.nan
        return None if math.isnan(threshold) else threshold

    @property
    def difference(self) -> Any:
        """From the first model of a comparison, or None."""
        return self.answers.differences.get(self.label)


def result_rows(
    readings: Iterable[Reading], confidence: float | None, cautions: list[str] | None = None
) -> Iterator[ResultRow]:
    """Without `confidence`, no row has an interval or a difference.

    Warnings are issued as answers are computed, and noted in `cautions` for later outputs.
    """
    for reading in readings:
        answers = Answers(reading, confidence, [] if cautions is None else cautions)
        values = by_label(answers.result)
        if isinstance(answers.result, dict):
            values = values | dict.fromkeys(own for own in answers.differences if own not in values)
        for label, value in (values or {None: {}}).items():
            yield ResultRow(reading.path_to(label), value, answers)
