"""Folders whose log says which files are live. The others hold old or uncommitted rows."""

import glob
import os
from collections.abc import Sequence
from pathlib import Path

from streammetrics.errors import InputError
from streammetrics.tables.findings import Findings

# Each kind of table, by its log's folder and what that must hold.
LOG_FOLDERS = {
    "_delta_log": ("a Delta table", "*"),
    ".hoodie": ("a Hudi table", "*"),
    "_spark_metadata": ("the output of a Spark stream", "*"),
    "metadata": ("an Iceberg table", "*.metadata.json*"),
}


def refuse_logged_table(folder: Path) -> None:
    if problem := _logged_table(folder):
        raise InputError(
            f"{problem} Read it with its own library, and pass that query or dataset to "
            "evaluate(), or export it."
        )


def warn_of_logged_tables(files: Sequence[Path], findings: Findings, how_to_allow: str) -> None:
    """Files that are named one by one may be the live ones, or all that a shell's `*` found."""
    for folder in sorted({path.parent for path in files}) if len(files) > 1 else ():
        if problem := _logged_table(folder):
            findings.warn("table log", f"{problem} If these are the live files, {how_to_allow}.")
            return


def _logged_table(folder: Path) -> str | None:
    """Writers may put any folders, such as hashed ones, between a table and its files."""
    folder = Path(os.path.abspath(folder))  # noqa: PTH100
    for table in (folder, *folder.parents):
        below = folder.relative_to(table).parts
        for log, (kind, entries) in LOG_FOLDERS.items():
            if _may_hold(log, below) and any(glob.iglob(entries, root_dir=table / log)):  # noqa: PTH207
                return (
                    f"{table} is {kind}, whose log says which files are live. The others would "
                    "count old or uncommitted rows."
                )
    return None


def _may_hold(log: str, below: tuple[str, ...]) -> bool:
    """Whether a table with this log keeps files in such a subfolder."""
    if log == "_spark_metadata" or (log == "metadata" and below[:1] != ("data",)):
        return all("=" in name for name in below)
    if log == "_delta_log":  # Its random prefixes have 2 characters, unless that was changed.
        return all("=" in name or len(name) <= 4 or name == "_change_data" for name in below)
    return True
