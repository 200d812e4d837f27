"""The values of a log's fields, by the rules of `eval` as far as a stream can follow them.

`eval` reads a whole file before it settles whether labels and groups are numbers or text, and what
a comma means. Here each value is read alone, and one that does not go with the others is refused.
"""

import re
from collections.abc import Callable
from itertools import chain
from types import NoneType
from typing import Any

from streammetrics.arrays.instants import standard_spelling
from streammetrics.errors import InputError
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
from streammetrics.values.scalars import refusal
from streammetrics.values.text import (
    MAYBE_THOUSANDS,
    NOT_A_NUMBER,
    is_fraction,
    json_text,
    label_text,
    read_cell,
    read_number,
    trimmed,
)

LONGEST_KEY = 1000  # characters, since a million may wait
DEEPEST_VALUE = 8  # A checkpoint could not hold one that is nested near the limit of recursion.

_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,18}")
_NO_TEXT = {int, bool, float, NoneType}


class ValueRules:
    """Reads truths and predictions. `default_label` is the text that was typed, if any."""

    def __init__(self, form: Form, default_label: str | None = None) -> None:
        self._roles = dict(zip(("y_true", "y_pred"), roles_of(form), strict=True))
        self._declared, self._has_outputs = declared_texts(form), isinstance(form, OutputForm)
        self._are_numbered = has_numbered_labels(form)
        # A dict's keys are always text, so beside class scores a label is a number if it can be.
        self._prefers_numbers = not self._declared and (
            self._roles["y_pred"] == NUMBERS
            or isinstance(default_label and read_cell(default_label), int | float)
        )
        self.default_label = default_label and self._value("y_true", default_label)

    def read(self, argument: str, values: list[Any]) -> list[Any]:
        stay_numbers = self._roles[argument] != LABELS or not self._declared
        return _each(lambda value: self._value(argument, value), values, stay_numbers)

    def with_classes(self, value: Any) -> Any:
        """Class scores with their keys as labels, since JSON's keys are always text."""
        if type(value) is not dict or (self._has_outputs and not self._prefers_numbers):
            return value
        if {LABELS, NUMBERS}.isdisjoint(self._roles.values()):
            return value
        return {self._label(key): score for key, score in value.items()}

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
            return label_text(value) or ""
        if role != LABELS or (type(value) is not str and not self._declared):
            return value
        if (text := json_text(value)) is None:
            return None
        is_undeclared = argument == "y_pred" and trimmed(text) not in self._declared
        if is_undeclared and is_fraction(score := read_cell(text)):
            return score  # for the metric to refuse
        return self._label(text)

    def _label(self, text: str) -> Any:
        number = read_cell(text)
        if self._are_numbered or (self._prefers_numbers and isinstance(number, int | float)):
            return number
        return label_text(text, self._declared) or ""


def read_weights(values: list[Any]) -> list[Any]:
    def weight(value: Any) -> Any:
        _check_small("sample_weight", value)
        return _number("sample_weight", value)

    return [float("nan") if own is None else own for own in _each(weight, values, True)]


def read_groups(values: list[Any], missing: str | None, as_text: bool) -> list[Any]:
    def group(value: Any) -> Any:
        _check_small("group", value)
        if (text := json_text(value)) is None:
            if missing is None:
                raise InputError("is missing. To score such lines, pass --missing-group.", "group")
            return missing
        if type(value) is str:
            return standard_spelling(trimmed(text))
        return str(read_cell(text)) if as_text else value

    return _each(group, values, False)


def read_ids(argument: str, ids: list[Any]) -> list[Any]:
    """7, 7.0 and "7" are one id, whichever a worker's language writes."""
    kinds = set(map(type, ids))
    if kinds == {int} and max(max(ids), -min(ids)) < 2**63:
        return ids
    are_short_texts = kinds == {str} and max(map(len, ids)) <= LONGEST_KEY
    if are_short_texts and not any(map(_WHOLE_NUMBER.fullmatch, ids)):
        return ids
    return [_one_spelling(argument, id) for id in ids]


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


def _check_small(argument: str, value: Any) -> None:
    if type(value) in (list, dict):
        raise refusal(argument, None, value, "but it must be a single value.")
    if type(value) is str and len(value) > LONGEST_KEY:
        raise InputError(f"is longer than the limit of {LONGEST_KEY:,} characters.", argument)


def _one_spelling(argument: str, id: Any) -> int | str:
    if type(id) is str:
        _check_small(argument, id)
        if not _WHOLE_NUMBER.fullmatch(id):
            return id
    elif id is None:
        raise InputError("is missing. Give it a string or a whole number.", argument)
    elif not (type(id) is int or (type(id) is float and id.is_integer() and abs(id) < 2**53)):
        raise refusal(argument, None, id, "but it must be a string or a whole number.")
    return number if (number := int(id)).bit_length() < 64 else str(number)
