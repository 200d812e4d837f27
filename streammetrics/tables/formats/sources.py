"""What the readers of all file formats have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from streammetrics.tables.findings import Findings


class ReadOptions(NamedTuple):
    encoding: str = "utf-8"
    quotes: str | None = None


class Source(ABC):
    """One file, read a chunk at a time."""

    typed: ClassVar[bool] = True
    """Whether the format tells strings from numbers, and an empty string from a missing value."""

    separator = ""

    def __init__(
        self, path: Path, names: list[Any], options: ReadOptions, findings: Findings
    ) -> None:
        self.path, self.names, self.options, self.findings = path, names, options, findings
        self.period_frequencies: dict[Any, str] = {}  # of the columns that hold pandas periods

    @abstractmethod
    def chunks(self) -> Iterator[tuple[dict[Any, Any], float]]:
        """The wanted columns by name, and the share of the file that has been read."""

    @abstractmethod
    def row_number(self, index: int) -> int:
        """The row number that an editor shows for the data row with this index."""

    def place(self, index: int | None) -> str:
        return f"{self.path}, " if index is None else f"{self.path}, row {self.row_number(index)}, "
