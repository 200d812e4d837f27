"""One log file, read from where it was left."""

import json
import os
import time

import msgspec

from streammetrics.states.stored import Count
from streammetrics.watch.listing import id_of

LONGEST_LINE = 2**20
BEFORE_ALL = -(2**62)
HEAD, _TAIL = 1024, 256  # bytes by which a file is recognized
_SHORT_LINE = 32  # bytes


class Position(msgspec.Struct):
    """How far a file was read. Its first bytes and those before `offset` tell it from others."""

    serial: int = 0  # Files are numbered as they are found.
    log: str = ""  # the name without what rotation adds
    name: str = ""
    inode: int = 0  # without the device, whose number may change with a restart
    offset: Count = 0
    line: int = 1
    head: bytes = b""
    tail: bytes = b""
    is_in_long_line: bool = False
    is_finished: bool = False  # If so, nothing is lost should it vanish.
    frontier: int = BEFORE_ALL  # about the time that its lines have reached
    last_time: int = BEFORE_ALL  # of the last line that was not far ahead
    far_ahead: int = 0  # lines since that one


class LogFile:
    """It stays open, so that it can be read to its end after a rename or a deletion."""

    def __init__(self, descriptor: int, position: Position) -> None:
        self.descriptor, self.position, self.id = descriptor, position, id_of(os.fstat(descriptor))
        self.has_more, self._grew_at = True, time.monotonic()

    @property
    def quiet_for(self) -> float:
        return time.monotonic() - self._grew_at

    @property
    def unread(self) -> int:
        return max(os.fstat(self.descriptor).st_size - self.position.offset, 0)

    def read(self, about: int) -> list[bytes]:
        """About so many whole lines. A line that is too long is given once, cut short."""
        position = self.position
        wanted = min(about * max(position.offset // position.line, _SHORT_LINE), LONGEST_LINE + 1)
        while len(data := self._next(wanted)) == wanted <= LONGEST_LINE and b"\n" not in data:
            wanted = min(2 * wanted, LONGEST_LINE + 1)
        self.has_more = len(data) == wanted
        if holes := len(data) - len(data.lstrip(b"\0")):  # left by a writer that does not append
            return self._skip(data[:holes])
        if position.is_in_long_line and data:
            rest, newline, _ = data.partition(b"\n")
            position.is_in_long_line = not newline
            return self._skip(rest + newline)
        *lines, last = data.split(b"\n")
        if len(last) == wanted:
            position.is_in_long_line = True
        elif self.has_more or not _is_whole(last):
            data, last = data[: len(data) - len(last)], b""
        self._pass(data, len(lines))
        return [*lines, last] if last else lines

    def _next(self, size: int) -> bytes:
        """One read both checks and continues, so that no truncation can come between the two."""
        tail = self.position.tail
        data = os.pread(self.descriptor, len(tail) + size, self.position.offset - len(tail))
        return data[len(tail) :] if data.startswith(tail) else b""

    def _skip(self, data: bytes) -> list[bytes]:
        self._pass(data, data.count(b"\n"))
        self.has_more = True
        return []

    def _pass(self, data: bytes, line_ends: int) -> None:
        if data:
            position, self._grew_at = self.position, time.monotonic()
            position.head += data[: HEAD - len(position.head)]
            position.tail = (position.tail + data[-_TAIL:])[-_TAIL:]
            position.offset += len(data)
            position.line += line_ends


def continues(descriptor: int, position: Position) -> bool:
    """Whether a file holds what was read up to a position."""
    head, tail = position.head, position.tail
    return (
        os.pread(descriptor, len(head), 0) == head
        and os.pread(descriptor, len(tail), position.offset - len(tail)) == tail
    )


def was_read_within(descriptor: int, position: Position) -> bool:
    """Whether a file is only a first part of what was read up to a position."""
    is_shorter = os.fstat(descriptor).st_size < position.offset
    return is_shorter and position.head.startswith(os.pread(descriptor, HEAD, 0))


def at_end(descriptor: int) -> Position:
    """The position that reading all of a file would give, but for its line number."""
    size = os.fstat(descriptor).st_size
    head, tail = os.pread(descriptor, min(size, HEAD), 0), min(size, _TAIL)
    return Position(offset=size, head=head, tail=os.pread(descriptor, tail, size - tail))


def seconds_since_written(descriptor: int) -> float:
    return time.time() - os.fstat(descriptor).st_mtime


def _is_whole(line: bytes) -> bool:
    """An object that is closed needs no newline to be complete."""
    try:
        return line.rstrip().endswith(b"}") and isinstance(json.loads(line), dict)
    except (ValueError, RecursionError):
        return False
