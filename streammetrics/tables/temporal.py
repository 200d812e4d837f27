"""Columns of dates, times, durations and pandas periods, as keys."""

import importlib
import json
from typing import Any

import numpy as np

from streammetrics.arrays.keys import read_key_column
from streammetrics.errors import MissingExtraError

# How the names of these types start in NumPy, pandas, polars and Arrow.
_TEMPORAL_TYPES = "date", "time", "duration", "period"


def as_keys(column: Any) -> Any:
    """A column of a temporal type as coded text, and any other as it is."""
    kind = getattr(column, "dtype", None) or getattr(column, "type", None)
    is_temporal = str(kind).lower().startswith(_TEMPORAL_TYPES)
    return read_key_column("group", column) if is_temporal else column


def period_frequency(field: Any) -> str | None:
    """The frequency of an Arrow field that holds pandas periods, which Arrow shows as integers."""
    if getattr(field.type, "extension_name", None) == "pandas.period":
        return str(field.type.freq)
    metadata = field.metadata or {}  # Until pandas registers the type, only this tells.
    if metadata.get(b"ARROW:extension:name") == b"pandas.period":
        return str(json.loads(metadata[b"ARROW:extension:metadata"])["freq"])
    return None


def as_periods(column: Any, frequency: str) -> Any:
    """An Arrow column of period numbers as a pandas column of periods."""
    try:
        pandas = importlib.import_module("pandas")
    except ModuleNotFoundError:
        raise MissingExtraError(
            "A column holds pandas periods, which only pandas can read. Run: pip install pandas"
        ) from None
    numbers = np.asarray(column.cast("int64").fill_null(np.iinfo(np.int64).min))  # NaT
    return pandas.Series(pandas.arrays.PeriodArray(numbers, pandas.PeriodDtype(frequency)))
