"""Scoring files of any format, in bounded memory."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from streammetrics.core.accumulator import merge
from streammetrics.core.files import FilePath
from streammetrics.errors import InputError, SettingError, StreamMetricsError
from streammetrics.tables.columns import Request
from streammetrics.tables.decoding import LABELS, Decoder, TextFound
from streammetrics.tables.delimited import Delimited
from streammetrics.tables.json_lines import JsonLines
from streammetrics.tables.parquet import Parquet
from streammetrics.tables.sources import Source, is_gzipped, opened, undecodable

_FORMATS: dict[str, type[Source]] = {
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], JsonLines),
    **dict.fromkeys([".parquet", ".parq", ".pq"], Parquet),
}

_UNREADABLE = {".arrow", ".bz2", ".feather", ".ods", ".xls", ".xlsx", ".xz", ".zip", ".zst"}

Progress = Callable[[Path, float], object]


def score_files(
    paths: Sequence[FilePath],
    asked: Request,
    encoding: str,
    progress: Progress = lambda path, share: None,
    workers: Executor | None = None,
) -> Any:
    """A new accumulator with the rows of all files.

    Labels are numbers unless one of them, in any file, is not. Finding such a one starts the work
    again, so that no label's type depends on what came before it.
    """
    files = check_files(paths, encoding)
    if not all(isinstance(name, str) for name in asked.names):
        raise SettingError("Columns of a file are named by strings, from its header.")
    text_spaces: dict[str, str] = {}
    while True:
        try:
            if workers is None:
                return _score(asked, encoding, text_spaces, files, progress)
            score = partial(_score, asked, encoding, dict(text_spaces))
            return merge(_reported(files, workers.map(score, zip(files)), progress))
        except TextFound as found:
            text_spaces[found.space] = found.reason


def check_files(paths: Iterable[FilePath], encoding: str) -> list[Path]:
    try:
        "".encode(encoding)
    except (LookupError, ValueError):
        raise SettingError(f"encoding is {encoding!r}, which is unknown. Try cp1252.") from None
    files = list(map(Path, paths))
    for path in files:
        path.stat()
        if path.suffix.lower() in _UNREADABLE:
            raise InputError(
                f"{path} is in a format that cannot be read. Save it as CSV or Parquet."
            )
        if not path.is_file():
            raise InputError(
                f"{path} is not a regular file. Pass the files in a folder one by one."
            )
    return files


def fingerprint(*paths: Path) -> str:
    """Tells the content of files, however they are named or compressed."""
    together = hashlib.sha256()
    for path in paths:
        with opened(path) as (_, stream):
            content = hashlib.sha256()
            for block in iter(partial(stream.read, 2**20), b""):
                content.update(block)
        together.update(content.digest())
    return together.hexdigest()


@contextmanager
def explained(path: Path, encoding: str) -> Iterator[None]:
    """Turns the failures of reading a file into errors that name it."""
    try:
        yield
    except StreamMetricsError:
        raise
    except UnicodeError:
        raise undecodable(path, encoding) from None
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"{path} is unreadable, damaged or cut short: {error}") from None


def _score(
    asked: Request,
    encoding: str,
    text_spaces: Mapping[str, str],
    files: Iterable[Path],
    progress: Progress = lambda path, share: None,
) -> Any:
    accumulator = asked.template.empty()
    for path in files:
        suffix = (path.with_suffix("") if is_gzipped(path) else path).suffix.lower()
        source = _FORMATS.get(suffix, Delimited)(path, asked.names, encoding)
        decoder = Decoder(source, asked, text_spaces)
        with explained(path, encoding):
            for columns, share in decoder.batches():
                try:
                    asked.update(accumulator, columns, decoder.place)
                except InputError as error:
                    if LABELS in text_spaces and "label" in str(error):
                        note = f"Labels were read as text because {text_spaces[LABELS]}."
                        raise error.reworded(f"{error} {note}") from None
                    raise
                progress(path, share)
    return accumulator


def _reported(files: list[Path], states: Iterable[Any], progress: Progress) -> Iterator[Any]:
    for path, state in zip(files, states, strict=True):
        progress(path, 1.0)
        yield state
