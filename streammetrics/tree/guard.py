"""Refuses changes that no part can judge alone, so that the parts of a tree can always merge."""

from collections.abc import Iterator
from contextlib import contextmanager

from streammetrics.arrays.instants import spelled_twice, spelled_twice_message
from streammetrics.arrays.keys import Key, KeyColumn
from streammetrics.batch._batch import Batch, kinds_of
from streammetrics.core._core import Part, StateSet, state_set
from streammetrics.errors import InputError, InputWarning, LimitError, Remedy, warn
from streammetrics.tree._tree import (
    Axis,
    FadingAxis,
    GuardedPlan,
    GuardState,
    Routing,
    Split,
    TooManyGroups,
    add_to_totals,
    plan_merge,
    states_for_guard,
)
from streammetrics.tree.walks import groups_in, newest_in


class MergeGuard(GuardState):
    """The total weight, the kinds of label and the groups of all parts together.

    Every change to the tree updates it by just what comes and goes, so it is never stale, and a
    change is judged by what the tree would hold afterwards.
    """

    def __init__(self, root: Part, leaf: StateSet, max_groups: int) -> None:
        self._root, self.checker, self.max_groups = root, leaf._reversible(), max_groups
        self.totals, self.holders = state_set(states_for_guard(leaf._states)), {}
        self._axes = _axes_of(root)
        self._keeps_expired = any(axis.keeps_expired_groups for axis in self._axes)
        self.fading = next((axis for axis in self._axes if isinstance(axis, FadingAxis)), None)
        with self._planning() as plan:
            plan.note_part(root, 1)
            self._finish(plan, self._totals_that_stay(plan))
        plan.commit()

    def plan_rows(self, batch: Batch, columns: dict[str, KeyColumn], sign: int) -> GuardedPlan:
        with self._planning() as plan:
            routing = Routing(self._root, batch, columns, sign, plan)
            totals = self._totals_that_stay(plan)
            if sign > 0:
                totals._check(batch)
            self.checker._check(batch)
            add_to_totals(totals, [totals._of_rows(batch)], sign)
            routing.plan_leaves(totals._tally.rows)
            self._finish(plan, totals)
        return plan

    def plan_merge(self, other: Part) -> GuardedPlan:
        with self._planning() as plan:
            plan_merge(self._root, other, plan)
            self._finish(plan, self._totals_that_stay(plan))
        if twice := spelled_twice(plan.newest_pane_of, self.holders):
            warn(InputWarning(spelled_twice_message(*twice)), cause="an instant is spelled twice")
        return plan

    @contextmanager
    def _planning(self) -> Iterator[GuardedPlan]:
        most = 2**62 if self._keeps_expired else self.max_groups
        try:
            yield GuardedPlan(self._root, self.checker, self.totals, most)
        except TooManyGroups:
            raise LimitError(
                f"group would bring more than max_groups={self.max_groups:,} groups. "
                f"Check that it holds segments, not row ids. {Remedy.MORE_GROUPS}"
            ) from None

    def _totals_that_stay(self, plan: GuardedPlan) -> StateSet:
        totals = self.totals._blank()
        add_to_totals(totals, [self.totals], 1)
        add_to_totals(totals, plan.expiring, -1)
        return totals

    def _finish(self, plan: GuardedPlan, totals: StateSet) -> None:
        add_to_totals(totals, plan.arriving, 1)
        add_to_totals(totals, plan.evicted, -1)
        if self.fading:
            check_can_fade(max(totals._tally.weight, totals._tally.rows), self.fading)
        known = self.holders
        holders = {group: known.get(group, 0) + more for group, more in plan.group_changes.items()}
        new = [group for group, count in holders.items() if count and group not in known]
        staying = len(known) - sum(not count and group in known for group, count in holders.items())
        if staying + len(new) > self.max_groups and not self._fits_once_merged(plan):
            raise TooManyGroups
        plan.then(self.replace, totals, holders, self._kinds_with(new, holders, staying))

    def _kinds_with(
        self, new: list[Key], holders: dict[Key, int], staying: int
    ) -> tuple[bool, ...] | None:
        examples = dict(zip(map(kinds_of, new), new, strict=True))
        kinds = {*examples, self.group_kinds} if staying else set(examples)
        if len(kinds) > 1:
            old = (group for group in self.holders if holders.get(group, 1))
            examples |= {self.group_kinds or (): next(old)} if staying else {}
            first, second, *_ = examples.values()
            raise InputError(
                f"mixes {first!r} with {second!r}. Give every row as many keys, and make each key "
                "all strings or all numbers.",
                "group",
            )
        return next(iter(kinds), None)

    def _fits_once_merged(self, plan: GuardedPlan) -> bool:
        """Whether the groups fit without those that expire when the parts are merged."""
        if not self._keeps_expired:
            return False
        newest = max(plan.newest, newest_in(self._root))
        first = max(axis.first_kept(newest) for axis in self._axes)
        groups = {group for group, pane in plan.newest_pane_of.items() if pane >= first}
        groups |= groups_in(self._root, newest)
        return len(groups) <= self.max_groups


def check_can_fade(weight: float, axis: FadingAxis) -> None:
    if weight >= axis.weight_limit:
        raise LimitError(
            "The rows that Fading keeps, or their total sample_weight, would pass the limit of "
            f"{axis.weight_limit / 2:.2g} for keep={axis.panes}. Rescale the weights, "
            "or lower keep."
        )


def _axes_of(part: Part) -> list[Axis]:
    return [part.axis, *_axes_of(part.axis.blank)] if isinstance(part, Split) else []
