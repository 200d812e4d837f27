"""Lines of JSON as a monitor's events."""

import contextlib
import datetime as dt
import json
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import msgspec

from streammetrics.errors import InputError
from streammetrics.inputs.scalars import UnusableValueError, quote, refusal
from streammetrics.inputs.times import MICROSECONDS, now, read_time
from streammetrics.tables.event_times import TimeReader
from streammetrics.tables.nested import value_in
from streammetrics.watch.log_file import LONGEST_LINE, Position
from streammetrics.watch.tally import Tally

Event: TypeAlias = tuple[int, str, int, int, bool, Any, Any, int, Any, Any, Any]
"""Its place in the order: time, log, file and line. Then whether it is a label, and its id, value,
own time, group, weight and key. A plain tuple, since millions are made and sorted."""

Record: TypeAlias = dict[str, Any]

# As in the monitor, which holds a few such events and trusts a run of them.
_FAR_AHEAD, _TRUSTED_RUN = 300 * MICROSECONDS, 10

_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,18}")
_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:")
_decode = msgspec.json.Decoder(Record).decode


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
        self._reads_numbers = reads_numbers
        names = [*fields[:4], *fields.by, *fields.key, fields.weight or ""]
        self._nested = [(name, name.partition(".")[0]) for name in names if "." in name]

    def read(self, lines: list[bytes], first: int, position: Position, tally: Tally) -> list[Event]:
        """The events of a file's lines, of which the first has the number `first`."""
        events: list[Event] = []
        horizon, blank = now() + _FAR_AHEAD, 0
        for number, line in enumerate(lines, first):
            try:
                if (record := _record(line)) is None:
                    blank += 1
                else:
                    self._add(record, number, position, horizon, events.append)
            except InputError as error:
                tally.bad_line(position.name, number, self.fields.describe(error))
        tally.counts.lines += len(lines) - blank
        return events

    def _add(
        self, record: Record, line: int, file: Position, horizon: int, add: Callable[[Event], None]
    ) -> None:
        id_name, pred_name, true_name, time_name, by, weight_name, key_names = self.fields
        for name, outer in self._nested:
            if outer in record:
                record[name] = value_in(record, name)
        prediction, truth = record.get(pred_name), record.get(true_name)
        is_prediction, is_label = prediction is not None, truth is not None
        if not (is_prediction or is_label):
            is_prediction, is_label = self._sides_of_missing(record)
        if type(id := record.get(id_name)) is not int or id.bit_length() > 63:
            id = _one_spelling("id", id)
        moment = self._moment(record.get(time_name))
        if moment <= horizon:
            place = file.last_time = moment
            file.far_ahead = 0
        else:  # Sorted by their times, a few stray lines would end up in a run.
            file.far_ahead += 1
            place = file.last_time if file.far_ahead < _TRUSTED_RUN else moment
        if is_prediction:
            if self._reads_numbers and type(prediction) is not float:
                prediction = as_number(prediction)
            group = self._group(record) if by else None
            weight = self._weight(record.get(weight_name)) if weight_name else None
            key = self._key(record) if key_names else None
            add(
                (
                    place,
                    file.log,
                    file.serial,
                    line,
                    False,
                    id,
                    prediction,
                    moment,
                    group,
                    weight,
                    key,
                )
            )
        if is_label:
            if self._reads_numbers and type(truth) is not int:
                truth = as_number(truth)
            add((place, file.log, file.serial, line, True, id, truth, moment, None, None, None))

    def _sides_of_missing(self, record: Record) -> tuple[bool, bool]:
        pred, true = self.fields.pred, self.fields.true
        if pred not in record and true not in record:
            raise InputError(f"it has neither {quote(pred)} nor {quote(true)}.")
        if not self._omits_missing:
            raise InputError.missing("y_pred" if pred in record else "y_true")
        return pred in record, pred not in record

    def _moment(self, time: Any) -> int:
        if self._times.time_format is not None or type(time) not in (float, int):
            time = self._parsed(time)
        if (moment := read_time(time)) is None:
            raise InputError("is missing. Give every line the time of its event.", "time")
        return moment

    def _parsed(self, time: Any) -> Any:
        if type(time) is str and self._times.time_format is None and _ISO_TIME.match(time):
            with contextlib.suppress(ValueError):  # many times faster than trying each spelling
                return dt.datetime.fromisoformat(time)
        try:
            return self._times.read_value(time)
        except UnusableValueError as error:
            raise refusal("time", None, time, str(error)) from None

    def _group(self, record: Record) -> Any:
        by = self.fields.by
        if len(by) == 1 and type(only := record.get(by[0])) is str:
            return only
        parts = [self._missing_group if (own := record.get(name)) is None else own for name in by]
        if None in parts:
            raise InputError("is missing. To score such lines, pass --missing-group.", "group")
        return parts[0] if len(parts) == 1 else tuple(parts)

    def _weight(self, weight: Any) -> Any:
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


def _one_spelling(argument: str, id: Any) -> int | str:
    """7, 7.0 and "7" are one id, whichever a worker's language writes."""
    if type(id) is str:
        if not _WHOLE_NUMBER.fullmatch(id):
            return id
    elif id is None:
        raise InputError("is missing. Give it a string or a whole number.", argument)
    elif not (type(id) is int or (type(id) is float and id.is_integer() and abs(id) < 2**53)):
        raise refusal(argument, None, id, "but it must be a string or a whole number.")
    return number if (number := int(id)).bit_length() < 64 else str(number)


def _record(line: bytes) -> Record | None:
    """None for a blank line."""
    if len(line) > LONGEST_LINE:
        raise InputError(f"it is longer than the limit of {LONGEST_LINE:,} bytes.")
    try:
        return _decode(line)
    except (ValueError, RecursionError):
        return _unusual_record(line)


def _unusual_record(line: bytes) -> Record | None:
    """Python's own decoder takes the NaN that its encoder writes."""
    try:
        if not (text := line.decode("utf-8-sig").strip()):
            return None
        record = json.loads(text)
    except UnicodeDecodeError:
        raise InputError("it is not UTF-8.") from None
    except (ValueError, RecursionError):
        record = None
    if not isinstance(record, dict):
        raise InputError(f"{quote(text)} is not a JSON object.")
    return record
