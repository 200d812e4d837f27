"""Checks for columns that a metric accepts, but that are probably not what the user meant."""

from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np

from streammetrics.arrays.adapters import Array, is_from, to_array
from streammetrics.arrays.coded import Coded
from streammetrics.arrays.columns import read_array, read_flat
from streammetrics.batch._batch import Doubt
from streammetrics.errors import InputError
from streammetrics.tables.columns import Request
from streammetrics.tables.findings import ClassNames, Findings
from streammetrics.tables.stringified import (
    KEEP_NESTED,
    KEEP_OBJECTS_IN_DASK,
    is_stringified,
    is_stringified_text,
)
from streammetrics.values.scalars import is_missing, quote
from streammetrics.values.text import whole_number

_STRINGIFIED, _SEVERAL_MODELS = "stringified", "several models"
_SAMPLED_ROWS = 200


def _is_month(numbers: Array) -> Array:
    months = numbers % 100
    return np.asarray((numbers >= 190_001) & (numbers <= 210_012) & (months >= 1) & (months <= 12))


# Dates that a number may stand for, how to tell, and the format that reads them, if any.
_DATE_NUMBERS: dict[str, tuple[Callable[[Array], Array], str]] = {
    "a date without dashes": (
        lambda n: _is_month(n // 100) & (n % 100 >= 1) & (n % 100 <= 31),
        "%Y%m%d",
    ),
    "a year and a month": (_is_month, "%Y%m"),
    "a year": (lambda n: (n >= 1900) & (n <= 2100), "%Y"),
    "a count of days, as spreadsheets keep dates": (lambda n: (n >= 10_000) & (n <= 80_000), ""),
}
_LARGEST_DATE_NUMBER = 10**8


class MistakeChecks:
    """Notes what it finds in each batch, for the model whose argument is `prediction`."""

    def __init__(self, request: Request, prediction: str, findings: Findings) -> None:
        self._request, self._prediction, self._findings = request, prediction, findings
        self._several_models = _SEVERAL_MODELS, prediction
        rules = request.form.label_rules if request.form.takes_plain_rows else ()
        self._reads_one_score = any(rule.reading == "binary score" for rule in rules)
        self._reads_labels = bool(rules)
        self._compares_labels = any(rule.reading == "label" for rule in rules)
        self._positive_labels = {1} if any(rule.binary for rule in rules) else set()
        self._may_mix_models = (
            bool(rules)
            and len(request.arguments[prediction]) > 1
            and not any(rule.labels for rule in rules)
            # A metric that needs probabilities warns by itself of those that do not sum to 1.
            and not (request.form.logits or request.form.doubts & Doubt.NOT_NORMALIZED)
        )

    def check(
        self, columns: Mapping[str, Sequence[Any]], values: dict[str, Any], place: str
    ) -> None:
        """`columns` are the table's own, and `values` what the request made of them."""
        y_pred, own_columns = values[self._prediction], columns[self._prediction]
        try:
            if not self._request.form.takes_objects:
                self._check_stringified(columns, place)
            if "time" in values:
                self._check_date_numbers(values["time"], place)
            if self._may_mix_models and isinstance(y_pred, np.ndarray):
                self._check_several_models(values["y_true"], y_pred, place)
            if self._reads_labels and len(own_columns) == 1:
                self._note_class_names(values["y_true"], y_pred, place)
            if self._compares_labels and len(own_columns) == 1:
                self._check_stringified_numbers(columns["y_true"][0], own_columns[0], place)
        except InputError:
            pass  # `update` refuses the same rows, and its message is the one to show.

    def _check_stringified(self, columns: Mapping[str, Sequence[Any]], place: str) -> None:
        is_text = self._request.form.is_text
        looks_nested = is_stringified_text if is_text else is_stringified
        found = {}
        for argument in ("y_true", self._prediction):
            own = columns[argument] if is_text else columns.get(argument, ())[:1]
            cells = (_first_rows(column, None if is_text else _SAMPLED_ROWS) for column in own)
            if cell := next(filter(looks_nested, chain.from_iterable(cells)), None):
                found[argument] = cell
        if len(found) == 2 and not is_text and _names_a_label_set(found[self._prediction]):
            return  # Sets of labels, compared as wholes.
        for argument, cell in found.items():
            self._findings.warn(
                (_STRINGIFIED, argument),
                f"{place}{self._request.describe(argument)} holds {quote(cell)}, a list or dict "
                f"that was turned into text and counts as one string. {KEEP_NESTED}",
            )

    def _check_stringified_numbers(self, y_true: Any, y_pred: Any, place: str) -> None:
        """Dask turns a column of booleans or numbers into strings if it has the object type."""
        cells = chain(_first_rows(y_true), _first_rows(y_pred))
        texts = {cell for cell in cells if isinstance(cell, str)}
        numbers = {text: whole_number(text) for text in sorted(texts)}
        if None in numbers.values():
            return
        spellings: dict[int | None, str] = {}
        for text, number in numbers.items():
            if spellings.setdefault(number, text) != text:
                self._findings.warn(
                    "spellings",
                    f"{place}the labels {spellings[number]!r} and {text!r} are text, and count as "
                    f"different. Give both columns a numeric type. {KEEP_OBJECTS_IN_DASK}",
                )

    def _check_date_numbers(self, times: Array | Coded, place: str) -> None:
        array = times.values if isinstance(times, Coded) else times
        if array.dtype == object:
            array = np.array([t for t in array if isinstance(t, int | float | np.integer)], float)
        if array.dtype.kind not in "iuf" or not len(array) or array.min() >= _LARGEST_DATE_NUMBER:
            return
        numbers = array[np.abs(array) < _LARGEST_DATE_NUMBER].astype(np.float64)
        if not len(numbers):
            return
        for meaning, (fits, pattern) in _DATE_NUMBERS.items():
            # Seconds since the start of a run pass through these ranges, but also leave them.
            if not fits(numbers).all():
                self._findings.rule_out(meaning)
                continue
            or_format = pattern and f' Or pass time_format="{pattern}" (--time-format {pattern}).'
            self._findings.warn(
                meaning,
                f"{place}{self._request.describe('time')} holds {float(numbers[0]):.12g}, which "
                f"looks like {meaning}, but counts as epoch seconds and so falls in 1970. "
                f"Write dates as 2024-03-31, or give the column a timestamp type.{or_format}",
            )

    def _check_several_models(self, y_true: Any, y_pred: Array, place: str) -> None:
        """Columns that go by position may be several models' scores for the positive class."""
        truth, scores = read_flat("y_true", y_true), read_array("y_pred", y_pred)
        if truth.dtype == object or scores.ndim != 2:
            return
        if not self._reads_one_score and (truth > 1).any():
            self._findings.rule_out(self._several_models)  # Many classes need not sum to 1.
        if not self._findings.is_open(self._several_models):
            return
        # The metric itself warns of scores outside [0, 1].
        probabilities = scores[((scores >= 0) & (scores <= 1)).all(axis=1)]
        rounding = max(0.02, 0.005 * scores.shape[1])
        if len(odd := probabilities[np.abs(probabilities.sum(axis=1) - 1) > rounding]):
            self._findings.warn(
                self._several_models,
                f"{place}{self._request.describe(self._prediction)} count as one model's scores "
                f"for the classes 0, 1 and so on, but {quote(odd[0].tolist())} does not sum to 1. "
                "If they are models, score each in a run of its own, or compare them with "
                "y_pred={model: column} or `streammetrics compare`. If they are class scores, "
                "list each column's class in labels= on the metric, in order, as in "
                f"labels={quote(list(range(scores.shape[1])))}.",
            )

    def _note_class_names(self, y_true: Any, y_pred: Any, place: str) -> None:
        names = self._findings.class_names[self._prediction]
        if not names.keys.isdisjoint(names.labels):
            return
        if not any(isinstance(cell, dict) for cell in _first_rows(y_pred)):
            return
        rows = (row for row in to_array("y_pred", y_pred) if isinstance(row, dict))
        truth = read_flat("y_true", y_true)
        known = (label for label in truth.tolist() if not is_missing(label))
        labels = {*known, *self._request.form.declared_labels}
        if not any(isinstance(label, str) for label in labels):
            labels |= self._positive_labels
        where = f"{place}{self._request.describe(self._prediction)}"
        keys = {key for row in rows for key in row if not is_missing(key)}
        names.merge(ClassNames(where, set(map(_whole, keys)), set(map(_whole, labels))))


def likely_cause(findings: Findings, argument: str) -> str | None:
    """What was found so far that would explain why an argument was refused."""
    return findings.message((_STRINGIFIED, argument)) or findings.class_names[argument].mismatch()


def _first_rows(column: Any, count: int | None = _SAMPLED_ROWS) -> list[Any]:
    """The start of a column, for a check that need not convert all of it. Numbers need none."""
    rows = column.iloc[:count] if is_from(column, "pandas", "Series") else column[:count]
    array = to_array("source", rows)
    return [] if array.dtype.kind in "biuf" else list(array)


def _names_a_label_set(cell: str) -> bool:
    """Whether it lists strings or integers, and so no class scores."""
    return "{" not in cell and (is_stringified_text(cell) or "." not in cell)


def _whole(label: Any) -> Any:
    return int(label) if isinstance(label, bool | float) and float(label).is_integer() else label
