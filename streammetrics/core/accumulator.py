"""The protocol that every metric and wrapper follows."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar

from streammetrics.core import envelope
from streammetrics.core._core import Intake, Plan, absorb, own_method
from streammetrics.core.files import FilePath, write_atomically
from streammetrics.core.readings import Reading, check_confidence
from streammetrics.core.records import Record, records_of, with_key_names
from streammetrics.core.result_rows import result_rows
from streammetrics.core.settings import Configured, with_settings
from streammetrics.errors import MergeError, StateError
from streammetrics.forms.form import Form

STORED_CLASSES: dict[str, "type[Accumulator]"] = {}

_TRIES_BESIDE_A_WRITER = 3

T = TypeVar("T")


class Accumulator(Configured, ABC):
    """Statistics of rows that can be updated, merged, read and stored."""

    # It is settings and formulas over a `Part`, which holds the statistics. Wrappers keep bare
    # parts, and put an accumulator over one only to read it.

    higher_is_better: ClassVar[bool | None] = None
    """The direction of improvement, or None where there is none."""

    result_range: ClassVar[tuple[float, float]] = (-math.inf, math.inf)
    """The least and the greatest possible result, between which its intervals stay."""

    _stored_as: ClassVar[str]
    _is_biased: ClassVar[bool] = False  # by so much that intervals mislead
    _is_window: ClassVar[bool] = False
    _keyword: ClassVar[str] = ""  # this layer's extra keyword of `update`, if any

    def __init_subclass__(cls, name: str | None = None) -> None:
        super().__init_subclass__()
        cls._stored_as = name or _full_name(cls)
        is_own = cls.__module__.startswith("streammetrics.")
        if name and not is_own:
            import_own_classes()
        holder = STORED_CLASSES.get(cls._stored_as, cls)
        if _full_name(holder) != _full_name(cls):
            raise TypeError(f"The name {name!r} is taken by {_full_name(holder)}. Choose another.")
        if name or not is_own:  # The library's classes without a name are only bases.
            STORED_CLASSES[cls._stored_as] = cls
        if name and is_own:
            cls.update = own_method(cls.update, cls)  # type: ignore[method-assign]

    if TYPE_CHECKING:  # These are compiled. Wrappers add their keywords to `update`.

        @property
        def _intake(self) -> Intake: ...
        @_intake.setter
        def _intake(self, intake: Intake) -> None: ...
        def update(
            self,
            y_true: Any = ...,
            y_pred: Any = ...,
            sample_weight: Any = None,
            *,
            values: Any = ...,
        ) -> Self: ...
        def _bind(self, part: Any) -> None: ...

    @abstractmethod
    def result(self) -> Any:
        """The value for the rows so far. Reading never changes the state."""

    @property
    @abstractmethod
    def count(self) -> int:
        """Rows taken, those of weight 0 included."""

    @property
    @abstractmethod
    def skipped(self) -> int:
        """Rows left out under `nan_policy="omit"`."""

    @property
    def name(self) -> str:
        """The snake-case name under which results are reported."""
        return default_name(type(self))

    def records(
        self,
        *,
        rows: bool = False,
        intervals: bool = False,
        bounds: bool = False,
        confidence: float = 0.95,
        key_names: Sequence[str] | None = None,
    ) -> list[Record]:
        """The result as flat rows, ready for a pandas or polars data frame.

        The flags add columns: `rows`; `interval_low` and `interval_high`, and in a comparison the
        differences; `bound_low` and `bound_high`. `key_names` names the columns of a group's keys.
        """
        level = check_confidence(confidence) if intervals else None
        results = result_rows(self._readings(), level)
        records = records_of(results, rows=rows, bounds=bounds, intervals=intervals)
        return records if key_names is None else with_key_names(records, key_names)

    def to_html(
        self,
        path: FilePath | None = None,
        *,
        title: str | None = None,
        confidence: float = 0.95,
        key_names: Sequence[str] | None = None,
        reference: "Accumulator | None" = None,
        estimate: "Accumulator | None" = None,
        before: "Accumulator | None" = None,
        facts: Mapping[str, object] | None = None,
    ) -> str:
        """One self-contained page about the results. See `streammetrics.to_html`."""
        page: str = import_module("streammetrics.reports").to_html(  # which lies above core
            self,
            path,
            title=title,
            confidence=confidence,
            key_names=key_names,
            reference=reference,
            estimate=estimate,
            before=before,
            facts=facts,
        )
        return page

    def _repr_html_(self) -> str:
        return str(import_module("streammetrics.reports.notebook").compact_html(self))

    def merge(self, *others: Self) -> Self:
        """Add the rows of others, which stay as they are, and return self."""
        for other in others:
            self._check_same(other)
        if others:
            other = others[0] if len(others) == 1 and others[0] is not self else merge(others)
            self._plan_merge_with(other).commit()
        return self

    def empty(self) -> Self:
        """A new accumulator with the same settings and no rows."""
        return self._over(self._make_part())

    def copy(self) -> Self:
        """An equal accumulator that shares no state with this one."""
        return self._undisturbed(self._copy)

    def reset(self) -> Self:
        """Forget all rows and return self."""
        self._bind(self._make_part())
        return self

    def to_bytes(self) -> bytes:
        """The settings and state in canonical form, for `from_bytes`."""
        return self._undisturbed(lambda: envelope.seal(self._document()))

    def save(self, path: FilePath, *, metadata: Mapping[str, Any] | None = None) -> None:
        """Write a file for `load`, atomically. `load_metadata` reads the metadata back."""
        write_atomically(path, self._undisturbed(lambda: envelope.seal(self._document(), metadata)))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Accumulator):
            return NotImplemented
        return self.to_bytes() == other.to_bytes()

    def __repr__(self) -> str:
        if not self.count and not self.skipped:
            return self._describe()
        skipped = f", {self.skipped:,} skipped" if self.skipped else ""
        return f"<{self._describe()}: {self.count:,} row{'s' * (self.count != 1)}{skipped}>"

    def __copy__(self) -> Self:
        return self.copy()

    def __deepcopy__(self, memo: object) -> Self:
        return self.copy()

    def __reduce__(self) -> tuple[Any, ...]:
        # Classes go by reference, so that pickle finds users' own metrics as it would any class.
        return _configure, (type(self), self._saved_settings()), self.__getstate__()

    def __getstate__(self) -> bytes:
        return self._undisturbed(lambda: envelope.seal(self._dump()))

    def __setstate__(self, data: bytes) -> None:
        self._load(envelope.unseal(data).document)

    def _copy(self) -> Self:
        twin = self.empty()
        absorb(twin._part, self._part)
        return twin

    def _undisturbed(self, read: Callable[[], T]) -> T:
        """What `read` gives, when no other thread has changed the state meanwhile."""
        for _ in range(_TRIES_BESIDE_A_WRITER):
            part = self._part
            changes = part._changes
            try:
                answer = read()
            except Exception:
                if self._part is part and part._changes == changes:
                    raise
            else:
                if self._part is part and part._changes == changes:
                    return answer
        raise StateError(
            "Another thread keeps changing this accumulator, so it cannot be saved or copied "
            "whole. Hold one lock around update() and this call, or use a Monitor."
        )

    def _start(self) -> None:
        self._intake = Intake(self._make_form())
        self.reset()

    @property
    def _form(self) -> Form:
        return self._intake.form

    def _over(self, part: Any) -> Self:
        """An accumulator with these settings, which shares the statistics of `part`."""
        view = with_settings(type(self), self._settings)
        view._intake = Intake(self._intake.form)
        view._bind(part)
        return view

    def _plan_merge_with(self, other: Self) -> Plan:
        plan = Plan(self._part)
        self._part._plan_merge(other._part, plan)
        return plan

    def _document(self) -> object:
        return self._identity(), self._dump()

    def _identity(self) -> tuple[str, dict[str, Any]]:
        """The class and settings as plain data."""
        return self._stored_as, self._stored_settings()

    def _stored_settings(self) -> dict[str, Any]:
        return self._saved_settings()

    @classmethod
    def _from_stored(cls, settings: dict[str, Any], build: "Callable[[Any], Accumulator]") -> Self:
        """Undo `_stored_settings`. `build` makes an empty accumulator from its identity."""
        return cls(**settings)

    def _check_same(self, other: object) -> None:
        if not isinstance(other, Accumulator) or other._stored_as != self._stored_as:
            hint = " Unpack a list: merge(*shards)." if isinstance(other, list | tuple) else ""
            raise MergeError(
                f"Cannot merge {type(other).__name__} into {type(self).__name__}: "
                f"the classes differ.{hint}"
            )
        if self._settings is other._settings:
            return
        for name, mine in self._settings.items():
            theirs = other._settings.get(name)
            if isinstance(mine, Accumulator):
                mine._check_same(theirs)
            elif mine != theirs and repr(mine) != repr(theirs):  # NaN differs from itself.
                raise MergeError.different_settings(
                    f"Cannot merge {name}={theirs!r} into {type(self).__name__} with "
                    f"{name}={mine!r}."
                )

    def _layers(self) -> "Iterator[Accumulator]":
        """This accumulator, then the templates inside it."""
        yield self

    def _depends_on_order(self, keywords: Container[str]) -> bool:
        """Whether this layer depends on the order of rows that come with these keywords."""
        return False

    def _depends_on_sharding(self, keywords: Container[str]) -> bool:
        """Whether this layer treats such a row differently in different shards."""
        return False

    @abstractmethod
    def _make_form(self) -> Form:
        """What one row is."""

    @abstractmethod
    def _make_part(self) -> Any:
        """The statistics of no rows."""

    @property
    @abstractmethod
    def _part(self) -> Any:
        """The statistics of the rows so far."""

    @abstractmethod
    def _readings(self) -> Iterator[Reading]:
        """Each metric inside, for each group, with the rows that count towards its result."""

    @abstractmethod
    def _dump(self) -> object:
        """The state as plain data, the same for the same rows."""

    @abstractmethod
    def _load(self, data: object) -> None:
        """Fill an empty accumulator from what `_dump` gave, checking all of it."""


A = TypeVar("A", bound=Accumulator)


def merge(accumulators: Iterable[A]) -> A:
    """A new accumulator with the rows of all those given, none of which changes."""
    if isinstance(accumulators, Accumulator):
        raise MergeError("merge() takes one list or other iterable of accumulators.")
    remaining = iter(accumulators)
    first = next(remaining, None)
    if not isinstance(first, Accumulator):
        raise MergeError("merge() needs accumulators, at least one. An empty() one will do.")
    merged = first.copy()
    for other in remaining:
        merged.merge(other)
    return merged


def import_own_classes() -> None:
    """A class is in `STORED_CLASSES` only once its module has been imported."""
    package = import_module("streammetrics")
    for name in package.__all__:
        getattr(package, name)


def default_name(cls: type[Accumulator]) -> str:
    if name := short_name(cls._stored_as):
        return name
    return "_".join(re.findall(r"[A-Z]+(?![a-z])\d*|[A-Z]?[^A-Z_]+", cls.__name__)).lower()


def short_name(stored_as: str) -> str | None:
    """The name that a class declares, if any.

    Users may have stored their own classes as "ndcg" or "mean", so the library's later classes are
    stored as "streammetrics.ndcg".
    """
    name = stored_as.removeprefix("streammetrics.")
    return None if "." in name else name


def _configure(cls: type[A], settings: dict[str, Any]) -> A:
    """Pickles name this function, so it keeps its name and its module."""
    return cls(**settings)


def _full_name(cls: type) -> str:
    # multiprocessing imports the main script under another name.
    return f"{cls.__module__.replace('__mp_main__', '__main__')}.{cls.__qualname__}"
