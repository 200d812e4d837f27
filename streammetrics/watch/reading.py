"""The lines of a log as events. A line that cannot be read is counted, and skipped."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from streammetrics.arrays.adapters import Array, object_array
from streammetrics.arrays.times import now, read_time, read_times
from streammetrics.batch._batch import is_none, numbers_alike
from streammetrics.errors import InputError
from streammetrics.forms.form import Form
from streammetrics.monitoring._monitoring import FAR_AHEAD, LONGEST_RUN
from streammetrics.tables.event_times import TimeReader
from streammetrics.tables.json_objects import LineParser, Objects, parse_line
from streammetrics.tables.nested import ABSENT
from streammetrics.values.ids import check_small
from streammetrics.values.scalars import UnusableValueError, quote, refusal
from streammetrics.values.text import json_text
from streammetrics.watch.events import Events
from streammetrics.watch.field_values import (
    Spelling,
    ValueRules,
    read_groups,
    read_ids,
    read_weights,
    scalars_or_none,
)
from streammetrics.watch.log_file import LONGEST_LINE, Position
from streammetrics.watch.tally import Tally

Rule = Callable[[list[Any]], Any]  # from a field's values to as many others

_NO_TIME = "is missing. Give every line the time of its event."
_PARTS = 16  # in which values are read again if one is refused


class Fields(NamedTuple):
    """The names of a line's fields. Without `true`, a prediction waits for no label."""

    id: str
    pred: Sequence[str]
    true: Sequence[str]
    time: str
    by: Sequence[str] = ()
    weight: str | None = None
    key: Sequence[str] = ()
    challengers: Sequence[str] = ()
    features: Sequence[str] = ()

    def describe(self, error: InputError) -> str:
        """The error, with the field in place of the monitor's argument."""
        named = {"y_pred": self.pred, "values": self.pred, "y_true": self.true, "id": [self.id]}
        named |= {"time": [self.time], "sample_weight": [self.weight or ""]}
        named |= {"group": self.by, "key": self.key}
        name = ", ".join(named.get(error.argument or "", ()))
        return f"field {quote(name)} {error.problem}" if name else str(error.at(None))


