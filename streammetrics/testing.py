"""The laws that every accumulator obeys, as a check to run on your own."""

import copy
import math
import pickle
import random
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

from streammetrics.core.accumulator import Accumulator, merge
from streammetrics.core.loading import from_bytes
from streammetrics.core.structure import (
    depends_on_order,
    depends_on_sharding,
    form_of,
    has_window,
    keywords_of,
)
from streammetrics.errors import InputError, InputWarning, StreamMetricsError
from streammetrics.forms.examples import example_rows

__all__ = ["check_accumulator"]

_ARGUMENTS = {"y_true", "y_pred"}
_MOST_BAD_ROWS = 40
# Well-formed values that only some metrics refuse: MAPE, RMSLE, MSE, log-loss and error rates.
_SOMETIMES_REFUSED = [("y_true", 0), ("y_pred", -2), ("y_pred", 1e308), ("y_true", ["a", "b"])]


def check_accumulator(
    accumulator: Accumulator,
    y_true: Any = None,
    y_pred: Any = None,
    sample_weight: Any = None,
    *,
    seed: int = 0,
    **keys: Any,
) -> None:
    """Raise `AssertionError`, naming the law, unless the accumulator obeys them all on these rows.

    The arguments are those of one batch `update`, and `seed` chooses how they are shuffled and
    split. Without rows, some are made up. The accumulator itself is left alone.

    >>> from streammetrics import F1
    >>> check_accumulator(F1(average="macro"), ["a", "b", "c"], ["a", "c", "c"])
    """
    rng = random.Random(seed)
    given = {"y_true": y_true, "y_pred": y_pred, "sample_weight": sample_weight} | keys
    if form_of(accumulator).takes_values:
        given |= {
            "y_true": None,
            "y_pred": given.pop("values", y_true if y_pred is None else y_pred),
        }
    columns = {name: list(column) for name, column in given.items() if column is not None}
    with warnings.catch_warnings(action="ignore", category=InputWarning):
        trial = _Trial(accumulator.empty(), columns or _made_up_rows(accumulator, rng), rng)
        broken = next((law for law in _LAWS if not all(law(trial))), None)
    if broken:
        raise AssertionError(f"{trial.template!r} breaks a law (seed={seed}): {broken.__doc__}")


@dataclass
class _Trial:
    template: Any
    columns: dict[str, list[Any]]
    rng: random.Random

    @property
    def rows(self) -> list[int]:
        return list(range(len(self.columns["y_pred"])))

    def batch(self, rows: list[int]) -> dict[str, Any]:
        return self.as_batch(self.entries(rows))

    def entries(self, rows: list[int]) -> dict[str, list[Any]]:
        return {name: [column[row] for row in rows] for name, column in self.columns.items()}

    def as_batch(self, entries: dict[str, Any]) -> dict[str, Any]:
        as_batch = form_of(self.template).as_batch
        return entries | {name: as_batch(entries[name]) for name in entries.keys() & _ARGUMENTS}

    def row(self, row: int) -> dict[str, Any]:
        values = {name: column[row] for name, column in self.columns.items()}
        as_row = form_of(self.template).one_row
        return values | {name: as_row(values[name]) for name in values.keys() & _ARGUMENTS}

    def fed(self, rows: list[int]) -> Any:
        return self.template.empty().update(**self.batch(rows))

    def whole(self) -> Any:
        return self.fed(self.rows)

    def last_row_that_counts(self) -> int | None:
        """`Elementwise` drops some rows before any check."""
        return next((row for row in self.rows[::-1] if self.fed([row]) != self.template), None)

    def shuffled(self) -> list[int]:
        rows = self.rows
        if not depends_on_order(self.template, self.columns):
            self.rng.shuffle(rows)
        return rows

    def shards(self, count: int) -> list[list[int]]:
        rows = self.shuffled()
        cuts = sorted(self.rng.randint(0, len(rows)) for _ in range(count - 1))
        return [rows[start:stop] for start, stop in pairwise([0, *cuts, len(rows)])]


def _same(left: Accumulator, right: Accumulator) -> bool:
    # Results come first, since making bytes may tidy a state. By repr, NaN equals NaN.
    return repr(left.records()) == repr(right.records()) and left.to_bytes() == right.to_bytes()


def _any_batching(trial: _Trial) -> Iterator[bool]:
    """Any order and batching of the rows give the same bytes and result."""
    by_row, by_batch = trial.template.empty(), trial.template.empty()
    for row in trial.shuffled():
        yield by_row.update(**trial.row(row)) is by_row
    for shard in trial.shards(4):
        by_batch.update(**trial.batch(shard))
    yield _same(by_row, trial.whole()) and _same(by_batch, trial.whole())


