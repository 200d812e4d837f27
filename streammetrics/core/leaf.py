"""Accumulators that hold states themselves: a metric, or a collection of them."""

from abc import abstractmethod
from collections.abc import Sequence
from itertools import permutations
from typing import Any, NamedTuple

from streammetrics.core._core import Dispatch, StateSet, state_set
from streammetrics.core.accumulator import Accumulator
from streammetrics.states._state import State
from streammetrics.states.labels.kinds import LabelKinds
from streammetrics.states.labels.pairs import LabelPairs
from streammetrics.states.stored import Count, parse, require
from streammetrics.values.scalars import Label


class Unaveraged(NamedTuple):
    """The labels that are no class in any average."""

    ignored: Label | None = None
    background: Label | None = None


class Leaf(Dispatch, Accumulator):
    _unaveraged = Unaveraged()  # It is set on the views of `Elementwise` and `MultiOutput`.

    @abstractmethod
    def _make_states(self) -> tuple[State, ...]:
        """Empty states. Any `LabelKinds` go first, since the others trust them."""

    def _make_part(self) -> StateSet:
        return state_set(self._make_states())

    @property
    def _part(self) -> StateSet:
        return self

    @property
    def count(self) -> int:
        tally = self._tally
        return tally.rows + tally.weightless

    @property
    def skipped(self) -> int:
        return self._tally.skipped

    def _dump(self) -> object:
        return dump_states(self)

    def _load(self, data: object) -> None:
        load_states(self, data, takes_weights=self._form.takes_weights)


def dump_states(part: StateSet) -> object:
    tally = part._tally
    counts = tally.rows, tally.weightless, tally.skipped, *divmod(tally.units, 2**64)
    return counts, [state.dump() for state in part._states]


def load_states(part: StateSet, data: object, *, takes_weights: bool) -> None:
    (rows, weightless, skipped, whole, fraction), states = parse(
        data, tuple[tuple[Count, Count, Count, Count, int], list[Any]]
    )
    units = whole * 2**64 + fraction
    require(0 <= fraction < 2**64 and (rows == 0) == (units == 0), "weight and rows disagree")
    require(takes_weights or units == rows * 2**64, "rows have weights")
    part._tally.set(rows, weightless, skipped, units)
    load_statistics(part._states, states)


def load_statistics(states: Sequence[Any], stored: Sequence[object]) -> None:
    """Fill empty states whose tally is set."""
    require(len(stored) == len(states), "statistics are missing")
    for state, dumped in zip(states, stored, strict=True):
        state.load(dumped)
    for kinds, pairs in permutations(states, 2):
        if isinstance(kinds, LabelKinds) and isinstance(pairs, LabelPairs):
            kinds.require_same_kinds(pairs)
