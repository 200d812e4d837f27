"""Wrappers that split rows into parts by an extra keyword of `update`."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from typing import Any, ClassVar, Self

from streammetrics.core._core import Part
from streammetrics.core.structure import has_window, keywords_of, plan_update
from streammetrics.errors import InputError
from streammetrics.states.stored import Count, parse, require
from streammetrics.tree._tree import Axis, Split
from streammetrics.tree.walks import has_rows, only_group
from streammetrics.tree.wrapper import Wrapper


class Partitioned(Wrapper):
    _stored_counters: ClassVar[tuple[str, ...]] = ("unplaced",)

    @abstractmethod
    def _make_axis(self, blank: Part, inner: Axis | None) -> Axis: ...

    @abstractmethod
    def _stored_place(self, data: object) -> Any:
        """A part's place as it was stored, checked."""

    def _make_part(self) -> Split:
        blank = self._template._make_part()
        return Split(self._make_axis(blank, blank.axis if isinstance(blank, Split) else None))

    @property
    def _split(self) -> Split:
        split: Split = self._part
        return split

    def _required(self, keys: dict[str, Any]) -> Any:
        if self._keyword not in keys:
            problem = f"is required by {type(self).__name__}. Pass {self._keyword}= to update()."
            raise InputError(problem, self._keyword)
        return keys[self._keyword]

    def _at(self, place: Any) -> Any:
        """An accumulator like the template over one part. It must not be changed."""
        return self._template._over(self._split.parts[place])

    def _each(self, places: Iterable[Any]) -> Iterator[tuple[Any, Any]]:
        """`_at` for many places, but quicker: each accumulator is valid only until the next."""
        split = self._split
        view, parts = self._template._over(split.axis.blank), split.parts
        for place in places:
            view._bind(parts[place])
            yield place, view

    def _merged(self, places: Iterable[Any]) -> Any:
        """A new accumulator like the template, with the rows of some parts."""
        return self._template._over(self._split.merged(places))

    def _view(self) -> Any:
        return self._merged(self._split.parts)

    def __getitem__(self, key: Any) -> Any:
        """A copy of one part of what is wrapped."""
        return self._over(only_group(self._split, key))._view()[key]

    def _dump(self) -> object:
        counters, parts = self._split.counters, self._each(sorted(self._split.parts))
        counts = [counters[name] for name in self._stored_counters]
        return counts, [(place, view._dump()) for place, view in parts]

    def _load_part(self, data: object) -> None:
        counts, stored = parse(data, tuple[list[Count], list[tuple[Any, Any]]])
        require(len(counts) == len(self._stored_counters), "counters are missing")
        split = self._split
        split.set_counters(split.counters | dict(zip(self._stored_counters, counts, strict=True)))
        split.parts.update({self._stored_place(p): split.axis.blank._blank() for p, _ in stored})
        require(len(split.parts) == len(stored), "a part is there twice")
        for (place, view), (_, dumped) in zip(self._each(split.parts), stored, strict=True):
            (view._load_part if isinstance(view, Wrapper) else view._load)(dumped)
            require(has_rows(split.parts[place]), "a part is empty")


class Revertible(Partitioned):
    def revert(
        self,
        y_true: Any = ...,
        y_pred: Any = ...,
        sample_weight: Any = None,
        *,
        group: Any = ...,
        time: Any = ...,
        key: Any = ...,
        values: Any = ...,
    ) -> Self:
        """Take rows out again, exactly, and return self."""
        y_true, y_pred = self._intake.pair_from(y_true, y_pred, values)
        given = {"group": group, "time": time, "key": key}
        keys = {name: value for name, value in given.items() if value is not ...}
        if refusal := self._refusal_to_revert(keys):
            if self._keyword != "group":
                raise refusal
            # Rows without a group never get as far as the layer that would refuse them.
            if self.empty().update(y_true, y_pred, sample_weight, **keys)._split.parts:
                raise refusal
        plan_update(self, y_true, y_pred, sample_weight, keys, -1).commit()
        return self

    def _refusal_to_revert(self, keys: dict[str, Any]) -> InputError | None:
        if has_window(self):
            return InputError("Rows cannot be reverted from a window. They leave it by themselves.")
        if "key" in keywords_of(self) and keys.get("key") is None:
            return InputError("is needed to find a row again. Pass it to update() too.", "key")
        return None
