"""Rows that are the elements of tensors or of ragged lists, such as pixels and tokens."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from streammetrics.arrays.adapters import (
    Array,
    LabelledScores,
    frame_columns,
    in_order_of,
    object_array,
    to_array,
)
from streammetrics.arrays.class_scores import float_view
from streammetrics.batch._batch import Batch, ScoresInPlace
from streammetrics.errors import InputError
from streammetrics.forms.form import Form
from streammetrics.forms.ignoring import check_can_occur, not_ignored
from streammetrics.forms.plain import unnumbered
from streammetrics.values.scalars import Label, is_missing, is_scalar, quote

DEEPEST = 32

Shape: TypeAlias = "tuple[int, ...] | list[Shape]"
"""An array's shape, or the shape of each item where those differ."""


@dataclass(frozen=True)
class Elements:
    """Where the rows of a batch lay in `y_true`. An item is one entry of its first axis."""

    shape: Shape
    size: int
    kept: Array | None  # their positions among all elements, unless that is all of them
    is_single: bool  # one bare element, whose keywords are single values even if they are tuples

    @cached_property
    def _item_ends(self) -> Array:
        if isinstance(self.shape, list):
            return np.cumsum([_size(item) for item in self.shape])
        return np.arange(1, self.shape[0] + 1) * _size(self.shape[1:])

    @property
    def item_count(self) -> int:
        return len(self._item_ends)

    @cached_property
    def items(self) -> Array:
        """The item of each row."""
        return self.chosen(
            np.repeat(np.arange(self.item_count), np.diff(self._item_ends, prepend=0))
        )

    def chosen(self, elements: Array) -> Array:
        return elements if self.kept is None else elements.take(self.kept, axis=0)

    def of_each_element(self, argument: str, values: Any) -> Array | None:
        """Each row's value if these have the truth's shape, and otherwise None."""
        rank = getattr(values, "ndim", None)
        is_by_item = rank == 1 and not _is_flat(self.shape) and _is_typed(values)
        if self.is_single or is_scalar(values) or is_by_item:
            return None
        flat, shape = _flattened(argument, values)
        return self.chosen(flat) if shape == self.shape else None

    def placed(self, error: InputError) -> InputError:
        """An error about a row, with that row's place in the input."""
        if error.row is None:
            return error
        position = error.row if self.kept is None else int(self.kept[error.row])
        item, *rest = _index(self.shape, position)
        moved = error.at(item)
        return moved.about(f"at {rest}") if rest else moved


