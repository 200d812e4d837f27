"""A metric for each segment of the data."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from operator import itemgetter
from typing import Any, Generic, Self, cast, overload

from streammetrics.arrays.keys import Key, KeyColumn, read_keys
from streammetrics.arrays.times import Time
from streammetrics.core._core import Part
from streammetrics.core.accumulator import Accumulator, merge
from streammetrics.core.checks import whole
from streammetrics.core.readings import Reading
from streammetrics.core.settings import checked, setting
from streammetrics.core.structure import has_layer
from streammetrics.errors import SettingError
from streammetrics.states.stored import stored_key
from streammetrics.tree._tree import Axis, GroupAxis
from streammetrics.tree.partitioned import Revertible
from streammetrics.tree.template_types import LeafT, ResultT, TemplateT, Wraps
from streammetrics.tree.templated import template
from streammetrics.tree.wrapper import Wrapper
from streammetrics.values.period_names import key_parts
from streammetrics.wrappers.points import draw_side_by_side
from streammetrics.wrappers.rolling import Rolling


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
    def result(self: Wraps[ResultT], *, at: Time | None = ...) -> dict[Key, ResultT]: ...
    @overload
    def result(self, *, at: Time | None = ...) -> dict[Key, Any]: ...
    def result(self, **keywords: Any) -> dict[Key, Any]:
        """Each group's result. `at=` is passed down to a time window inside."""
        as_in_memory = self._each(list(self._split.parts))  # which is quicker than by key
        results = {group: view.result(**keywords) for group, view in as_in_memory}
        return {group: results[group] for group in self}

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

    def rollup(self, *positions: int) -> Self:
        """A new one that is grouped by some of the keys, given by their positions from 0.

        >>> from streammetrics import MAE
        >>> groups = [("mon", "fr"), ("tue", "fr"), ("tue", "de")]
        >>> Grouped(MAE()).update([0, 0, 0], [1, 3, 8], group=groups).rollup(1).result()
        {'de': 8.0, 'fr': 2.0}
        """
        if has_layer(self, Rolling):
            raise SettingError(
                "Rolling windows cannot be rolled up, since each keeps its own rows."
            )
        check = whole(0, max(map(len, map(key_parts, self._split.parts)), default=2**31) - 1)
        chosen = [checked("A position", position, check) for position in positions]
        if not 0 < len(chosen) == len(set(chosen)):
            raise SettingError("rollup() needs the positions of the keys to keep, each once.")
        rolled = self._regrouped(itemgetter(*chosen))
        rolled._split.set_counters(self._split.counters)
        return rolled

    def _regrouped(self, new_key: Callable[[tuple[Any, ...]], Key | None]) -> Self:
        split, members = self._split, defaultdict(list)
        for group in split.parts:
            if (key := new_key(key_parts(group))) is not None:
                members[key].append(group)
        merged = {key: split.merged(groups) for key, groups in members.items()}
        return self._over(split.with_parts(merged))

    def __getitem__(self, group: Key) -> TemplateT:
        """A copy of one group's accumulator."""
        view: TemplateT = self._at(group)
        return view.copy()

    def __iter__(self) -> Iterator[Key]:  # type: ignore[override]
        return iter(sorted(self._split.parts))

    def plot(self, ax: Any = None, *, confidence: float = 0.95) -> Any:
        """Draw each group's value, or its models' differences, with any interval.

        Without `ax`, each metric gets a panel. It returns the first panel's axes.
        """
        return draw_side_by_side(ax, self, confidence)

    def truncation(self, at: Time | None = None) -> dict[Key, float]:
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
