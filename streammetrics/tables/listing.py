"""From what users name (files, folders, globs and pipes) to the files that hold their rows."""

import glob
import os
import re
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from streammetrics.core.envelope import MAGIC
from streammetrics.core.files import FilePath
from streammetrics.errors import InputError
from streammetrics.tables.partitions import Partition, partition_of
from streammetrics.tables.table_logs import LOG_FOLDERS, refuse_logged_table

STDIN = Path("-")

# What writers leave beside their data. A shell's `*` names these too.
_MARKER = re.compile(
    r"_(SUCCESS|temporary|(common_)?metadata|(started|committed)_\w+)|.*(\.crc|_\$folder\$)"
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
    unmarked = [path for path in named if not _MARKER.fullmatch(path.name)]
    return [file for path in unmarked or named for file in _expanded(path)]


def is_pipe(path: Path) -> bool:
    """Open descriptors count as pipes, since another job could not open them."""
    return path in (STDIN, Path("/dev/stdin")) or path.parent == Path("/dev/fd") or path.is_fifo()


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
            else DataFile(path, path, partition_of(path.parent))
            for path in paths
        ]


@contextmanager
def _spooled(pipe: Path) -> Iterator[Path]:
    if pipe == STDIN and (sys.stdin is None or sys.stdin.isatty()):
        raise InputError("- stands for stdin, but nothing is piped in. Pipe a table, or name it.")
    with tempfile.TemporaryDirectory(prefix="streammetrics-") as folder:
        copy = Path(folder, pipe.name)
        with (
            nullcontext(sys.stdin.buffer) if pipe == STDIN else pipe.open("rb") as content,
            copy.open("wb") as target,
        ):
            shutil.copyfileobj(content, target, 2**20)
        yield copy


def _expanded(path: Path) -> list[Path]:
    if is_pipe(path):
        return [path]
    if path.is_dir():
        refuse_logged_table(path.parent if path.name in LOG_FOLDERS else path)
        found, problem = list(_walk(path, ())), "holds no data files. Check the folder's name."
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
    if not found:
        raise InputError(f"{path} {problem}")
    return found


def _matches(pattern: Path) -> list[Path]:
    """What a wildcard matched is skipped as in a folder, but what was spelled out is not."""
    found: list[Path] = []
    for path in sorted(map(Path, glob.glob(str(pattern), recursive=True))):  # noqa: PTH207
        for folder in (path, path.parent) if path.is_dir() else (path.parent,):
            refuse_logged_table(folder)
        if not any(_is_skipped(part) for part in path.parts if part not in pattern.parts):
            found += _walk(path, ()) if path.is_dir() else filter(_holds_data, [path])
    return list(dict.fromkeys(found))  # `**` matches both a folder and what is in it.


def _walk(folder: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    if (real := folder.resolve()) in above:
        raise InputError(f"{folder} links to a folder above it. Remove the link.")
    paths = sorted(folder.iterdir())
    if any(path.name in LOG_FOLDERS for path in paths):
        refuse_logged_table(folder)
    for path in paths:
        if _is_skipped(path.name):
            continue
        if path.is_dir():
            yield from _walk(path, (*above, real))
        elif _holds_data(path):
            yield path


def _is_skipped(name: str) -> bool:
    return bool(_MARKER.fullmatch(name) or _NO_DATA.fullmatch(name))


def _holds_data(path: Path) -> bool:
    """Spark writes empty text files for empty partitions, but an empty Parquet file is cut."""
    has_content = path.stat().st_size > 0 or path.suffix == ".parquet"
    return has_content and path.is_file() and not _is_output(path)


def _is_output(path: Path) -> bool:
    with path.open("rb", buffering=0) as file:
        return file.read(16).lower().startswith(_OUTPUT_STARTS)
