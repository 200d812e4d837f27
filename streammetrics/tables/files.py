"""Scoring files of any format, in bounded memory."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from streammetrics.errors import SettingError
from streammetrics.tables.columns import KEY_ARGUMENTS, Request
from streammetrics.tables.decimal_marks import ThousandsFound
from streammetrics.tables.decoding import Decoder, TextFound
from streammetrics.tables.findings import Findings
from streammetrics.tables.fingerprints import start_fingerprint, table_fingerprint
from streammetrics.tables.formats import parquet
from streammetrics.tables.formats.content import naming_errors
from streammetrics.tables.formats.recognition import reader_of
from streammetrics.tables.formats.sources import Piece, ReadOptions, Source
from streammetrics.tables.jobs import MOST_JOBS, share
from streammetrics.tables.listing import DataFile
from streammetrics.tables.row_keys import RowKeys
from streammetrics.tables.scoring import Scored, Scorer

Progress = Callable[[Piece, float], object]


def _silent(piece: Piece, share: float) -> None:
    pass


def pieces_of(files: Iterable[DataFile], request: Request) -> list[Piece]:
    """The same pieces for any number of jobs, so that batches, and thus errors, are the same."""
    pieces = [Piece(file, file.location.stat().st_size) for file in files]
    if "query" in request.arguments:  # A query's rows must stay together.
        return pieces
    return [part for piece in pieces for part in parquet.split(piece)]


def score_pieces(
    pieces: Sequence[Piece],
    request: Request,
    options: ReadOptions,
    progress: Progress = _silent,
    jobs: int = 1,
) -> tuple[Scored, list[DataFile]]:
    """The rows of all pieces, and which of the files had any.

    Labels are read as numbers until one turns out to be text. Then all files are read again, so
    that a label's type does not depend on the order of the rows. Likewise if a mark that was read
    as decimal turns out to separate thousands.
    """
    if not all(isinstance(name, str) for name in request.names):
        raise SettingError("Columns of a file are named by strings, from its header.")
    attempt = _Attempt(pieces, request, options, {})
    # With queries, one job must see every id.
    jobs = 1 if "query" in request.arguments else min(jobs, len(pieces), MOST_JOBS)
    while True:
        try:
            scored, with_rows = attempt.score(jobs, progress)
        except TextFound as found:
            attempt = replace(
                attempt, text_spaces={**attempt.text_spaces, found.space: found.reason}
            )
        except ThousandsFound:
            attempt = replace(attempt, looks_ahead=True)
        else:
            return scored, [pieces[i].file for i in sorted(with_rows) if not pieces[i].first_row]


@dataclass(frozen=True)
class _Attempt:
    """One reading of the pieces. `text_spaces` says which label spaces are text, and why."""

    pieces: Sequence[Piece]
    request: Request
    options: ReadOptions
    text_spaces: Mapping[str, str]
    looks_ahead: bool = False  # for separators of thousands, which may read each file twice

    def score(self, jobs: int, progress: Progress) -> tuple[Scored, list[int]]:
        """The rows, and the numbers of the pieces that had any."""
        if jobs <= 1:
            return self._score(Findings(), progress, range(len(self.pieces)))
        in_worker, here = (partial(self._score_as_job, own) for own in (_silent, progress))
        (scored, with_rows), *others = share(in_worker, len(self.pieces), jobs, here)
        for other, more in others:
            scored.accumulator.merge(other.accumulator)
            scored.findings.merge(other.findings)
            with_rows += more
        return scored, with_rows

    def _score_as_job(self, progress: Progress, numbers: Iterable[int]) -> tuple[Scored, list[int]]:
        findings = Findings()
        with findings.recording_warnings():
            return self._score(findings, progress, numbers)

    def _score(
        self, findings: Findings, progress: Progress, numbers: Iterable[int]
    ) -> tuple[Scored, list[int]]:
        scorer, with_rows, shown = Scorer(self.request, findings), [], 0
        for number in numbers:
            for piece in self.pieces[shown:number]:  # Other jobs have taken these.
                progress(piece, 1.0)
            shown = number
            if self._add(self.pieces[number], scorer, progress):
                with_rows.append(number)
        return scorer.scored, with_rows

    def _add(self, piece: Piece, scorer: Scorer, progress: Progress) -> int:
        """Returns the number of rows in the piece."""
        with naming_errors(piece.file):
            reader = reader_of(piece.file, self.options.encoding)
            source = reader(piece, self.request, self.options, scorer.scored.findings)
            decoder = Decoder(source, self.request, self.text_spaces)
            if self.looks_ahead:
                decoder.look_ahead(reader(piece, self.request, self.options, Findings()))
            row_keys = _row_keys(source) if self.request.numbers_rows else None
            for columns, rows, share_read in decoder.batches():
                self._check_text_keys(source)
                keys = row_keys.take(rows) if row_keys else None
                scorer.add(columns, decoder.place, decoder.hint, keys)
                progress(piece, share_read)
            scorer.end_table(decoder.place)
        return decoder.rows_read

    def _check_text_keys(self, source: Source) -> None:
        """`country=NA` is text, even above a CSV file, in which NA may be a missing number."""
        for argument in KEY_ARGUMENTS:
            for name in self.request.arguments.get(argument, ()):
                space = f"{argument} {name}"
                if isinstance(source.constants.get(name), str) and space not in self.text_spaces:
                    raise TextFound(space, f"{source.path} is in a folder that names it so")


def _row_keys(source: Source) -> RowKeys:
    """Most of a Parquet file is never read, and is not read for this either."""
    digest = start_fingerprint if isinstance(source, parquet.Parquet) else table_fingerprint
    return RowKeys(digest(source.piece.file), source.piece.first_row)
