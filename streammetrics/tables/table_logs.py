"""Folders whose log says which files are live. The others hold old or uncommitted rows."""

from collections.abc import Iterable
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


def warn_of_logged_tables(files: Iterable[Path], findings: Findings, how_to_allow: str) -> None:
    """Files that are named one by one may be the live ones, or all that a shell's `*` found."""
    for folder in {_table_root(path.parent) for path in files}:
        if problem := _logged_table(folder):
            findings.warn("table log", f"{problem} If these are the live files, {how_to_allow}.")


def _table_root(folder: Path) -> Path:
    """The folder above any partitions."""
    folder = folder.absolute()
    while "=" in folder.name:
        folder = folder.parent
    return folder


def _logged_table(folder: Path) -> str | None:
    root = _table_root(folder)  # Iceberg keeps its partitions in `data`.
    for table in {folder.absolute(), root, root.parent if root.name == "data" else root}:
        for log, (kind, entries) in LOG_FOLDERS.items():
            if (table / log).is_dir() and any((table / log).glob(entries)):
                return (
                    f"{table} is {kind}, whose log says which files are live. The others would "
                    "count old or uncommitted rows."
                )
    return None
