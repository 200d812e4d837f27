"""Keys for rows that have no id, so that their buckets do not depend on the order of files."""

from pathlib import Path

import numpy as np

from streammetrics.inputs.arrays import Array
from streammetrics.tables.fingerprints import fingerprint


class RowKeys:
    """Numbers a file's rows, from a start that follows from its content.

    Files that are read side by side may come in any order.
    """

    def __init__(self, *paths: Path) -> None:
        self._next = int(min(map(fingerprint, paths))[:15], 16)  # 60 bits leave room to count.

    def take(self, rows: int) -> Array:
        """The keys of the next rows."""
        self._next += rows
        return np.arange(self._next - rows, self._next, dtype=np.int64)
