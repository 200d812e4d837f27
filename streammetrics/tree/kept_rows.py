"""Rows kept as Python values, to be taken out of a window later.

A row is (truth, prediction, weight). One that is skipped or weightless keeps only its weight.
"""

import math
from collections.abc import Iterable, Iterator
from itertools import groupby, repeat
from typing import Any, TypeAlias

import numpy as np

from streammetrics.arrays.adapters import Array
from streammetrics.batch._batch import Batch, Column
from streammetrics.forms.features import Features
from streammetrics.forms.form import Form
from streammetrics.forms.unlabelled import NO_TRUTH
from streammetrics.states.stored import parse, require
from streammetrics.values.scalars import Label
from streammetrics.values.text import is_fraction

Row: TypeAlias = tuple[Any, Any, Any]

_DEEPEST = 40


def rows_of(batch: Batch) -> list[Row]:
    truth, prediction, weights = batch.arrays()
    truths, predictions = _as_lists(truth), _as_lists(prediction)
    if names := batch.prediction.names:
        predictions = [dict(zip(names, scores, strict=True)) for scores in predictions]
    elif isinstance(batch.origin, Features):
        predictions = batch.origin.as_dicts(batch)
    if weights is None:
        return list(zip(truths, predictions, repeat(None)))
    rows = zip(truths, predictions, weights.tolist(), strict=True)
    return [row if row[2] > 0 else (None, None, row[2]) for row in rows]


def _as_lists(column: Array) -> list[Any]:
    """An array in a row may be the caller's own, who may change it."""
    values: list[Any] = column.tolist()
    if column.dtype != object:
        return values
    return [own.tolist() if isinstance(own, np.ndarray) else own for own in values]


def batches_of(rows: Iterable[Row], form: Form) -> Iterator[Batch]:
    """The rows again, in as few batches as their shapes allow."""
    for widths, run in groupby(rows, _widths):
        truths, predictions, given = map(list, zip(*run, strict=True))
        weights = [1.0 if weight is None else weight for weight in given]
        if widths is None:
            nothing = Column(np.full(len(weights), None))
            yield Batch.of(nothing, nothing, np.array(weights))
        else:
            yield form.read(truths, predictions, None if set(weights) == {1} else weights)


def _widths(row: Row) -> list[int] | None:
    """Vectors of one width go together, and so does everything that is not a vector."""
    truth, prediction, _ = row
    if truth is None:
        return None
    return [len(side) if isinstance(side, list) else 0 for side in (truth, prediction)]


def dump_value(value: Any) -> object:
    """One spelling for each truth or prediction, in terms that MessagePack has."""
    if isinstance(value, dict):
        entries = sorted(
            ((dump_value(label), _dump_inner(score)) for label, score in value.items()), key=repr
        )
        return {"scores": entries}
    if isinstance(value, list | tuple):
        return list(map(_dump_inner, value))
    if isinstance(value, float):
        return float(value) if is_fraction(value) else int(value)
    return int(value) if isinstance(value, bool) else value


def _dump_inner(value: Any) -> object:
    return value + 0.0 if isinstance(value, int | float) else dump_value(value)


def load_value(data: object, depth: int = 0) -> object:
    if type(data) is float or type(data) is int:
        return data
    require(depth < _DEEPEST, "a value nests too deeply")
    if isinstance(data, dict):
        entries = parse(data.get("scores"), list[tuple[Label, Any]])
        return {label: load_value(value, depth + 1) for label, value in entries}
    if isinstance(data, list):
        return [load_value(item, depth + 1) for item in data]
    return parse(data, str | int | float | None)


def dump_row(row: Row) -> object:
    truth, prediction, weight = row
    weight = 1.0 if weight is None else weight + 0.0
    return dump_value(truth), dump_value(prediction), None if math.isnan(weight) else float(weight)


def load_row(data: object, form: Form) -> Row:
    truth, prediction, weight = parse(data, tuple[Any, Any, float | None])
    if truth is not None:
        require(not form.takes_values or truth == NO_TRUTH, "a value has a truth")
        require(weight is None or not math.isnan(weight), "a skipped row has values")
        return load_value(truth), load_value(prediction), weight
    allowed = form.omits_missing if weight is None else weight == 0 and form.takes_weights
    require(allowed, "a row has no truth")
    return None, None, math.nan if weight is None else 0.0
