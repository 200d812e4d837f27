"""What waits with a prediction: its group, weight and key."""

from itertools import repeat
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from streammetrics.arrays.adapters import object_array
from streammetrics.arrays.keys import Key, KeyColumn, as_coded
from streammetrics.batch._batch import kinds_of
from streammetrics.errors import InputError

Context: TypeAlias = tuple[Any, ...]  # group, weight, key, and in `watch` any challengers' scores

_MOST_SHARED = 100_000


class Extras(NamedTuple):
    """The parts of a batch's contexts, as columns."""

    groups: KeyColumn
    weights: list[float | None] | None
    keys: list[Key] | None


class Contexts:
    """Predictions without a weight or a key share their group's, to save memory."""

    def __init__(self) -> None:
        self._shared: dict[Key, Context] = {}

    def of_group(self, group: Key, may_change_kind: bool) -> Context:
        """Refuses a group that could not be in one window with the earlier ones."""
        if (context := self._shared.get(group)) is not None:
            return context
        known = next(iter(self._shared), group)
        if kinds_of(known) != kinds_of(group) and not may_change_kind:
            raise InputError(
                f"mixes {group!r} with {known!r}. Give every prediction as many keys, and make "
                "each key all strings or all numbers.",
                "group",
            )
        if kinds_of(known) != kinds_of(group) or len(self._shared) >= _MOST_SHARED:
            self._shared = {}
        context = self._shared[group] = group, None, None
        return context

    def of_batch(self, extras: Extras, may_change_kind: bool) -> list[Context]:
        shared = self._of_groups(extras.groups, may_change_kind)
        if extras.weights is None and extras.keys is None:
            return shared
        rows = zip(
            shared, extras.weights or repeat(None), extras.keys or repeat(None), strict=False
        )
        return [(context[0], weight, key) for context, weight, key in rows]

    def _of_groups(self, groups: KeyColumn, may_change_kind: bool) -> list[Context]:
        coded = as_coded(groups)
        distinct = object_array([None] * len(coded.values))
        for code in np.flatnonzero(np.bincount(coded.codes)):
            distinct[code] = self.of_group(coded.values[code], may_change_kind)
            may_change_kind = False
        return list(distinct[coded.codes].tolist())