def _any_merge_tree(trial: _Trial) -> Iterator[bool]:
    """Any sharding and merge tree give the bytes and result of a single pass."""
    if depends_on_sharding(trial.template, trial.columns):
        return
    shards = [trial.fed(shard) for shard in trial.shards(5)]
    yield _same(merge(shards), trial.whole())
    while len(shards) > 1:
        first, width = trial.rng.randrange(len(shards) - 1), trial.rng.randint(2, 3)
        left, *others = shards[first : first + width]
        shards[first : first + width] = [left.merge(*others)]
    yield _same(shards[0], trial.whole())


def _identity(trial: _Trial) -> Iterator[bool]:
    """An empty accumulator and an empty batch change nothing, and reset() empties."""
    whole = trial.whole()
    yield _same(whole.empty().merge(whole), whole)
    yield _same(trial.whole().merge(whole.empty()).update(**trial.batch([])), whole)
    yield _same(whole.reset(), trial.template) and whole.count == 0


def _no_sharing(trial: _Trial) -> Iterator[bool]:
    """Merging and copying leave their arguments alone, and share nothing with them."""
    other = trial.whole()
    for twin in (other.empty().merge(other), merge([other]), other.copy(), copy.deepcopy(other)):
        twin.update(**trial.batch(trial.rows))
    yield _same(other, trial.whole())
    yield _same(other.merge(other), trial.whole().merge(trial.whole()))


def _revert(trial: _Trial) -> Iterator[bool]:
    """revert() undoes update(), and refuses rows that were never added."""
    if has_window(trial.template) or depends_on_sharding(trial.template, trial.columns):
        return
    kept, removed = trial.shards(2)
    whole = trial.whole().revert(**trial.batch(removed))
    yield _same(whole, trial.fed(kept))
    for row in kept:
        whole.revert(**trial.row(row))
    yield _same(whole, trial.template)
    last = trial.last_row_that_counts()
    yield last is None or _refuses(lambda: whole.revert(**trial.row(last)))
    yield _same(whole, trial.template)


def _storage(trial: _Trial) -> Iterator[bool]:
    """Bytes and pickles restore an accumulator that carries on as the original would."""
    first, second = trial.shards(2)
    stored = trial.fed(first)
    for restored in (from_bytes(stored.to_bytes()), pickle.loads(pickle.dumps(stored))):
        yield type(restored) is type(stored) and restored == stored and _same(restored, stored)
        yield _same(restored.update(**trial.batch(second)), trial.whole())


def _all_or_nothing(trial: _Trial) -> Iterator[bool]:
    """A refused update changes nothing."""
    if form_of(trial.template).takes_objects:  # No value is sure to be refused.
        return
    whole, invalid = trial.whole(), trial.entries(trial.rows)
    if (last := trial.last_row_that_counts()) is not None:
        invalid["y_pred"][last] = math.inf
        yield _refuses(lambda: whole.update(**trial.as_batch(invalid)))
    # Any row may belong to the part that a wrapper fills last.
    for row in trial.rows[-_MOST_BAD_ROWS:]:
        for argument, value in _SOMETIMES_REFUSED:
            if argument in trial.columns and _refuses(
                partial(trial.template.empty().update, **trial.row(row) | {argument: value})
            ):
                invalid = trial.entries(trial.rows)
                invalid[argument][row] = value
                yield _refuses(partial(whole.update, **trial.as_batch(invalid)))
                break
    yield _same(whole, trial.whole())


def _pure_reading(trial: _Trial) -> Iterator[bool]:
    """Reading never alters later results."""
    watched = trial.template.empty()
    for shard in trial.shards(3):
        watched.result()
        yield _same(watched, watched)
        watched.update(**trial.batch(shard))
    yield _same(watched, trial.whole())


_LAWS: tuple[Callable[[_Trial], Iterator[bool]], ...] = (
    _any_batching,
    _any_merge_tree,
    _identity,
    _no_sharing,
    _revert,
    _storage,
    _all_or_nothing,
    _pure_reading,
)


def _refuses(action: Callable[[], object]) -> bool:
    try:
        action()
    except StreamMetricsError:
        return True
    return False


def _made_up_rows(accumulator: Any, rng: random.Random) -> dict[str, list[Any]]:
    """The first of its form's examples that the accumulator takes."""
    keywords = sorted(keywords_of(accumulator) & {"group", "time"})
    for example in example_rows(form_of(accumulator), rng):
        rows = example | {name: [rng.randrange(5) for _ in example["y_pred"]] for name in keywords}
        if not _refuses(partial(accumulator.empty().update, **rows)):
            return rows
    raise InputError(f"No made-up rows suit {accumulator!r}. Pass y_true, y_pred and any keys.")
