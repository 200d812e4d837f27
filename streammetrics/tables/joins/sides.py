"""The tables that a join reads: files, or frames in memory."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from streammetrics.errors import InputError
from streammetrics.tables.attempts import Attempt
from streammetrics.tables.columns import Request
from streammetrics.tables.decoding import Decoder
from streammetrics.tables.files import Progress, no_progress, whole_piece
from streammetrics.tables.findings import Findings
from streammetrics.tables.formats import sources
from streammetrics.tables.formats.content import naming_errors
from streammetrics.tables.frames import columns_of, shifted
from streammetrics.tables.listing import DataFile
from streammetrics.tables.nested import has_field
from streammetrics.tables.scoring import Place
from streammetrics.tables.streams import named_columns
from streammetrics.tables.table_logs import warn_of_logged_tables
from streammetrics.tables.text_labels import TextLabels


class Rows(NamedTuple):
    """Each argument's columns, for some rows of one file or frame."""

    columns: dict[str, list[Any]]
    size: int
    place: Place
    are_cells: bool = False


class Reading(NamedTuple):
    """What the sides share while they are read, since their labels must go together."""

    attempt: Attempt
    findings: Findings
    texts: dict[str, TextLabels]


class Side(ABC):
    name: str

    @abstractmethod
    def has(self, column: Any, needed: Request, reading: Reading) -> bool:
        """Whether it has this column beside those that are `needed`."""

    @abstractmethod
    def rows(self, wanted: Request, reading: Reading) -> Iterator[Rows]: ...

    def as_row(self, label: Any, wanted: Request, reading: Reading) -> Rows:
        """A default label, read as this side's own labels are."""
        columns = {"y_true": [[label]] * len(wanted.arguments["y_true"])}
        return Rows(columns, 1, _place_of_default)


class Frames(Side):
    """They can be read only once."""

    def __init__(
        self, name: str, frames: Iterator[Any], place: Place, columns: list[str] | None = None
    ) -> None:
        """Given its `columns`, it starts only in its turn, since DuckDB runs one query at once."""
        self.name, self._place, self._columns = name, place, columns
        self._first, self._others = list(islice(frames, 0 if columns else 1)), frames

    def has(self, column: Any, needed: Request, reading: Reading) -> bool:
        present = (name for frame in self._first for name, _ in named_columns(frame) or ())
        names = self._columns or list(present)
        return not names or has_field(column, names)

    def rows(self, wanted: Request, reading: Reading) -> Iterator[Rows]:
        first_row = 0
        for frame in chain(self._first, self._others):
            columns, count = columns_of(frame, wanted, f"{self.name}: ")
            yield Rows(columns, count, shifted(self._place, first_row))
            first_row += count


class Files(Side):
    def __init__(
        self,
        named: Sequence[Any],
        files: Sequence[DataFile],
        how_to_allow: str | None,
        progress: Progress = no_progress,
    ) -> None:
        """`named` are the paths as the user gave them.

        `how_to_allow` ends the warning about files of a Delta or similar table. None turns it off.
        """
        self.name = f"{named[0]}" + f" and {len(named) - 1:,} more" * (len(named) > 1)
        self.files, self._how_to_allow, self._progress = files, how_to_allow, progress
        self.with_rows: dict[DataFile, None] = {}
        self.hint: Callable[[InputError], str | None] | None = None  # of the last file read

    def has(self, column: Any, needed: Request, reading: Reading) -> bool:
        for file in self.files:
            with naming_errors(file):
                source = reading.attempt.source(whole_piece(file), needed, Findings())
                if any(has_field(column, names) for names in source.present()):
                    return True
        return False

    def rows(self, wanted: Request, reading: Reading) -> Iterator[Rows]:
        if self._how_to_allow:
            locations = [file.location for file in self.files]
            warn_of_logged_tables(locations, reading.findings, self._how_to_allow)
        for piece in map(whole_piece, self.files):
            with naming_errors(piece.file):
                decoder = reading.attempt.decoder(piece, wanted, reading.findings, reading.texts)
                self.hint, source = decoder.hint, decoder.source
                for columns, count, share in decoder.batches():
                    self.with_rows[piece.file] = None
                    place = shifted(partial(_named_place, source), decoder.rows_read)
                    yield Rows(columns, count, place, are_cells=not source.typed)
                    self._progress(piece, share)

    def as_row(self, label: Any, wanted: Request, reading: Reading) -> Rows:
        attempt, source = reading.attempt, _DefaultLabel(label, wanted, reading)
        decoder = Decoder(source, attempt.request, attempt.text_spaces, reading.texts)
        ((columns, count, _),) = decoder.batches()
        return Rows(columns, count, _place_of_default)


class _DefaultLabel(sources.Source):
    """The default label as a file of one row, so that text is read as a CSV cell is."""

    typed = False

    def __init__(self, label: Any, wanted: Request, reading: Reading) -> None:
        piece = sources.Piece(DataFile(Path(), Path("default_label")), 0)
        super().__init__(piece, wanted, reading.attempt.options, reading.findings)
        self._column = pa.array([label]) if isinstance(label, str | np.generic) else [label]

    def stored_chunks(self) -> Iterator[sources.Chunk]:
        yield sources.Chunk(dict.fromkeys(self.names, self._column), 1, 1.0)

    def stored_columns(self) -> Iterator[list[str]]:
        yield self.names

    def row_number(self, index: int) -> int:
        return 1

    def place(self, index: int | None) -> str:
        return _place_of_default(index)


def _place_of_default(row: int | None) -> str:
    return "default_label (--default-label) for "


def _named_place(source: sources.Source, row: int | None) -> str:
    with naming_errors(source.path):
        return source.place(row)
