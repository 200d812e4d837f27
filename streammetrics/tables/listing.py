"""From what users name (files, folders, globs and pipes) to the files that hold their rows."""

import glob
import os
import re
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from streammetrics.core.envelope import MAGIC
from streammetrics.core.files import FilePath
from streammetrics.errors import InputError, LimitError
from streammetrics.tables.partitions import Partition, partition_of
from streammetrics.tables.table_logs import LOG_FOLDERS, refuse_logged_table
from streammetrics.tables.temporary import temporary_copy

STDIN = Path("-")
MOST_PATHS, DEEPEST = 500_000, 100  # for one folder or glob

# What writers leave beside their data. A shell's `*` names these too.
_MARKER = re.compile(
    r"_(SUCCESS|temporary|(common_)?metadata|(started|committed)_\w+)"
    r"|(\..*|[^=]*)\.crc|.*_\$folder\$"  # A folder `g=fw.crc` is a partition.
)
# In a folder, also hidden and unfinished files, and documents. `_id=7` is a partition.
_NO_DATA = re.compile(
    r"\..*|_[^=]*|~\$.*|(readme|license)(\.txt)?|thumbs\.db|desktop\.ini"
    r"|[^=]*\.(tmp|inprogress|_copying_|md|html?|png|jpe?g|svg|pdf)",
    re.IGNORECASE,
)
_OUTPUT_STARTS = MAGIC.lower(), b"<!doctype html", b"\x89png"


@dataclass(frozen=True)
class DataFile:
    """A file that can be read many times. It opens as `location`, and prints as `named`."""

    location: Path
    named: Path
    partition: Partition = ()

    def __fspath__(self) -> str:
        return str(self.location)

    def __str__(self) -> str:
        return "stdin" if self.named == STDIN else str(self.named)


def list_files(paths: Iterable[FilePath]) -> list[Path]:
    """The files and pipes that the paths stand for, in a fixed order. No pipe is read."""
    named = list(map(Path, paths))
    unmarked = [path for path in named if not _is_marker(path)]
    return [file for path in unmarked or named for file in _expanded(path)]


def is_pipe(path: Path) -> bool:
    """Open descriptors count as pipes, since another job could not open them."""
    return path in (STDIN, Path("/dev/stdin")) or path.parent == Path("/dev/fd") or path.is_fifo()


def storable(name: str) -> str:
    """A file's name or an argument as valid Unicode, whatever bytes the system passed."""
    return os.fsencode(name).decode(errors="replace")


def check_file(path: Path) -> Path:
    """For an input that must be one file or pipe."""
    if not is_pipe(path) and not stat.S_ISREG(path.stat().st_mode):
        raise InputError(f"{path} is not a regular file. Name a file or a pipe.")
    return path


@contextmanager
def data_files(paths: Iterable[Path]) -> Iterator[list[DataFile]]:
    """Pipes are copied to temporary files, since a table may have to be read more than once."""
    with ExitStack() as stack:
        yield [
            DataFile(stack.enter_context(_spooled(path)), path)
            if is_pipe(path)
            else DataFile(path.absolute(), path, partition_of(path.parent))
            for path in paths
        ]


@contextmanager
def _spooled(pipe: Path) -> Iterator[Path]:
    if pipe == STDIN and (sys.stdin is None or sys.stdin.isatty()):
        raise InputError("- stands for stdin, but nothing is piped in. Pipe a table, or name it.")
    with (
        nullcontext(sys.stdin.buffer) if pipe == STDIN else pipe.open("rb") as content,
        temporary_copy(content, pipe.name, "stdin" if pipe == STDIN else pipe) as copy,
    ):
        yield copy


