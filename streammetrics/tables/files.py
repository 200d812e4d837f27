"""Scoring files of any format, in bounded memory."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

from streammetrics.tables.attempts import Attempt, until_settled
from streammetrics.tables.columns import Request
from streammetrics.tables.findings import Findings
from streammetrics.tables.fingerprints import start_fingerprint, table_fingerprint
from streammetrics.tables.formats import parquet
from streammetrics.tables.formats.content import naming_errors
from streammetrics.tables.formats.sources import Piece, ReadOptions, Source
from streammetrics.tables.jobs import MOST_JOBS, share
from streammetrics.tables.listing import DataFile
from streammetrics.tables.row_keys import RowKeys
from streammetrics.tables.scoring import Scored, Scorer

Progress = Callable[[Piece, float], object]


def no_progress(piece: Piece, share: float) -> None:
    pass


def whole_piece(file: DataFile) -> Piece:
    return Piece(file, file.location.stat().st_size)


def pieces_of(files: Iterable[DataFile], request: Request) -> list[Piece]:
    """The same pieces for any number of jobs, so that batches, and thus errors, are the same."""
    pieces = list(map(whole_piece, files))
    if "query" in request.arguments:  # A query's rows must stay together.
        return pieces
    return [part for piece in pieces for part in parquet.split(piece)]


def score_pieces(
    pieces: Sequence[Piece],
    request: Request,
    options: ReadOptions,
    progress: Progress = no_progress,
    jobs: int = 1,
) -> tuple[Scored, list[DataFile]]:
    """The rows of all pieces, and which of the files had any."""
    # With queries, one job must see every id.
    jobs = 1 if "query" in request.arguments else min(jobs, len(pieces), MOST_JOBS)
    scored, with_rows = until_settled(
        lambda attempt: _Pieces(pieces, attempt).score(jobs, progress), request, options
    )
    return scored, [pieces[i].file for i in sorted(with_rows) if not pieces[i].first_row]


@dataclass(frozen=True)
class _Pieces:
    pieces: Sequence[Piece]
    attempt: Attempt

    def score(self, jobs: int, progress: Progress) -> tuple[Scored, list[int]]:
        """The rows, and the numbers of the pieces that had any."""
        if jobs <= 1:
            return self._score(Findings(), progress, range(len(self.pieces)))
        in_worker, here = (partial(self._score_as_job, own) for own in (no_progress, progress))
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
        scorer, with_rows, shown = Scorer(self.attempt.request, findings), [], 0
        for number in numbers:
            for piece in self.pieces[shown:number]:  # Other jobs have taken these.
                progress(piece, 1.0)
            shown = number
            if self._add(self.pieces[number], scorer, progress):
                with_rows.append(number)
        return scorer.scored, with_rows

    def _add(self, piece: Piece, scorer: Scorer, progress: Progress) -> int:
        """Returns the number of rows in the piece."""
        request = self.attempt.request
        with naming_errors(piece.file):
            decoder = self.attempt.decoder(piece, request, scorer.scored.findings)
            row_keys = _row_keys(decoder.source) if request.numbers_rows else None
            for columns, rows, share_read in decoder.batches():
                keys = row_keys.take(rows) if row_keys else None
                scorer.add(columns, decoder.place, decoder.hint, keys)
                progress(piece, share_read)
            scorer.end_table(decoder.place)
        return decoder.rows_read


def _row_keys(source: Source) -> RowKeys:
    """Most of a Parquet file is never read, and is not read for this either."""
    digest = start_fingerprint if isinstance(source, parquet.Parquet) else table_fingerprint
    return RowKeys(digest(source.piece.file), source.piece.first_row)
