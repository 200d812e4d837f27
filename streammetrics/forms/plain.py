"""The arguments of `update`, one row or many, as a checked batch."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from streammetrics.arrays.adapters import Array, frame_columns, tensor_view
from streammetrics.arrays.class_names import (
    class_labels,
    frame_row_scores,
    is_struct,
    struct_scores,
)
from streammetrics.arrays.class_scores import read_predictions
from streammetrics.arrays.coded import Coded
from streammetrics.arrays.columns import (
    AnyColumn,
    check_length,
    missing_rows,
    read_flat,
    read_strings,
)
from streammetrics.batch._batch import Batch, Column, ScoresInPlace, plain_batch
from streammetrics.errors import InputError
from streammetrics.values.scalars import (
    INFINITE,
    MINUS_INFINITY,
    Label,
    is_scalar,
    refusal,
)

SMALLEST_WEIGHT = 1e-10
WEIGHT_LIMIT = 2.0**63


def read_batch(
    y_true: Any,
    y_pred: Any,
    sample_weight: Any,
    *,
    omit: bool,
    logits: bool,
    classes: Sequence[Label] = (),
) -> Batch:
    """Check the rows as far as can be without the metric. `classes` is its `labels=`."""
    views = tensor_view(y_true), tensor_view(y_pred), tensor_view(sample_weight)
    if (batch := plain_batch(*views, logits)) is not None:
        return batch
    if is_scalar(y_true):
        with unnumbered():
            row = frame_row_scores(y_pred, classes)
            return _read_rows([y_true], [row], sample_weight, omit, logits, classes, single=True)
    if is_scalar(y_pred):
        raise refusal("y_pred", None, y_pred, "but y_true is a batch. Pass one for each row.")
    return _read_rows(y_true, y_pred, sample_weight, omit, logits, classes, single=False)


@contextmanager
def unnumbered() -> Iterator[None]:
    """One row is read as a batch of one, but its errors need no row number."""
    try:
        yield
    except InputError as error:
        raise error.at(None) from None


def _read_rows(
    y_true: Any,
    y_pred: Any,
    sample_weight: Any,
    omit: bool,
    logits: bool,
    classes: Sequence[Label],
    *,
    single: bool,
) -> Batch:
    truth = read_strings(y_true) or read_flat("y_true", y_true)
    if is_struct(y_pred):
        y_pred = struct_scores(y_pred, classes, is_text=truth.dtype == object)
    prediction = read_strings(y_pred) or read_predictions(y_pred, logits)
    names = _column_labels(y_pred, truth, classes)
    arrays: dict[str, AnyColumn] = {"y_true": truth, "y_pred": prediction}
    weights = None
    if sample_weight is not None:
        weights = arrays["sample_weight"] = read_weights(sample_weight, len(truth))
    for argument, array in arrays.items():
        check_length(argument, len(array), len(truth))
        _refuse_infinities(argument, array)
    missing = find_missing(arrays, omit=omit)
    if missing is not None:
        weights = np.where(missing, np.nan, 1.0 if weights is None else weights)
        arrays = {argument: _blank(array, missing) for argument, array in arrays.items()}
    return Batch.of(_column(arrays["y_true"]), _column(arrays["y_pred"], names), weights, single)


def _column(array: AnyColumn, names: tuple[Label, ...] | None = None) -> Column:
    if isinstance(array, ScoresInPlace):
        return Column.in_place(array, names)
    if isinstance(array, Coded):
        return Column.coded(array.codes, array.values)
    return Column(array, names)


def find_missing(arrays: Mapping[str, AnyColumn], *, omit: bool) -> Array | None:
    """Which rows lack a value, if any do; an error for the first unless they are to be omitted."""
    found = None
    for argument, array in arrays.items():
        missing = missing_rows(array)
        if missing is not None and missing.any():
            if not omit:
                raise InputError.missing(argument, int(missing.argmax()))
            found = missing if found is None else found | missing
    return found


def batch_of_columns(
    truth: Array, prediction: Array, sample_weight: Any, *, omit: bool, single: bool
) -> Batch:
    """For columns that a form has read itself, with NaN or None for what is missing.

    Lengths, weights and missing values follow the rules of any other rows.
    """
    gaps = nan_where_missing(truth), nan_where_missing(prediction)
    weights = read_batch(*gaps, sample_weight, omit=omit, logits=False).weights_or_none()
    return Batch.of(Column(truth), Column(prediction), weights, single)


def nan_where_missing(column: Array) -> Array:
    missing = missing_rows(column)
    return np.zeros(len(column)) if missing is None else np.where(missing, np.nan, 0.0)


def _refuse_infinities(argument: str, array: AnyColumn) -> None:
    if not isinstance(array, np.ndarray) or array.dtype != np.float64:
        return
    if (infinite := np.isinf(array)).any():
        row = int(np.argwhere(infinite)[0, 0])
        problem = f"{INFINITE} {MINUS_INFINITY}" if array.ndim == 2 else INFINITE
        raise refusal(argument, row, array[row], problem)


def _blank(array: AnyColumn, missing: Array) -> AnyColumn:
    """Keeps NaN out of compiled loops, which take every number to be finite."""
    if not isinstance(array, np.ndarray) or array.dtype != np.float64:
        return array
    blanked = array.copy()
    blanked[missing] = 0.0
    return blanked


def read_weights(sample_weight: Any, rows: int) -> Array:
    scalar = is_scalar(sample_weight)
    weights = read_flat("sample_weight", [sample_weight] if scalar else sample_weight)

    def refuse(faulty: Any, problem: str) -> None:
        if np.any(faulty):
            row = int(np.argmax(faulty))
            raise refusal("sample_weight", None if scalar else row, weights[row], problem)

    if weights.dtype == object:
        refuse([isinstance(weight, str) for weight in weights], "which is not a number.")
    weights = weights.astype(np.float64, copy=False)
    refuse(weights < 0, "but weights cannot be negative. To take rows out, use revert().")
    refuse(
        ((weights > 0) & (weights < SMALLEST_WEIGHT)) | (weights >= WEIGHT_LIMIT),
        "but a weight must be 0, or from 1e-10 to below 2**63. Rescale the weights.",
    )
    return np.repeat(weights, rows) if scalar else weights


def _column_labels(
    y_pred: Any, truth: Array | Coded, classes: Sequence[Label]
) -> tuple[Label, ...] | None:
    names = [name for name, _ in frame_columns(y_pred) or ()]
    if len(names) < 2:
        return None
    return tuple(class_labels(names, classes, is_text=truth.dtype == object))
