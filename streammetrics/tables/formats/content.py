"""A file's content as bytes or text, gzipped or not."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from streammetrics.errors import InputError

BLOCK_SIZE = 2**20
LONGEST_LINE = 250_000_000

# Files joined end to end have a byte-order mark at the start of later lines too.
_BYTE_ORDER_MARK = re.compile("\ufeff(?<![^\r\n]\ufeff)\ufeff*")


class Block(NamedTuple):
    """Whole lines of a file, the number of the first, and the share of the file read so far."""

    text: str
    first_line: int
    share: float


@contextmanager
def opened(path: Path) -> Iterator[tuple[Any, Any]]:
    """The file itself, and a stream of its content, which differ if it is gzipped."""
    with pa.OSFile(str(path)) as raw:
        yield raw, pa.CompressedInputStream(raw, "gzip") if is_gzipped(path) else raw


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


@contextmanager
def naming_errors(path: Path) -> Iterator[None]:
    """Turns a failure to read a file into an error that names it."""
    try:
        yield
    except (OSError, UnicodeError, pa.ArrowException) as error:
        raise InputError(
            f"{path} is unreadable, damaged or cut short: {str(error).rstrip('. ')}. "
            "Copy or write it again."
        ) from None


def text_blocks(
    path: Path, encoding: str, newline: str = "", longest: int | None = None
) -> Iterator[Block]:
    """The file's text in blocks of whole lines. `newline` is as for `open`.

    Every text file is decoded here, and nothing else needs to know of byte-order marks.
    """
    line, unfinished, longest = 1, "", longest or LONGEST_LINE
    with opened(path) as (raw, stream):
        try:
            for piece in codecs.iterdecode(iter(partial(stream.read, BLOCK_SIZE), b""), encoding):
                # A final \r may be the first half of \r\n.
                end = 1 + max(piece.rfind("\n"), -1 if newline else piece.rfind("\r", 0, -1))
                if end:
                    text, unfinished = unfinished + piece[:end], ""
                    yield _block(text, line, raw.tell() / raw.size())
                    line += count_lines(text, newline)
                unfinished += piece[end:]
                if len(unfinished) > longest:
                    raise _too_long(path, line, longest)
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                unfinished += error.object[: error.start].decode(encoding, "replace")
            raise wrong_encoding(path, line + count_lines(unfinished, newline), encoding) from None
    if unfinished:
        yield _block(unfinished, line, 1.0)


def text_lines(
    path: Path, encoding: str, newline: str = "", longest: int | None = None
) -> Iterator[tuple[int, str, float]]:
    """Each line's number and text, and the share of the file read so far."""
    for block in text_blocks(path, encoding, newline, longest):
        for number, line in enumerate(split_lines(block.text, newline), block.first_line):
            if longest and len(line) > longest:
                raise _too_long(path, number, longest)
            yield number, line, block.share


def split_lines(text: str, newline: str = "") -> io.StringIO:
    """Unlike `str.splitlines`, this does not end a line at a form feed or at U+2028."""
    return io.StringIO(text, newline)


def count_lines(text: str, newline: str = "") -> int:
    has_returns = not newline and "\r" in text
    return text.count("\n") + (text.count("\r") - text.count("\r\n") if has_returns else 0)


def wrong_encoding(path: Path, line: int, encoding: str) -> InputError:
    return InputError(
        f"{path}, row {line}: this is not {encoding} text. Name its encoding with --encoding or "
        "encoding=, such as cp1252 or utf-16. Save a spreadsheet as CSV first."
    )


def _too_long(path: Path, line: int, longest: int) -> InputError:
    return InputError(
        f"{path}, row {line}: this line has over {longest:,} characters. "
        "Put each row on a line of its own."
    )


def _block(text: str, first_line: int, share: float) -> Block:
    return Block(_BYTE_ORDER_MARK.sub("", text), first_line, share)
