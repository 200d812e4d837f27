"""Wrappers that deal rows out to parts by an extra keyword of `update`."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from itertools import pairwise
from typing import Any, ClassVar, Self

import numpy as np

from streammetrics.core.accumulator import Accumulator, Commit, Keys
from streammetrics.core.leaf import Leaf
from streammetrics.errors import InputError, LimitError, StreamMetricsError
from streammetrics.inputs._batch import Batch
from streammetrics.inputs.arrays import Array
from streammetrics.inputs.batches import find_missing, unnumbered
from streammetrics.states.stored import Count, parse, require
from streammetrics.wrappers.witness import Witness
from streammetrics.wrappers.wrapper import Wrapper


class Partitioned(Wrapper):
    _counters: ClassVar[tuple[str, ...]] = ("_unplaced",)  # attributes that merging adds up

    def _start(self) -> None:
        self._parts: dict[Any, Any] = {}
        self._unplaced = 0  # rows skipped because this layer's keyword was missing
        self._witness: Witness | None = None  # Only the outermost layer needs one.

    @abstractmethod
    def _read_keyword(self, keys: dict[str, Any], batch: Batch) -> Array | None:
        """This layer's keyword for each row: int64, or objects with None where it is missing."""

    @abstractmethod
    def _take_row(
        self, y_true: Any, y_pred: Any, sample_weight: Any, keys: dict[str, Any], witness: Witness
    ) -> bool:
        """Add one plain row, or return false and change nothing."""

    @abstractmethod
    def _stored_key(self, data: object) -> Any:
        """A part's key as it was stored, checked."""

    @property
    def count(self) -> int:
        return sum(part.count for part in self._parts.values())

    @property
    def skipped(self) -> int:
        return self._unplaced + sum(int(part.skipped) for part in self._parts.values())

    def update(self, y_true: Any, y_pred: Any, sample_weight: Any = None, **keys: Any) -> Self:
        """Add one row or a batch, all of it or none, and return self.

        Each keyword (`group`, `time`, `key`) has a value for each row, or one for them all.
        """
        witness = self._witness or self._new_witness()
        if not (
            witness.keywords.issuperset(keys)
            and self._take_row(y_true, y_pred, sample_weight, keys, witness)
        ):
            batch, columns = self._read(y_true, y_pred, sample_weight, keys)
            groups = set(columns["group"].tolist()) if "group" in columns else ()
            self._vet(lambda witness: witness.see_rows(batch, groups))
            self._plan_rows(batch, columns, 1)()
        return self

    def _take_into(
        self,
        key: Any,
        y_true: Any,
        y_pred: Any,
        weight: Any,
        keys: dict[str, Any],
        witness: Witness,
    ) -> bool:
        part: Any = self._parts.get(key) or self._template.empty()
        if not part._take_row(y_true, y_pred, weight, keys, witness):
            return False
        self._parts[key] = part
        return True

    def _read(
        self, y_true: Any, y_pred: Any, sample_weight: Any, keys: dict[str, Any]
    ) -> tuple[Batch, Keys]:
        layers = [layer for layer in self._layers() if isinstance(layer, Partitioned)]
        if unknown := keys.keys() - self._keywords():
            raise TypeError(f"{self._describe()} takes no keyword {unknown.pop()!r}.")
        leaf = self._leaf
        batch = leaf._read(y_true, y_pred, sample_weight)
        with unnumbered() if batch.single else nullcontext():
            read = {layer._keyword: layer._read_keyword(keys, batch) for layer in layers}
            columns = {keyword: column for keyword, column in read.items() if column is not None}
            missing = find_missing(columns, omit=leaf._omits_missing)
        return batch.skipping(missing) if missing.any() else batch, columns

    def _required(self, keys: dict[str, Any]) -> Any:
        if self._keyword not in keys:
            problem = f"is required by {type(self).__name__}. Pass {self._keyword}= to update()."
            raise InputError(problem, self._keyword)
        return keys[self._keyword]

    def _plan_rows(self, batch: Batch, keys: Keys, sign: int) -> Commit:
        return self._plan_parts(batch, keys, sign, keys[self._keyword])

    def _plan_parts(self, batch: Batch, keys: Keys, sign: int, places: Array) -> Commit:
        plans, unplaced = [], 0
        for key, rows, their_keys in _dealt(batch, keys, places):
            if key is None:
                unplaced = rows.size
            else:
                part = self._parts.get(key) or self._template.empty()
                plans.append((key, part, part._plan_rows(rows, their_keys, sign)))
        if self._unplaced + sign * unplaced < 0:
            raise InputError("These rows were not all added, so they cannot be reverted.")

        def commit() -> None:
            self._unplaced += sign * unplaced
            for key, part, change in plans:
                change()
                self._parts[key] = part
                if sign < 0 and not (part.count or part.skipped):
                    del self._parts[key]

        return commit

    def _check_together(self, other: Self) -> None:
        self._vet(other._show)

    def _plan_merge(self, other: Self) -> Commit:
        parts = {key: self._parts.get(key) or self._template.empty() for key in other._parts}
        changes = [part._plan_merge(other._parts[key]) for key, part in parts.items()]
        counts = {name: getattr(self, name) + getattr(other, name) for name in self._counters}
        if max(counts.values()) >= 2**63:
            raise LimitError("The number of rows would reach 2**63.")

        def commit() -> None:
            for change in changes:
                change()
            self._parts.update(parts)
            for name, count in counts.items():
                setattr(self, name, count)

        return commit

    def _merged(self, keys: Any) -> Any:
        """Some parts as one. The witness has seen to it that they go together."""
        merged = self._template.empty()
        for key in sorted(keys):
            merged._plan_merge(self._parts[key])()
        return merged

    def _view(self) -> Any:
        return self._merged(self._parts)

    def _mapped(self, change: Callable[[Any], Accumulator]) -> Self:
        """The same parts, with what is at the bottom of each one replaced."""
        twin = self.empty()
        twin._parts = {key: mapped(part, change) for key, part in self._parts.items()}
        return twin

    def _new_witness(self) -> Witness:
        witness = Witness(self)
        self._show(witness)
        self._witness = witness
        return witness

    def _show(self, witness: Witness) -> None:
        if self._keyword == "group":
            witness.see_groups(self._parts)
        for part in self._parts.values():
            if isinstance(part, Partitioned):
                part._show(witness)
            else:
                witness.see_leaf(part if isinstance(part, Leaf) else part._view())

    def _vet(self, show: Callable[[Witness], None]) -> None:
        if self._witness is not None:
            try:
                return show(self._witness)
            except StreamMetricsError:
                pass
        return show(self._new_witness())

    def _dump(self) -> object:
        counts = [getattr(self, name) for name in self._counters]
        return counts, [(key, self._parts[key]._dump()) for key in sorted(self._parts)]

    def _load(self, data: object) -> None:
        counts, parts = parse(data, tuple[list[Count], list[tuple[Any, Any]]])
        require(len(counts) == len(self._counters), "counters are missing")
        for name, count in zip(self._counters, counts, strict=True):
            setattr(self, name, count)
        for stored, dumped in parts:
            part = self._parts[self._stored_key(stored)] = self._template.empty()
            part._load(dumped)
            require(part.count or part.skipped, "a part is empty")
        require(len(self._parts) == len(parts), "a part is there twice")
        self._show(Witness(self))


