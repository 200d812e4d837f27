"""A metric for each segment of the data."""

from collections.abc import Iterator
from typing import Any, Generic, cast, overload

from streammetrics.core._plan import Part
from streammetrics.core.accumulator import Accumulator, merge
from streammetrics.core.checks import whole
from streammetrics.core.readings import Reading
from streammetrics.core.settings import setting
from streammetrics.core.structure import has_layer
from streammetrics.inputs.keys import Key, KeyColumn, read_keys
from streammetrics.plots.series import draw_groups
from streammetrics.states.stored import stored_key
from streammetrics.wrappers.partitioned import Revertible
from streammetrics.wrappers.points import points_by_group
from streammetrics.wrappers.rolling import Rolling
from streammetrics.wrappers.template_types import LeafT, ResultT, TemplateT, Wraps
from streammetrics.wrappers.templated import template
from streammetrics.wrappers.tree._axes import Axis, GroupAxis
from streammetrics.wrappers.wrapper import Wrapper


class ByGroup(Revertible):
    _keyword = "group"

    max_groups: int = setting(whole(1), default=100_000)

    def _make_axis(self, blank: Part, inner: Axis | None) -> Axis:
        return GroupAxis(blank, inner)

    def _read_keyword(self, keys: dict[str, Any], rows: int, single: bool) -> KeyColumn:
        return read_keys("group", self._required(keys), rows, single=single)

    def _stored_place(self, data: object) -> Key:
        return stored_key(data)


class Grouped(ByGroup, Generic[TemplateT], name="grouped"):
    """One accumulator for each value of `group=`: a string, an integer, or a tuple of them.

    >>> from streammetrics import MAE
    >>> by_country = Grouped(MAE()).update([0, 0, 0], [1, 2, 6], group=["fr", "de", "fr"])
    >>> by_country.result(), by_country.overall().result()
    ({'de': 2.0, 'fr': 3.5}, 3.0)
    """

    metric: TemplateT = setting(template, kw_only=False)

    @overload
    def result(self: Wraps[ResultT], *, at: Any = ...) -> dict[Key, ResultT]: ...
    @overload
    def result(self, *, at: Any = ...) -> dict[Key, Any]: ...
    def result(self, **keywords: Any) -> dict[Key, Any]:
        """Each group's result. `at=` is passed down to a time window inside."""
        return {group: view.result(**keywords) for group, view in self._each(self)}

    @overload
    def overall(self: "Grouped[LeafT]") -> LeafT: ...
    @overload
    def overall(self: "Grouped[Rolling[LeafT]]") -> LeafT: ...
    @overload
    def overall(self) -> Any: ...
    def overall(self) -> Any:
        """A new accumulator with the rows of all groups.

        Rolling windows give a plain one, since merging them would let some groups push others out.
        """
        if not has_layer(self, Rolling):
            return self._view()
        return merge([self._leaf.empty(), *(self._at(group)._bottom() for group in self)])

    def __getitem__(self, group: Key) -> TemplateT:
        """A copy of one group's accumulator."""
        view: TemplateT = self._at(group)
        return view.copy()

    def __iter__(self) -> Iterator[Key]:  # type: ignore[override]
        return iter(sorted(self._split.parts))

    def plot(self, ax: Any = None) -> Any:
        """Draw each group's value, with its interval if it has one, and return the axes."""
        return draw_groups(ax, self.name, points_by_group(self))

    def truncation(self, at: Any = None) -> dict[Key, float]:
        """The `truncation()` of each group's `Fading`."""
        self._method_of(lambda: self.metric, "truncation")(at)  # which raises if there is none
        return {group: view.truncation(at) for group, view in self._each(self)}

    def _by_group(self) -> "Grouped[TemplateT]":
        return self

    def _nests_by(self) -> str:
        return "group"

    def _readings(self) -> Iterator[Reading]:
        for group in self:
            for reading in self._at(group)._readings():
                yield reading._replace(path={"group": group} | reading.path)


def grouped_view(accumulator: Accumulator) -> Grouped | None:
    """The `Grouped` inside any other wrappers, with the rows that count. It must not be changed."""
    is_grouped = isinstance(accumulator, Wrapper) and has_layer(accumulator, Grouped)
    return cast(Wrapper, accumulator)._by_group() if is_grouped else None
