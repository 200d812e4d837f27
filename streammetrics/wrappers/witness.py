"""What the parts of a partitioned accumulator must agree on, for their merge to be possible."""

from collections.abc import Iterable
from itertools import islice
from typing import Any

from streammetrics.core._ledger import Ledger
from streammetrics.core.leaf import Leaf, plan_combine, plan_rows
from streammetrics.errors import InputError, LimitError
from streammetrics.inputs._batch import Batch
from streammetrics.inputs.keys import Key, kinds_of
from streammetrics.states._census import Census
from streammetrics.states._state import Tally


class Witness(Ledger):
    """The kinds of label, the total weight and the groups of all parts together.

    It is derived from the parts, and only ever added to. Rows that have since left can make it too
    strict, so a refusal counts only once it has been made anew.
    """

    def __init__(self, accumulator: Any) -> None:
        *wrappers, leaf = accumulator._layers()
        censuses = tuple(state.empty() for state in leaf._states if isinstance(state, Census))
        self._bind(Tally(), censuses, True)
        self.keywords = accumulator._keywords()
        self.max_groups = max(getattr(wrapper, "max_groups", 0) for wrapper in wrappers)
        self.groups: set[Key] = set()

    def see_rows(self, batch: Batch, groups: Iterable[Key | None]) -> None:
        plan_rows(self, batch, 1)()
        self.see_groups(group for group in groups if group is not None)

    def see_leaf(self, leaf: Leaf) -> None:
        # A leaf's censuses come first, and combining stops at the shorter list of states.
        plan_combine(self, leaf, 1)()

    def see_groups(self, groups: Iterable[Key]) -> None:
        new = set(groups) - self.groups
        if len(self.groups) + len(new) > self.max_groups:
            raise LimitError(
                f"group would bring more than max_groups={self.max_groups:,} groups. "
                "Check that it holds segments, not row ids, or raise max_groups."
            )
        examples = {kinds_of(key): key for key in [*new, *islice(self.groups, 1)]}
        if len(examples) > 1:
            first, second, *_ = examples.values()
            raise InputError(
                f"mixes {first!r} with {second!r}. Give every row as many keys, and make each key "
                "all strings or all numbers.",
                "group",
            )
        self.groups |= new
