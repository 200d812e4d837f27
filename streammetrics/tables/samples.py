"""A first look at files whose columns nobody has named."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from streammetrics.arrays.adapters import as_list
from streammetrics.tables.attempts import Attempt
from streammetrics.tables.columns import Request
from streammetrics.tables.files import whole_piece
from streammetrics.tables.findings import Findings
from streammetrics.tables.formats.content import naming_errors
from streammetrics.tables.formats.sources import ReadOptions, Source
from streammetrics.tables.listing import DataFile
from streammetrics.tables.names import folded
from streammetrics.values.text import MISSING_WORDS
from streammetrics.wrappers.profile import Profile

SAMPLED_VALUES = 5000
SAMPLED_ROWS = 100_000  # Past these, reading goes on only while a column has no value at all.


def columns_in(files: Sequence[DataFile], known: Sequence[str], options: ReadOptions) -> list[str]:
    """Those of any of the files. The `known` ones help to find a header."""
    names: dict[str, str] = {}
    for file in files:
        with naming_errors(file):
            for present in _source(file, known, options).present():
                names |= {folded(name): name for name in present if folded(name) not in names}
    return [name for key, name in names.items() if key]


def first_values(
    files: Sequence[DataFile], names: Sequence[str], options: ReadOptions
) -> dict[str, list[Any]]:
    """Each column's first values that are not missing.

    A word such as NA says nothing of a column's kind, so it is given only for a column that has
    no other value, and only from a format in which it is a string.
    """
    values, rows = {name: list[Any]() for name in names}, 0
    words = {name: set[str]() for name in names}
    for file in files if names else ():
        with naming_errors(file):
            source = _source(file, names, options)
            for chunk, _ in source.chunks():
                for name, column in chunk.items():
                    known = _known(column, words[name] if source.typed else set())
                    values[name] += islice(known, SAMPLED_VALUES - len(values[name]))
                rows += len(chunk[names[0]])
                if min(map(len, values.values())) >= (1 if rows > SAMPLED_ROWS else SAMPLED_VALUES):
                    return values
    return {name: own or sorted(filter(None, words[name]))[:1] for name, own in values.items()}


def _source(file: DataFile, names: Sequence[str], options: ReadOptions) -> Source:
    wanted = Request(Profile(numeric=["any"]), {"y_pred": tuple(names)})
    return Attempt(wanted, options).source(whole_piece(file), wanted, Findings())


def _known(column: Any, words: set[str]) -> Iterator[Any]:
    """The strings that it leaves out are added to `words`."""
    for start in range(0, len(column), SAMPLED_VALUES):
        for value in as_list(column[start : start + SAMPLED_VALUES]):
            if isinstance(value, str):
                if (word := value.strip()).lower() in MISSING_WORDS:
                    words.add(word)
                else:
                    yield value
            elif value is not None and value == value:
                yield value
