"""What all accumulators built around a template have in common."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, Self

from streammetrics.core.accumulator import Accumulator
from streammetrics.core.leaf import Leaf
from streammetrics.core.records import Record
from streammetrics.errors import SettingError
from streammetrics.inputs.scalars import UnusableValueError


def template(value: object) -> Accumulator:
    if not isinstance(value, Accumulator):
        raise UnusableValueError("but it must be an accumulator, such as F1().")
    if value.count or value.skipped:
        raise UnusableValueError("but a template must be empty. Pass metric.empty().")
    return value.empty()


class Wrapper(Accumulator):
    @property
    def _template(self) -> Accumulator:
        inner: Accumulator = self._settings["metric"]
        return inner

    @property
    def _leaf(self) -> Leaf:
        """The innermost template, which reads the rows."""
        *_, leaf = self._layers()
        assert isinstance(leaf, Leaf)
        return leaf

    @property
    def name(self) -> str:
        return self._template.name

    @property
    def higher_is_better(self) -> bool | None:  # type: ignore[override]
        return self._template.higher_is_better

    @abstractmethod
    def _view(self) -> Any:
        """An accumulator like the template, with the rows that count. It must not be changed."""

    def result(self) -> Any:
        return self._view().result()

    def __getitem__(self, key: Any) -> Any:
        """A copy of one part of what is wrapped."""
        return self._view()[key]

    __iter__ = None  # Or Python would iterate by indexing.

    def _ask(self, method: str, *arguments: Any) -> Any:
        return self._view()._ask(method, *arguments)

    def bounds(self) -> Any:
        """The wrapped metrics' `bounds()`, shaped as the result."""
        return self._ask("bounds")

    def details(self) -> Any:
        """The wrapped metrics' `details()`, shaped as the result."""
        return self._ask("details")

    def _records(self) -> list[Record]:
        return list(self._view()._records())

    def _layers(self) -> Iterator[Accumulator]:
        yield self
        yield from self._template._layers()

    def _check_settings(self) -> None:
        if any(type(layer) is type(self) for layer in self._template._layers()):
            raise SettingError(f"metric has a {type(self).__name__} in it already. Use just one.")

    def _stored_settings(self) -> dict[str, Any]:
        return self.settings | {"metric": self._template._identity()}

    @classmethod
    def _from_stored(cls, settings: dict[str, Any], build: Callable[[Any], Accumulator]) -> Self:
        return cls(**settings | {"metric": build(settings.get("metric"))})
