"""Rows that are whole queries: the relevance of some items, and a ranking of some.

A batch holds two matrices, or for each query either two lists by position or two dicts by item.
"""

import math
import sys
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np

from streammetrics.arrays.adapters import Array, frame_columns, in_order_of, object_array, to_array
from streammetrics.arrays.columns import check_length
from streammetrics.batch._batch import Batch
from streammetrics.errors import InputError, SettingError
from streammetrics.forms.form import Form
from streammetrics.forms.plain import batch_of_columns, unnumbered
from streammetrics.values.scalars import (
    Label,
    UnusableValueError,
    is_missing,
    is_scalar,
    plain_label,
    plain_scalar,
    quote,
    refusal,
)

_LARGEST = sys.float_info.max  # stands in for an infinite score
_NOT_A_QUERY = (
    "which is not a whole query. Pass a dict or set of items, or a list for each query: "
    "[[...]] for one, with lists='ids' on the metric if they list items and not scores. If a "
    "table has a row for each item, name its query column."
)


@dataclass(frozen=True)
class QueryForm(Form):
    lists: Literal["ids", "scores"] | None = None  # what two lists hold
    needs_ids: bool = False  # to break ties

    @classmethod
    def shared_by(cls, forms: Sequence[Self]) -> Self:
        if len({form.lists for form in forms}) > 1:
            raise SettingError("metrics differ in lists=, but read the same rows. Give all one.")
        needs_ids = any(form.needs_ids for form in forms)
        return replace(super().shared_by(forms), lists=forms[0].lists, needs_ids=needs_ids)

    def read(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> Batch:
        if is_scalar(y_true) or isinstance(y_true, Set):
            with unnumbered():
                return self._read_queries([y_true], [y_pred], sample_weight, single=True)
        return self._read_queries(y_true, y_pred, sample_weight, single=False)

    def truths_for(self, prediction: Any) -> Iterator[Any]:
        yield from () if self.lists == "scores" else [{}]

    def read_value(self, argument: str, value: Any) -> Any:
        by_position = self.lists == "scores" and is_list(value)
        if argument == "y_true" and self.lists is None and is_list(value):
            raise refusal(argument, None, value, "but it must be {item: relevance} or a set.")
        items = _read_side(argument, None, value, by_position=by_position)
        if items is None and not self.omits_missing:
            raise InputError.missing(argument)
        return [items] if by_position else items  # A bare list would be read as a batch.

    def _read_queries(self, y_true: Any, y_pred: Any, sample_weight: Any, *, single: bool) -> Batch:
        if is_scalar(y_pred):
            raise refusal("y_pred", None, y_pred, "but y_true is a batch. Pass one for each query.")
        y_pred = in_order_of(y_true, y_pred) if frame_columns(y_pred) else y_pred
        truth, prediction = to_array("y_true", y_true), to_array("y_pred", y_pred)
        check_length("y_pred", len(prediction), len(truth))
        if self.lists != "ids" and _are_matrices(truth, prediction):
            truth = truth.astype(np.float64, copy=False)
            prediction = prediction.astype(np.float64, copy=False)
            if np.isinf(prediction).any():
                prediction = np.clip(prediction, -_LARGEST, _LARGEST)
        else:
            queries = list(map(self._read_query, range(len(truth)), truth, prediction))
            truth = object_array([own for own, _ in queries])
            prediction = object_array([own for _, own in queries])
        omit = self.omits_missing
        return batch_of_columns(truth, prediction, sample_weight, omit=omit, single=single)

    def _read_query(self, row: int, y_true: Any, y_pred: Any) -> tuple[Any, Any]:
        by_position = self.lists != "ids" and is_list(y_true) and not isinstance(y_pred, Mapping)
        y_pred = in_order_of(y_true, y_pred) if by_position else y_pred
        truth = _read_side("y_true", row, y_true, by_position=by_position)
        prediction = _read_side("y_pred", row, y_pred, by_position=by_position)
        if truth is None or prediction is None:
            return truth, prediction
        if by_position and len(truth) != len(prediction):
            problem = (
                f"has {len(prediction)} scores, but y_true has {len(truth)} items there. "
                'Pass one for each. If the lists hold item ids, set lists="ids".'
            )
            raise InputError(problem, "y_pred", row)
        if not by_position and len({*map(type, truth), *map(type, prediction)}) > 1:
            problem = "but the query's ids mix strings and numbers. Convert them to one kind."
            raise refusal("y_pred", row, y_pred, problem)
        return truth, prediction


def is_list(value: object) -> bool:
    return not (is_scalar(value) or isinstance(value, Set))


def _are_matrices(truth: Array, prediction: Array) -> bool:
    """Whether they are numbers of one shape, with nothing to refuse."""
    return (
        truth.ndim == 2
        and truth.shape == prediction.shape
        and truth.size > 0
        and {truth.dtype.kind, prediction.dtype.kind} <= set("biuf")
        and not np.isinf(truth).any()
    )


def _read_side(argument: str, row: int | None, value: Any, *, by_position: bool) -> Any:
    """A query's truth or prediction as a list or a dict, or None if a value is missing."""
    is_truth = argument == "y_true"
    try:
        if is_missing(value):
            return None
        if isinstance(value, Mapping):
            numbers = _numbers(object_array(value.values()), is_truth)
            return None if numbers is None else _by_item(list(value), numbers, is_truth)
        if is_scalar(value):
            raise UnusableValueError(_NOT_A_QUERY)
        if isinstance(value, Set) and not is_truth:
            raise UnusableValueError("which has no order. Pass a ranked list or {item: score}.")
        array = object_array(value) if isinstance(value, Set) else to_array(argument, value)
        if array.ndim != 1:
            raise UnusableValueError("which has too many dimensions. Pass one list a query.")
        if by_position:
            return _numbers(array, is_truth)
        ids = array.tolist()
        if any(map(is_missing, ids)):
            return None
        if is_truth:
            return dict.fromkeys(map(plain_label, ids), 1.0)
        return _by_item(ids, [float(-rank) for rank in range(len(ids))], is_truth)
    except UnusableValueError as error:
        raise refusal(argument, row, value, str(error)) from None


def _by_item(ids: list[Any], numbers: list[float], is_truth: bool) -> dict[Label, float]:
    items = dict(zip(map(plain_label, ids), numbers, strict=True))
    if len(items) < len(ids):
        raise UnusableValueError("which names an item twice. Keep only its first place.")
    return {item: number for item, number in items.items() if number > 0} if is_truth else items


def _numbers(values: Array, is_truth: bool) -> list[float] | None:
    if values.dtype.kind not in "biuf" and not set(map(type, values)) <= {float}:
        values = np.array(list(map(_number, values.tolist())))
    values = values.astype(np.float64, copy=False)
    if not np.isfinite(values).all():
        if is_truth and np.isinf(values).any():
            raise UnusableValueError("but relevance must be finite. Clip the value.")
        if np.isnan(values).any():
            return None
        values = np.clip(values, -_LARGEST, _LARGEST)
    numbers: list[float] = values.tolist()
    return numbers


def _number(value: Any) -> float:
    plain = value if isinstance(value, float | np.floating) else plain_scalar(value)
    if isinstance(plain, str):
        raise UnusableValueError(
            f"but {quote(plain)} is not a number. If two lists hold item ids, make the truth a "
            'set, or set lists="ids".'
        )
    return math.nan if plain is None else float(plain)
