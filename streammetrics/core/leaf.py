"""Accumulators that hold states themselves: a metric, or a collection of them."""

from abc import abstractmethod
from functools import partial
from typing import Any, Self

from streammetrics.core._ledger import Ledger
from streammetrics.core.accumulator import Accumulator, Commit, Keys
from streammetrics.errors import InputError
from streammetrics.inputs._batch import Batch
from streammetrics.inputs.batches import read_batch
from streammetrics.inputs.texts import read_texts
from streammetrics.states._state import State, Tally
from streammetrics.states.stored import Count, parse, require


class Leaf(Ledger, Accumulator):
    @abstractmethod
    def _make_states(self) -> tuple[State, ...]:
        """Empty states. Any census goes first, since the others trust it."""

    @property
    @abstractmethod
    def _omits_missing(self) -> bool: ...

    @property
    @abstractmethod
    def _weightless(self) -> str | None:
        """The name of a metric here that takes no weights, if there is one."""

    @property
    @abstractmethod
    def _reads_text(self) -> bool: ...

    def _start(self) -> None:
        self._over(Tally(), self._make_states())

    def _over(self, tally: Tally, states: tuple[State, ...]) -> Self:
        """Use these states from now on, whoever else does."""
        self._bind(tally, states, self._weightless is None)
        return self

    @property
    def count(self) -> int:
        return self._tally.rows + self._tally.weightless

    @property
    def skipped(self) -> int:
        return self._tally.skipped

    def _read(self, y_true: Any, y_pred: Any, sample_weight: Any) -> Batch:
        if sample_weight is not None and self._weightless is not None:
            raise InputError(
                f"was given, but {self._weightless} takes no weights. Leave it out.",
                "sample_weight",
            )
        if self._reads_text:
            return read_texts(y_true, y_pred, omit=self._omits_missing)
        return read_batch(y_true, y_pred, sample_weight, omit=self._omits_missing)

    def _plan_rows(self, batch: Batch, keys: Keys, sign: int) -> Commit:
        return plan_rows(self, batch, sign)

    def _plan_merge(self, other: Self) -> Commit:
        return plan_combine(self, other, 1)

    def _dump(self) -> object:
        tally = self._tally
        counts = tally.rows, tally.weightless, tally.skipped, *divmod(tally.units, 2**64)
        return counts, [state.dump() for state in self._states]

    def _load(self, data: object) -> None:
        (rows, weightless, skipped, whole, fraction), states = parse(
            data, tuple[tuple[Count, Count, Count, Count, int], list[Any]]
        )
        units = whole * 2**64 + fraction
        require(0 <= fraction < 2**64 and (rows == 0) == (units == 0), "weight and rows disagree")
        require(self._weightless is None or units == rows * 2**64, "rows have weights")
        require(len(states) == len(self._states), "statistics are missing")
        self._over(Tally(rows, weightless, skipped, units), self._states)
        for state, dumped in zip(self._states, states, strict=True):
            state.load(dumped)


def ledger_of(states: tuple[State, ...]) -> Ledger:
    """A bare ledger, with no formula, over empty states."""
    ledger = Ledger()
    ledger._bind(Tally(), states, True)
    return ledger


def plan_rows(ledger: Ledger, batch: Batch, sign: int) -> Commit:
    if sign > 0:
        ledger._check(batch)
        return partial(ledger._add, batch)
    part = ledger_of(tuple(state.reversible() for state in ledger._states))
    plan_rows(part, batch, 1)()
    return plan_combine(ledger, part, -1)


def plan_combine(ledger: Ledger, other: Ledger, sign: int) -> Commit:
    ledger._check_combine(other, sign)
    return partial(ledger._combine, other, sign)
