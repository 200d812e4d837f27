"""Exact sums of the terms that a metric's own NumPy code gives for each row.

A state's parameters are a function that makes the metric, its class, and its settings' items.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from itertools import islice
from typing import Any, Self

import numpy as np

from streammetrics.arrays.adapters import Array
from streammetrics.batch._batch import Batch
from streammetrics.errors import InputError, LimitError, SettingError, StreamMetricsError
from streammetrics.states._state import State
from streammetrics.states.computed.bases import ComputedSum, counted_rows, numbers_of, side_of
from streammetrics.states.stored import parse, require, require_sorted
from streammetrics.states.sums._sums import ExactSum, NamedSums, sum_of
from streammetrics.states.sums.means import PackedSum, pack_sum, unpack_sum

MOST_SUMS = 100_000


class OneTermSum(ComputedSum):
    """For `MeanMetric`."""

    __slots__ = ()

    def compute(self, batch: Batch) -> Array:
        if not (rows := counted_rows(batch)).size:
            return np.empty(0)
        formula = _formula(self)
        sides = [numbers_of(rows, argument) for argument in ("y_true", "y_pred")]
        terms = _real(_call(formula.term, sides, copies=True))
        if terms.shape != (rows.size,):
            raise _wrong_shape(f"{type(formula).__name__}.term", terms, rows)
        _require_finite(formula, terms, rows)
        return terms


class TermSums(NamedSums):
    """For `SumMetric`."""

    __slots__ = ()

    def for_guard(self) -> State:
        return _TermShapes(*self.parameters)

    def summarize(self, batch: Batch) -> NamedSums:
        summary = NamedSums()
        if not (rows := counted_rows(batch)).size:
            return summary
        formula, weights = _formula(self), rows.weights_or_none()
        named = _terms(formula, rows)
        summary.shapes = tuple((name, terms.shape[1:]) for name, terms in named.items())
        for terms in named.values():
            for column in np.ascontiguousarray(np.atleast_2d(terms.T)):
                if (total := sum_of(column, weights)) is None:
                    _require_finite(formula, terms, rows)
                assert total is not None
                summary.sums.append(total)
        return summary

    def exact(self) -> dict[str, Any]:
        """Each name's sum as a fraction, or an array of those."""
        fractions = (Fraction(total.units, 2**1074) for total in self.sums)
        return self._by_name((own * Fraction(self.scale) for own in fractions), object)

    def rounded(self) -> dict[str, Any]:
        """Each name's sum as a float, or an array of those."""
        return self._by_name((total.over(1 / self.scale) for total in self.sums), np.float64)

    def _by_name(self, numbers: Iterator[Any], dtype: Any) -> dict[str, Any]:
        return {
            name: np.array(list(islice(numbers, shape[0])), dtype) if shape else next(numbers)
            for name, shape in self.shapes
        }

    def can_subtract(self, other: Self) -> bool:
        if not other.has_rows():
            return True
        if self.shapes != other.shapes:
            return False
        return self.tally.rows > other.tally.rows or _units(self.sums) == _units(other.sums)

    def dump(self) -> object:
        return (self.shapes, list(map(pack_sum, self.sums))) if self.has_rows() else ([], [])

    def load(self, data: object) -> None:
        stored = tuple[list[tuple[str, tuple[int, ...]]], list[PackedSum]]
        shapes, sums = parse(data, stored)
        require(bool(shapes) == bool(self.tally.rows), "sums and rows disagree")
        require_sorted([name for name, _ in shapes])
        require(all(len(own) <= 1 and min(own, default=1) > 0 for _, own in shapes), "bad shapes")
        wanted = sum(math.prod(shape) for _, shape in shapes)
        require(len(sums) == wanted <= MOST_SUMS, "sums are missing")
        self.shapes, self.sums = tuple(shapes), list(map(unpack_sum, sums))


class _TermShapes(TermSums):
    """Lets a tree refuse terms that differ from those of its other parts. One row shows them."""

    __slots__ = ()

    def summarize(self, batch: Batch) -> NamedSums:
        rows = counted_rows(batch)
        return super().summarize(rows.part(0, min(rows.size, 1)))


