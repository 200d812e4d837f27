"""Writing a state file so that a crash leaves the old one or the new one."""

import contextlib
import glob
import os
import stat
from pathlib import Path
from typing import TypeAlias

FilePath: TypeAlias = str | os.PathLike[str]


def write_atomically(path: FilePath, data: bytes) -> None:
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise OSError(f"{target} is not a regular file, so a state cannot replace it.")
    try:
        try:
            _write_by_way_of_a_draft(target, data)
        except FileNotFoundError:  # Another process may have called `remove_drafts` just then.
            _write_by_way_of_a_draft(target, data)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


def remove_drafts(path: FilePath) -> None:
    """Delete what was left beside a file when writing it was cut short by a kill."""
    target = Path(path).resolve()
    with contextlib.suppress(OSError):
        for draft in target.parent.glob(
            glob.escape(_draft_prefix(target)) + "[0-9a-f]" * 12 + ".tmp"
        ):
            draft.unlink(missing_ok=True)


def _draft_prefix(target: Path) -> str:
    return f".{target.name[:100]}."


def _write_by_way_of_a_draft(target: Path, data: bytes) -> None:
    draft = target.with_name(f"{_draft_prefix(target)}{os.urandom(6).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            with contextlib.suppress(FileNotFoundError):
                draft.chmod(stat.S_IMODE(target.stat().st_mode))
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
    _sync_folder(target.parent)


def _sync_folder(folder: Path) -> None:
    """Until then, a power cut may undo the rename. Windows and some mounts cannot do it."""
    with contextlib.suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
