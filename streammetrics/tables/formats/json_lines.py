"""JSON Lines: an object on each line."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from streammetrics.errors import InputError
from streammetrics.tables.formats.content import line_blocks, text_lines
from streammetrics.tables.formats.sources import Chunk, Source
from streammetrics.tables.json_objects import LineParser, Objects
from streammetrics.tables.names import find_columns
from streammetrics.tables.nested import ABSENT

LONGEST_LINE = 250_000_000  # characters, most of which may be in fields that nobody wants


class JsonLines(Source):
    def stored_chunks(self) -> Iterator[Chunk]:
        names = None
        for objects, share in self.batches():
            if names is None:
                names = self.stored_names(objects.keys)
                self._require(names, objects)
            yield Chunk(objects.columns(names), len(objects.items), share)

    def row_number(self, index: int) -> int:
        lines = text_lines(self.path, self.options.encoding, longest=LONGEST_LINE)
        return next(islice((row for row, line, _ in lines if line.strip()), index, None))

    def batches(self) -> Iterator[tuple[Objects, float]]:
        """Some objects, and the share of the file that has been read."""
        parser = LineParser()
        for first, lines, share in line_blocks(self.path, self.options.encoding, "", LONGEST_LINE):
            objects, _, problems = parser.parse(lines)
            if problems:
                index = min(problems)
                raise InputError(f"{self.path}, row {first + index}: {problems[index]}")
            if objects.items:
                yield objects, share

    def _require(self, names: list[Any], first: Objects) -> None:
        """Writers may leave out null fields, so one is unknown only if no row at all has it."""
        absent = _absent(names, first)
        for objects, _ in self.batches() if absent else ():
            if not (absent := _absent(absent, objects)):
                break
        for name in names:
            if name in absent:
                self._refuse(name, first)
            else:
                self.findings.rule_out(("absent", name))

    def _refuse(self, name: Any, first: Objects) -> None:
        """If missing values are skipped, it is enough that another file has the field."""
        objects = {key: value for key, value in first.items[0].items() if isinstance(value, dict)}
        nested = [f"{key}.{inner}" for key, value in objects.items() for inner in value]
        try:
            find_columns([name], self.with_partition(first.keys + nested), f"{self.path}: ")
        except InputError as error:
            if not self.request.form.omits_missing and self.request.missing_group is None:
                raise
            self.findings.refuse(("absent", name), str(error))


def _absent(names: list[Any], objects: Objects) -> list[Any]:
    columns = objects.columns(names, ABSENT).items()
    return [name for name, values in columns if all(value is ABSENT for value in values)]
