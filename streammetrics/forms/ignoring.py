"""Labels that a setting singles out, such as `ignore_index`."""

import numpy as np

from streammetrics.arrays.adapters import Array
from streammetrics.errors import InputError, SettingError
from streammetrics.forms.form import Form
from streammetrics.values.scalars import Label, is_missing


def check_not_positive(setting: str, label: Label | None, form: Form) -> None:
    if label is not None and any(rule.pos_label == label for rule in form.label_rules):
        raise SettingError(f"{setting} is {label!r}, which is also pos_label.")


def check_can_occur(setting: str, label: Label | None, truth: Array) -> None:
    if label is None or truth.dtype == object or not truth.size:
        return
    if (truth.dtype.kind in "UST") != isinstance(label, str):
        raise InputError(
            f"holds {truth.dtype}, which is never {setting}={label!r}. Convert the "
            "labels, so that all are strings or all are numbers.",
            "y_true",
        )


def not_ignored(truth: Array, ignore_index: Label) -> Array:
    """Where the truth counts."""
    check_can_occur("ignore_index", ignore_index, truth)
    if truth.dtype != object:
        return np.asarray(truth != ignore_index)
    counts = [is_missing(own) or bool(own != ignore_index) for own in truth.flat]
    return np.array(counts, np.bool_).reshape(truth.shape)
