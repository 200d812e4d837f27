"""Columns of text cells as numbers, by Arrow where it reads them as `values/text.py` would."""

import contextlib
from typing import Any

import numpy as np
import pyarrow as pa

from streammetrics.arrays.adapters import Array
from streammetrics.tables import compute as pc
from streammetrics.tables.stringified import KEEP_NESTED, is_stringified
from streammetrics.values.text import NOT_A_NUMBER, read_number


class CellError(Exception):
    """A cell that cannot be read, by its index in the chunk."""

    def __init__(self, index: int, cell: object, problem: str) -> None:
        super().__init__(index, cell, problem)
        self.index, self.cell, self.problem = index, cell, problem


def distinct_cells(column: Any) -> tuple[list[str], Array]:
    """The distinct texts of a column, where null is empty, and which of them each row has."""
    encoded = column.fill_null("").dictionary_encode()
    return encoded.dictionary.to_pylist(), np.asarray(encoded.indices)


def plain_numbers(column: Any) -> Any:
    """None unless each cell is a number with nothing around it, and no comma."""
    with contextlib.suppress(pa.ArrowInvalid):
        return column.cast(pa.float64())
    return None


def read_numbers(column: Any) -> Any:
    with_points = pc.replace_substring(pc.utf8_trim_whitespace(column), ",", ".")
    if (plain := plain_numbers(with_points)) is not None:
        return plain
    cells, codes = distinct_cells(column)
    numbers = list(map(read_number, cells))
    for code, number in enumerate(numbers):
        if isinstance(number, str):
            nested = f"which is a list or dict saved as text. {KEEP_NESTED}"
            problem = nested if is_stringified(number) else NOT_A_NUMBER
            raise CellError(int(np.argmax(codes == code)), number, problem)
    return np.array(numbers, np.float64)[codes]
