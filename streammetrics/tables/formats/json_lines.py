"""JSON Lines. Python parses them, because Arrow would type each column by its first rows."""

import json
from collections.abc import Iterator
from itertools import islice
from typing import Any

from streammetrics.errors import InputError
from streammetrics.tables.columns import find_columns, folded
from streammetrics.tables.formats.content import text_lines
from streammetrics.tables.formats.sources import Source

_CHUNK = 16_384


class JsonLines(Source):
    def chunks(self) -> Iterator[tuple[dict[Any, Any], float]]:
        lines, first = self._lines(), True
        while chunk := list(islice(lines, _CHUNK)):
            records = [self._record(row, line) for row, line, _ in chunk]
            keys = list(dict.fromkeys(key for record in records for key in record))
            if first:  # Later on, an absent key is a missing value.
                find_columns(map(folded, self.names), [*{*map(folded, keys)}], f"{self.path}: ")
            first = False
            *_, share = chunk[-1]
            yield {name: _column(records, name, keys) for name in self.names}, share

    def row_number(self, index: int) -> int:
        return next(islice(self._lines(), index, None))[0]

    def _lines(self) -> Iterator[tuple[int, str, float]]:
        return (line for line in text_lines(self.path, self.options.encoding) if line[1].strip())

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


def _column(records: list[dict[str, Any]], name: Any, keys: list[str]) -> list[Any]:
    spellings = [name, *(key for key in keys if key != name and folded(key) == folded(name))]
    if len(spellings) == 1:
        return [record.get(name) for record in records]
    return [next((record[key] for key in spellings if key in record), None) for record in records]
