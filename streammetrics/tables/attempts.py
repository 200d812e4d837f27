"""Reading files again until the types of their columns are settled."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import TypeVar

from streammetrics.tables.columns import Request
from streammetrics.tables.decimal_marks import ThousandsFound
from streammetrics.tables.decoding import Decoder, TextFound
from streammetrics.tables.findings import Findings
from streammetrics.tables.formats.recognition import reader_of
from streammetrics.tables.formats.sources import Piece, ReadOptions, Source
from streammetrics.tables.text_labels import TextLabels

T = TypeVar("T")


@dataclass(frozen=True)
class Attempt:
    """One reading of some files. `text_spaces` says which label spaces are text, and why."""

    request: Request
    options: ReadOptions
    text_spaces: Mapping[str, str] = field(default_factory=dict)
    looks_ahead: bool = False  # for separators of thousands, which may read each file twice

    def source(self, piece: Piece, wanted: Request, findings: Findings) -> Source:
        return reader_of(piece.file, self.options.encoding)(piece, wanted, self.options, findings)

    def decoder(
        self,
        piece: Piece,
        wanted: Request,
        findings: Findings,
        texts: dict[str, TextLabels] | None = None,
    ) -> Decoder:
        """`wanted` has those of the request's columns that this file is to give."""
        decoder = Decoder(
            self.source(piece, wanted, findings), self.request, self.text_spaces, texts
        )
        if self.looks_ahead:
            decoder.look_ahead(self.source(piece, wanted, Findings()))
        return decoder


def until_settled(read: Callable[[Attempt], T], request: Request, options: ReadOptions) -> T:
    """What `read` gives, once it gets through all files.

    Labels are read as numbers until one turns out to be text. Then all files are read again, so
    that a label's type does not depend on the order of the rows. Likewise if a mark that was read
    as decimal turns out to separate thousands.
    """
    attempt = Attempt(request, options)
    while True:
        try:
            return read(attempt)
        except TextFound as found:
            spaces = {**attempt.text_spaces, found.space: found.reason}
            attempt = replace(attempt, text_spaces=spaces)
        except ThousandsFound:
            attempt = replace(attempt, looks_ahead=True)
