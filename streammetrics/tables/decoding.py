"""Gives each column of a file the type that the metric needs of it.

A label space is a set of columns whose values must be of one type, all numbers or all text: the
true and predicted labels together, the clusters, and each `group` or `key` column by itself.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa

from streammetrics.arrays.adapters import ARROW_TEXT, decoded, object_array
from streammetrics.arrays.coded import Coded
from streammetrics.arrays.columns import read_flat
from streammetrics.arrays.instants import standard_spelling
from streammetrics.batch._batch import numbers_alike
from streammetrics.errors import InputError, Remedy
from streammetrics.forms.features import FeatureForm
from streammetrics.forms.outputs import OutputForm
from streammetrics.states.faults import SCORE_AS_LABEL
from streammetrics.tables import cells
from streammetrics.tables import compute as pc
from streammetrics.tables.columns import KEY_ARGUMENTS, Request
from streammetrics.tables.decimal_marks import DecimalMarks
from streammetrics.tables.formats.sources import Source
from streammetrics.tables.roles import (
    CLUSTERS,
    LABELS,
    NUMBERS,
    OBJECTS,
    SENTENCES,
    TIMES,
    declared_texts,
    has_numbered_labels,
    roles_of,
)
from streammetrics.tables.temporal import as_keys, as_periods
from streammetrics.tables.text_labels import TextLabels
from streammetrics.values.scalars import quote
from streammetrics.values.text import is_fraction, json_text, read_cell, trimmed

_MAYBE_A_TIME = r"^\d{4}[-/]|\d:\d\d\."
_NOT_NUMBERED = (
    "but this metric's labels are numbers. If it stands for an unknown label, leave the cell empty "
    "and omit such rows (--omit-missing). For named classes, set pos_label= to the positive one, "
    'or use average="macro".'
)


class TextFound(Exception):  # noqa: N818
    """A label space that was read as numbers holds text, so all files must be read again."""

    def __init__(self, space: str, reason: str) -> None:
        super().__init__(space, reason)
        self.space, self.reason = space, reason


class Decoder:
    """Reads one file. `text_spaces` says which label spaces are text, and why.

    The source may give only some of the request's columns. Such files share their `texts`.
    """

    def __init__(
        self,
        source: Source,
        request: Request,
        text_spaces: Mapping[str, str],
        texts: dict[str, TextLabels] | None = None,
    ) -> None:
        self.source, self._request, self._text_spaces = source, request, dict(text_spaces)
        self._marks, self.rows_read = DecimalMarks(), 0
        self._declared = declared_texts(request.form)
        if self._declared:
            self._text_spaces[LABELS] = "the metric's settings name them with strings"
        self._texts = {} if texts is None else texts
        for space in self._text_spaces:
            labels = TextLabels(source.findings, self._declared if space == LABELS else ())
            self._texts.setdefault(space, labels).path = source.path
        self._numbers_only = has_numbered_labels(request.form)
        self._roles = _roles(request)
        self._categorical = set(
            form.categorical if isinstance(form := request.form, FeatureForm) else ()
        )

    def look_ahead(self, twin: Source) -> None:
        """Learns what separates thousands before any number is read, from a second reader."""
        names = [
            name
            for argument, own in self.source.request.arguments.items()
            for name in own
            if self._role(argument, name) == NUMBERS
        ]
        for chunk, _ in twin.chunks():
            for texts in filter(None, (_as_strings(_only_strings(chunk[name])) for name in names)):
                if self._marks.look_for_thousands(texts):
                    return

    def batches(self) -> Iterator[tuple[dict[str, list[Any]], int, float]]:
        """Each argument's columns, their length, and the share of the file that has been read."""
        for chunk, share in self.source.chunks():
            columns = {
                argument: [self._decoded(argument, name, chunk[name]) for name in names]
                for argument, names in self.source.request.arguments.items()
            }
            self._check_text_keys()
            rows = len(next(iter(chunk.values())))
            yield columns, rows, share
            self.rows_read += rows
        for labels in self._texts.values():
            labels.finish()
        if ambiguity := self._marks.ambiguity(self.source.separator):
            (row, name, text), problem = ambiguity
            raise InputError(f"{self.source.place(row)}column {name!r} is {text!r}, {problem}")
        if number := self._marks.doubtful_point(self.source.separator):
            self.source.findings.warn(
                "point",
                f"{self.source.place(number.row)}column {number.column!r} is {number.text!r}, and "
                "its point is read as a decimal mark. If it separates thousands, save the file "
                "without such separators. If not, save it with commas between the cells.",
            )

    def place(self, row: int | None) -> str:
        """The file and row, for a message about a row of the current batch."""
        return self.source.place(None if row is None else self.rows_read + row)

    def hint(self, error: InputError) -> str | None:
        """What to add to an error, from how the file was read."""
        if not error.row and (about_file := self.source.hint()):
            return about_file
        argument, predictions = self._request.at_fault(error), self._request.predictions
        if LABELS not in self._text_spaces or argument not in ("y_true", *predictions):
            return None
        is_label = self._roles[str(argument)] == LABELS
        if error.remedy is not Remedy.OMIT_MISSING:
            has_class_columns = any(len(self._request.arguments[own]) > 1 for own in predictions)
            reason = f"Labels were read as text because {self._text_spaces[LABELS]}."
            return reason if is_label or has_class_columns else None
        if is_label and argument in predictions:
            return (
                "To count a blank answer as wrong instead, write a word such as blank for it, and "
                "list the real classes in labels= of an average. With pos_label=, it is negative."
            )
        return None

    def _role(self, argument: str, name: Any) -> str:
        """Each column of keys or categories is a label space of its own."""
        own = f"{argument} {name}"
        return (
            own
            if argument == "y_pred" and name in self._categorical
            else self._roles.get(argument, own)
        )

    def _check_text_keys(self) -> None:
        """`country=NA` is text, even above a CSV file, in which NA may be a missing number."""
        for argument in KEY_ARGUMENTS:
            for name in self.source.request.arguments.get(argument, ()):
                space, constant = self._role(argument, name), self.source.constants.get(name)
                if isinstance(constant, str) and space not in self._text_spaces:
                    raise TextFound(space, f"{self.source.path} is in a folder that names it so")

    def _decoded(self, argument: str, name: Any, column: Any) -> Any:
        role = self._role(argument, name)
        if argument == "y_pred" and name in self._categorical and self.source.typed:
            return column  # A profile takes any mix of numbers and text.
        if role in (SENTENCES, OBJECTS):
            return column
        if isinstance(column, list):
            numbers = None if role in self._text_spaces else numbers_alike(column)
            if numbers is not None and (role in (NUMBERS, TIMES) or numbers.dtype == np.int64):
                return numbers
            if not (kinds := set(map(type, column))).isdisjoint([dict, list]):
                return [self._with_labels(value) for value in column]
            if role == NUMBERS and str not in kinds:
                return column
        elif pa.types.is_nested(column.type):
            return column
        elif (role == TIMES or argument in KEY_ARGUMENTS) and (
            frequency := self.source.period_frequencies.get(name)
        ):
            return as_periods(column, frequency)
        elif role == TIMES or (argument in KEY_ARGUMENTS and _has_standard_text(column.type)):
            return column
        elif role != NUMBERS and pa.types.is_temporal(column.type):
            column = pa.array(np.asarray(as_keys(column)), pa.string())
        try:
            if role in self._text_spaces:
                return self._text_labels(argument, role, name, column)
            if role == TIMES:
                return _as_strings(column)
            if role == NUMBERS:
                return self._numbers(name, column)
            return self._numbered_labels(role, name, column)
        except cells.CellError as error:
            is_feature = argument == "y_pred" and isinstance(self._request.form, FeatureForm)
            raise InputError(
                f"{self.place(error.index)}column {name!r} is {quote(error.cell)}, {error.problem}"
                + " Or list the column as categorical (--categorical)." * is_feature
            ) from None

    def _numbers(self, name: Any, column: Any) -> Any:
        if (texts := _as_strings(_only_strings(column))) is None:
            return column
        if self._marks.point_is_decimal and (numbers := cells.plain_numbers(texts)) is not None:
            self._marks.add_points(texts, name, self.rows_read)
        else:
            self._marks.look_for_thousands(texts)
            texts = self._marks.without_thousands(texts)
            numbers = cells.read_numbers(texts)
            self._marks.add(texts, name, self.rows_read)
        if not isinstance(column, list):
            return numbers
        read = np.asarray(numbers).tolist()
        return [
            own if isinstance(value, str) else value
            for value, own in zip(column, read, strict=True)
        ]

    def _numbered_labels(self, space: str, name: Any, column: Any) -> Any:
        if (texts := _as_strings(column)) is None:
            return column
        may_be_text = space != LABELS or not self._numbers_only
        if may_be_text and self.source.typed and (row := _first_string(column)) is not None:
            raise self._text_found(space, name, row, texts[row].as_py())
        distinct, codes = cells.distinct_cells(texts)
        labels = list(map(read_cell, distinct))
        is_key = space not in (LABELS, CLUSTERS)
        for code, label in enumerate(labels):
            if isinstance(label, str) or (is_key and is_fraction(label)):
                row = int(np.argmax(codes == code))
                if not may_be_text:
                    raise cells.CellError(row, label, _NOT_NUMBERED)
                raise self._text_found(space, name, row, distinct[code])
        try:
            return read_flat("y_true", labels)[codes]
        except InputError:
            return object_array(labels)[codes]  # for the metric to refuse, naming the right row

    def _text_found(self, space: str, name: Any, row: int, cell: str) -> TextFound:
        return TextFound(space, f"{self.place(row)}column {name!r} is {quote(cell)}")

    def _text_labels(self, argument: str, space: str, name: Any, column: Any) -> Any:
        is_key = argument in KEY_ARGUMENTS
        if self.source.typed and not isinstance(column, list) and _is_text(column.type):
            return _with_standard_times(column) if is_key else column
        if (texts := _as_strings(column)) is None:
            texts = column.cast(pa.string())
        distinct, codes = cells.distinct_cells(texts)
        if is_key:
            labels = [standard_spelling(trimmed(cell)) or None for cell in distinct]
            if argument == "group":  # Row ids are too many to remember.
                self._texts[space].check_spellings(name, labels)
        else:
            if space == LABELS and argument in self._request.predictions:
                self._refuse_scores(distinct, codes)
            labels = self._texts[space].labels(name, distinct)
        if not self.source.typed:
            return Coded(codes, labels)
        # An empty string is a value here. Only null is missing.
        codes = np.where(np.asarray(texts.is_null()), len(labels), codes)
        return Coded(codes, [*(label or "" for label in labels), None])

    def _refuse_scores(self, distinct: list[str], codes: Any) -> None:
        for code, number in enumerate(map(read_cell, distinct)):
            if is_fraction(number) and trimmed(distinct[code]) not in self._declared:
                raise cells.CellError(int(np.argmax(codes == code)), number, SCORE_AS_LABEL.problem)

    def _with_labels(self, value: Any) -> Any:
        """Reads the keys of class scores as labels, since JSON's keys are always strings."""
        if not isinstance(value, dict) or isinstance(self._request.form, OutputForm):
            return value
        as_label = self._texts[LABELS].label if LABELS in self._texts else read_cell
        scores = {key and as_label(key): score for key, score in value.items()}
        if not self._numbers_only and LABELS not in self._text_spaces:
            for label in filter(lambda label: isinstance(label, str), scores):
                raise TextFound(LABELS, f"{self.source.path} scores the class {quote(label)}")
        return scores


