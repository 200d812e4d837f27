"""What the readers of all file formats have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pyarrow as pa

from streammetrics.errors import SettingError
from streammetrics.tables.columns import KEY_ARGUMENTS, Request
from streammetrics.tables.findings import Findings
from streammetrics.tables.formats.quoting import QUOTE_STYLES
from streammetrics.tables.listing import DataFile
from streammetrics.tables.names import folded
from streammetrics.tables.partitions import partition_values, typed


class ReadOptions(NamedTuple):
    encoding: str = "utf-8"
    quotes: str | None = None

    def check(self) -> None:
        encoding, quotes = self
        try:
            "".encode(encoding)
        except (LookupError, ValueError):
            raise SettingError(f"encoding is {encoding!r}, which is unknown. Try cp1252.") from None
        if quotes not in (None, *QUOTE_STYLES):
            raise SettingError(f"quotes is {quotes!r}, but it must be one of {QUOTE_STYLES}.")


class Piece(NamedTuple):
    """A file, or some row groups of a Parquet file, and about how many bytes that is."""

    file: DataFile
    size: int
    row_groups: range | None = None
    first_row: int = 0


class Chunk(NamedTuple):
    """Columns by name, their length, and the share of the piece that has been read."""

    columns: dict[Any, Any]
    rows: int
    share: float


class Source(ABC):
    """A piece of a file, read a chunk at a time."""

    typed: ClassVar[bool] = True
    """Whether the format tells strings from numbers, and an empty string from a missing value."""

    separator = ""

    def __init__(
        self, piece: Piece, request: Request, options: ReadOptions, findings: Findings
    ) -> None:
        self.piece, self.request, self.options, self.findings = piece, request, options, findings
        self.names = request.names
        if not all(isinstance(name, str) for name in self.names):
            raise SettingError("Columns of a file are named by strings, from its header.")
        self.path: Any = piece.file
        self.period_frequencies: dict[Any, str] = {}  # of the columns that hold pandas periods
        keys = {name for own in KEY_ARGUMENTS for name in request.arguments.get(own, ())}
        self.constants = {
            name: typed(text, name in keys)
            for name, text in partition_values(piece.file.partition, self.names).items()
        }

    def chunks(self) -> Iterator[tuple[dict[Any, Any], float]]:
        """The wanted columns by name, and the share of the piece that has been read."""
        for columns, rows, share in self.stored_chunks():
            constants = {name: _repeated(value, rows) for name, value in self.constants.items()}
            yield columns | constants, share

    def stored_names(self, present: Iterable[Any]) -> list[Any]:
        """The names to look for in the file. Its own columns win over those of its partition."""
        own = set(map(folded, present))
        self.constants = {name: v for name, v in self.constants.items() if folded(name) not in own}
        return [name for name in self.names if name not in self.constants]

    def with_partition(self, present: Iterable[Any]) -> list[Any]:
        """All columns that users can name, so that an error lists them."""
        names = list(present)
        own = set(map(folded, names))
        return names + [name for name, _ in self.piece.file.partition if folded(name) not in own]

    def present(self) -> Iterator[list[str]]:
        """The names that users can choose from, a part of the file at a time."""
        return map(self.with_partition, self.stored_columns())

    @abstractmethod
    def stored_columns(self) -> Iterator[list[str]]:
        """The file's own columns, with nested fields as `a.b`."""

    @abstractmethod
    def stored_chunks(self) -> Iterator[Chunk]:
        """The columns of `stored_names`."""

    @abstractmethod
    def row_number(self, index: int) -> int:
        """The row number that an editor shows for the data row with this index."""

    def hint(self) -> str | None:
        """What to add to an error in the first row."""
        return None

    def place(self, index: int | None) -> str:
        return f"{self.path}, " if index is None else f"{self.path}, row {self.row_number(index)}, "


def _repeated(value: object, rows: int) -> Any:
    if value is None:
        return pa.nulls(rows, pa.string())
    if isinstance(value, str):
        return pa.DictionaryArray.from_arrays(np.zeros(rows, np.int32), [value], safe=False)
    return pa.repeat(value, rows)