@dataclass(frozen=True)
class ElementForm(Form):
    ignore_index: Label | None = None
    class_axis: int | None = None
    background: Label | None = None

    def read(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> Batch:
        y_true = y_pred if self.takes_values else y_true
        if is_scalar(y_true):  # one element, with a vector if there is a class axis
            with unnumbered():
                batch = self._read([y_true], [y_pred], sample_weight, is_single=True)
            batch.single = batch.size == 1
            return batch
        return self._read(y_true, y_pred, sample_weight, is_single=False)

    def _read(self, y_true: Any, y_pred: Any, weight: Any, *, is_single: bool) -> Batch:
        truth, shape = _flattened("y_true", y_true)
        elements = Elements(shape, len(truth), self._kept(truth), is_single)
        if self.class_axis is None:
            y_pred = in_order_of(y_true, y_pred) if frame_columns(y_pred) else y_pred
            prediction, predicted_shape = _flattened("y_pred", y_pred)
            _require_shape(
                predicted_shape, shape, "For class scores, name their axis: class_axis=."
            )
            scores: Any = elements.chosen(prediction)
        else:
            scores = _class_scores(y_pred, -1 if is_single else self.class_axis, elements)
        weights = weight if is_scalar(weight) else _weights(weight, elements)
        try:
            batch = super().read(elements.chosen(truth), scores, weights)
        except InputError as error:
            raise elements.placed(error) from None
        if self.background is not None and (counts := batch.weights_or_ones() > 0).any():
            first = int(counts.argmax())
            label, _, _ = batch.part(first, first + 1).arrays()
            check_can_occur("background", self.background, np.array(label.tolist()))
        batch.origin = elements
        return batch

    def _kept(self, truth: Array) -> Array | None:
        if self.ignore_index is None:
            return None
        is_kept = not_ignored(truth, self.ignore_index)
        return None if is_kept.all() else np.flatnonzero(is_kept)

    def truths_for(self, prediction: Any) -> Iterator[Any]:
        return iter(())  # The truth says which elements count.

    def read_value(self, argument: str, value: Any) -> Any:
        """One element as it is, or one item as a batch that has only it."""
        nested = self._nested(argument, value)
        has_classes = argument == "y_pred" and self.class_axis is not None
        is_element = is_scalar(nested) or (has_classes and nested and all(map(is_scalar, nested)))
        return nested if is_element else [nested]

    def _nested(self, argument: str, value: Any) -> Any:
        if not is_scalar(value):
            return [self._nested(argument, item) for item in to_array(argument, value).tolist()]
        if argument == "y_pred" and self.ignore_index is not None and is_missing(value):
            return None  # Only the truth can tell whether this element counts.
        is_ruled_out = self.logits and argument == "y_pred" and value == -np.inf
        return value if is_ruled_out else super().read_value(argument, value)


def _is_flat(shape: Shape) -> bool:
    return isinstance(shape, tuple) and len(shape) == 1


def _is_typed(values: Any) -> bool:
    return getattr(getattr(values, "dtype", None), "kind", "O") != "O"


def _size(shape: Shape) -> int:
    return (
        sum(map(_size, shape)) if isinstance(shape, list) else int(np.prod(shape, dtype=np.int64))
    )


def _index(shape: Shape, position: int) -> list[int]:
    if isinstance(shape, tuple):
        return list(map(int, np.unravel_index(position, shape)))
    item = 0
    while position >= _size(shape[item]):
        item, position = item + 1, position - _size(shape[item])
    return [item, *_index(shape[item], position)]


def _joined_shape(shapes: list[Shape]) -> Shape:
    first = shapes[0]
    are_same = all(shape == first for shape in shapes)
    return (len(shapes), *first) if are_same and isinstance(first, tuple) else shapes


def _flattened(argument: str, values: Any, depth: int = 0) -> tuple[Array, Shape]:
    if is_scalar(values):
        return object_array([values]), ()
    array = to_array(argument, values)
    if array.dtype != object or all(map(is_scalar, array.flat)):
        return array.ravel(), array.shape
    if depth == DEEPEST:
        raise InputError(
            f"is nested more than {DEEPEST} deep. Pass one value an element.", argument
        )
    flats, shapes = zip(*(_flattened(argument, item, depth + 1) for item in array), strict=True)
    filled = [flat for flat in flats if len(flat)] or [flats[0]]
    # NumPy would turn numbers beside strings into strings.
    kind = None if len({flat.dtype for flat in filled}) == 1 else object
    return np.concatenate(filled, dtype=kind), _joined_shape(list(shapes))


def _require_shape(shape: Shape, wanted: Shape, remedy: str) -> None:
    if shape != wanted:
        raise InputError(
            f"has elements of shape {quote(shape)}, but y_true has {quote(wanted)}. {remedy}",
            "y_pred",
        )


def _weights(weight: Any, elements: Elements) -> Array:
    if (each := elements.of_each_element("sample_weight", weight)) is not None:
        return each
    by_item, shape = _flattened("sample_weight", weight)
    if shape != (elements.item_count,):
        raise InputError(
            f"has shape {quote(shape)}. Pass y_true's shape, {quote(elements.shape)}, or one "
            "weight for each item of its first axis.",
            "sample_weight",
        )
    return np.asarray(by_item[elements.items])


def _class_scores(y_pred: Any, axis: int, elements: Elements) -> Any:
    if _is_flat(elements.shape) and axis in (1, -1) and float_view(y_pred) is None:
        # As for a plain metric: frames keep their names, and a row may be a dict or missing.
        rows, columns = to_array("y_pred", y_pred), frame_columns(y_pred)
        if columns or (rows.dtype == object and rows.ndim == 1):
            _require_shape((len(rows),), elements.shape, "Pass class scores for each element.")
            rows = elements.chosen(rows)
            return LabelledScores(rows, [name for name, _ in columns]) if columns else rows
    scores, shape = _classes_last(y_pred, axis)
    if not elements.size and not _size(shape):
        return np.empty(0)
    _require_shape(shape, elements.shape, "Check class_axis: -1 for tokens, 1 for torch's images.")
    in_place = ScoresInPlace(scores, elements.kept)
    # A single column is one score a row, as it is for a plain metric.
    return in_place if in_place.width > 1 else in_place.copy_rows(in_place.offsets)


def _classes_last(y_pred: Any, axis: int) -> tuple[Array, Shape]:
    """An array with the classes along its last axis, and the shape of the elements before it."""
    array = float_view(y_pred)
    if array is None:
        flat, shape = _flattened("y_pred", y_pred)
        if isinstance(shape, list):
            return _ragged_classes_last(to_array("y_pred", y_pred), axis)
        array = _as_floats(flat).reshape(shape)
    if not array.size and array.ndim < 2:
        return array.reshape(0, 1), (0,)
    if not -array.ndim <= axis < array.ndim:
        problem = f"has shape {array.shape}, and so no axis {axis} for the classes. Set class_axis."
        raise InputError(problem, "y_pred")
    moved = np.moveaxis(array, axis, -1)
    return moved, moved.shape[:-1]


def _ragged_classes_last(items: Array, axis: int) -> tuple[Array, Shape]:
    arrays, shapes = zip(*(_classes_last(item, axis - (axis > 0)) for item in items), strict=True)
    filled = [array.reshape(-1, array.shape[-1]) for array in arrays if array.size]
    if axis == 0 or len({(array.shape[1], array.dtype) for array in filled}) > 1:
        raise InputError("has items that differ in their classes or their type.", "y_pred")
    return np.concatenate(filled or [np.empty((0, 1))]), _joined_shape(list(shapes))


def _as_floats(scores: Array) -> Array:
    if scores.dtype == object:
        scores = object_array([np.nan if is_missing(score) else score for score in scores])
    if scores.dtype.kind in "US" or (scores.dtype == object and not all(map(_is_real, scores))):
        raise InputError("has class scores that are not numbers. Convert them.", "y_pred")
    return scores.astype(np.float64)


def _is_real(value: object) -> bool:
    return isinstance(value, int | float | np.integer | np.floating)
