"""Rows without labels. Inside, `values` are the predictions of rows that all have one truth."""

from typing import Any

import numpy as np

from streammetrics.arrays.columns import read_flat, read_strings
from streammetrics.batch._batch import Batch
from streammetrics.errors import InputError
from streammetrics.forms.plain import read_batch
from streammetrics.values.scalars import is_scalar

NO_TRUTH = 0


def read_values(values: Any, sample_weight: Any, *, omit: bool) -> Batch:
    if is_scalar(values):
        return read_batch(NO_TRUTH, values, sample_weight, omit=omit, logits=False)
    column = read_strings(values) or read_flat("y_pred", values)
    truth = np.zeros(len(column), np.int64)
    return read_batch(truth, column, sample_weight, omit=omit, logits=False)


def name_values(error: InputError) -> None:
    """Reword an error for a caller who passed `values`, and neither `y_true` nor `y_pred`."""
    if error.argument in ("y_true", "y_pred"):
        error.argument = "values"
    if error.lengths:
        reworded = InputError.wrong_length(error.argument, *error.lengths, first="values")
        error.problem = reworded.problem
    error.args = error.problem, error.argument, error.row
