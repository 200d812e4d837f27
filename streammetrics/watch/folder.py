"""Which files of a folder are followed, through renames, copies, truncation and deletion."""

import contextlib
import os
import re
import resource
from collections.abc import Collection
from pathlib import Path

import msgspec

from streammetrics.watch.log_file import (
    HEAD,
    LogFile,
    Position,
    at_end,
    continues,
    seconds_since_written,
    was_read_within,
)
from streammetrics.watch.tally import Tally

SUFFIXES = ".jsonl", ".ndjson", ".json", ".log"

_LOG = re.compile(rf"[^.].*({'|'.join(map(re.escape, SUFFIXES))})(?![a-z])", re.IGNORECASE)
_NOT_TEXT = ".gz", ".bz2", ".xz", ".zst", ".lz4", ".zip", ".z", ".tmp", ".lock"
_MOST_FILES, _MOST_GONE = 10_000, 100
_SPARE_DESCRIPTORS = 100  # for the checkpoint, scrapes and imports
_LINGER = 5  # seconds that a deleted file stays open after its last line, for its writer
_SETTLED = 60  # seconds without a line, after which a rotated file is taken to be complete


class Positions(msgspec.Struct):
    followed: list[Position] = []
    gone: list[Position] = []  # A copy of one of these may yet turn up.
    found: int = 0


