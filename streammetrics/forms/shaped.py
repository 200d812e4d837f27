"""Rows whose truth and prediction are each a number, a vector, a list, a text or any object.

A batch holds float64 for numbers and vectors, and objects for the rest, with None where missing.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, Self, TypeAlias

import numpy as np

from streammetrics.arrays.adapters import Array, is_from, object_array, to_array
from streammetrics.arrays.columns import read_array
from streammetrics.batch._batch import Batch
from streammetrics.errors import InputError, SettingError
from streammetrics.forms.form import Form
from streammetrics.forms.plain import batch_of_columns, nan_where_missing, unnumbered
from streammetrics.forms.texts import one_text
from streammetrics.values.scalars import (
    INFINITE,
    UnusableValueError,
    is_missing,
    is_scalar,
    plain_scalar,
    quote,
    refusal,
)

Kind: TypeAlias = Literal["number", "vector", "list", "text", "object"]
Kinds: TypeAlias = tuple[Kind | None, Kind]  # of the truth, and of the prediction


@dataclass(frozen=True, kw_only=True)
class ShapedForm(Form):
    kinds: Kinds = (None, "object")

    @classmethod
    def shared_by(cls, forms: Sequence[Form]) -> Self:
        """Some of the forms may be those of text metrics, such as `ExactMatch`."""
        kinds = [own.kinds if isinstance(own, cls) else ("text", "text") for own in forms]
        truths = {truth for truth, _ in kinds if truth}
        if len(truths) > 1 or len({prediction for _, prediction in kinds}) > 1:
            raise SettingError(
                "metrics take rows of different shapes. Make two collections, or two runs."
            )
        truth = next(iter(truths), None)
        shared = replace(Form.shared_by(forms), truth="number" if truth else "none")
        return cls.like(shared, kinds=(truth, kinds[0][1]))

    @cached_property
    def sides(self) -> dict[str, Kind]:
        """The kind of each argument that is read."""
        arguments = zip(("y_true", "y_pred"), self.kinds, strict=True)
        return {argument: kind for argument, kind in arguments if kind}

    @cached_property
    def takes_objects(self) -> bool:
        return "object" in self.kinds

    @cached_property
    def _has_only_sequences(self) -> bool:
        """Then a flat sequence of numbers is one row, and a batch is nested."""
        return set(self.sides.values()) <= {"vector", "list"}

    def read(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> Batch:
        self.check_weights_allowed(sample_weight)
        if self.takes_values and not is_scalar(sample_weight):
            y_pred = self.as_batch(y_pred)
        given = {"y_true": y_true, "y_pred": y_pred}
        is_row = {argument: self._is_one_row(argument, given) for argument in self.sides}
        single = all(is_row.values())
        with unnumbered() if single else nullcontext():
            columns = {
                argument: self._read_side(argument, given[argument], is_row[argument])
                for argument in self.sides
            }
            prediction = columns["y_pred"]
            truth = columns.get("y_true", np.zeros(len(prediction), np.int64))
            omit = self.omits_missing
            batch = batch_of_columns(truth, prediction, sample_weight, omit=omit, single=single)
            if self.kinds == ("list", "list"):
                _require_same_layout(truth, prediction)
        return batch

    def as_batch(self, values: Any) -> Any:
        if not self._has_only_sequences or is_scalar(values):
            return values
        array = to_array("y_pred", values)
        return array[:, None] if _is_flat(array) else array

    def one_row(self, entry: Any) -> Any:
        is_mistaken = self._has_only_sequences and not (is_scalar(entry) or _is_flat(entry))
        return [entry] if self.takes_objects or is_mistaken else entry

    def truths_for(self, prediction: Any) -> Iterator[Any]:
        return iter(())

    def read_value(self, argument: str, value: Any) -> Any:
        if argument not in self.sides:
            return super().read_value(argument, value)
        with unnumbered():
            column = self._read_side(argument, value, is_one_row=True)
        if not np.isnan(nan_where_missing(column)[0]):
            (row,) = column
            return self.one_row(row if isinstance(row, str) else row.tolist())
        if not self.omits_missing:
            raise InputError.missing(argument)
        return None

    def _is_one_row(self, argument: str, given: dict[str, Any]) -> bool:
        if self.takes_objects:
            return False
        if self._has_only_sequences:
            return is_scalar(given[argument]) or _is_flat(given[argument])
        telling = "y_pred" if self.sides["y_pred"] in ("number", "text") else "y_true"
        return is_scalar(given[telling])

    def _read_side(self, argument: str, values: Any, is_one_row: bool) -> Array:
        if is_one_row:
            values = [values if is_scalar(values) else to_array(argument, values)]
        elif is_scalar(values):
            why = "this metric takes only batches" if self.takes_objects else "the other is a batch"
            raise refusal(argument, None, values, f"but {why}. Pass a list with each row's value.")
        return _READERS[self.sides[argument]](argument, values)


def _is_flat(values: Any) -> bool:
    """Whether it holds single values, and at least one."""
    if len(getattr(values, "shape", ())) > 1:
        return False
    array = to_array("y_pred", values)
    return len(array) > 0 and (array.dtype != object or all(map(is_scalar, array)))


def _require_same_layout(truth: Array, prediction: Array) -> None:
    """Flattening would hide that one image is transposed."""
    for row, pair in enumerate(zip(truth, prediction, strict=True)):
        if all(own is not None and own.ndim > 1 for own in pair) and pair[0].size == pair[1].size:
            wanted, found = (own.squeeze().shape for own in pair)
            if wanted != found:
                problem = f"has shape {found}, but y_true has {wanted} there. Give both one shape."
                raise InputError(problem, "y_pred", row)


def _floats(argument: str, array: Array) -> Array:
    """A plain array as float64."""
    for row, value in enumerate(array if array.dtype == object else ()):
        if not isinstance(value, int | float | None):
            raise refusal(argument, row, value, "but this metric takes numbers. Convert it.")
    floats = array.astype(np.float64, copy=False)
    if (infinite := np.isinf(floats)).any():
        row = int(np.argwhere(infinite)[0, 0])
        raise refusal(argument, row, floats[row], INFINITE)
    return floats


def _numbers(argument: str, values: Any) -> Array:
    array = read_array(argument, values)
    if array.ndim > 1:
        problem = f"has shape {array.shape}, but this metric needs one number for each row."
        raise InputError(problem, argument)
    return _floats(argument, array)


def _vectors(argument: str, values: Any) -> Array:
    floats = _floats(argument, read_array(argument, values))
    return floats if floats.ndim == 2 else floats[:, None]


def _lists(argument: str, values: Any) -> Array:
    """Each row keeps its dimensions, so that those of two masks can be compared."""
    rows = []
    for row, item in enumerate(to_array(argument, values)):
        try:
            numbers = np.atleast_1d(_all_numbers(argument, item))
        except UnusableValueError as error:
            raise refusal(argument, row, item, str(error)) from None
        is_finite = np.isfinite(numbers).all()
        if not is_finite and np.isinf(numbers).any():
            raise refusal(argument, row, item, INFINITE)
        rows.append(numbers if is_finite else None)
    return object_array(rows)


def _all_numbers(argument: str, item: Any) -> Array:
    if is_scalar(item):
        if isinstance(number := plain_scalar(item), str):
            raise UnusableValueError(f"but {quote(number)} is not a number. Convert it.")
        return np.array(math.nan if number is None else float(number))
    if isinstance(item, list) and set(map(type, item)) <= {float, int, bool}:
        with suppress(OverflowError):
            return np.array(item, np.float64)
    if (array := to_array(argument, item)).dtype.kind in "biuf":
        return array.astype(np.float64, copy=False)
    parts = [_all_numbers(argument, part) for part in array]
    if len({part.shape for part in parts}) > 1:
        raise UnusableValueError("whose parts differ in length. Pass one flat list for each row.")
    return np.array(parts, np.float64)


def _texts(argument: str, values: Any) -> Array:
    items = enumerate(to_array(argument, values))
    return object_array([one_text(argument, row, item) for row, item in items])


def _objects(argument: str, values: Any) -> Array:
    is_tensor = is_from(values, "torch", "Tensor")
    items = values if is_tensor else to_array(argument, values)
    return object_array([None if is_missing(item) else item for item in items])


_READERS: dict[Kind, Callable[[str, Any], Array]] = {
    "number": _numbers,
    "vector": _vectors,
    "list": _lists,
    "text": _texts,
    "object": _objects,
}
