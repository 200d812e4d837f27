"""The arguments of a monitor's calls as plain values, which the caller cannot change later."""

import warnings
from collections.abc import Mapping, Sized
from contextlib import suppress
from math import isfinite
from typing import Any

import numpy as np

from streammetrics.arrays.adapters import Array, frame_columns, to_array
from streammetrics.arrays.coded import Coded
from streammetrics.arrays.keys import Key, read_key, read_keys
from streammetrics.arrays.times import read_times
from streammetrics.batch._batch import is_plain_key
from streammetrics.errors import InputError, InputWarning
from streammetrics.forms.form import Form
from streammetrics.forms.models import ModelsForm
from streammetrics.forms.outputs import OutputForm
from streammetrics.forms.plain import read_weights, unnumbered
from streammetrics.forms.shaped import ShapedForm
from streammetrics.values.scalars import is_scalar, refusal

_NO_KEY = "is missing or NaN. Pass a string or a whole number."
NO_TIME = "is missing or NaN. Pass the time of the event."


def can_be_stacked(form: Form) -> bool:
    """Whether a list of rows, each as `read_value` gives it, is a batch of the same rows."""
    one_model = form.of_one_model if isinstance(form, ModelsForm) else form
    return type(one_model) is Form or isinstance(one_model, OutputForm | ShapedForm)


def one_id(id: Any, value: Any, batch_method: str) -> Key:
    """A tuple is one id of several parts. So is another sequence, unless it looks like a batch."""
    if not (isinstance(id, tuple) or is_scalar(id) or is_scalar(value)):
        ids, values = to_array("id", id), to_array("y_pred", value)
        if len(ids) == len(values) > 1:
            problem = f"but this logs one event. Use {batch_method}(), or a tuple for one id."
            raise refusal("id", None, ids, problem)
    if getattr(id, "ndim", 0) and len(id) > 1:
        message = f"id is an array, but counts as one id. Use {batch_method}(), or a tuple for one."
        warnings.warn(message, InputWarning, stacklevel=3)
    return one_key("id", id)


def one_key(argument: str, value: Any) -> Key:
    if (key := read_key(argument, value)) is None:
        raise InputError(_NO_KEY, argument)
    return key


def one_value(form: Form, argument: str, value: Any) -> Any:
    if (type(value) is float and isfinite(value)) or type(value) is bool:
        return value
    if type(value) is not tuple and is_plain_key(value):
        return value
    return form.read_value(argument, value)


def one_weight(form: Form, sample_weight: Any) -> float | None:
    if not is_scalar(sample_weight):
        raise refusal("sample_weight", None, sample_weight, "but one event has one weight.")
    with unnumbered():
        return all_weights(form, sample_weight, 1)[0]


def all_values(form: Form, argument: str, values: Any) -> list[Any]:
    """From the values of a batch, in any form that `update` takes."""
    is_column = isinstance(values, list) or hasattr(values, "dtype")
    if is_column and form.takes_plain_rows and _are_numbers(array := to_array(argument, values)):
        return list(array.tolist())
    plain = _entries(form, argument, values)
    for row, entry in enumerate(plain):
        try:
            plain[row] = one_value(form, argument, form.one_row(entry))
        except InputError as error:
            raise error.at(row) from None
    return plain


def _are_numbers(array: Array) -> bool:
    """Whether it has one finite number a row."""
    if array.ndim != 1:
        return False
    if array.dtype == object:
        return _are_python_numbers(array)
    return array.dtype.kind in "biuf" and bool(np.isfinite(array).all())


def _are_python_numbers(values: list[Any] | Array) -> bool:
    """Whether all are finite, and small enough to need no further check."""
    if set(map(type, values)) <= {float, int, bool}:
        with suppress(OverflowError):
            return bool((np.abs(np.fromiter(values, np.float64, len(values))) < 2.0**63).all())
    return False


def _entries(form: Form, argument: str, values: Any) -> list[Any]:
    if isinstance(form, ModelsForm) and argument == "y_pred" and isinstance(values, Mapping):
        columns = {name: _entries(form.of_one_model, argument, own) for name, own in values.items()}
    elif is_scalar(values):
        raise refusal(argument, None, values, "but ids is a batch. Pass one for each id.")
    elif len(named := frame_columns(values) or ()) > 1 and not isinstance(form, ShapedForm):
        columns = {name: to_array(argument, column).tolist() for name, column in named}
    else:
        array = to_array(argument, values)
        is_column = form.takes_plain_rows and array.shape[1:] == (1,)
        return list((array[:, 0] if is_column else array).tolist())
    if len(set(map(len, columns.values()))) > 1:
        raise InputError("has columns of different lengths. Pass one value for each id.", argument)
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def all_keys(argument: str, values: Any, rows: int, if_missing: Key | None = None) -> Coded | Array:
    """A key for each row. None may be missing, unless there is one to use instead."""
    if not is_scalar(values) and not isinstance(values, tuple):
        _one_each(argument, values, rows)
    keys = read_keys(argument, values, rows, single=False)
    if not isinstance(keys, Coded) or None not in (distinct := keys.values.tolist()):
        return keys
    if if_missing is not None:
        return Coded(keys.codes, [if_missing if key is None else key for key in distinct])
    if (missing := np.array([key is None for key in distinct])[keys.codes]).any():
        raise InputError(_NO_KEY, argument, int(missing.argmax()))
    return keys


def all_ids(argument: str, values: Any, rows: int) -> list[Any]:
    """Like `all_keys`, for keys that seldom repeat."""
    if not is_scalar(values) and not isinstance(values, tuple):
        array = to_array(argument, _one_each(argument, values, rows))
        if array.ndim == 1 and array.dtype.kind in "iuUO":
            plain: list[Any] = array.tolist()
            if array.dtype.kind in "iu" or all(map(is_plain_key, plain)):
                return plain
    return list(np.asarray(all_keys(argument, values, rows)).tolist())


def each_id(ids: Any, rows: int) -> list[Any]:
    """Numbers and text may mix."""
    is_plain = all(map(is_plain_key, _one_each("ids", ids, rows)))
    return list(ids) if is_plain else all_ids("ids", ids, rows)


def each_value(form: Form, is_label: Array, values: Any) -> list[Any]:
    """From predictions and labels in one sequence."""
    plain = list(_one_each("values", values, len(is_label)))
    if _are_python_numbers(plain):
        return plain
    for row, label in enumerate(is_label.tolist()):
        try:
            plain[row] = one_value(form, "y_true" if label else "y_pred", plain[row])
        except InputError as error:
            raise error.at(row) from None
    return plain


def all_times(time: Any, rows: int) -> Array:
    times, missing = read_times([time] if is_scalar(time) else time)
    if missing.any():
        raise InputError(NO_TIME, "time", None if is_scalar(time) else int(missing.argmax()))
    return np.repeat(times, rows) if is_scalar(time) else np.array(_one_each("time", times, rows))


def all_weights(form: Form, sample_weight: Any, rows: int) -> list[float | None]:
    form.check_weights_allowed(sample_weight)
    weights = _one_each("sample_weight", read_weights(sample_weight, rows), rows)
    if not form.omits_missing and (missing := np.isnan(weights)).any():
        raise InputError.missing("sample_weight", int(missing.argmax()))
    return [None if weight == 1 else weight for weight in weights.tolist()]


def _one_each(argument: str, values: Any, rows: int) -> Any:
    if not isinstance(values, Sized):
        raise refusal(argument, None, values, "which has no length. Pass a list or an array.")
    if len(values) != rows:
        raise InputError(f"has length {len(values)}, but there are {rows} events.", argument)
    return values
