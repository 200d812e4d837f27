"""Merges panes so that each counts twice as much as the one before.

No state can be scaled, but merging one with its copy doubles it exactly.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, TypeAlias

from streammetrics.core._core import Part, StateSet, absorb
from streammetrics.states._state import Tally
from streammetrics.states.sums._sums import NamedSums
from streammetrics.tree._tree import Nested, Split
from streammetrics.tree.walks import transposed

Outputs: TypeAlias = tuple[Any, ...]  # the way from a leaf to the states of a model or output


def doubled(blank: Part, panes: dict[int, Any], oldest: int, first_kept: int, scale: float) -> Any:
    """A new part in which pane `p` weighs `2 ** (p - oldest)` times as much, but has as many rows.

    A group is left out if its newest pane is before `first_kept`. `scale` corrects the weights.
    """
    if not isinstance(blank, Split):
        assert isinstance(blank, StateSet)
        return _doubled_leaf(blank, panes, oldest, scale)
    by_place = transposed(panes)
    if blank.axis.keyword == "group":
        by_place = {group: own for group, own in by_place.items() if max(own) >= first_kept}
    inner = blank.axis.blank
    split = blank.with_parts(
        {place: doubled(inner, own, oldest, first_kept, scale) for place, own in by_place.items()}
    )
    unkeyed_rows = sum(pane.counters["position"] for pane in panes.values())
    split.set_counters(split.counters | {"position": unkeyed_rows})
    return split


def _doubled_leaf(
    blank: StateSet, panes: dict[int, StateSet], oldest: int, scale: float
) -> StateSet:
    total: StateSet = blank._blank()
    for pane in range(max(panes, default=oldest), oldest - 1, -1):
        twin = blank._blank()
        absorb(twin, total)
        absorb(total, twin)
        if pane in panes:
            absorb(total, panes[pane])
    _restore_counts(total, list(panes.values()))
    for _, states in _state_sets(total):
        for state in states._states:
            if isinstance(state, NamedSums):  # A function of sums may be a total, such as a cost.
                state.scale = scale
    return total


def _restore_counts(total: StateSet, panes: list[StateSet]) -> None:
    """Only weights stay doubled. R² and `min_count` go by the true number of rows."""
    in_panes: dict[Outputs, list[Tally]] = defaultdict(list)
    for pane in panes:
        for outputs, states in _state_sets(pane):
            in_panes[outputs].append(states._tally)
    for outputs, states in _state_sets(total):
        own, tally = in_panes[outputs], states._tally
        tally.set(
            sum(each.rows for each in own),
            sum(each.weightless for each in own),
            sum(each.skipped for each in own),
            tally.units,
        )


def _state_sets(part: StateSet, outputs: Outputs = ()) -> Iterator[tuple[Outputs, StateSet]]:
    yield outputs, part
    for position, state in enumerate(part._states):
        if isinstance(state, Nested):
            for output, inner in state.parts.items():
                yield from _state_sets(inner, (*outputs, position, output))
