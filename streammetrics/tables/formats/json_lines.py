"""JSON Lines: an object on each line."""

from collections.abc import Iterator, Sequence
from itertools import chain, compress, islice
from typing import Any, NamedTuple

import numpy as np

from streammetrics.errors import InputError
from streammetrics.tables.columns import LineKinds
from streammetrics.tables.formats.content import line_blocks
from streammetrics.tables.formats.json_shapes import has_columns, how_to_read, whole_object
from streammetrics.tables.formats.sources import Chunk, Source
from streammetrics.tables.json_objects import LineParser, Objects
from streammetrics.tables.names import find_columns
from streammetrics.tables.nested import ABSENT, MOST_DOTS

LONGEST_LINE = 250_000_000  # characters, most of which may be in fields that nobody wants
BATCH_VALUES = 2**24  # A wanted field takes room even in the rows that lack it.


class Block(NamedTuple):
    """Some objects, their row numbers less `first`, and the share of the file read so far."""

    objects: Objects
    first: int
    rows: Sequence[int]
    share: float


class JsonLines(Source):
    def stored_chunks(self) -> Iterator[Chunk]:
        names = None
        for objects, _, _, share in self._own_blocks():
            if names is None:
                names = self.stored_names(objects.keys)
                self._require(names, objects)
            yield Chunk(objects.columns(names), len(objects.items), share)
        if names is None and self.request.lines and (block := next(self.blocks(), None)):
            for name in self.request.lines.own:  # It is enough that another file has this kind.
                if error := self._no_column(name, block.objects):
                    self.findings.refuse(("absent", name), str(error))

    def stored_columns(self) -> Iterator[list[str]]:
        return (_fields(block.objects) for block in self._own_blocks())

    def row_number(self, index: int) -> int:
        rows = (block.first + row for block in self._own_blocks() for row in block.rows)
        return next(islice(rows, index, None))

    def hint(self) -> str | None:
        """By default, pandas writes a whole table as one object on one line."""
        document = whole_object(self.path, self.options.encoding)
        is_table = set(map(type, document.values())) in ({dict}, {list})
        return f"If it has many rows: {how_to_read(self.path, document, self.names)}" * is_table

    def blocks(self) -> Iterator[Block]:
        # To tell the kinds of line apart, a null field must differ from an absent one.
        parser, encoding = LineParser(uses_structs=not self.request.lines), self.options.encoding
        for first, lines, share in self._batches_of_lines():
            objects, rows, problems = parser.parse(lines)
            if problems and first == 1 and (document := whole_object(self.path, encoding)):
                raise InputError(how_to_read(self.path, document, self.names))
            if problems:
                index = min(problems)
                raise InputError(f"{self.path}, row {first + index}: {problems[index]}")
            if objects.items:
                yield Block(objects, first, rows, share)

    @property
    def most_rows(self) -> int:
        """In one block."""
        return max(1, BATCH_VALUES // max(len(self.names), 1))

    def _batches_of_lines(self) -> Iterator[tuple[int, list[str], float]]:
        for first, lines, share in line_blocks(self.path, self.options.encoding, "", LONGEST_LINE):
            for start in range(0, len(lines), self.most_rows):
                yield first + start, lines[start : start + self.most_rows], share

    def _own_blocks(self) -> Iterator[Block]:
        kinds = self.request.lines
        if kinds is None or self.constants.keys() & set(kinds.own):
            return self.blocks()
        own = (self._of_kind(block, kinds) for block in self.blocks())
        return (block for block in own if block.rows)

    def _of_kind(self, block: Block, kinds: LineKinds) -> Block:
        """A null counts as a missing value, unless the line has a value of the other kind."""

        def has_any(names: Sequence[Any], default: object) -> Any:
            columns = block.objects.columns(list(names), default).values()
            return np.any([[value is not default for value in own] for own in columns], axis=0)

        if (is_own := has_any(kinds.own, None)).all():
            return block
        is_own |= has_any(kinds.own, ABSENT) & ~has_any(kinds.other, None)
        has_id = has_any(self.request.arguments["id"], None)
        for index in np.flatnonzero(has_id & ~is_own & ~has_any(kinds.other, ABSENT))[:1]:
            self.findings.warn(
                "neither kind",
                f"{self.path}, row {block.first + block.rows[index]} has an id, but neither "
                f"{kinds.own[0]!r} nor {kinds.other[0]!r}. All such lines are passed over. If they "
                "are rows, give them that field.",
            )
        items, rows = (list(compress(own, is_own)) for own in (block.objects.items, block.rows))
        return block._replace(objects=Objects(items), rows=rows)

    def _require(self, names: list[Any], first: Objects) -> None:
        """Writers may leave out null fields, so one is unknown only if no row at all has it."""
        absent = _absent(names, first)
        for block in self._own_blocks() if absent else ():
            if not (absent := _absent(absent, block.objects)):
                break
        for name in names:
            if name not in absent:
                self.findings.rule_out(("absent", name))
            elif error := self._no_column(name, first):
                if not self.request.form.omits_missing and self.request.missing_group is None:
                    raise error
                self.findings.refuse(("absent", name), str(error))  # Another file may have it.

    def _no_column(self, name: Any, first: Objects) -> InputError | None:
        document = whole_object(self.path, self.options.encoding) if len(first.items) == 1 else {}
        objects = {key: value for key, value in first.items[0].items() if isinstance(value, dict)}
        nested = [f"{key}.{inner}" for key, value in objects.items() for inner in value]
        try:
            find_columns([name], self.with_partition(first.keys + nested), f"{self.path}: ")
        except InputError as error:
            if document and not has_columns(document, self.names):
                return InputError(f"{error} {how_to_read(self.path, document, self.names)}")
            return error
        return None


def _absent(names: list[Any], objects: Objects) -> list[Any]:
    columns = objects.columns(names, ABSENT).items()
    return [name for name, values in columns if all(value is ABSENT for value in values)]


def _fields(objects: Objects, depth: int = 0) -> list[str]:
    """The keys, with those of nested objects as `a.b`."""
    inner = objects.inner_objects() if depth < MOST_DOTS else {}

    def within(key: str) -> list[str]:
        names = _fields(Objects(inner[key]), depth + 1) if key in inner else []
        return [f"{key}.{name}" for name in names] or [key]

    return list(chain.from_iterable(map(within, objects.keys)))
