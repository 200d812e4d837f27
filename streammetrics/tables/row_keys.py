"""Keys for rows that have no id, so that their buckets do not depend on the order of files."""

import numpy as np

from streammetrics.arrays.adapters import Array


class RowKeys:
    """Numbers a file's rows, from a start that follows from a digest of its content."""

    def __init__(self, digest: str, first_row: int = 0) -> None:
        self._next = int(digest[:15], 16) + first_row  # 60 bits leave room to count.

    def take(self, rows: int) -> Array:
        """The keys of the next rows."""
        self._next += rows
        return np.arange(self._next - rows, self._next, dtype=np.int64)
