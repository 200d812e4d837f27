"""JSON Lines. Python parses them, because Arrow would type each column by its first rows."""

import json
from collections.abc import Iterator
from itertools import islice
from typing import Any

from streammetrics.errors import InputError
from streammetrics.tables.formats.content import text_lines
from streammetrics.tables.formats.sources import Chunk, Source
from streammetrics.tables.names import find_columns, folded
from streammetrics.tables.nested import ABSENT, value_in

# Whole objects are held, with the fields that nobody wants, so a batch is limited by size too.
BATCH_OBJECTS, BATCH_CHARACTERS = 16_384, 2**24

Record = dict[str, Any]


class JsonLines(Source):
    def stored_chunks(self) -> Iterator[Chunk]:
        names = None
        for records, share in self._batches():
            keys = _keys(records)
            if names is None:
                names = self.stored_names(keys)
                self._require(names, records)
            yield Chunk({name: _column(records, name, keys) for name in names}, len(records), share)

    def row_number(self, index: int) -> int:
        return next(islice(self._lines(), index, None))[0]

    def records(self) -> Iterator[tuple[Record, int, float]]:
        """Each object, the length of its text, and the share of the file that has been read."""
        return ((self._record(row, line), len(line), share) for row, line, share in self._lines())

    def too_deep(self, row: int) -> InputError:
        return InputError(
            f"{self.path}, row {row}: this object is nested too deeply to parse. Flatten it."
        )

    def _batches(self) -> Iterator[tuple[list[Record], float]]:
        batch, characters = [], 0
        for record, length, share in self.records():
            batch.append(record)
            characters += length
            if len(batch) == BATCH_OBJECTS or characters >= BATCH_CHARACTERS:
                yield batch, share
                batch, characters = [], 0
        if batch:
            yield batch, 1.0

    def _require(self, names: list[Any], first: list[Record]) -> None:
        """Writers may leave out null fields, so one is unknown only if no row at all has it."""
        absent = _absent(names, first)
        for records, _ in islice(self._batches(), 1, None) if absent else ():
            if not (absent := _absent(absent, records)):
                break
        for name in names:
            if name in absent:
                self._refuse(name, first)
            else:
                self.findings.rule_out(("absent", name))

    def _refuse(self, name: Any, first: list[Record]) -> None:
        """If missing values are skipped, it is enough that another file has the field."""
        objects = {key: value for key, value in first[0].items() if isinstance(value, dict)}
        nested = [f"{key}.{inner}" for key, value in objects.items() for inner in value]
        try:
            find_columns([name], self.with_partition(_keys(first) + nested), f"{self.path}: ")
        except InputError as error:
            if not self.request.form.omits_missing and self.request.missing_group is None:
                raise
            self.findings.refuse(("absent", name), str(error))

    def _lines(self) -> Iterator[tuple[int, str, float]]:
        return (line for line in text_lines(self.path, self.options.encoding) if line[1].strip())

    def _record(self, row: int, line: str) -> Record:
        try:
            record = json.loads(line)
        except RecursionError:
            raise self.too_deep(row) from None
        except ValueError as error:
            record = getattr(error, "msg", error)
        if not isinstance(record, dict):
            raise InputError(
                f"{self.path}, row {row}: this is not one whole JSON object ({record!s:.60}). "
                "Put an object on each line, or all in one array. Is the file cut short?"
            )
        return record


def _keys(records: list[Record]) -> list[str]:
    return list(dict.fromkeys(key for record in records for key in record))


def _absent(names: list[Any], records: list[Record]) -> list[Any]:
    keys = _keys(records)
    return [
        name
        for name in names
        if all(value is ABSENT for value in _column(records, name, keys, ABSENT))
    ]


def _column(records: list[Record], name: Any, keys: list[str], default: Any = None) -> list[Any]:
    whole = folded(name)
    related = [key for key in keys if f"{whole}.".startswith(f"{folded(key)}.")]
    if related in ([], [name]):
        return [record.get(name, default) for record in records]
    return [value_in(record, name, default) for record in records]