class Revertible(Partitioned):
    def revert(self, y_true: Any, y_pred: Any, sample_weight: Any = None, **keys: Any) -> Self:
        """Take rows out again, exactly, and return self."""
        self._plan_rows(*self._read(y_true, y_pred, sample_weight, keys), -1)()
        return self


def mapped(accumulator: Accumulator, change: Callable[[Any], Accumulator]) -> Any:
    if isinstance(accumulator, Partitioned):
        return accumulator._mapped(change)
    return change(accumulator)


def _dealt(batch: Batch, keys: Keys, places: Array) -> Iterator[tuple[Any, Batch, Keys]]:
    """Each place with its rows, in their order, from one sort of the batch."""
    codes = places
    if places.dtype == object:
        items = places.tolist()
        numbers = {key: code for code, key in enumerate(dict.fromkeys(items))}
        codes = np.fromiter(map(numbers.__getitem__, items), np.int64, len(items))
    if (codes[1:] < codes[:-1]).any():
        if int(codes.max()) - int(codes.min()) < 2**16:
            codes = (codes - codes.min()).astype(np.uint16)  # which NumPy sorts in linear time
        order = np.argsort(codes, kind="stable")
        batch, codes, places = batch.reordered(order), codes[order], places[order]
        keys = {keyword: column[order] for keyword, column in keys.items()}
    starts = [0, *(np.flatnonzero(codes[1:] != codes[:-1]) + 1).tolist()][: batch.size]
    for key, (start, stop) in zip(
        places[starts].tolist(), pairwise([*starts, batch.size]), strict=True
    ):
        yield key, batch.part(start, stop), {name: keys[name][start:stop] for name in keys}
