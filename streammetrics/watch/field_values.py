"""The values of a log's fields, by the rules of `eval` as far as a stream can follow them.

`eval` reads a whole file before it settles whether labels and groups are numbers or text, and what
a comma means. Here each value is read alone, and one that does not go with the others is refused.
"""

import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from enum import Enum, auto
from itertools import chain
from types import NoneType
from typing import Any

import msgspec
import numpy as np

from streammetrics.arrays.adapters import Array
from streammetrics.arrays.coded import Coded
from streammetrics.arrays.instants import standard_spelling
from streammetrics.batch._batch import number_objects, numbers_alike
from streammetrics.errors import InputError
from streammetrics.forms.features import category_of
from streammetrics.forms.form import Form
from streammetrics.forms.outputs import OutputForm
from streammetrics.tables.roles import (
    CLUSTERS,
    LABELS,
    NUMBERS,
    declared_texts,
    has_numbered_labels,
    roles_of,
)
from streammetrics.values.ids import LONGEST_KEY, WHOLE_NUMBER, check_small, one_spelling
from streammetrics.values.scalars import UnusableValueError, refusal
from streammetrics.values.text import (
    MAYBE_THOUSANDS,
    NOT_A_NUMBER,
    TRUTH_WORDS,
    is_fraction,
    json_text,
    label_text,
    read_cell,
    read_number,
    trimmed,
    whole_number,
)

DEEPEST_VALUE = 8  # A checkpoint could not hold one that is nested near the limit of recursion.

_NO_TEXT = {int, bool, float, NoneType}


class Spelling(msgspec.Struct, frozen=True):
    """It is settled with a state's first line, since the rows in a window cannot be read again."""

    is_standard: bool = False  # Earlier releases kept labels and groups as they were written.
    groups_are_text: bool = False  # so that they go with the name of the missing group


class _Labels(Enum):
    TEXT = auto()  # since the settings name one with a string
    NUMBERS = auto()  # since the settings rule out text
    NUMBERS_IF_SPELLED = auto()  # beside class scores, whose keys JSON has made text
    AS_GIVEN = auto()


def default_label_of(form: Form, typed: str | None) -> Any:
    number = None if typed is None or declared_texts(form) else read_cell(typed)
    return number if isinstance(number, int | float) else typed


class ValueRules:
    """Reads truths and predictions."""

    def __init__(self, form: Form, spelling: Spelling, default_label: Any = None) -> None:
        self._roles = dict(zip(("y_true", "y_pred"), roles_of(form), strict=True))
        self._declared, self._is_standard = declared_texts(form), spelling.is_standard
        compares_labels = any(rule.prediction != "scores" for rule in form.label_rules)
        has_only_scores = self._roles["y_pred"] == NUMBERS and not compares_labels
        prefers_numbers = has_only_scores or isinstance(default_label, int | float)
        if self._declared:
            self._labels = _Labels.TEXT
        elif has_numbered_labels(form):
            self._labels = _Labels.NUMBERS
        else:
            self._labels = _Labels.NUMBERS_IF_SPELLED if prefers_numbers else _Labels.AS_GIVEN
        self._keys_are_labels = self._roles["y_true"] == LABELS
        if isinstance(form, OutputForm):  # Its keys are names, which may have been numbered.
            are_numbered = any(isinstance(name, int) for name in form.outputs or ())
            self._keys_are_labels = are_numbered or (prefers_numbers and not self._is_standard)

    def read(self, argument: str, values: list[Any]) -> list[Any]:
        stay_numbers = self._roles[argument] != LABELS or self._labels is not _Labels.TEXT
        return _each(lambda value: self._value(argument, value), values, stay_numbers)

    def with_classes(self, value: Any) -> Any:
        """Class scores with their keys as labels: all numbers, or else all text."""
        if type(value) is not dict or not self._keys_are_labels:
            return value
        labels = list(map(self._label, value))
        if not all(isinstance(label, int) for label in labels):
            labels = list(map(self._text, value))
        return dict(zip(labels, value.values(), strict=True))

    def _value(self, argument: str, value: Any) -> Any:
        role = self._roles[argument]
        if type(value) in (list, dict):
            if _is_too_deep(value):
                problem = f"is nested deeper than the limit of {DEEPEST_VALUE} levels."
                raise InputError(problem, argument)
            return self.with_classes(value)
        if role == NUMBERS:
            return _number(argument, value)
        if role == CLUSTERS and type(value) is str:
            return self._text(value)
        if role != LABELS or (type(value) is not str and self._labels is not _Labels.TEXT):
            return value
        if (text := json_text(value)) is None:
            return None
        is_checked = argument == "y_pred" and self._is_standard
        if is_checked and trimmed(text) not in self._declared and is_fraction(read_cell(text)):
            return read_cell(text)  # for the metric to refuse as a score
        return self._label(text)

    def _label(self, text: str) -> Any:
        if self._labels is _Labels.NUMBERS:
            return read_cell(text)
        if self._labels is _Labels.NUMBERS_IF_SPELLED:
            number = whole_number(text)
            if number is not None and label_text(text) in (str(number), *TRUTH_WORDS):
                return number
        return self._text(text)

    def _text(self, text: str) -> str:
        return (label_text(text, self._declared) or "") if self._is_standard else text


