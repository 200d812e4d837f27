"""The states of each output, and the sums over rows that need all of a row's outputs at once."""

import math
from collections.abc import Callable, Collection, Iterable
from typing import Any

import numpy as np

from streammetrics.arrays.adapters import Array
from streammetrics.batch._batch import Batch
from streammetrics.core.leaf import dump_states, load_states
from streammetrics.core.settings import with_settings
from streammetrics.errors import InputError, LimitError
from streammetrics.forms.features import Features
from streammetrics.forms.outputs import MOST_OUTPUTS, Cells
from streammetrics.states._state import State
from streammetrics.states.computed.bases import ComputedSum
from streammetrics.states.labels._labels import Outcome
from streammetrics.states.labels.pairs import LabelPairs
from streammetrics.states.stored import parse, require, require_sorted
from streammetrics.tree._tree import ByOutput, PreparedCells
from streammetrics.values.scalars import Label


def recipe_of(state: State) -> tuple[Any, tuple[Any, ...]]:
    """A state's class and parameters, which unlike a state can be compared."""
    return type(state), state.parameters


class OutputStates(ByOutput):
    """Its parameters are the recipes, the declared outputs, and whether it takes weights."""

    __slots__ = ()

    def summarize(self, batch: Batch) -> PreparedCells:
        steps = []
        for output, rows in self.cells_of(batch):
            states = self.parts.get(output) or self.blank()
            states._check(rows)
            states._prepare(rows)
            steps.append((output, states, rows))
        return PreparedCells(steps)

    def cells_of(self, batch: Batch) -> Iterable[tuple[Label, Batch]]:
        cells: Cells = batch.origin
        self.check_names(cells.names)
        return cells.by_output(batch)

    def check_names(self, names: Collection[Label]) -> None:
        if len(self.parts) + len(names) > MOST_OUTPUTS < len(self.parts.keys() | names):
            raise LimitError(f"There would be more than {MOST_OUTPUTS:,} outputs.")
        known, new = next(iter(self.parts), None), next(iter(names), None)
        if None not in (known, new) and type(known) is not type(new):
            raise InputError(
                f"names an output {new!r}, but earlier rows have {known!r}. Name all outputs by "
                "strings or all by numbers; outputs= names the columns of an array.",
                "y_true",
            )

    def dump(self) -> object:
        return [(output, dump_states(self.parts[output])) for output in sorted(self.parts)]

    def load(self, data: object) -> None:
        _, declared, takes_weights = self.parameters
        stored = parse(data, list[tuple[Label, Any]])
        require(len(stored) <= MOST_OUTPUTS, "there are too many outputs")
        require_sorted([output for output, _ in stored])
        allowed = set(declared or ())
        for output, dumped in stored:
            states = self.parts[output] = self.blank()
            load_states(states, dumped, takes_weights=takes_weights)
            own = states._tally
            cells = own.rows + own.weightless + own.skipped
            require(declared is None or output in allowed, "an output is not declared")
            require(0 < cells <= self.tally.rows + self.tally.weightless, "cells are miscounted")
            require(own.units <= self.tally.units, "cells are miscounted")


class ColumnStates(OutputStates):
    """Those of a profile's columns of one kind."""

    __slots__ = ()

    def cells_of(self, batch: Batch) -> Iterable[tuple[Label, Batch]]:
        features: Features | None = batch.origin  # None for kept rows that do not count
        _, columns, _ = self.parameters
        return () if features is None else features.by_column(batch, columns)


class RowScores(ComputedSum):
    """A score from 0 to 1 for each row, from how the predictions of its cells turned out."""

    __slots__ = ()

    def __init__(
        self, pairs: tuple[Any, ...], positive: Label, score: Callable[..., Array], *settings: Any
    ) -> None:
        super().__init__(pairs, positive, score, *settings)
        self.floor, self.ceiling = 0, 1

    def compute(self, batch: Batch) -> Array:
        pairs, positive, score, *settings = self.parameters
        cells: Cells = batch.origin
        if (key := ("outcomes", pairs, positive)) not in cells.batch.cache:
            outcomes = LabelPairs(*pairs).outcomes_by_row(cells.batch, positive)
            cells.batch.cache[key] = outcomes.reshape(len(cells.names), cells.rows)
        outcomes, numbers = cells.batch.cache[key], batch.row_numbers()[batch.weights_or_ones() > 0]
        return np.asarray(score(outcomes.take(numbers, axis=1), *settings), np.float64)


def all_right(outcomes: Array) -> Array:
    return np.asarray(~(outcomes & Outcome.WRONG).any(axis=0))


def row_score(outcomes: Array, cls: Any, settings: tuple[tuple[str, Any], ...]) -> Array:
    """0 where the score is undefined."""
    return np.nan_to_num(_scores(outcomes, cls, settings))


def has_row_score(outcomes: Array, cls: Any, settings: tuple[tuple[str, Any], ...]) -> Array:
    return np.asarray(~np.isnan(_scores(outcomes, cls, settings)))


def _scores(outcomes: Array, cls: Any, settings: tuple[tuple[str, Any], ...]) -> Array:
    """These formulas need no true negatives, and rows have few distinct counts."""
    formula, base = with_settings(cls, dict(settings)), len(outcomes) + 1
    sides = outcomes & (Outcome.IS_POSITIVE | Outcome.CALLED_POSITIVE)
    tp, fp, fn = (
        (sides == side).sum(axis=0, dtype=np.int64)
        for side in (
            Outcome.IS_POSITIVE | Outcome.CALLED_POSITIVE,
            Outcome.CALLED_POSITIVE,
            Outcome.IS_POSITIVE,
        )
    )
    distinct, codes = np.unique((tp * base + fp) * base + fn, return_inverse=True)
    scores = [
        formula._scored((packed // base**2, packed // base % base, packed % base, math.nan))
        for packed in distinct.tolist()
    ]
    return np.asarray(np.array(scores, np.float64)[codes])
