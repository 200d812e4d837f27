"""The objects in a log as a monitor's events."""

import contextlib
import datetime as dt
import re
from collections.abc import Iterable, Sequence
from itertools import chain
from math import isfinite
from typing import Any, NamedTuple, TypeAlias

import msgspec

from streammetrics.arrays.times import now, read_time
from streammetrics.batch._batch import microseconds
from streammetrics.errors import InputError
from streammetrics.monitoring._monitoring import FAR_AHEAD, LONGEST_RUN
from streammetrics.tables.event_times import TimeReader
from streammetrics.tables.nested import value_in
from streammetrics.tables.time_text import read_iso_time
from streammetrics.values.scalars import UnusableValueError, quote, refusal
from streammetrics.watch.log_file import Position
from streammetrics.watch.records import Record, numbered_records
from streammetrics.watch.tally import Tally

Event: TypeAlias = tuple[int, str, int, int, bool, Any, Any, int, Any, Any, Any]
"""Its place in the order: time, log, file and line. Then whether it is a label, and its id, value,
own time, group, weight and key. A plain tuple, since millions are made and sorted."""
IS_LABEL, ID, VALUE, MOMENT, GROUP, WEIGHT, KEY = range(4, 11)

LONGEST_KEY = 1000  # characters, since a million may wait
DEEPEST_VALUE = 8  # A checkpoint could not hold one that is nested near the limit of recursion.

_EPOCH, _EPOCH_UTC = dt.datetime(1970, 1, 1), dt.datetime(1970, 1, 1, tzinfo=dt.UTC)
_MICROSECOND = dt.timedelta(microseconds=1)
_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,18}")


class Fields(NamedTuple):
    """The names of a line's fields."""

    id: str
    pred: str
    true: str
    time: str
    by: Sequence[str] = ()
    weight: str | None = None
    key: Sequence[str] = ()

    def describe(self, error: InputError) -> str:
        """The error, with the field in place of the monitor's argument."""
        named = {"y_pred": self.pred, "values": self.pred, "y_true": self.true, "id": self.id}
        named |= {"time": self.time, "sample_weight": self.weight or ""}
        named |= {"group": ", ".join(self.by), "key": ", ".join(self.key)}
        name = named.get(error.argument or "")
        return f"field {quote(name)} {error.problem}" if name else str(error.at(None))


