"""A table's column of times, whether it holds timestamps, dates, numbers or text."""

import contextlib
import datetime as dt
import importlib.util
import re
import sys
from dataclasses import dataclass
from typing import Any

import numpy as np

from streammetrics.arrays.adapters import ARROW_TEXT, Array, held_by_arrow, is_from, to_array
from streammetrics.arrays.coded import Coded, distinct_values, encode
from streammetrics.arrays.times import MICROSECONDS, read_time
from streammetrics.errors import InputError
from streammetrics.tables.time_text import EPOCH_UNITS, read_iso_times, read_time_text
from streammetrics.values.scalars import UnusableValueError, is_missing, refusal

_DATE_TYPES = "M8[D]", "M8[W]", "M8[M]", "M8[Y]"
_LENGTH_OF_A_DATE = len("2024-03-31")


@dataclass(frozen=True)
class TimeReader:
    """A time without a zone is in UTC, but a date is that day of the calendar in `zone`."""

    time_format: str | None = None
    zone: dt.tzinfo = dt.UTC

    def read(self, column: Any) -> Array | Coded:
        """Timestamps or epoch seconds, or else codes for the column's distinct times."""
        if is_from(getattr(column, "dtype", None), "pandas", "PeriodDtype"):
            column = _period_starts(column)
        if not self._pattern:
            if isinstance(column, list) and (times := read_iso_times(column)) is not None:
                return times
            column = _parsed_by_arrow(column, float if self.time_format is None else int)
        if (coded := encode(column)) is None:
            array = to_array("time", column)
            if array.ndim != 1:
                raise InputError("holds several values in a row. Name a column of times.", "time")
            if array.dtype.kind == "M" and array.dtype not in _DATE_TYPES:
                return array
            if array.dtype.kind in "iuf" and not self._pattern:
                return self._from_numbers(array)
            coded = distinct_values(array)
        return Coded(coded.codes, [self._read_coded(coded, i) for i in range(len(coded.values))])

    @property
    def _pattern(self) -> str | None:
        return None if self.time_format in EPOCH_UNITS else self.time_format

    def _from_numbers(self, numbers: Array) -> Array:
        if self.time_format is None:
            return numbers
        most = 2**63 * EPOCH_UNITS[self.time_format] // MICROSECONDS  # More would wrap around.
        if numbers.dtype.kind == "i" and np.abs(numbers, dtype=float).max(initial=0) < most / 2:
            return numbers.astype(f"M8[{self.time_format.removeprefix('epoch_')}]")
        return numbers.astype(np.float64) / EPOCH_UNITS[self.time_format]

    def _read_coded(self, coded: Coded, code: int) -> object:
        try:
            return self.read_value(coded.values[code])
        except UnusableValueError as error:
            if len(rows := np.flatnonzero(coded.codes == code)):
                raise refusal("time", int(rows[0]), coded.values[code], str(error)) from None
            return None

    def read_value(self, value: Any) -> object:
        if isinstance(value, np.datetime64) and value.dtype in _DATE_TYPES:
            value = value.item()
        if is_missing(value):
            return None
        if self._pattern and isinstance(value, int | float | np.number):  # such as 20240331
            value = str(value).removesuffix(".0")
        if isinstance(value, str):
            value = read_time_text(value, self._pattern)
        if type(value) is dt.date:
            return dt.datetime.combine(value, dt.time(), self.zone)
        if self.time_format in EPOCH_UNITS and isinstance(value, int | float):
            per_second = EPOCH_UNITS[self.time_format]
            if isinstance(value, float) or abs(value) >= 2**63 * per_second // MICROSECONDS:
                return value / per_second
            return np.datetime64(value * MICROSECONDS // per_second, "us")
        try:
            return None if read_time(value) is None else value
        except InputError:
            raise UnusableValueError("which is not a time. Name a column of times.") from None


def _period_starts(column: Any) -> Array:
    """A pandas period of a day or more starts with a date."""
    starts = to_array("time", column.dt.start_time)
    is_short = re.fullmatch(r"period\[\d*(h|min|[mun]?s)\]", str(column.dtype))
    return starts if is_short else starts.astype("M8[D]")


def _parsed_by_arrow(column: Any, number: type) -> Any:
    """Text that is all numbers or all ISO times, parsed at once. Any other column is left as is."""
    is_polars_text = is_from(column, "polars", "Series") and str(column.dtype) == "String"
    if is_polars_text and importlib.util.find_spec("pyarrow"):
        column = column.to_arrow()
    texts = held_by_arrow(column)
    if texts is None or str(texts.type) not in ARROW_TEXT:
        return column
    pa, compute = sys.modules["pyarrow"], importlib.import_module("pyarrow.compute")
    texts = texts.cast(pa.large_string())
    kinds = [pa.from_numpy_dtype(np.dtype(number))]
    if (compute.min(compute.binary_length(texts)).as_py() or 0) > _LENGTH_OF_A_DATE:
        kinds += [pa.timestamp(unit, zone) for unit in ("us", "ns") for zone in (None, "UTC")]
    for kind in kinds:
        with contextlib.suppress(pa.ArrowInvalid):
            texts[:10].cast(kind)  # A cast that fails is slow, so it is tried on a few rows first.
            return texts.cast(kind)
    return column
