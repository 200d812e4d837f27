"""Which class each score is for, where scores have names: columns, or the fields of a struct."""

import re
import sys
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

from streammetrics.arrays.adapters import (
    held_by_arrow,
    is_from,
    object_array,
    to_array,
    with_own_labels,
)
from streammetrics.errors import InputError
from streammetrics.values.scalars import Label, UnusableValueError, plain_label
from streammetrics.values.text import whole_number

_SUM_TOLERANCE = 1e-6


def class_labels(names: Sequence[Any], declared: Sequence[Label], *, is_text: bool) -> list[Label]:
    """The label of each name. `declared` is the metric's `labels=`, and `is_text` the truth's kind.

    If no name is among the declared labels, those stand in for the names.
    """
    try:
        labels = list(map(plain_label, names))
    except UnusableValueError:
        raise InputError("has columns that are not labels. Rename them.", "y_pred") from None
    # Arrow and polars can only name a column with a string.
    numbers = [] if is_text else [n for n in map(_as_integer, labels) if n is not None]
    labels = list(numbers) if len(numbers) == len(labels) else labels
    if len(set(labels)) != len(labels):
        raise InputError("has two columns for one label. Keep one of them.", "y_pred")
    if len(declared) == len(labels) and set(labels).isdisjoint(declared):
        return labels_within(names, declared) or list(declared)
    return labels


def labels_within(names: Sequence[Any], declared: Sequence[Label]) -> list[Label] | None:
    """The label in each name, if all have one at the same place: `prob_cat`, `prob_dog`."""
    by_core = dict(zip(_cores(declared), declared, strict=True))
    cores = _cores(names)
    if not (len(by_core) == len(declared) == len(names) and by_core.keys() == set(cores)):
        return None
    labels = [by_core[core] for core in cores]
    pairs = zip(labels, names, strict=True)
    return labels if all(str(a).casefold() in str(b).casefold() for a, b in pairs) else None


def frame_row_scores(scores: Any, declared: Sequence[Label]) -> Any:
    """A row of a data frame, read as its frame would be. Other scores are left as they are."""
    if not declared or with_own_labels(scores) is scores:
        return scores
    labels = class_labels(list(scores.index), declared, is_text=isinstance(declared[0], str))
    return dict(zip(labels, scores, strict=True))


def is_struct(column: Any) -> bool:
    if is_from(column, "polars", "Series"):
        return isinstance(column.dtype, sys.modules["polars"].Struct)
    held = held_by_arrow(column)
    return held is not None and isinstance(held.type, sys.modules["pyarrow"].StructType)


def struct_scores(column: Any, declared: Sequence[Label], *, is_text: bool) -> Any:
    """An Arrow or polars column of structs as `{label: score}` for each row."""
    held = held_by_arrow(column)
    rows = to_array("y_pred", column if held is None else held)
    labels = class_labels(list(next(filter(None, rows), ())), declared, is_text=is_text)
    return object_array([row and _scores(labels, list(row.values())) for row in rows])


def _scores(labels: list[Label], fields: list[Any]) -> dict[Label, Any]:
    scores = dict(zip(labels, fields, strict=True))
    if None not in fields:
        return scores
    # A struct has a null for each key that a dict lacked. But a null may also be a lost score.
    known = {label: score for label, score in scores.items() if isinstance(score, int | float)}
    return known if abs(sum(known.values()) - 1) <= _SUM_TOLERANCE else scores


def _as_integer(label: Label) -> int | None:
    """Columns may be numbered 00, 01 and so on."""
    return whole_number(re.sub(r"^0+(?=\d)", "", str(label)))


def _cores(names: Sequence[Any]) -> list[str]:
    """The names without the start and the end that all of them share."""
    texts = [str(name).casefold() for name in names]
    for _ in ("start", "end"):  # Each pass cuts the start, and then reverses the texts.
        shared = len(list(takewhile(lambda own: len(set(own)) == 1, zip(*texts, strict=False))))
        texts = [text[shared:][::-1] for text in texts]
    return texts
