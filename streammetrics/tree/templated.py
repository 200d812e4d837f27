"""Accumulators that have another as their `metric` setting."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, Self

from streammetrics.core.accumulator import Accumulator
from streammetrics.core.checks import flag, whole
from streammetrics.core.leaf import Leaf
from streammetrics.core.readings import Reading, check_confidence, for_each_label
from streammetrics.core.settings import checked
from streammetrics.core.structure import has_window, warn_if_bypassed
from streammetrics.errors import SettingError
from streammetrics.metrics.differences import Difference
from streammetrics.tree.composite import Composite, levels_of, nested
from streammetrics.values.scalars import UnusableValueError


def template(value: object) -> Accumulator:
    if not isinstance(value, Accumulator):
        raise UnusableValueError("but it must be an accumulator, such as F1().")
    if value.count or value.skipped:
        raise UnusableValueError("but a template must be empty. Pass metric.empty().")
    warn_if_bypassed(value)
    return value.empty()


def plain_template(value: object) -> Accumulator:
    """For the wrappers that say what shape the rows of a plain metric come in."""
    inner = template(value)
    if not isinstance(inner, Leaf) or isinstance(inner, Templated):
        raise UnusableValueError(
            "but it must be a plain metric or a Collection. Put other wrappers around this one."
        )
    if not inner._form.takes_plain_rows:
        raise UnusableValueError("but it must be a metric of labels, scores, numbers or values.")
    return inner


def differences(
    readings: Iterable[Reading], levels: list[str], confidence: float, horizon: int | None
) -> Any:
    tested = ((own.path, own.difference(confidence, horizon)) for own in readings if own.difference)
    return nested(levels, ((path, for_each_label(own, Difference._make)) for path, own in tested))


class Templated(Composite):
    @property
    def _template(self) -> Accumulator:
        inner: Accumulator = self._settings["metric"]
        return inner

    @property
    def name(self) -> str:
        return self._template.name

    @property
    def higher_is_better(self) -> bool | None:  # type: ignore[override]
        return self._template.higher_is_better

    def differences(
        self, confidence: float = 0.95, anytime: bool = False, horizon: int = 5000
    ) -> Any:
        """The `Difference` of each model in a `Comparison` from the first, nested as the result.

        With `anytime`, it holds however often you look, and is tightest at `horizon` rows.
        """
        confidence, horizon = check_confidence(confidence), checked("horizon", horizon, whole(1))
        if "model" not in (levels := levels_of(self)):
            raise SettingError(f"{self._describe()} has no differences(). Use a Comparison.")
        if checked("anytime", anytime, flag) and has_window(self):
            raise SettingError(
                "anytime=True holds only while rows add up, and here they leave or fade. "
                "Keep a Comparison of all rows for it."
            )
        return differences(self._readings(), levels, confidence, horizon if anytime else None)

    __iter__ = None  # Or Python would iterate by indexing.

    def _method_of(self, view: Callable[[], Any], method: str) -> Any:
        if not callable(getattr(self._template, method, None)):
            wrapped = self._settings.get("metric", self.empty())  # as the user wrote it
            raise SettingError(f"{wrapped!r} has no {method}().")
        return getattr(view(), method)

    def _layers(self) -> Iterator[Accumulator]:
        yield self
        yield from self._template._layers()

    def _stored_settings(self) -> dict[str, Any]:
        return {
            name: value._identity() if name == "metric" else value
            for name, value in self._saved_settings().items()
        }

    @classmethod
    def _from_stored(cls, settings: dict[str, Any], build: Callable[[Any], Accumulator]) -> Self:
        return cls(**{n: build(value) if n == "metric" else value for n, value in settings.items()})
