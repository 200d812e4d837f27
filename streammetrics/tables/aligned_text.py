"""Scoring text files that have one sentence on each line."""

from collections.abc import Callable, Iterator, Sequence
from itertools import zip_longest
from typing import Any

from streammetrics.core.accumulator import Accumulator
from streammetrics.core.structure import keywords_of
from streammetrics.errors import InputError
from streammetrics.tables.batching import text_batches
from streammetrics.tables.fingerprints import fingerprint
from streammetrics.tables.formats.content import Readable, naming_errors, text_lines
from streammetrics.tables.models import as_y_pred, bare_problem, model_at_fault
from streammetrics.tables.row_keys import RowKeys

_CHUNK = 1000

Progress = Callable[[Any, float], object]  # takes a file, and the share of it that has been read


def score_lines(
    hypotheses: Sequence[Readable],
    references: Sequence[Readable],
    template: Accumulator,
    encoding: str,
    progress: Progress,
) -> Any:
    """`hypotheses` has a file for each model. Lines are keyed by the references alone."""
    accumulator, paths = template.empty(), [*hypotheses, *references]
    row_keys = None
    if "key" in keywords_of(template):  # The references may come in any order.
        row_keys = RowKeys(min(map(fingerprint, references)))
    rows = _aligned(paths, [_lines(path, encoding, progress) for path in paths])
    for chunk in text_batches(rows, _CHUNK, lambda row: sum(map(len, row))):
        y_true = [row[len(hypotheses) :] for row in chunk]
        predictions = [[row[model] for row in chunk] for model in range(len(hypotheses))]
        keys = {"key": row_keys.take(len(chunk))} if row_keys else {}
        try:
            accumulator.update(y_true, as_y_pred(template, predictions), **keys)
        except InputError as error:
            line = accumulator.count + (error.row or 0) + 1
            path = hypotheses[model_at_fault(template, error)]
            raise InputError(
                f"{path}, line {line}: {error.argument} {bare_problem(error)}"
            ) from None
    return accumulator


def _lines(path: Readable, encoding: str, progress: Progress) -> Iterator[str]:
    # Only a line feed ends a line, since sentences can hold other breaks.
    with naming_errors(path):
        for number, line, share in text_lines(path, encoding, "\n"):
            if number % _CHUNK == 1:
                progress(path, share)
            yield line.rstrip("\r\n")


def _aligned(paths: list[Readable], files: list[Iterator[str]]) -> Iterator[tuple[str, ...]]:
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
