"""Columns of ids, in one spelling: 7, 7.0 and "7" are one id, whichever a file has."""

import re
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa

from streammetrics.arrays.adapters import ARROW_TEXT, Array, as_list
from streammetrics.arrays.coded import Coded, encode
from streammetrics.arrays.instants import is_temporal, standard_spelling
from streammetrics.arrays.keys import read_key
from streammetrics.errors import InputError
from streammetrics.tables import compute as pc
from streammetrics.tables.joins.spool import as_arrow
from streammetrics.values.ids import LONGEST_KEY, WHOLE_NUMBER, one_spelling
from streammetrics.values.scalars import is_missing, is_scalar
from streammetrics.values.text import trimmed

# Text that Arrow alone cannot spell: a date and, in a cell, padding, accents or a number like 7.0.
_MAYBE_A_DATE = r"^\d{4}[-/]\d\d[-/]"
_UNTIDY_CELL = r"^ | $|[^ -~]|^-?\d+[.,]0+$"
_ZERO_DECIMALS = re.compile(r"(0|-?[1-9][0-9]*)[.,]0+")


def read_ids(column: Any, *, are_cells: bool) -> Any:
    """An Arrow array of int64 or of text. Cells come from a file that has no types."""
    array = as_arrow(column)
    if array is not None and not array.null_count and len(array):
        if pa.types.is_integer(array.type) or _are_exact_floats(array):
            with suppress(pa.ArrowInvalid):
                return array.cast(pa.int64())
        elif str(array.type) in ARROW_TEXT and _are_spelled(array, are_cells):
            return _numbers_if_all_are(array)
    ids = []
    for row, value in enumerate(as_list(column if array is None else array)):
        try:
            ids.append(str(_one_id(value, are_cells)))
        except InputError as error:
            raise error.at(row) from None
    return _numbers_if_all_are(pa.array(ids, pa.large_string()))


def as_row_keys(ids: Any) -> Array | Coded:
    """For `key=`. An id has the same key whatever the other ids are."""
    if (texts := encode(ids)) is None:
        return np.asarray(ids)
    return Coded(texts.codes, [one_spelling("id", text) for text in texts.values])


def _are_exact_floats(array: Any) -> bool:
    return pa.types.is_float64(array.type) and bool((np.abs(np.asarray(array)) < 2**53).all())


def _are_spelled(texts: Any, are_cells: bool) -> bool:
    shortest, longest = pc.min_max(pc.binary_length(texts)).as_py().values()
    pattern = f"{_MAYBE_A_DATE}|{_UNTIDY_CELL}" if are_cells else _MAYBE_A_DATE
    is_odd = pc.any(pc.match_substring_regex(texts, pattern)).as_py()
    return shortest > 0 and longest <= LONGEST_KEY and not is_odd


def _numbers_if_all_are(texts: Any) -> Any:
    """Numbers join much faster, and turn into the same text again if another file has words."""
    if len(texts) and WHOLE_NUMBER.fullmatch(texts[0].as_py()):
        with suppress(pa.ArrowInvalid):
            numbers = texts.cast(pa.int64())
            if numbers.cast(texts.type).equals(texts):
                return numbers
    return texts


def _one_id(value: Any, is_cell: bool) -> int | str:
    if is_cell and value is not None:
        value = trimmed(value)
        value = whole[1] if (whole := _ZERO_DECIMALS.fullmatch(value)) else value
    if is_missing(value) or (isinstance(value, str) and not value):
        value = None
    elif isinstance(value, str):
        value = read_key("id", standard_spelling(value))
    elif is_temporal(value) or (is_scalar(value) and type(value) not in (int, float, bool)):
        value = read_key("id", value)
    return one_spelling("id", value)
