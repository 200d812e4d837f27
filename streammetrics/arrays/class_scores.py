"""Class scores: as a float64 matrix or dicts, or left in place if they are a large float array."""

from typing import Any

import numpy as np

from streammetrics.arrays.adapters import Array, is_from
from streammetrics.arrays.columns import read_array
from streammetrics.batch import _batch
from streammetrics.batch._batch import ScoresInPlace
from streammetrics.errors import InputError
from streammetrics.values.scalars import (
    INFINITE,
    MINUS_INFINITY,
    RULED_OUT,
    plain_logit,
    plain_scalar,
    refusal,
)

_ALL_RULED_OUT = "is -inf for every class, which gives no probabilities. Leave the row out."


def float_view(values: Any) -> Array | None:
    """A float array or tensor as `ScoresInPlace` takes it, without a copy; None for others."""
    if is_from(values, "torch", "Tensor") and values.is_floating_point():
        tensor = values.detach().cpu().to_dense()
        if str(tensor.dtype) == "torch.bfloat16":
            return np.asarray(tensor.view(tensor.new_empty(0).short().dtype).numpy())
        return np.asarray((tensor if tensor.element_size() > 1 else tensor.half()).numpy())
    is_float = type(values) is np.ndarray and values.dtype in (np.float64, np.float32, np.float16)
    return values if is_float else None


def read_predictions(y_pred: Any, logits: bool) -> Array | ScoresInPlace:
    view = float_view(y_pred) if logits else None
    if view is not None and view.ndim == 2 and view.shape[1] > 1:
        y_pred = ScoresInPlace(view)
    if isinstance(y_pred, ScoresInPlace):
        _refuse_infinite_rows(y_pred, logits)
        return y_pred
    array = read_array("y_pred", y_pred, plain_logit if logits else plain_scalar)
    if not logits or (array.ndim == 1 and array.dtype != object):
        return array
    if array.ndim == 2:
        return read_predictions(array, logits) if array.size else array
    for row, scores in enumerate(array):
        if isinstance(scores, dict) and set(scores.values()) == {RULED_OUT}:
            raise InputError(_ALL_RULED_OUT, "y_pred", row)
    return array


def _refuse_infinite_rows(scores: ScoresInPlace, logits: bool) -> None:
    refused = _batch.INFINITE | (0 if logits else _batch.MINUS_INFINITE)
    if (infinite := scores.kinds & refused).any():
        row = int(np.flatnonzero(infinite)[0])
        shown = scores.copy_rows(scores.offsets[row : row + 1])[0]
        shown[shown == RULED_OUT] = -np.inf
        raise refusal("y_pred", row, shown, f"{INFINITE} {MINUS_INFINITY}")
    if (impossible := scores.kinds == _batch.MINUS_INFINITE).any():
        raise InputError(_ALL_RULED_OUT, "y_pred", int(impossible.argmax()))
