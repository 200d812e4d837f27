"""What all accumulators built around a template have in common."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, Self

from streammetrics.core.accumulator import Accumulator
from streammetrics.core.leaf import Leaf
from streammetrics.core.records import Record
from streammetrics.errors import SettingError
from streammetrics.inputs.scalars import UnusableValueError
from streammetrics.wrappers.composite import Composite


def template(value: object) -> Accumulator:
    if not isinstance(value, Accumulator):
        raise UnusableValueError("but it must be an accumulator, such as F1().")
    if value.count or value.skipped:
        raise UnusableValueError("but a template must be empty. Pass metric.empty().")
    return value.empty()


class Wrapper(Composite):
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

    def _bottom(self) -> Any:
        """The view of the view, and so on, down to a plain accumulator."""
        view = self._view()
        return view._bottom() if isinstance(view, Wrapper) else view

    def result(self) -> Any:
        return self._view().result()

    def __getitem__(self, key: Any) -> Any:
        """A copy of one part of what is wrapped."""
        return self._view()[key]

    __iter__ = None  # Or Python would iterate by indexing.

    def _ask(self, method: str, *arguments: Any) -> Any:
        return self._view()._ask(method, *arguments)

    def overall(self) -> Any:
        """A new accumulator with the rows of all the groups inside."""
        return self._inner("overall")()

    def plot(self, ax: Any = None) -> Any:
        """Draw what is wrapped, and return the axes."""
        return self._inner("plot")(ax)

    def _inner(self, method: str) -> Any:
        if not hasattr(self._template, method):
            raise SettingError(f"{self._template!r} has no {method}().")
        return getattr(self._view(), method)

    def _records(self) -> list[Record]:
        return list(self._view()._records())

    def _layers(self) -> Iterator[Accumulator]:
        yield self
        yield from self._template._layers()

    def _check_settings(self) -> None:
        for layer in self._template._layers():
            if self._keyword and layer._keyword == self._keyword:
                raise SettingError(
                    f"metric has a {type(layer).__name__} in it, which takes {self._keyword}= "
                    f"already. Leave out the {type(self).__name__} around it."
                )

    def _stored_settings(self) -> dict[str, Any]:
        return {
            name: value._identity() if name == "metric" else value
            for name, value in self._settings.items()
        }

    @classmethod
    def _from_stored(cls, settings: dict[str, Any], build: Callable[[Any], Accumulator]) -> Self:
        return cls(**{n: build(value) if n == "metric" else value for n, value in settings.items()})