class EventReader:
    """With `reads_numbers`, a prediction or a label such as "1" or "true" is what it spells."""

    def __init__(
        self,
        fields: Fields,
        *,
        time_format: str | None = None,
        missing_group: str | None = None,
        omits_missing: bool = False,
        reads_numbers: bool = False,
    ) -> None:
        self.fields, self._times = fields, TimeReader(time_format)
        self._missing_group, self._omits_missing = missing_group, omits_missing
        self._reads_numbers, self._is_plain_time = reads_numbers, time_format is None
        names = [*fields[:4], *fields.by, *fields.key, fields.weight or ""]
        self._nested = [(name, name.partition(".")[0]) for name in names if "." in name]

    def read(self, lines: list[bytes], first: int, file: Position, tally: Tally) -> list[Event]:
        """The events of a file's lines, of which the first has the number `first`.

        It runs for every line, so the usual values take no calls.
        """
        id_name, pred_name, true_name, time_name, by, weight_name, key_names = self.fields
        log, serial, horizon = file.log, file.serial, now() + FAR_AHEAD
        events, is_plain_time = list[Event](), self._is_plain_time
        for line, record in self._records(lines, first, file.name, tally):
            y_pred, y_true, id = record.get(pred_name), record.get(true_name), record.get(id_name)
            is_prediction, is_label = y_pred is not None, y_true is not None
            try:
                if not (is_prediction or is_label):
                    is_prediction, is_label = self._sides_of_missing(record)
                if type(id) is not int or id.bit_length() > 63:
                    id = _one_spelling("id", id)
                time = record.get(time_name)
                if type(time) is float and is_plain_time and isfinite(time):
                    place = moment = microseconds(time)
                elif type(time) is str and is_plain_time and (iso := read_iso_time(time)):
                    place = moment = (iso - (_EPOCH_UTC if iso.tzinfo else _EPOCH)) // _MICROSECOND
                else:
                    place = moment = self._moment(time)
                if moment > horizon:
                    place = _place_of_far_ahead(moment, file)
                else:
                    file.last_time, file.far_ahead = moment, 0
                if is_prediction:
                    if type(y_pred) is not float:
                        y_pred = self._value("y_pred", y_pred)
                    group = self._group(record) if by else None
                    weight = self._weight(record.get(weight_name)) if weight_name else None
                    key = self._key(record) if key_names else None
                    events.append(
                        (place, log, serial, line, False, id, y_pred, moment, group, weight, key)
                    )
                if is_label:
                    if type(y_true) is not int:
                        y_true = self._value("y_true", y_true)
                    events.append(
                        (place, log, serial, line, True, id, y_true, moment, None, None, None)
                    )
            except InputError as error:
                tally.bad_line(file.name, line, self.fields.describe(error))
        return events

    def restored(self, events: list[Event]) -> list[Event]:
        """From a checkpoint, whose JSON has turned the classes of scores back into text."""
        if not self._reads_numbers:
            return events
        return [(*each[:6], as_number(each[6]), *each[7:]) for each in events]

    def _value(self, argument: str, value: Any) -> Any:
        if type(value) in (list, dict) and _is_too_deep(value):
            raise InputError(
                f"is nested deeper than the limit of {DEEPEST_VALUE} levels.", argument
            )
        return as_number(value) if self._reads_numbers else value

    def _records(
        self, lines: list[bytes], first: int, name: str, tally: Tally
    ) -> Iterable[tuple[int, Record]]:
        records = numbered_records(lines, first, name, tally)
        return map(self._flattened, records) if self._nested else records

    def _flattened(self, numbered: tuple[int, Record]) -> tuple[int, Record]:
        record = numbered[1]
        for name, outer in self._nested:
            if outer in record:
                record[name] = value_in(record, name)
        return numbered

    def _sides_of_missing(self, record: Record) -> tuple[bool, bool]:
        pred, true = self.fields.pred, self.fields.true
        if pred not in record and true not in record:
            raise InputError(f"it has neither {quote(pred)} nor {quote(true)}.")
        if not self._omits_missing:
            raise InputError.missing("y_pred" if pred in record else "y_true")
        return pred in record, pred not in record

    def _moment(self, time: Any) -> int:
        if not (self._is_plain_time and type(time) is int):
            try:
                time = self._times.read_value(time)
            except UnusableValueError as error:
                raise refusal("time", None, time, str(error)) from None
        if (moment := read_time(time)) is None:
            raise InputError("is missing. Give every line the time of its event.", "time")
        return moment

    def _group(self, record: Record) -> Any:
        by = self.fields.by
        if len(by) == 1 and type(only := record.get(by[0])) is str and len(only) <= LONGEST_KEY:
            return only
        parts = [self._missing_group if (own := record.get(name)) is None else own for name in by]
        if None in parts:
            raise InputError("is missing. To score such lines, pass --missing-group.", "group")
        for part in parts:
            _check_small("group", part)
        return parts[0] if len(parts) == 1 else tuple(parts)

    def _weight(self, weight: Any) -> Any:
        _check_small("sample_weight", weight)
        return float("nan") if weight is None else as_number(weight)

    def _key(self, record: Record) -> Any:
        parts = [_one_spelling("key", record.get(name)) for name in self.fields.key]
        return parts[0] if len(parts) == 1 else tuple(parts)


def as_number(value: Any) -> Any:
    """The number or truth value that text spells, if any. JSON's class names are always text."""
    if type(value) is dict:
        return {as_number(label): score for label, score in value.items()}
    if type(value) is str:
        with contextlib.suppress(ValueError):
            return msgspec.json.decode(value.lower(), type=bool | int | float)
    return value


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


def _place_of_far_ahead(moment: int, file: Position) -> int:
    """Stray lines stay where they are. Sorted by their times, they would make a trusted run."""
    file.far_ahead += 1
    return file.last_time if file.far_ahead <= LONGEST_RUN else moment


def _one_spelling(argument: str, id: Any) -> int | str:
    """7, 7.0 and "7" are one id, whichever a worker's language writes."""
    if type(id) is str:
        if len(id) > LONGEST_KEY:
            _check_small(argument, id)
        if id >= ":" or not _WHOLE_NUMBER.fullmatch(id):  # Letters sort after digits.
            return id
    elif id is None:
        raise InputError("is missing. Give it a string or a whole number.", argument)
    elif not (type(id) is int or (type(id) is float and id.is_integer() and abs(id) < 2**53)):
        raise refusal(argument, None, id, "but it must be a string or a whole number.")
    return number if (number := int(id)).bit_length() < 64 else str(number)