class _Table:
    """The fields of some lines, and the first error in each line."""

    def __init__(self, columns: dict[str, list[Any]]) -> None:
        self.columns, self.errors = columns, dict[int, InputError]()

    def has_any(self, names: Sequence[str], size: int) -> Array:
        found = np.zeros(size, bool)
        for name in names:
            found |= ~is_none(self.columns[name])
        return found

    def read(self, names: Sequence[str], rule: Rule, wanted: Array, kind: type = object) -> Array:
        """The values of the wanted rows, as tuples for several fields. Others have any value."""
        values: Array = np.empty(len(wanted), kind)
        rows = np.flatnonzero(wanted)
        is_wanted = wanted.tolist() if names else []
        chosen = (list(compress(self.columns[name], is_wanted)) for name in names)
        if parts := [self._read(column, rule, rows) for column in chosen]:
            joined = parts[0] if len(parts) == 1 else list(zip(*parts, strict=True))
            values[rows] = object_array(joined) if kind is object else joined
        return values

    def attached(self, names: Sequence[str], rule: Rule, wanted: Array) -> Array:
        """Tuples for the wanted rows, from fields whose faults do not cost a line."""
        values: Array = np.empty(len(wanted), object)
        if names and wanted.any():
            is_wanted = wanted.tolist()
            columns = (rule(list(compress(self.columns[name], is_wanted))) for name in names)
            values[wanted] = np.fromiter(zip(*columns, strict=True), object)
        return values

    def _read(self, values: list[Any], rule: Rule, rows: Array) -> Any:
        try:
            return rule(values) if values else []
        except InputError as error:
            if len(values) == 1:
                self.errors.setdefault(int(rows[0]), error)
                return [0]  # Its line is skipped.
        size = max(len(rows) // _PARTS, 1)
        parts = (slice(start, start + size) for start in range(0, len(rows), size))
        return [value for own in parts for value in self._read(values[own], rule, rows[own])]


class EventReader:
    def __init__(
        self,
        fields: Fields,
        form: Form,
        spelling: Spelling,
        *,
        default_label: Any = None,
        time_format: str | None = None,
        missing_group: str | None = None,
    ) -> None:
        self.fields, self._rules = fields, ValueRules(form, spelling, default_label)
        self._groups = partial(read_groups, missing=missing_group, spelling=spelling)
        self._times, self._omits_missing = TimeReader(time_format), form.omits_missing
        self._names = [fields.id, *fields.pred, *fields.true, fields.time, *fields.by, *fields.key]
        self._names += [*filter(None, [fields.weight]), *fields.challengers, *fields.features]
        self._parser = LineParser()

    def read(self, lines: list[bytes], first: int, file: Position, tally: Tally) -> Events:
        """The events of a file's lines, of which the first has the number `first`."""
        too_long = {}
        if max(map(len, lines), default=0) > LONGEST_LINE:
            problem = f"it is longer than the limit of {LONGEST_LINE:,} bytes."
            too_long = {i: problem for i, line in enumerate(lines) if len(line) > LONGEST_LINE}
            lines = [b"" if i in too_long else line for i, line in enumerate(lines)]
        objects, indexes, problems = self._parser.parse(lines)
        problems = problems | too_long
        tally.counts.lines += len(indexes) + len(problems)
        table, numbers = _Table(objects.columns(self._names)), np.array(indexes, np.int64)
        events = self._events(table, lambda row: lines[indexes[row]], first + numbers, file)
        problems |= {indexes[row]: self.fields.describe(own) for row, own in table.errors.items()}
        for index in sorted(problems):
            tally.bad_line(file.name, first + index, problems[index])
        return events

    def restored(self, events: Events) -> Events:
        """From a checkpoint, whose JSON has turned the classes of scores back into text."""
        with_classes = self._rules.with_classes
        challengers = [own and tuple(map(with_classes, own)) for own in events.challengers]
        value = object_array(list(map(with_classes, events.value)))
        return replace(events, value=value, challengers=object_array(challengers))

    def _events(
        self, table: _Table, line_of: Callable[[int], bytes], numbers: Array, file: Position
    ) -> Events:
        fields, is_good = self.fields, np.ones(len(numbers), bool)
        is_prediction = table.has_any(fields.pred, len(numbers))
        is_label = table.has_any(fields.true, len(numbers))
        for row in np.flatnonzero(~(is_prediction | is_label)).tolist():
            try:
                is_prediction[row], is_label[row] = self._sides_of_missing(line_of(row))
            except InputError as error:
                table.errors[row], is_good[row] = error, False
        ids = table.read([fields.id], partial(read_ids, "id"), is_good)
        moments = table.read([fields.time], self._moments, is_good, np.int64)
        y_pred = table.read(fields.pred, partial(self._rules.read, "y_pred"), is_prediction)
        groups = table.read(fields.by, self._groups, is_prediction)
        weights = table.read([fields.weight] if fields.weight else [], read_weights, is_prediction)
        keys = table.read(fields.key, partial(read_ids, "key"), is_prediction)
        y_true = table.read(fields.true, partial(self._rules.read, "y_true"), is_label)
        if not fields.true:  # Each prediction is joined at once, to a label that is never read.
            is_label = is_prediction
            y_true.fill(0)
        is_good[list(table.errors)] = False
        places = moments.copy()
        places[is_good] = _places(moments[is_good], file)
        rows, sides = np.nonzero(np.column_stack([is_prediction & is_good, is_label & is_good]))
        labels = sides.astype(bool)
        return Events(
            places[rows],
            object_array([file.log]).repeat(len(rows)),
            np.full(len(rows), file.serial),
            numbers[rows],
            labels,
            ids[rows],
            np.where(labels, y_true[rows], y_pred[rows]),
            moments[rows],
            groups[rows],
            weights[rows],
            keys[rows],
            table.attached(fields.challengers, self._scores_or_none, is_prediction)[rows],
            table.attached(fields.features, scalars_or_none, is_prediction)[rows],
        )

    def _scores_or_none(self, values: list[Any]) -> list[Any]:
        try:
            return self._rules.read("y_pred", values)
        except InputError:
            return (
                [None] if len(values) == 1 else [self._scores_or_none([own])[0] for own in values]
            )

    def _sides_of_missing(self, line: bytes) -> tuple[bool, bool]:
        pred, true = self.fields.pred, self.fields.true
        columns = Objects([parse_line(line)]).columns([*pred, *true], ABSENT)
        present = {name for name, (value,) in columns.items() if value is not ABSENT}
        if not present:
            names = " nor ".join(map(quote, columns))
            raise InputError(f"it has {'neither' if len(columns) > 1 else 'no'} {names}.")
        has_pred = not present.isdisjoint(pred)
        if not self._omits_missing:
            raise InputError.missing("y_pred" if has_pred else "y_true")
        return has_pred, not has_pred

    def _moments(self, times: list[Any]) -> Any:
        numbers = numbers_alike(times)
        if len(times) < _PARTS or (numbers is None and set(map(type, times)) != {str}):
            return list(map(self._moment, times))
        moments, missing = read_times(self._times.read(times if numbers is None else numbers))
        if missing.any():
            raise InputError(_NO_TIME, "time")
        return moments

    def _moment(self, time: Any) -> int:
        check_small("time", time)
        try:
            moment = read_time(
                self._times.read_value(json_text(time) if type(time) is bool else time)
            )
        except UnusableValueError as error:
            raise refusal("time", None, time, str(error)) from None
        if moment is None:
            raise InputError(_NO_TIME, "time")
        return moment


def _places(moments: Array, file: Position) -> Array:
    """Keeps far-future lines in file order, since sorted together they would move the clock."""
    horizon, places = now() + FAR_AHEAD, moments.copy()
    if len(moments) and moments.max() <= horizon:
        file.last_time, file.far_ahead = int(moments[-1]), 0
        return places
    for row, moment in enumerate(moments.tolist()):
        if moment <= horizon:
            file.last_time, file.far_ahead = moment, 0
        else:
            file.far_ahead += 1
            places[row] = file.last_time if file.far_ahead <= LONGEST_RUN else moment
    return places