class Folder:
    """A file is known by its inode while it is open, and otherwise by its content."""

    def __init__(
        self, path: Path, ignored: Collection[Path], positions: Positions, tally: Tally
    ) -> None:
        self._path, self._tally = path, tally
        self._ignored = {each.name for each in ignored if each.resolve().parent == path.resolve()}
        self._files: dict[int, LogFile] = {}
        self._unopened, self._gone = list(positions.followed), list(positions.gone)
        self._found, self._unreadable = positions.found, set[str]()
        self._has_scanned, self._most_files = False, _room_for_files()

    @property
    def files(self) -> list[LogFile]:
        return list(self._files.values())

    @property
    def positions(self) -> Positions:
        followed = [file.position for file in self.files] + self._unopened
        return Positions(followed, self._gone, self._found)

    def scan(self) -> None:
        names = self._names()
        self._reopen(names)
        # Copies are told before truncation is, or one made in between would pass for a new file.
        strangers = self._strangers(names, names)
        truncated = [file for file in self.files if not continues(file.descriptor, file.position)]
        for file in truncated:
            self._drop_truncated(file)
        for inode, file in list(self._files.items()):
            self._review(file, names.get(inode))
        strangers |= self._strangers(names, {file.position.inode for file in truncated})
        for inode, name in strangers.items():
            self._follow(name, inode, names)
        if self._has_scanned:  # One listing can miss a file that is being renamed.
            self._give_up_unopened()
        self._has_scanned = True

    def close(self) -> None:
        while self._files:
            os.close(self._files.popitem()[1].descriptor)

    def _names(self) -> dict[int, str]:
        """By inode, with the least recently written first, as rotated files are."""
        found = []
        with contextlib.suppress(FileNotFoundError), os.scandir(self._path) as entries:
            for entry in entries:
                with contextlib.suppress(OSError):
                    if entry.name not in self._ignored and entry.is_file():
                        status = entry.stat()
                        is_current = _log_of(entry.name) == entry.name
                        found.append((status.st_mtime_ns, is_current, entry.name, status.st_ino))
        return {inode: name for *_, name, inode in sorted(found)}

    def _open(self, name: str, inode: int) -> int | None:
        if len(self._files) >= self._most_files:
            reason = f"{len(self._files):,} files are open. Remove old logs, or raise ulimit -n"
            self._report_unreadable(name, reason)
            return None
        try:
            descriptor = os.open(self._path / name, os.O_RDONLY)
        except FileNotFoundError:
            return None
        except OSError as error:
            self._report_unreadable(name, error.strerror)
            return None
        if os.fstat(descriptor).st_ino == inode:
            return descriptor
        os.close(descriptor)  # It was rotated just now, and the next scan finds it.
        return None

    def _report_unreadable(self, name: str, reason: str | None) -> None:
        if name not in self._unreadable:
            self._unreadable.add(name)
            self._tally.possible_loss(_storable(name), f"cannot be read: {reason}.")

    def _reopen(self, names: dict[int, str]) -> None:
        for position in [each for each in self._unopened if each.inode in names]:
            if (descriptor := self._open(names[position.inode], position.inode)) is not None:
                self._unopened.remove(position)
                self._files[position.inode] = LogFile(descriptor, position)

    def _give_up_unopened(self) -> None:
        for position in self._unopened:
            if not position.is_finished:
                reason = "was deleted, compressed or replaced while watch was not running."
                self._tally.possible_loss(position.name, reason)
            self._remember(position)
        self._unopened = []

    def _strangers(self, names: dict[int, str], among: Collection[int]) -> dict[int, str]:
        """The logs that are not followed yet, and have something of their own to read."""
        return {
            inode: name
            for inode, name in names.items()
            if inode in among and inode not in self._files
            if _is_log(name) and not self._is_copy(name, inode)
        }

    def _is_copy(self, name: str, inode: int) -> bool:
        """Also if it is empty or cannot be opened: either way, there is nothing to read yet."""
        if (descriptor := self._open(name, inode)) is None:
            return True
        whole = at_end(descriptor)
        os.close(descriptor)
        return not whole.offset or any(continues(file.descriptor, whole) for file in self.files)

    def _review(self, file: LogFile, name: str | None) -> None:
        position = file.position
        if name is not None:
            position.name = _storable(name)
            is_settled = position.name != position.log and not file.unread
            position.is_finished = is_settled and seconds_since_written(file.descriptor) > _SETTLED
        else:
            position.is_finished = not file.unread
            if file.quiet_for > _LINGER and not file.has_more:
                if file.unread:
                    self._tally.possible_loss(position.name, "was removed in the middle of a line.")
                self._drop(file)
                self._remember(position)

    def _drop_truncated(self, file: LogFile) -> None:
        if not file.position.is_finished:
            self._tally.possible_loss(file.position.name, "was truncated or replaced.")
        self._drop(file)
        self._remember(file.position)

    def _follow(self, name: str, inode: int, listed: Collection[int]) -> None:
        if (descriptor := self._open(name, inode)) is None:
            return
        unlisted = [file.position for own, file in self._files.items() if own not in listed]
        earlier = [*unlisted, *self._unopened, *self._gone]
        if continued := [each for each in earlier if each.offset and continues(descriptor, each)]:
            position = max(continued, key=lambda each: each.offset)
            self._forget(position)
        else:
            was_read = any(was_read_within(descriptor, each) for each in earlier)
            position = at_end(descriptor) if was_read else Position()
            if was_read and position.offset < HEAD:  # too short to tell from a new file
                os.close(descriptor)
                return
            self._found += 1
            position.serial, position.log = self._found, _storable(_log_of(name))
        position.name, position.inode, position.is_finished = _storable(name), inode, False
        self._files[inode] = LogFile(descriptor, position)

    def _drop(self, file: LogFile) -> None:
        os.close(self._files.pop(file.position.inode).descriptor)

    def _remember(self, position: Position) -> None:
        self._gone = [*self._gone, position][-_MOST_GONE:]

    def _forget(self, position: Position) -> None:
        for file in self.files:
            if file.position is position:
                self._drop(file)
        self._unopened = [each for each in self._unopened if each is not position]
        self._gone = [each for each in self._gone if each is not position]


def raise_open_file_limit() -> None:
    """The usual soft limit of 1,024 is soon reached by workers that restart."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, _capped(hard)), hard))


def _room_for_files() -> int:
    limit = _capped(resource.getrlimit(resource.RLIMIT_NOFILE)[0])
    return max(limit - _SPARE_DESCRIPTORS, limit // 4)


def _capped(limit: int) -> int:
    enough = _MOST_FILES + _SPARE_DESCRIPTORS
    return enough if limit == resource.RLIM_INFINITY else min(limit, enough)


def _is_log(name: str) -> bool:
    return bool(_LOG.match(name)) and not name.lower().endswith(_NOT_TEXT)


def _log_of(name: str) -> str:
    return match[0] if (match := _LOG.match(name)) else name


def _storable(name: str) -> str:
    return os.fsencode(name).decode(errors="replace")
