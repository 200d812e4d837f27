"""One metric inside an accumulator, with the path that leads to it."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from streammetrics.errors import SettingError

Interval = tuple[float, float]


class Number(NamedTuple):
    """A result that is one number, or one class's entry in a result by label."""

    path: dict[str, Any]
    value: float
    bounds: Interval | None
    interval: Interval | None


class Reading(NamedTuple):
    """`path` names the way to `metric`, as in `{"group": "fr", "metric": "f1"}`."""

    path: dict[str, Any]
    metric: Any  # a plain metric or a fairness metric, which must not be changed
    jackknife: Callable[[float], Any] | None = None  # the interval, from a wrapper around it

    def bounds(self) -> Any:
        return self._method("bounds")()

    def interval(self, confidence: float) -> Any:
        return (self.jackknife or self._method("interval"))(confidence)

    def details(self) -> Any:
        return self._method("details")()

    def numbers(self, confidence: float | None = None) -> Iterator[Number]:
        """The numbers in the result, with intervals if `confidence` is given and there are any."""
        result = self.metric.result()
        if not isinstance(result, int | float | dict):
            return
        bounds = interval = None
        with suppress(SettingError):
            bounds = self.bounds()
        with suppress(SettingError):
            interval = None if confidence is None else self.interval(confidence)
        if not isinstance(result, dict):
            yield Number(self.path, result, bounds, interval)
            return
        for label, value in result.items():
            ends = (by_label and by_label.get(label) for by_label in (bounds, interval))
            yield Number(self.path | {"class": label}, value, *ends)

    def _method(self, name: str) -> Any:
        if not hasattr(self.metric, name):
            raise SettingError(f"{type(self.metric).__name__} has no {name}().")
        return getattr(self.metric, name)
