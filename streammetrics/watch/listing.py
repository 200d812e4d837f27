"""What a folder holds now, and which of its files are logs."""

import os
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeAlias

SUFFIXES = ".jsonl", ".ndjson", ".json", ".log"

_LOG = re.compile(rf"[^.].*({'|'.join(map(re.escape, SUFFIXES))})(?![a-z])", re.IGNORECASE)
_NOT_TEXT = ".gz", ".bz2", ".xz", ".zst", ".lz4", ".zip", ".z", ".tmp", ".lock"


FileId: TypeAlias = tuple[int, int]  # device and inode, since a link may lead to another disk


class Entry(NamedTuple):
    """It compares equal from one listing to the next only if its file is unchanged."""

    name: str
    id: FileId
    size: int
    changed_at: int


Listing: TypeAlias = dict[FileId, Entry]


def list_folder(path: Path, ignored: Collection[str]) -> Listing:
    """With the least recently written first, as rotated files are."""
    found = []
    with suppress(FileNotFoundError), os.scandir(path) as files:
        for file in files:
            with suppress(OSError):
                if file.name not in ignored and file.is_file():
                    status, is_current = file.stat(), log_of(file.name) == file.name
                    entry = Entry(file.name, id_of(status), status.st_size, status.st_ctime_ns)
                    found.append((status.st_mtime_ns, is_current, entry))
    return {entry.id: entry for _, _, entry in sorted(found)}


def id_of(status: os.stat_result) -> FileId:
    return status.st_dev, status.st_ino


def is_log(name: str) -> bool:
    return bool(_LOG.match(name)) and not name.lower().endswith(_NOT_TEXT)


def log_of(name: str) -> str:
    """The name without what rotation adds."""
    return match[0] if (match := _LOG.match(name)) else name