def _expanded(path: Path) -> list[Path]:
    if is_pipe(path):
        return [path]
    if path.is_dir():
        refuse_logged_table(path.parent if path.name in LOG_FOLDERS else path)
        found = _listed(_walk(path, {}), path)
        problem = "holds no data files. Check the folder's name."
    elif os.path.lexists(path) or not re.search(r"[*?[]|^\w\w+:/", str(path)):
        if _is_output(check_file(path)):
            raise InputError(f"{path} is a saved state or a report, not a table. Leave it out.")
        return [path]
    elif re.match(r"\w\w+:/", str(path)):
        raise InputError(
            f"{path} is not on this machine. Pipe it in, or pass a pyarrow dataset to evaluate()."
        )
    else:
        found, problem = _matches(path), "matches no data files. Check the pattern."
    if not (files := list(filter(_holds_data, found))):
        raise InputError(f"{path} {problem}")
    return files


def _matches(pattern: Path) -> list[Path]:
    """What a wildcard matched is skipped as in a folder, but what was spelled out is not."""
    if "**" in pattern.parts:  # glob would go round a loop of links, even if nothing matches.
        last = max(index for index, part in enumerate(pattern.parts) if part == "**")
        _listed(_searched_folders(Path(*pattern.parts[: last + 1])), pattern)
    matches = _listed(_glob(str(pattern)), pattern)
    folders = dict.fromkeys(filter(Path.is_dir, matches))
    for folder in dict.fromkeys([*folders, *(path.parent for path in matches)]):
        refuse_logged_table(folder)
    found = (
        _walk(path, {}) if path in folders else [path]
        for path in matches
        if not any(_is_skipped(part) for part in path.parts if part not in pattern.parts)
    )
    return _listed(chain.from_iterable(found), pattern)


def _glob(pattern: str) -> Iterator[Path]:
    return map(Path, glob.iglob(pattern, recursive=True))  # noqa: PTH207


def _searched_folders(pattern: Path) -> Iterator[Path]:
    """The folders that a pattern which ends in `**` leads through."""
    entered: dict[Path, Path] = {}
    for folder in _glob(f"{pattern}/"):
        _enter(folder, entered)
        yield folder


def _walk(folder: Path, entered: dict[Path, Path]) -> Iterator[Path]:
    """The files and folders below this one."""
    _enter(folder, entered)
    if any((folder / log).is_dir() for log in LOG_FOLDERS):
        refuse_logged_table(folder)
    for path in folder.iterdir():
        if not _is_skipped(path.name):
            yield path
            if path.is_dir():
                yield from _walk(path, entered)


def _enter(folder: Path, entered: dict[Path, Path]) -> None:
    """`entered` has the name under which each real folder was first reached."""
    if len(folder.parts) > DEEPEST:
        raise LimitError(f"{folder} is nested over {DEEPEST} deep. Move its files further up.")
    if (first := entered.setdefault(folder.resolve(), folder)) != folder:
        raise InputError(
            f"{first} and {folder} are the same folder, whose rows would count twice. "
            "Remove the link, or name only the folders to read."
        )


def _listed(paths: Iterable[Path], source: Path) -> list[Path]:
    """In order, and each once, since `**` matches both a folder and what is in it."""
    found: set[Path] = set()
    for path in paths:
        found.add(path)
        if len(found) > MOST_PATHS:
            raise LimitError(
                f"{source} leads to over {MOST_PATHS:,} files and folders. Score it in parts, "
                "and merge the results."
            )
    return sorted(found)


def _is_marker(path: Path) -> bool:
    return bool(_MARKER.fullmatch(path.name)) or (path.suffix == ".crc" and not path.is_dir())


def _is_skipped(name: str) -> bool:
    return bool(_MARKER.fullmatch(name) or _NO_DATA.fullmatch(name))


def _holds_data(path: Path) -> bool:
    """Spark writes empty text files for empty partitions, but an empty Parquet file is cut."""
    has_content = path.stat().st_size > 0 or path.suffix == ".parquet"
    return has_content and path.is_file() and not (_is_marker(path) or _is_output(path))


def _is_output(path: Path) -> bool:
    with path.open("rb", buffering=0) as file:
        return file.read(16).lower().startswith(_OUTPUT_STARTS)
