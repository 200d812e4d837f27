"""Scoring text files that have one sentence on each line."""

from collections.abc import Iterator, Sequence
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

from streammetrics.core.accumulator import Accumulator
from streammetrics.errors import InputError
from streammetrics.tables.files import Progress
from streammetrics.tables.formats.content import naming_errors, text_lines

_CHUNK = 1000


def score_lines(
    hypotheses: Path,
    references: Sequence[Path],
    template: Accumulator,
    encoding: str,
    progress: Progress,
) -> Any:
    accumulator, paths = template.empty(), [hypotheses, *references]
    rows = _aligned(paths, [_lines(path, encoding, progress) for path in paths])
    while chunk := list(islice(rows, _CHUNK)):
        try:
            accumulator.update([row[1:] for row in chunk], [row[0] for row in chunk])
        except InputError as error:
            line = accumulator.count + (error.row or 0) + 1
            raise InputError(
                f"{hypotheses}, line {line}: {error.argument} {error.problem}"
            ) from None
    return accumulator


def _lines(path: Path, encoding: str, progress: Progress) -> Iterator[str]:
    # Only a line feed ends a line, since sentences can hold other breaks.
    with naming_errors(path):
        for number, line, share in text_lines(path, encoding, "\n"):
            if number % _CHUNK == 1:
                progress(path, share)
            yield line.rstrip("\r\n")


def _aligned(paths: list[Path], files: list[Iterator[str]]) -> Iterator[tuple[str, ...]]:
    for number, row in enumerate(zip_longest(*files), 1):
        if None not in row:
            yield row
        elif filled := [
            path for path, line in zip(paths, row, strict=True) if line and line.strip()
        ]:
            raise InputError(
                f"{paths[row.index(None)]} has no line {number}, but {filled[0]} has. "
                "Each file needs one line for each sentence."
            )
