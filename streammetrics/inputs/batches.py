"""The arguments of `update`, one row or many, as a checked batch."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from streammetrics.errors import InputError
from streammetrics.inputs._batch import Batch, Column
from streammetrics.inputs.arrays import Array, frame_columns
from streammetrics.inputs.columns import missing_rows, read_array, read_flat
from streammetrics.inputs.scalars import (
    INFINITE,
    Label,
    UnusableValueError,
    is_scalar,
    plain_label,
    refusal,
)

SMALLEST_WEIGHT = 1e-10
WEIGHT_LIMIT = 2.0**63


def read_batch(y_true: Any, y_pred: Any, sample_weight: Any, *, omit: bool) -> Batch:
    """Check everything about the rows that does not depend on the metric."""
    single = is_scalar(y_true)
    if not single:
        if is_scalar(y_pred):
            raise refusal("y_pred", None, y_pred, "but y_true is a batch. Pass one for each row.")
        return _read_rows(y_true, y_pred, sample_weight, omit=omit, single=False)
    with unnumbered():
        return _read_rows([y_true], [y_pred], sample_weight, omit=omit, single=True)


@contextmanager
def unnumbered() -> Iterator[None]:
    """One row is read as a batch of one, but its errors need no row number."""
    try:
        yield
    except InputError as error:
        raise InputError(error.problem, error.argument) from None


def _read_rows(y_true: Any, y_pred: Any, sample_weight: Any, *, omit: bool, single: bool) -> Batch:
    truth = read_flat("y_true", y_true)
    arrays = {"y_true": truth, "y_pred": read_array("y_pred", y_pred)}
    if sample_weight is not None:
        arrays["sample_weight"] = _read_weights(sample_weight, len(truth))
    for argument, array in arrays.items():
        check_length(argument, len(array), len(truth))
        _refuse_infinities(argument, array)
    missing = find_missing(arrays, omit=omit)
    weights = arrays.get("sample_weight")
    if missing.any():
        weights = np.where(missing, np.nan, 1.0 if weights is None else weights)
        arrays = {argument: _blank(array, missing) for argument, array in arrays.items()}
    prediction = Column(arrays["y_pred"], _column_labels(y_pred, truth))
    return Batch.of(Column(arrays["y_true"]), prediction, weights, single)


def check_length(argument: str, length: int, rows: int) -> None:
    if length != rows:
        raise InputError(f"has length {length}, but y_true has {rows}. Pass one a row.", argument)


def find_missing(arrays: Mapping[str, Array], *, omit: bool) -> Array:
    """Which rows lack a value; an error for the first of them unless they are to be omitted."""
    masks = {argument: missing_rows(array) for argument, array in arrays.items()}
    for argument, mask in masks.items():
        if not omit and mask.any():
            raise InputError.missing(argument, int(mask.argmax()))
    return np.asarray(np.logical_or.reduce(list(masks.values())))


def _refuse_infinities(argument: str, array: Array) -> None:
    if array.dtype == np.float64 and (infinite := np.isinf(array)).any():
        row = int(np.argwhere(infinite)[0, 0])
        raise refusal(argument, row, array[row], INFINITE)


def _blank(array: Array, missing: Array) -> Array:
    """Keeps NaN out of compiled loops, which take every number to be finite."""
    if array.dtype != np.float64:
        return array
    blanked = array.copy()
    blanked[missing] = 0.0
    return blanked


def _read_weights(sample_weight: Any, rows: int) -> Array:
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


def _column_labels(y_pred: Any, truth: Array) -> tuple[Label, ...] | None:
    columns = frame_columns(y_pred)
    if columns is None or len(columns) < 2:
        return None
    try:
        labels = [plain_label(name) for name, _ in columns]
    except UnusableValueError:
        raise InputError("has columns that are not labels. Rename them.", "y_pred") from None
    # Arrow and polars can only name a column with a string.
    if truth.dtype != object and all(re.fullmatch(r"-?\d{1,18}", str(name)) for name in labels):
        labels = [int(name) for name in labels]
    if len(set(labels)) != len(labels):
        raise InputError("has two columns for one label. Keep one of them.", "y_pred")
    return tuple(labels)
