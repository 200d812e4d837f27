"""Gives each column of a file the type that the metric needs of it."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from streammetrics.errors import InputError
from streammetrics.inputs.arrays import object_array
from streammetrics.inputs.columns import read_flat
from streammetrics.inputs.scalars import LARGEST_FLOAT_LABEL, quote
from streammetrics.states.faults import SCORE_AS_LABEL
from streammetrics.tables import cells
from streammetrics.tables.columns import Request
from streammetrics.tables.sources import Source
from streammetrics.tables.text_labels import TextLabels

NUMBERS, TIMES, SENTENCES = "numbers", "times", "sentences"
LABELS, CLUSTERS = "labels", "clusters"  # Each group key is a label space of its own, too.


class TextFound(Exception):  # noqa: N818
    """A label space that was read as numbers holds text, so all files must be read again."""

    def __init__(self, space: str, reason: str) -> None:
        super().__init__(space, reason)
        self.space, self.reason = space, reason


class Decoder:
    """Reads one file. `text_spaces` says which label spaces are text, and why."""

    def __init__(self, source: Source, asked: Request, text_spaces: Mapping[str, str]) -> None:
        self._source, self._asked, self._text_spaces = source, asked, dict(text_spaces)
        self._marks, self._first_row = cells.DecimalMarks(), 0
        rules = asked.label_rules
        readings = {rule.reading for rule in rules}
        declared = [x for r in rules for x in (r.pos_label, *(r.labels or ())) if x is not None]
        self._declared = [label for label in declared if isinstance(label, str)]
        if self._declared:
            self._text_spaces[LABELS] = "the metric's settings name them with strings"
        self._texts = {
            space: TextLabels(source.path, self._declared if space == LABELS else ())
            for space in self._text_spaces
        }
        binary = any(rule.binary and rule.reading != "any score" for rule in rules)
        self._numbers_only = binary or bool(declared)
        self._roles = {"sample_weight": NUMBERS, "time": TIMES}
        if asked.leaf._reads_text:
            self._roles |= {"y_true": SENTENCES, "y_pred": SENTENCES}
        elif readings - {"label", "cluster"} or not readings or len(asked.arguments["y_pred"]) > 1:
            self._roles |= {"y_true": LABELS if readings else NUMBERS, "y_pred": NUMBERS}
        else:
            self._roles |= {"y_true": LABELS, "y_pred": LABELS if "label" in readings else CLUSTERS}

    def batches(self) -> Iterator[tuple[dict[str, list[Any]], float]]:
        """Each argument's columns, and the share of the file that has been read."""
        for chunk, share in self._source.chunks():
            yield (
                {
                    argument: [self._decoded(argument, name, chunk[name]) for name in names]
                    for argument, names in self._asked.arguments.items()
                },
                share,
            )
            self._first_row += len(next(iter(chunk.values())))
        for labels in self._texts.values():
            labels.finish()
        if doubt := self._marks.doubt(self._source.separator):
            row, name, problem = doubt
            raise InputError(f"{self._source.place(row)}column {name!r} {problem}")

    def place(self, row: int | None) -> str:
        """Words the place of a row of the current batch."""
        return self._source.place(None if row is None else self._first_row + row)

    def _decoded(self, argument: str, name: Any, column: Any) -> Any:
        role = self._roles.get(argument, f"{argument} {name}")
        if role == SENTENCES:
            return column
        if isinstance(column, list):
            if any(isinstance(value, dict | list) for value in column):
                return [self._with_labels(value) for value in column]
            has_strings = any(isinstance(value, str) for value in column)
            texts = pa.array([_json_text(value) for value in column], pa.string())
        elif pa.types.is_nested(column.type):
            return column
        else:
            is_date = argument == "group" and pa.types.is_temporal(column.type)
            texts = column.cast(pa.string()) if is_date else _strings_in(column)
            has_strings = texts is not None and self._source.typed
        try:
            if role in self._text_spaces:
                if has_strings and not isinstance(column, list):
                    return texts
                texts = column.cast(pa.string()) if texts is None else texts
                return self._text_labels(argument, role, name, texts)
            if role not in (NUMBERS, TIMES):
                return self._labels(role, name, column, texts, has_strings)
            if texts is None:
                return column
            if role == TIMES:
                return cells.read_times(texts)
            numbers = cells.read_numbers(texts)
        except cells.CellError as error:
            row, problem = error.args
            raise InputError(f"{self.place(row)}column {name!r} {problem}") from None
        self._marks.watch(texts, name, self._first_row)
        return numbers

    def _labels(self, space: str, name: Any, column: Any, texts: Any, has_strings: bool) -> Any:
        is_key = space not in (LABELS, CLUSTERS)
        if texts is None:
            return column
        distinct, codes = cells.distinct_cells(texts)
        labels = list(map(cells.read_cell, distinct))
        may_be_text = space != LABELS or not self._numbers_only
        for code, label in enumerate(labels):
            if (
                isinstance(label, str)
                or (is_key and _is_measurement(label))
                or (has_strings and may_be_text and distinct[code])
            ):
                row = int(np.argmax(codes == code))
                if not may_be_text:
                    raise cells.CellError(row, label, _NOT_NUMBERED)
                reason = f"{self.place(row)}column {name!r} is {quote(distinct[code])}"
                raise TextFound(space, reason)
        try:
            return read_flat("y_true", labels)[codes]
        except InputError:
            return object_array(labels)[codes]  # for the metric to refuse, naming the right row

    def _text_labels(self, argument: str, space: str, name: Any, texts: Any) -> Any:
        distinct, codes = cells.distinct_cells(texts)
        if argument in ("group", "key"):
            names = [cells.trimmed(cell) or None for cell in distinct]
            # Row ids are too many to remember.
            names = names if argument == "key" else self._texts[space].watched(name, names)
            return object_array(names)[codes]
        if (argument, space) == ("y_pred", LABELS):
            for code, number in enumerate(map(cells.read_cell, distinct)):
                if _is_measurement(number) and cells.trimmed(distinct[code]) not in self._declared:
                    raise cells.CellError(
                        int(np.argmax(codes == code)), number, SCORE_AS_LABEL.problem
                    )
        return object_array(self._texts[space].labels(name, distinct))[codes]

    def _with_labels(self, value: Any) -> Any:
        """JSON can only name a class with a string."""
        if not isinstance(value, dict):
            return value
        as_label = self._texts[LABELS].label if LABELS in self._texts else cells.read_cell
        scores = {as_label(label): score for label, score in value.items()}
        if not self._numbers_only and LABELS not in self._text_spaces:
            for label in filter(lambda label: isinstance(label, str), scores):
                raise TextFound(LABELS, f"{self._source.path} scores the class {quote(label)}")
        return scores


_NOT_NUMBERED = (
    "but this metric's labels are numbers. For named classes, set pos_label= to the positive one, "
    'or use average="macro".'
)


def _is_measurement(cell: object) -> bool:
    return isinstance(cell, float) and not (cell.is_integer() and abs(cell) <= LARGEST_FLOAT_LABEL)


def _json_text(value: object) -> str | None:
    if isinstance(value, str):
        return value.encode(errors="backslashreplace").decode()
    return None if value is None or value != value else json.dumps(value)


def _strings_in(column: Any) -> Any:
    """The column as plain Arrow strings, or None if it holds something else."""
    kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
    is_text = kind in (pa.string(), pa.large_string(), pa.string_view())
    return column.cast(pa.string()) if is_text else None