def _roles(request: Request) -> dict[str, str]:
    """What each argument's cells are read as, apart from groups and keys."""
    truth, prediction = roles_of(request.form, gathers_queries="query" in request.arguments)
    roles = {"y_true": truth, "sample_weight": NUMBERS, "time": TIMES, "id": OBJECTS}
    for argument in request.predictions:
        are_class_scores = request.form.takes_plain_rows and len(request.arguments[argument]) > 1
        roles[argument] = NUMBERS if are_class_scores else prediction
    return roles


def _only_strings(column: Any) -> Any:
    """A JSON number's point is decimal, whatever the strings beside it use."""
    if not isinstance(column, list):
        return column
    return [value if isinstance(value, str) else None for value in column]


def _as_strings(column: Any) -> Any:
    """JSON values or a column of text as plain Arrow strings. None for any other column."""
    if isinstance(column, list):
        with suppress(pa.ArrowTypeError, UnicodeError):
            return pa.array(column, pa.string())
        return pa.array(list(map(json_text, column)), pa.string())
    if not _is_text(column.type):
        return None
    plain = decoded(_encoded(column)) if pa.types.is_dictionary(column.type) else column
    return plain.cast(pa.string())


def _is_text(kind: Any) -> bool:
    return str(kind.value_type if pa.types.is_dictionary(kind) else kind) in ARROW_TEXT


def _has_standard_text(kind: Any) -> bool:
    """Whether values of this type are turned into text wherever they are keys."""
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    extension = getattr(kind, "extension_name", None)
    return pa.types.is_temporal(kind) or extension in ("arrow.uuid", "pandas.interval")


def _encoded(column: Any) -> Any:
    """A column as one dictionary array."""
    whole = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    return whole if pa.types.is_dictionary(whole.type) else whole.dictionary_encode()


def _first_string(column: Any) -> int | None:
    """The first row with a string, among JSON values or in a column of text."""
    if isinstance(column, list):
        return next((row for row, value in enumerate(column) if isinstance(value, str)), None)
    row: int = pc.index(column.is_valid(), True).as_py()
    return row if row >= 0 else None


def _with_standard_times(column: Any) -> Any:
    encoded = _encoded(column)
    texts = encoded.dictionary.cast(pa.large_string())
    if not pc.any(pc.match_substring_regex(texts, _MAYBE_A_TIME)).as_py():
        return encoded
    spellings = [text and standard_spelling(text) for text in texts.to_pylist()]
    return pa.DictionaryArray.from_arrays(encoded.indices, pa.array(spellings, pa.string()))
