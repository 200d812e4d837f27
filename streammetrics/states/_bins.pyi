from typing import Any

import numpy as np

from streammetrics.inputs.arrays import Array

CELL: np.dtype[Any]

class Bins:
    shift: int
    size: int
    units: int
    def __init__(self, limit: int, shift: int = 0) -> None: ...
    def covers(self, other: Bins) -> bool: ...
    def combine(self, other: Bins, sign: int) -> None: ...
    def cells(self) -> Array: ...
    def put(self, cells: Array) -> None: ...
