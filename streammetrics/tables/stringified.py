"""Recognizes Python values that were turned into strings, as CSV writers and Dask turn them."""

import re

KEEP_OBJECTS_IN_DASK = (
    'In Dask, run dask.config.set({"dataframe.convert-string": False}) before the frame is made '
    "or read."
)
KEEP_NESTED = (
    "Use a column for each reference or class, or keep lists and dicts as such in JSON Lines or "
    f"Parquet. {KEEP_OBJECTS_IN_DASK}"
)

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_DIGITS = r"[-+]?(?:\d++\.?+\d*+|\.\d++)(?:e[-+]?\d++)?+"
_STRING = rf"{_QUOTED}|np\.str_\((?:{_QUOTED})\)"
_NUMBER = rf"(?:{_DIGITS}|np\.\w+\({_DIGITS}\))"
_MISSING = r"None|null|nan|NaN"


def _sequence(item: str) -> str:
    """As Python, JSON or NumPy prints it. NumPy puts no commas between items."""
    first = rf"(?:(?:{_MISSING})[,\s]++)*+(?:{item})"
    rest = rf"(?:[,\s]++(?:{item}|{_MISSING}|\.\.\.))*+"
    return rf"\[\s*+{first}{rest}\s*+\]|\((?=.*,){first}{rest},?\)"


_PAIR = rf"\((?:{_STRING}|{_NUMBER}),\s*+{_NUMBER}\)"  # an entry of an Arrow map
_SCORE = rf"(?:{_STRING}|{_NUMBER}|True|False)\s*+:\s*+(?:{_NUMBER}|{_MISSING})"
# Compiling these takes long, so it waits for a cell that starts like them.
_TEXTS = rf"(?s){_sequence(_STRING)}|\{{'\w+': .*\}}"
_SCORES = rf"{_sequence(f'{_PAIR}|{_NUMBER}')}|\{{{_SCORE}(?:,\s*+{_SCORE})*+\}}"


def is_stringified_text(cell: object) -> bool:
    """Whether it is a list of strings or a Python dict. A JSON object may be a model's answer."""
    return _matches(_TEXTS, cell)


def is_stringified(cell: object) -> bool:
    """Whether it is that, or a list or a dict of numbers."""
    return _matches(_TEXTS, cell) or _matches(_SCORES, cell)


def _matches(pattern: str, cell: object) -> bool:
    if not isinstance(cell, str) or cell.lstrip()[:1] not in ("[", "(", "{"):
        return False
    return re.fullmatch(pattern, cell.strip()) is not None
