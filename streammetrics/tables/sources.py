"""What the readers of all file formats have in common."""

import io
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar, TextIO

import pyarrow as pa

from streammetrics.errors import InputError


@contextmanager
def opened(path: Path) -> Iterator[tuple[Any, Any]]:
    """The file itself, and a stream of its content, which differ if it is gzipped."""
    with pa.OSFile(str(path)) as raw:
        yield raw, pa.CompressedInputStream(raw, "gzip") if is_gzipped(path) else raw


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


@contextmanager
def opened_text(path: Path, encoding: str, newline: str = "") -> Iterator[tuple[Any, TextIO]]:
    with opened(path) as (raw, stream):
        yield raw, io.TextIOWrapper(stream, encoding, newline=newline)


def undecodable(path: Path, encoding: str) -> InputError:
    """The error for a file that is not text in this encoding, with the first row that is not."""
    with opened(path) as (_, stream):
        lines = io.TextIOWrapper(stream, encoding, errors="replace")
        try:
            row = next((f", row {n}" for n, line in enumerate(lines, 1) if "\ufffd" in line), "")
        except UnicodeError:
            row = ""
    return InputError(
        f"{path}{row}: this is not {encoding} text. Name its encoding with --encoding or "
        "encoding=, such as cp1252 or utf-16. Save a spreadsheet as CSV first."
    )


class Source(ABC):
    """One file, read a chunk at a time."""

    typed: ClassVar[bool] = True
    """Whether a string in this format was meant as one, rather than being all it can write."""

    separator = ""

    def __init__(self, path: Path, names: list[Any], encoding: str) -> None:
        self.path, self.names, self.encoding = path, names, encoding

    @abstractmethod
    def chunks(self) -> Iterator[tuple[dict[Any, Any], float]]:
        """The wanted columns by name, and the share of the file that has been read."""

    @abstractmethod
    def row_number(self, index: int) -> int:
        """The number, from 1, that a person would give the row with this index among the data."""

    def place(self, index: int | None) -> str:
        return f"{self.path}, " if index is None else f"{self.path}, row {self.row_number(index)}, "

    def share_read(self, raw: Any) -> float:
        return float(raw.tell() / max(raw.size(), 1))
