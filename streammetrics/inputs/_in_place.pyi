from typing import Self, final

from streammetrics.inputs.arrays import Array

FINITE: int
MINUS_INFINITE: int
INFINITE: int
NAN: int

@final
class ScoresInPlace:
    width: int
    offsets: Array
    kinds: Array
    def __new__(cls, array: Array, rows: Array | None = None) -> Self: ...
    def __len__(self) -> int: ...
    @property
    def shape(self) -> tuple[int, int]: ...
    def copy_rows(self, offsets: Array) -> Array: ...
