"""The part inside `Rolling`: the last rows, and their states."""

from collections import deque
from collections.abc import Iterable
from itertools import islice
from typing import Self

from streammetrics.batch._batch import Batch
from streammetrics.core._core import Plan, StateSet, absorb, add_rows, add_states, subtract_states
from streammetrics.core.loading import as_state_errors
from streammetrics.errors import LimitError, MissingExtraError
from streammetrics.forms.form import Form
from streammetrics.tree._tree import GuardedPlan, Ring
from streammetrics.tree.kept_rows import Row, batches_of, rows_of


class RecentRows(Ring):
    __slots__ = ("_form", "_model")

    def __init__(self, model: StateSet, form: Form, size: int) -> None:
        self._model, self._form, self.size = model, form, size
        self.replace(model._reversible(), deque())

    def _blank(self) -> Self:
        return type(self)(self._model, self._form, self.size)

    def restore(self, rows: Iterable[Row]) -> None:
        """Fill a blank. States that Python computes are left until they are first needed.

        Computing them may import a tokenizer or run a user's code, and loading does neither.
        """
        states = self.live._states
        compiled = [position for position, state in enumerate(states) if not state.is_computed]
        self.replace(self.live, deque(rows))
        self._fill(self.live._select(compiled))
        self.is_scored = len(compiled) == len(states)

    def scored(self) -> StateSet:
        """All the states of the rows."""
        if not self.is_scored:
            live = self._model._reversible()
            with as_state_errors(LimitError, MissingExtraError):
                self._fill(live)
            self.replace(live, self.rows)
        return self.live

    def _fill(self, states: StateSet) -> None:
        for batch in batches_of(self.rows, self._form):
            states._check(batch)
            states._prepare(batch)
            add_rows(states, batch)

    def _states_of(self, rows: Iterable[Row], plan: Plan) -> list[StateSet]:
        """The states of rows that the plan evicts."""
        parts = [self._model._of_rows(batch) for batch in batches_of(rows, self._form)]
        if isinstance(plan, GuardedPlan):
            plan.evicted += parts
        return parts

    def _plan_rows(self, batch: Batch, sign: int, plan: Plan) -> None:
        assert isinstance(plan, GuardedPlan)
        live, too_early = self.scored(), batch.size - self.size
        if too_early >= 0:
            last = batch.part(too_early, batch.size)
            plan.pass_over(batch.part(0, too_early))
            plan.evicted.append(live)
            plan.then(self.replace, self._model._of_rows(last), deque(rows_of(last)))
            return
        live._prepare(batch)
        surplus = max(len(self.rows) + too_early, 0)
        for evicted in self._states_of(islice(self.rows, surplus), plan):
            plan.then(subtract_states, live, evicted)
        plan.then(self.drop_oldest, surplus)
        plan.then(add_rows, live, batch)
        plan.then(self.rows.extend, rows_of(batch))

    def _plan_merge(self, other: Self, plan: Plan) -> None:
        live, rows = self._model._reversible(), [*self.rows, *other.rows]
        add_states(live, self.scored())
        absorb(live, other.scored())
        for evicted in self._states_of(rows[: -self.size], plan):
            subtract_states(live, evicted)
        plan.then(self.replace, live, deque(rows[-self.size :]))
