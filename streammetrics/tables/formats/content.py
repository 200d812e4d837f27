"""A file's content as bytes or text, compressed or not."""

import codecs
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count, repeat
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import pyarrow as pa

from streammetrics.errors import InputError, LimitError
from streammetrics.tables.temporary import temporary_copy

BLOCK_SIZE = 2**20
LONGEST_LINE = 50_000_000  # characters: room for five texts of the greatest length

Readable: TypeAlias = os.PathLike[str]  # which prints as the name that users know it by

CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4", ".br": "brotli"}
PARQUET_START = b"PAR1\x15"  # with the first byte of a page, since a CSV header may start with PAR1

# Files joined end to end have a byte-order mark at the start of later lines too.
_BYTE_ORDER_MARK = re.compile("\ufeff(?<![^\r\n]\ufeff)\ufeff*")
_OTHER_LINE_ENDS = "\v\f\x1c\x1d\x1e\x85\u2028\u2029"
# By `newline`, as for `open`. The last line may have no end.
_LINE = {"": re.compile("[^\r\n]++(?:\r\n?|\n)?|\r\n?|\n"), "\n": re.compile("[^\n]++\n?|\n")}


class Block(NamedTuple):
    """Whole lines of a file, the number of the first, and the share of the file read so far."""

    text: str
    first_line: int
    share: float


@contextmanager
def opened(path: Readable) -> Iterator[tuple[Any, Any]]:
    """The file itself, and a stream of its content, which differ if it is compressed."""
    with pa.OSFile(os.fspath(path)) as raw:
        # In `df.parquet.gz`, the suffix may name the codec of the pages inside.
        is_parquet = raw.read(len(PARQUET_START)) == PARQUET_START
        raw.seek(0)
        codec = None if is_parquet else CODECS.get(Path(path).suffix.lower())
        yield raw, pa.CompressedInputStream(raw, codec) if codec else raw


@contextmanager
def seekable(path: Readable) -> Iterator[Any]:
    """The content as Arrow's own kind of file, since its threads must not hold a Python object."""
    with opened(path) as (raw, stream):
        if stream is raw:
            yield raw
            return
        with temporary_copy(stream, "unpacked", path) as copy, pa.OSFile(str(copy)) as content:
            yield content


@contextmanager
def naming_errors(path: Readable) -> Iterator[None]:
    """Turns a failure to read a file into an error that names it."""
    try:
        yield
    except MemoryError:  # Arrow's is an ArrowException too, though the file is not damaged.
        raise LimitError(
            f"{path} needs more memory than there is. Save it with shorter rows, or in smaller "
            "batches."
        ) from None
    except (OSError, UnicodeError, pa.ArrowException) as error:
        raise InputError(
            f"{path} is unreadable, damaged or cut short: {str(error).rstrip('. ')}. "
            "Copy or write it again."
        ) from None


def text_pieces(path: Readable, encoding: str) -> Iterator[tuple[str, float]]:
    """The file's text, cut anywhere, and the share read so far. All text is decoded here."""
    with opened(path) as (raw, stream):
        for piece in codecs.iterdecode(iter(partial(stream.read, BLOCK_SIZE), b""), encoding):
            yield piece, raw.tell() / raw.size()


def text_blocks(
    path: Readable, encoding: str, newline: str = "", longest: int | None = None
) -> Iterator[Block]:
    """The text in blocks of whole lines, without byte-order marks. `newline` is as for `open`."""
    line, length, longest = 1, 0, longest or LONGEST_LINE
    unfinished: list[str] = []  # Joined only once, since a string that grows is copied.
    try:
        for piece, share in text_pieces(path, encoding):
            # A final \r may be the first half of \r\n.
            end = 1 + max(piece.rfind("\n"), -1 if newline else piece.rfind("\r", 0, -1))
            # A long line gets a block to itself, which can then be split without a copy.
            first = _LINE[newline].match(piece, 0, end) if length > BLOCK_SIZE else None
            cut = first.end() if first else end
            for lines in filter(None, (piece[:cut], piece[cut:end])):
                text, unfinished, length = "".join([*unfinished, lines]), [], 0
                yield _block(text, line, share)
                line += count_lines(text, newline)
            unfinished.append(piece[end:])
            if (length := length + len(piece) - end) > longest:
                raise _too_long(path, line, longest)
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            unfinished.append(error.object[: error.start].decode(encoding, "replace"))
        line += count_lines("".join(unfinished), newline)
        raise wrong_encoding(path, line, encoding) from None
    text, unfinished = "".join(unfinished), []
    if text:
        yield _block(text, line, 1.0)


def text_lines(
    path: Readable, encoding: str, newline: str = "", longest: int | None = None
) -> Iterator[tuple[int, str, float]]:
    """Each line's number and text, and the share of the file read so far."""
    for first, lines, share in line_blocks(path, encoding, newline, longest):
        yield from zip(count(first), lines, repeat(share))


def line_blocks(
    path: Readable, encoding: str, newline: str, longest: int | None
) -> Iterator[tuple[int, list[str], float]]:
    """The same for many lines at once, with the number of the first."""
    for block in text_blocks(path, encoding, newline, longest):
        lines = split_lines(block.text, newline)
        if longest and len(block.text) > longest and len(line := max(lines, key=len)) > longest:
            raise _too_long(path, block.first_line + lines.index(line), longest)
        yield block.first_line, lines, block.share


def split_lines(text: str, newline: str = "") -> list[str]:
    """Unlike `str.splitlines`, this does not end a line at a form feed or at U+2028."""
    if any(mark in text for mark in _OTHER_LINE_ENDS + "\r" * bool(newline)):
        return _LINE[newline].findall(text)
    return text.splitlines(keepends=True)


def count_lines(text: str, newline: str = "") -> int:
    has_returns = not newline and "\r" in text
    return text.count("\n") + (text.count("\r") - text.count("\r\n") if has_returns else 0)


def wrong_encoding(path: Readable, line: int, encoding: str) -> InputError:
    return InputError(
        f"{path}, row {line}: this is not {encoding} text. Name its encoding with --encoding or "
        "encoding=, such as cp1252 or utf-16. Save a spreadsheet as CSV first. Give a "
        "compressed file its suffix, such as .gz, or unpack it into the pipe."
    )


def _too_long(path: Readable, line: int, longest: int) -> InputError:
    return InputError(
        f"{path}, row {line}: this line has over {longest:,} characters. "
        "Put each row on a line of its own."
    )


def _block(text: str, first_line: int, share: float) -> Block:
    return Block(_BYTE_ORDER_MARK.sub("", text), first_line, share)
