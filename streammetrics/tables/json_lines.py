"""JSON Lines. Python parses them, because Arrow would type each column by its first rows."""

import json
from collections.abc import Iterator
from itertools import islice
from typing import Any

from streammetrics.errors import InputError
from streammetrics.tables.columns import find_columns, folded
from streammetrics.tables.sources import Source, opened_text

_CHUNK = 16_384


class JsonLines(Source):
    def chunks(self) -> Iterator[tuple[dict[Any, Any], float]]:
        with opened_text(self.path, self.encoding) as (raw, text):
            lines, first = _numbered(text), True
            while records := [self._record(*line) for line in islice(lines, _CHUNK)]:
                keys = list(dict.fromkeys(key for record in records for key in record))
                if first:  # Later on, an absent key is a missing value.
                    find_columns(map(folded, self.names), [*{*map(folded, keys)}], f"{self.path}: ")
                first = False
                yield (
                    {name: _column(records, name, keys) for name in self.names},
                    self.share_read(raw),
                )

    def row_number(self, index: int) -> int:
        with opened_text(self.path, self.encoding) as (_, text):
            return next(islice(_numbered(text), index, None))[0]

    def _record(self, row: int, line: str) -> dict[str, Any]:
        try:
            record = json.loads(line)
        except (ValueError, RecursionError) as error:
            record = getattr(error, "msg", error)
        if not isinstance(record, dict):
            raise InputError(
                f"{self.path}, row {row}: this is not one whole JSON object ({record!s:.60}). "
                "JSON Lines has an object on each line. Is the file cut short, or one JSON array?"
            )
        return record


def _numbered(text: Any) -> Iterator[tuple[int, str]]:
    lines = enumerate((line.lstrip("\ufeff") for line in text), 1)
    return ((row, line) for row, line in lines if line.strip())


def _column(records: list[dict[str, Any]], name: Any, keys: list[str]) -> list[Any]:
    spellings = [name, *(key for key in keys if key != name and folded(key) == folded(name))]
    if len(spellings) == 1:
        return [record.get(name) for record in records]
    return [next((record[key] for key in spellings if key in record), None) for record in records]