def _units(sums: list[ExactSum]) -> list[int]:
    return [total.units for total in sums]


def _formula(state: State) -> Any:
    make, cls, *settings = state.parameters
    return make(cls, dict(settings))


def _terms(formula: Any, rows: Batch) -> dict[str, Array]:
    """In the order of their names."""
    method, given = f"{type(formula).__name__}.terms", _call_terms(formula, rows)
    if not (isinstance(given, Mapping) and given and all(type(name) is str for name in given)):
        raise SettingError(f"{method} must return a dict, such as {{'error': y_pred - y_true}}.")
    named = {}
    for name in sorted(given):
        try:
            terms = named[name] = _real(given[name])
        except (TypeError, ValueError):
            raise SettingError(
                f"{method} gave {name!r} values that are neither numbers nor vectors of one length."
            ) from None
        if terms.shape[:1] != (rows.size,) or terms.ndim > 2 or not terms.size:
            raise _wrong_shape(f"{method}, for {name!r},", terms, rows)
    if sum(terms.size for terms in named.values()) > MOST_SUMS * rows.size:
        raise LimitError(f"{method} gave over {MOST_SUMS:,} numbers for each row.")
    return named


def _call_terms(formula: Any, rows: Batch) -> Any:
    kinds = {"y_true": formula.truth, "y_pred": formula.prediction}
    sides = {argument: _side(rows, argument, kind) for argument, kind in kinds.items() if kind}
    try:
        return _call(formula.terms, list(sides.values()))
    except InputError as error:
        if error.row is None or error.argument not in sides:
            raise
        raise rows.refusal(error.row, error.argument, error.problem) from None
    except (IndexError, ValueError) as error:
        vectors = [argument for argument in sides if kinds[argument] == "vector"]
        if not vectors or isinstance(error, StreamMetricsError):
            raise
        problem = (
            f"for which {type(formula).__name__}.terms raised {error!r}. Check that each row has "
            "as many values as it needs."
        )
        raise rows.refusal(0, vectors[-1], problem) from error


def _side(rows: Batch, argument: str, kind: str) -> Any:
    if kind == "number":
        return numbers_of(rows, argument)
    values = side_of(rows, argument)
    if kind == "vector":
        return values
    return [own.flatten() for own in values] if kind == "list" else values.tolist()


def _call(method: Callable[..., Any], sides: list[Any], copies: bool = False) -> Any:
    """Arrays may be the caller's own. Copying is slow, so it is only for a formula that writes."""
    protected = np.copy if copies else _read_only
    try:
        with np.errstate(all="ignore"):
            return method(*(protected(s) if isinstance(s, np.ndarray) else s for s in sides))
    except ValueError as error:
        if copies or "read-only" not in str(error):
            raise
    return _call(method, sides, copies=True)


def _read_only(array: Array) -> Array:
    view = array.view()
    view.flags.writeable = False
    return view


def _real(returned: Any) -> Array:
    """As float64, with NaN for what is masked or complex."""
    terms = np.asarray(returned)
    if terms.dtype.kind == "c":
        terms = np.where(terms.imag == 0, terms.real, np.nan)
    if hasattr(returned, "mask") and isinstance(returned, np.ndarray):
        terms = np.where(np.ma.getmaskarray(returned), np.nan, terms)
    return terms.astype(np.float64, copy=False)


def _wrong_shape(method: str, terms: Array, rows: Batch) -> SettingError:
    return SettingError(
        f"{method} gave shape {terms.shape} for {rows.size} rows. "
        "Return one number for each row, and leave the mean to the metric."
    )


def _require_finite(formula: Any, terms: Array, rows: Batch) -> None:
    with np.errstate(all="ignore"):
        finite = np.isfinite(np.atleast_2d(terms.T) * rows.weights_or_ones()).all(axis=0)
    if not finite.all():
        name = type(formula).__name__
        problem = f"for which {name}'s weighted term is not finite. Leave the row out."
        raise rows.refusal(int(finite.argmin()), "y_pred", problem)
