"""Which files of a folder are followed, through renames, copies, truncation and deletion."""

import os
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import msgspec

from streammetrics.tables.listing import storable
from streammetrics.watch.listing import Entry, FileId, Listing, id_of, is_log, list_folder, log_of
from streammetrics.watch.log_file import (
    HEAD,
    LogFile,
    Position,
    at_end,
    continues,
    seconds_since_written,
    was_read_within,
)
from streammetrics.watch.open_files import room_for_files
from streammetrics.watch.tally import Tally

_MOST_GONE = 100
_LINGER = 5  # seconds that a deleted file stays open after its last line, for its writer
_SETTLED = 60  # seconds without a line, after which a rotated file is taken to be complete


class Positions(msgspec.Struct):
    followed: list[Position] = []
    gone: list[Position] = []  # A copy of one of these may yet turn up.
    found: int = 0


class _Copy(NamedTuple):
    """A file with nothing in it but the start of a followed one."""

    entry: Entry
    end: Position
    original: FileId


class Folder:
    """A file is known by its device and inode while it is open, and otherwise by its content."""

    def __init__(
        self, path: Path, ignored: Collection[Path], positions: Positions, tally: Tally
    ) -> None:
        self._path, self._tally = path, tally
        self._ignored = {each.name for each in ignored if each.resolve().parent == path.resolve()}
        self._files: dict[FileId, LogFile] = {}
        self._copies: dict[FileId, _Copy] = {}
        self._unopened, self._gone = list(positions.followed), list(positions.gone)
        self._found, self._unreadable = positions.found, set[str]()
        self._checked: Listing = {}
        self._has_scanned, self._most_files = False, room_for_files()

    @property
    def files(self) -> list[LogFile]:
        return list(self._files.values())

    @property
    def positions(self) -> Positions:
        followed = [file.position for file in self.files] + self._unopened
        return Positions(followed, self._gone, self._found)

    def scan(self) -> list[LogFile]:
        """Returns the files that may have new lines."""
        listing = list_folder(self._path, self._ignored)
        self._reopen(listing)
        self._copies = {i: copy for i, copy in self._copies.items() if copy.entry == listing.get(i)}
        # Look for new logs first. Otherwise a log that is copied and truncated between the two
        # checks would seem intact, and its copy would be read again from the start.
        new = self._new_logs(listing)
        touched = [file for file in self.files if not self._is_as_before(file, listing)]
        truncated = [file for file in touched if not continues(file.descriptor, file.position)]
        self._checked = {id: listing[id] for id in self._files if id in listing}
        for file in truncated:
            self._drop_truncated(file)
        for file in self.files:
            self._review(file, listing.get(file.id))
        rewritten = {file.id for file in truncated}
        new |= self._new_logs({i: entry for i, entry in listing.items() if i in rewritten})
        for entry in new.values():
            self._follow(entry, listing)
        if self._has_scanned:  # One listing can miss a file that is being renamed.
            self._give_up_unopened()
        self._has_scanned = True
        return [file for file in touched if self._files.get(file.id) is file]

    def close(self) -> None:
        while self._files:
            os.close(self._files.popitem()[1].descriptor)

    def _is_as_before(self, file: LogFile, listing: Listing) -> bool:
        """Whether it is read to its end, and has not changed since it was last checked."""
        entry = listing.get(file.id)
        is_read = entry is not None and entry.size == file.position.offset
        return is_read and entry == self._checked.get(file.id)

    def _open(self, entry: Entry) -> int | None:
        name = entry.name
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
        if id_of(os.fstat(descriptor)) == entry.id:
            return descriptor
        os.close(descriptor)  # It was rotated just now, and the next scan finds it.
        return None

    def _report_unreadable(self, name: str, reason: str | None) -> None:
        if name not in self._unreadable:
            self._unreadable.add(name)
            self._tally.possible_loss(storable(name), f"cannot be read: {reason}.")

    def _reopen(self, listing: Listing) -> None:
        by_inode = defaultdict(list)
        for entry in listing.values() if self._unopened else ():
            by_inode[entry.id[1]].append(entry)
        for position in list(self._unopened):
            entries = [each for each in by_inode[position.inode] if each.id not in self._files]
            # Where two disks have that inode, `_follow` tells the files apart by their content.
            if len(entries) == 1 and (descriptor := self._open(entries[0])) is not None:
                self._unopened.remove(position)
                self._files[entries[0].id] = LogFile(descriptor, position)

    def _give_up_unopened(self) -> None:
        for position in self._unopened:
            if not position.is_finished:
                reason = "was deleted, compressed or replaced while watch was not running."
                self._tally.possible_loss(position.name, reason)
            self._remember(position)
        self._unopened = []

    def _new_logs(self, listing: Listing) -> Listing:
        """Those that are not followed yet, and have something of their own to read."""
        return {
            id: entry
            for id, entry in listing.items()
            if id not in self._files and is_log(entry.name) and self._has_own_lines(entry)
        }

    def _has_own_lines(self, entry: Entry) -> bool:
        """Not if it is empty, cannot be opened, or is a copy of a file that is followed."""
        if not entry.size or self._is_known_copy(entry):
            return False
        if (descriptor := self._open(entry)) is None:
            return False
        end = at_end(descriptor)
        os.close(descriptor)
        for file in self._files.values():
            if continues(file.descriptor, end):
                self._copies[entry.id] = _Copy(entry, end, file.id)
                return False
        return end.offset > 0

    def _is_known_copy(self, entry: Entry) -> bool:
        if (copy := self._copies.get(entry.id)) is None or copy.original not in self._files:
            return False
        return continues(self._files[copy.original].descriptor, copy.end)

    def _review(self, file: LogFile, entry: Entry | None) -> None:
        position = file.position
        if entry is not None:
            position.name = storable(entry.name)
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

    def _follow(self, entry: Entry, listed: Collection[FileId]) -> None:
        if (descriptor := self._open(entry)) is None:
            return
        name, (_, inode) = entry.name, entry.id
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
            position.serial, position.log = self._found, storable(log_of(name))
        position.name, position.inode, position.is_finished = storable(name), inode, False
        self._files[entry.id] = LogFile(descriptor, position)

    def _drop(self, file: LogFile) -> None:
        os.close(self._files.pop(file.id).descriptor)

    def _remember(self, position: Position) -> None:
        self._gone = [*self._gone, position][-_MOST_GONE:]

    def _forget(self, position: Position) -> None:
        for file in self.files:
            if file.position is position:
                self._drop(file)
        self._unopened = [each for each in self._unopened if each is not position]
        self._gone = [each for each in self._gone if each is not position]
