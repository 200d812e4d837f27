"""What all accumulators built around a template have in common."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from typing import Any, Self

from streammetrics.core._plan import Plan
from streammetrics.core.accumulator import Accumulator
from streammetrics.core.leaf import Leaf
from streammetrics.core.readings import Reading
from streammetrics.core.structure import keywords_of
from streammetrics.errors import SettingError
from streammetrics.inputs._batch import Batch
from streammetrics.inputs.batches import find_missing, unnumbered
from streammetrics.inputs.form import Form
from streammetrics.inputs.keys import KeyColumn
from streammetrics.inputs.scalars import UnusableValueError
from streammetrics.wrappers.composite import Composite
from streammetrics.wrappers.tree._router import Router
from streammetrics.wrappers.tree._split import count_of, skipped_of
from streammetrics.wrappers.tree.guard import MergeGuard


def template(value: object) -> Accumulator:
    if not isinstance(value, Accumulator):
        raise UnusableValueError("but it must be an accumulator, such as F1().")
    if value.count or value.skipped:
        raise UnusableValueError("but a template must be empty. Pass metric.empty().")
    return value.empty()


class Wrapper(Router, Composite):
    @property
    def _template(self) -> Accumulator:
        inner: Accumulator = self._settings["metric"]
        return inner

    @property
    def _leaf(self) -> Leaf:
        """The innermost template."""
        *_, leaf = self._layers()
        assert isinstance(leaf, Leaf)
        return leaf

    @property
    def name(self) -> str:
        return self._template.name

    @property
    def higher_is_better(self) -> bool | None:  # type: ignore[override]
        return self._template.higher_is_better

    @property
    def count(self) -> int:
        return count_of(self._part)

    @property
    def skipped(self) -> int:
        return skipped_of(self._part)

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

    def _readings(self) -> Iterator[Reading]:
        yield from self._view()._readings()

    def _layers(self) -> Iterator[Accumulator]:
        yield self
        yield from self._template._layers()

    def _make_form(self) -> Form:
        return self._template._form

    def _read_keyword(self, keys: dict[str, Any], batch: Batch) -> KeyColumn | None:
        """Each row's place on this layer's axis, if it has one."""
        return None

    def _plan_update(
        self, y_true: Any, y_pred: Any, sample_weight: Any, keys: dict[str, Any], sign: int
    ) -> Plan:
        if unknown := keys.keys() - keywords_of(self):
            raise TypeError(f"{self._describe()} takes no keyword {unknown.pop()!r}.")
        batch = self._intake.read(y_true, y_pred, sample_weight)
        with unnumbered() if batch.single else nullcontext():
            layers = (layer for layer in self._layers() if isinstance(layer, Wrapper))
            read = {layer._keyword: layer._read_keyword(keys, batch) for layer in layers}
            columns = {keyword: column for keyword, column in read.items() if column is not None}
            missing = find_missing(columns, omit=self._form.omits_missing)
        batch = batch if missing is None else batch.skipping(missing)
        plan = self._merge_guard().plan_rows(batch, columns, sign)
        if sign > 0:
            self._intake.warn(batch)
        return plan

    def _plan_merge_with(self, other: Self) -> Plan:
        return self._merge_guard().plan_merge(other._part)

    def _merge_guard(self) -> MergeGuard:
        guard = self._guard
        if guard is None:
            max_groups = max(getattr(layer, "max_groups", 0) for layer in self._layers())
            guard = self._guard = MergeGuard(self._part, self._leaf, max_groups)
        return guard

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
            for name, value in self._saved_settings().items()
        }

    @classmethod
    def _from_stored(cls, settings: dict[str, Any], build: Callable[[Any], Accumulator]) -> Self:
        return cls(**{n: build(value) if n == "metric" else value for n, value in settings.items()})

    def _load(self, data: object) -> None:
        self._load_part(data)
        self._merge_guard()  # which refuses parts that do not go together

    @abstractmethod
    def _load_part(self, data: object) -> None:
        """`_load`, without judging the tree as a whole."""
