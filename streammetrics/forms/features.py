"""Rows of named columns, each of numbers or of categories, in which any value may be missing."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np

from streammetrics.arrays.adapters import Array, frame_columns, is_from, to_array
from streammetrics.arrays.coded import Coded, distinct_values, encode
from streammetrics.arrays.columns import check_length, missing_rows
from streammetrics.arrays.instants import standard_spelling
from streammetrics.arrays.keys import read_key
from streammetrics.batch._batch import Batch, Column, numbers_alike
from streammetrics.errors import InputError
from streammetrics.forms.form import Form
from streammetrics.forms.plain import read_weights, unnumbered
from streammetrics.values.scalars import (
    UnusableValueError,
    is_missing,
    is_scalar,
    plain_scalar,
    quote,
    refusal,
)
from streammetrics.values.text import is_fraction, trimmed, whole_number

LARGEST_NUMBER = 1e140  # Its square, times any weight, is finite.

_PLAIN_WORD = re.compile(r"(?!(?i:true|false)$)[A-Za-z][!-~]*")  # which needs no tidying
_SHAPES = "Pass a table, a dict of columns, or for each row {column: value}."
_NOT_A_NUMBER = "which is not a number. Convert it, or list the column as categorical."
_NOT_A_CATEGORY = "but a category is one string, number or date. Convert the column."


@dataclass(frozen=True)
class Features:
    """The cells behind a batch of rows. A missing cell is a skipped row of its column."""

    columns: dict[str, Batch]

    def by_column(self, rows: Batch, names: Iterable[str]) -> Iterator[tuple[str, Batch]]:
        """The cells of those of some rows that have weight, with that weight."""
        weights = rows.weights_or_none()
        counted = slice(None) if weights is None else weights > 0
        numbers = rows.row_numbers()[counted]
        for name in names if len(numbers) else ():
            cells = self.columns[name]
            if weights is not None or rows.size < cells.size:
                cells = cells.reordered(numbers)
            if weights is not None:
                own = cells.weights_or_ones() * weights[counted]
                cells = Batch.of(cells.truth, cells.prediction, own)
            yield name, cells

    def as_dicts(self, rows: Batch) -> list[dict[str, Any]]:
        """Some rows as plain data, without their missing cells."""
        numbers = rows.row_numbers()
        dicts: list[dict[str, Any]] = [{} for _ in numbers]
        for name, column in self.columns.items():
            cells = column.reordered(numbers)
            values = cells.arrays()[1].tolist()
            for row in np.flatnonzero(cells.weights_or_ones() > 0).tolist():
                dicts[row][name] = values[row]
        return dicts

    def placed(self, error: InputError) -> InputError:
        return error


@dataclass(frozen=True)
class FeatureForm(Form):
    numeric: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()

    @property
    def columns(self) -> tuple[str, ...]:
        return *self.numeric, *self.categorical

    def read(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> Batch:
        if (
            is_from(y_pred, "pandas", "Series")
            and not y_pred.index.intersection(self.columns).empty
        ):
            y_pred = y_pred.to_dict()  # a row of a frame
        is_single = self._is_one_row(y_pred)
        with unnumbered() if is_single else nullcontext():
            table, is_absent = self._table([y_pred] if is_single else y_pred)
            rows = len(is_absent)
            weights = None if sample_weight is None else read_weights(sample_weight, rows)
            if weights is not None:
                check_length("sample_weight", len(weights), rows)
            nothing = Column(np.zeros(rows, np.int64))
            cells = {name: self._cells(name, column, nothing) for name, column in table.items()}
        batch = Batch.of(nothing, nothing, weights, is_single)
        batch.origin = Features(cells)
        return batch.skipping(is_absent) if is_absent.any() else batch

    def read_value(self, argument: str, value: Any) -> Any:
        if argument == "y_true" or is_missing(value):
            return super().read_value(argument, value)
        if not (batch := self.read(None, value)).single:
            raise refusal(
                argument, None, value, "but an id stands for one row. Log each by itself."
            )
        return batch.origin.as_dicts(batch)[0]

    def _is_one_row(self, given: Any) -> bool:
        if not isinstance(given, Mapping):
            return is_scalar(given)
        return all(is_scalar(given[name]) for name in self.columns if name in given)

    def _table(self, given: Any) -> tuple[dict[str, Any], Array]:
        """Each column, and which rows are missing as a whole."""
        present = list(given.items()) if isinstance(given, Mapping) else frame_columns(given)
        if present is None:
            return self._from_rows(to_array("y_pred", given).tolist())
        names, table = [name for name, _ in present], dict(present)
        for name in self.columns:
            if name not in table or (len(table) < len(names) and names.count(name) > 1):
                problem = f"must have one column {name!r}, but has {quote(names)}."
                raise InputError(problem, "y_pred")
            if is_scalar(table[name]) or len(table[name]) != len(table[self.columns[0]]):
                raise InputError(f"must have a value of {name!r} for each row.", "y_pred")
        rows = len(table[self.columns[0]])
        return {name: table[name] for name in self.columns}, np.zeros(rows, np.bool_)

    def _from_rows(self, rows: list[Any]) -> tuple[dict[str, Any], Array]:
        for number, row in enumerate(rows):
            if not (isinstance(row, Mapping) or is_missing(row)):
                raise refusal("y_pred", number, row, f"which is not a row. {_SHAPES}")
        is_absent = np.array(list(map(is_missing, rows)), np.bool_)
        known: list[Any] = [
            {} if absent else row for row, absent in zip(rows, is_absent, strict=True)
        ]
        return {name: [row.get(name) for row in known] for name in self.columns}, is_absent

    def _cells(self, name: str, values: Any, truth: Column) -> Batch:
        try:
            column, missing = (_numbers if name in self.numeric else _categories)(values)
        except InputError as error:
            raise error.about(f"in column {name!r}") from None
        weights = None if missing is None else np.where(missing, np.nan, 1.0)
        return Batch.of(truth, column, weights)


def _flat(values: Any) -> Array:
    if (array := to_array("y_pred", values)).ndim != 1:
        raise InputError(f"has shape {array.shape}, but needs one value for each row.", "y_pred")
    return array


def _numbers(values: Any) -> tuple[Column, Array | None]:
    """The column, and which of its rows are missing, if any."""
    array = _flat(values)
    if array.dtype.kind not in "biuf":
        items = list(array)
        alike = numbers_alike(items) if items else None
        array = np.array(list(map(_number, items, range(len(items))))) if alike is None else alike
    with np.errstate(over="ignore"):
        numbers = np.ascontiguousarray(array, np.float64)
    if (
        array.dtype.kind in "biu"
        or max(numbers.max(initial=0), -numbers.min(initial=0)) <= LARGEST_NUMBER
    ):
        return Column(numbers), None
    missing = ~(np.abs(numbers) <= LARGEST_NUMBER)
    return Column(np.where(missing, 0.0, numbers)), missing


def _number(value: Any, row: int) -> float:
    if isinstance(value, float | np.floating):
        return float(value)
    try:
        number = plain_scalar(value)
    except UnusableValueError:
        number = ""
    if isinstance(number, str):
        raise refusal("y_pred", row, value, _NOT_A_NUMBER)
    return np.nan if number is None else float(number)


def _categories(values: Any) -> tuple[Column, Array | None]:
    coded = encode(values)
    coded = distinct_values(_flat(values)) if coded is None else coded
    texts: list[str | None] = []
    for code, value in enumerate(coded.values):
        try:
            texts.append(category_of(value))
        except (UnusableValueError, InputError):
            if len(rows := np.flatnonzero(coded.codes == code)):
                raise refusal("y_pred", int(rows[0]), value, _NOT_A_CATEGORY) from None
            texts.append(None)
    coded = Coded(coded.codes, texts)
    return Column.coded(coded.codes, coded.values), missing_rows(coded)


def category_of(value: Any) -> str | None:
    """As text, spelled alike from every kind of file: 1, 1.0, True and "TRUE" are all "1"."""
    if type(value) is str and value.isascii():
        return _spelled(value)
    if not is_scalar(value):
        raise UnusableValueError(_NOT_A_CATEGORY)
    if isinstance(value, float | np.floating) and is_fraction(float(value)):
        with np.errstate(over="ignore", under="ignore"):
            short = np.float32(value)  # A table may have widened its 0.1 to 0.10000000149.
        return None if is_missing(value) else str(short if float(short) == value else value)
    if not isinstance(key := read_key("y_pred", value), str):
        return None if key is None else str(key)
    return _spelled(key)


def _spelled(text: str) -> str | None:
    if _PLAIN_WORD.fullmatch(text):
        return text
    number = whole_number(text)
    return (standard_spelling(trimmed(text)) or None) if number is None else str(number)
