"""Scoring files of any format, in bounded memory."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from pathlib import Path

from streammetrics.core.files import FilePath
from streammetrics.errors import InputError, SettingError
from streammetrics.tables.columns import Request
from streammetrics.tables.decoding import Decoder, TextFound
from streammetrics.tables.findings import Findings
from streammetrics.tables.formats.content import is_gzipped, naming_errors
from streammetrics.tables.formats.delimited import Delimited
from streammetrics.tables.formats.json_lines import JsonLines
from streammetrics.tables.formats.parquet import Parquet
from streammetrics.tables.formats.quoting import QUOTE_STYLES
from streammetrics.tables.formats.sources import ReadOptions, Source
from streammetrics.tables.row_keys import RowKeys
from streammetrics.tables.scoring import Scored, Scorer, merge_scored

_FORMATS: dict[str, type[Source]] = {
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], JsonLines),
    **dict.fromkeys([".parquet", ".parq", ".pq"], Parquet),
}

_UNREADABLE = {".arrow", ".bz2", ".feather", ".ods", ".xls", ".xlsx", ".xz", ".zip", ".zst"}

Progress = Callable[[Path, float], object]


def score_files(
    paths: Sequence[FilePath],
    request: Request,
    options: ReadOptions,
    progress: Progress = lambda path, share: None,
    workers: Executor | None = None,
) -> tuple[Scored, list[Path]]:
    """The rows of all files, and which of the files had any.

    Labels are read as numbers until one turns out to be text. Then all files are read again, so
    that a label's type does not depend on the order of the rows.
    """
    files = check_files(paths, options)
    if not all(isinstance(name, str) for name in request.names):
        raise SettingError("Columns of a file are named by strings, from its header.")
    attempt = _Attempt(request, options, {})
    while True:
        try:
            if workers is None or "query" in request.arguments:  # One reader sees every id.
                return attempt.score(files, progress)
            return attempt.score_on(workers, files, progress)
        except TextFound as found:
            attempt = replace(
                attempt, text_spaces={**attempt.text_spaces, found.space: found.reason}
            )


def check_files(paths: Iterable[FilePath], options: ReadOptions) -> list[Path]:
    encoding, quotes = options
    try:
        "".encode(encoding)
    except (LookupError, ValueError):
        raise SettingError(f"encoding is {encoding!r}, which is unknown. Try cp1252.") from None
    if quotes not in (None, *QUOTE_STYLES):
        raise SettingError(f"quotes is {quotes!r}, but it must be one of {QUOTE_STYLES}.")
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


@dataclass(frozen=True)
class _Attempt:
    """One reading of the files. `text_spaces` says which label spaces are text, and why."""

    request: Request
    options: ReadOptions
    text_spaces: Mapping[str, str]

    def score(self, files: list[Path], progress: Progress) -> tuple[Scored, list[Path]]:
        scorer = Scorer(self.request, Findings())
        return scorer.scored, [path for path in files if self._add(path, scorer, progress)]

    def score_on(
        self, workers: Executor, files: list[Path], progress: Progress
    ) -> tuple[Scored, list[Path]]:
        with_rows = []

        def parts() -> Iterator[Scored]:
            outcomes = workers.map(self._score_in_worker, files)
            for path, (scored, rows) in zip(files, outcomes, strict=True):
                progress(path, 1.0)
                if rows:
                    with_rows.append(path)
                yield scored

        return merge_scored(parts()), with_rows

    def _score_in_worker(self, path: Path) -> tuple[Scored, int]:
        scorer = Scorer(self.request, Findings())
        with scorer.scored.findings.recording_warnings():
            return scorer.scored, self._add(path, scorer, lambda path, share: None)

    def _add(self, path: Path, scorer: Scorer, progress: Progress) -> int:
        """Returns the number of rows in the file."""
        suffix = (path.with_suffix("") if is_gzipped(path) else path).suffix.lower()
        reader = _FORMATS.get(suffix, Delimited)
        source = reader(path, self.request.names, self.options, scorer.scored.findings)
        decoder = Decoder(source, self.request, self.text_spaces)
        with naming_errors(path):
            row_keys = RowKeys(path) if self.request.numbers_rows else None
            for columns, rows, share in decoder.batches():
                keys = row_keys.take(rows) if row_keys else None
                scorer.add(columns, decoder.place, decoder.hint, keys)
                progress(path, share)
            scorer.end_table(decoder.place)
        return decoder.rows_read
