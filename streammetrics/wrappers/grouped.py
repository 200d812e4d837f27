"""A metric for each segment of the data."""

from collections.abc import Iterator
from typing import Any

from streammetrics.core.accumulator import Accumulator, merge
from streammetrics.core.checks import whole
from streammetrics.core.records import Record
from streammetrics.core.settings import setting
from streammetrics.errors import StreamMetricsError
from streammetrics.inputs._batch import Batch
from streammetrics.inputs.arrays import Array
from streammetrics.inputs.keys import Key, is_plain_key, read_keys
from streammetrics.plots.series import draw_groups
from streammetrics.states.stored import stored_key
from streammetrics.wrappers.partitioned import Revertible
from streammetrics.wrappers.rolling import Rolling
from streammetrics.wrappers.witness import Witness
from streammetrics.wrappers.wrapper import template


class ByGroup(Revertible):
    _keyword = "group"

    max_groups: int = setting(whole(1), default=100_000)

    def _read_keyword(self, keys: dict[str, Any], batch: Batch) -> Array:
        return read_keys("group", self._required(keys), batch.size, single=batch.single)

    def _take_row(
        self, y_true: Any, y_pred: Any, sample_weight: Any, keys: dict[str, Any], witness: Witness
    ) -> bool:
        group: Any = keys.get("group")
        if type(group) is str and (part := self._parts.get(group)):
            return bool(part._take_row(y_true, y_pred, sample_weight, keys, witness))
        if not is_plain_key(group):
            return False
        if group not in witness.groups:
            try:
                witness.see_groups([group])
            except StreamMetricsError:
                return False
        return self._take_into(group, y_true, y_pred, sample_weight, keys, witness)

    def _stored_key(self, data: object) -> Key:
        return stored_key(data)


class Grouped(ByGroup, name="grouped"):
    """One accumulator for each value of `group=`: a string, an integer, or a tuple of them.

    >>> from streammetrics import MAE
    >>> by_country = Grouped(MAE()).update([0, 0, 0], [1, 2, 6], group=["fr", "de", "fr"])
    >>> by_country.result(), by_country.overall().result()
    ({'de': 2.0, 'fr': 3.5}, 3.0)
    """

    metric: Accumulator = setting(template, kw_only=False)

    def result(self, **keywords: Any) -> dict[Key, Any]:
        """Each group's result. `at=` is passed down to a time window inside."""
        return {group: self._parts[group].result(**keywords) for group in self}

    def overall(self) -> Any:
        """A new accumulator with the rows of all groups.

        Rolling windows give a plain one, since merging them would let some groups push others out.
        """
        if not any(isinstance(layer, Rolling) for layer in self._layers()):
            return self._view()
        return merge([self._leaf.empty(), *(part._bottom() for part in self._parts.values())])

    def __getitem__(self, group: Key) -> Any:
        """A copy of one group's accumulator."""
        return self._parts[group].copy()

    def __iter__(self) -> Iterator[Key]:  # type: ignore[override]
        return iter(sorted(self._parts))

    def plot(self, ax: Any = None) -> Any:
        """Draw each group's value, with its interval if it has one, and return the axes."""
        return draw_groups(ax, self.name, self.result(), self._answer_if_any("interval", 0.95))

    def _ask(self, method: str, *arguments: Any) -> dict[Key, Any]:
        self._template._ask(method, *arguments)  # Without groups too, refuse what is not offered.
        return {group: self._parts[group]._ask(method, *arguments) for group in self}

    def _records(self) -> list[Record]:
        return [
            _group_columns(group) | record
            for group in self
            for record in self._parts[group]._records()
        ]


def _group_columns(group: Key) -> Record:
    if isinstance(group, tuple):
        return {f"group_{position}": part for position, part in enumerate(group)}
    return {"group": group}
