"""JSON Lines. Python parses them, because Arrow would type each column by its first rows."""

import json
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from operator import itemgetter
from typing import Any

from streammetrics.errors import InputError
from streammetrics.tables.batching import text_batches
from streammetrics.tables.formats.content import text_lines
from streammetrics.tables.formats.sources import Chunk, Source
from streammetrics.tables.names import find_columns, folded
from streammetrics.tables.nested import ABSENT, name_splits, value_in

LONGEST_LINE = 250_000_000  # characters, most of which may be in fields that nobody wants
BATCH_OBJECTS = 16_384

Record = dict[str, Any]


class JsonLines(Source):
    def stored_chunks(self) -> Iterator[Chunk]:
        names = None
        for records, share in self._batches():
            keys = _keys(records)
            if names is None:
                names = self.stored_names(keys)
                self._require(names, records)
            yield Chunk(dict(_columns(records, names, keys)), len(records), share)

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
        # Whole objects are held, with the fields that nobody wants, so their whole length counts.
        for batch in text_batches(self.records(), BATCH_OBJECTS, itemgetter(1)):
            *_, share = batch[-1]
            yield [record for record, _, _ in batch], share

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
        lines = text_lines(self.path, self.options.encoding, longest=LONGEST_LINE)
        return (line for line in lines if line[1] and not line[1].isspace())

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
    columns = _columns(records, names, _keys(records), ABSENT)
    return [name for name, values in columns if all(value is ABSENT for value in values)]


def _columns(
    records: list[Record], names: list[Any], keys: list[str], default: Any = None
) -> Iterator[tuple[Any, list[Any]]]:
    spellings = Counter(map(folded, keys))
    exact = set(keys)
    for name in names:
        # The keys that spell this name, or the name of an object that may hold it.
        related = sum(spellings[outer] for outer, _ in name_splits(folded(name)))
        has_no_other_spelling = related == int(name in exact)
        if has_no_other_spelling:
            yield name, [record.get(name, default) for record in records]
        else:
            yield name, [value_in(record, name, default) for record in records]