def read_weights(values: list[Any]) -> list[Any]:
    def weight(value: Any) -> Any:
        check_small("sample_weight", value)
        return _number("sample_weight", value)

    return [float("nan") if own is None else own for own in _each(weight, values, True)]


def scalars_or_none(values: list[Any]) -> list[Any]:
    if set(map(type, values)).isdisjoint((list, dict)):
        return values
    return [None if type(value) in (list, dict) else value for value in values]


def numeric_feature(values: Sequence[Any]) -> Array:
    """A value that is not a number counts as missing."""

    def number(value: Any) -> float:
        with suppress(InputError, TypeError, OverflowError):
            return float(_number("y_pred", value))
        return math.nan

    with suppress(OverflowError):
        if set(map(type, values)) <= _NO_TEXT:
            return np.array(values, np.float64)
    return np.array(list(map(number, values)))


def categorical_feature(values: Sequence[Any]) -> Coded:
    """A value that cannot be a category counts as missing."""

    def category(value: Any) -> str | None:
        with suppress(InputError, UnusableValueError, ValueError):
            check_small("y_pred", value)
            return category_of(value)
        return None

    codes, distinct = number_objects(list(values))
    return Coded(codes, list(map(category, distinct)))


def read_groups(values: list[Any], missing: str | None, spelling: Spelling) -> list[Any]:
    def group(value: Any) -> Any:
        check_small("group", value)
        if (text := json_text(value)) is None:
            if missing is None:
                raise InputError("is missing. To score such lines, pass --missing-group.", "group")
            return missing
        if type(value) is str:
            return standard_spelling(trimmed(text)) if spelling.is_standard else value
        return label_text(text) if spelling.groups_are_text else value

    return _each(group, values, False)


def read_ids(argument: str, ids: list[Any]) -> list[Any]:
    if (numbers := numbers_alike(ids)) is not None and numbers.dtype.kind == "i":
        return ids
    are_short_texts = set(map(type, ids)) == {str} and max(map(len, ids)) <= LONGEST_KEY
    if are_short_texts and not any(map(WHOLE_NUMBER.fullmatch, ids)):
        return ids
    return [one_spelling(argument, id) for id in ids]


def _each(read: Callable[[Any], Any], values: list[Any], keeps_numbers: bool) -> list[Any]:
    """Each distinct value is read once, where no two of different types can be equal."""
    kinds = set(map(type, values))
    if keeps_numbers and kinds <= _NO_TEXT:
        return values
    if kinds <= {str, int, NoneType}:
        return list(map({value: read(value) for value in set(values)}.__getitem__, values))
    return list(map(read, values))


def _number(argument: str, value: Any) -> Any:
    if type(value) is not str:
        return value
    if re.match(MAYBE_THOUSANDS, value):
        problem = "whose comma may mark decimals or thousands. Write it as a JSON number."
        raise refusal(argument, None, value, problem)
    if isinstance(number := read_number(value), str):
        raise refusal(argument, None, value, NOT_A_NUMBER)
    return number


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(DEEPEST_VALUE):
        members = chain.from_iterable(own.values() if type(own) is dict else own for own in level)
        if not (level := [each for each in members if type(each) in (list, dict)]):
            return False
    return True
