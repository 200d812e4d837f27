"""DuckDB, for joins and for users' queries."""

import os
import tempfile
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir, closing, contextmanager
from pathlib import Path
from typing import Any

from streammetrics.errors import InputError, LimitError, SettingError
from streammetrics.extras import import_extra
from streammetrics.tables.streams import BATCH_ROWS, Wanted, narrowed_relation

LONGEST_QUERY = 1_000_000  # characters

_MOST_THREADS = 4  # Each needs its own share of the memory limit.
_JOIN_SETTINGS = {
    "memory_limit": "700MB",
    "threads": min(os.cpu_count() or 1, _MOST_THREADS),
    "preserve_insertion_order": False,
}


@contextmanager
def database(**settings: Any) -> Iterator[tuple[Any, Path]]:
    """A connection that downloads nothing, and the temporary folder into which it spills."""
    duckdb = import_extra("duckdb", "sql")
    with tempfile.TemporaryDirectory(prefix="streammetrics-") as folder:
        settings |= {"autoinstall_known_extensions": False, "python_enable_replacements": False}
        settings["temp_directory"] = str(Path(folder, "spilled").absolute())
        try:
            with closing(duckdb.connect(config=settings)) as connection:
                connection.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
                yield connection, Path(folder).absolute()
        except RuntimeError as error:  # DuckDB's form of Ctrl-C
            if isinstance(
                cause := error.__cause__ or error.__context__, KeyboardInterrupt | SystemExit
            ):
                raise cause from None
            raise


@contextmanager
def database_for_joins() -> Iterator[tuple[Any, Path]]:
    duckdb = import_extra("duckdb", "sql")
    try:
        with database(**_JOIN_SETTINGS) as opened:
            yield opened
    except (duckdb.IOException, duckdb.OutOfMemoryException, OSError) as error:
        raise LimitError(
            f"The join ran out of room: {str(error).splitlines()[0].rstrip('.')}. It keeps the "
            "named columns under TMPDIR. Point that to a disk with more space."
        ) from None


@contextmanager
def query_result(query: str, wanted: Wanted, folder: Path) -> Iterator[Iterator[Any]]:
    """The wanted columns of a user's query, in batches. Its relative paths start from `folder`."""
    if len(query) > LONGEST_QUERY:
        raise LimitError(f"--sql cannot have over {LONGEST_QUERY:,} characters. Use a view.")
    with database() as (connection, _), closing(_batches(connection, query, wanted, folder)) as own:
        yield own


def _batches(
    connection: Any, query: str, wanted: Wanted, folder: Path
) -> Generator[Any, None, None]:
    duckdb, pyarrow = import_extra("duckdb", "sql"), import_extra("pyarrow", "sql")
    try:
        with chdir(folder):  # DuckDB opens files as it goes.
            if (relation := connection.sql(query) if query.strip() else None) is None:
                raise SettingError("--sql gives no table. End it with a SELECT.")
            yield from batches_of(connection, narrowed_relation(relation, wanted), BATCH_ROWS)
    except (duckdb.Error, pyarrow.ArrowException, OSError) as error:
        raise InputError(f"--sql failed. {error}") from None


def batches_of(connection: Any, relation: Any, rows: int) -> Iterator[Any]:
    """DuckDB's Arrow reader ignores Ctrl-C until it has a batch, so another thread waits for it."""
    with ThreadPoolExecutor(1) as thread:
        try:
            reader = thread.submit(relation.to_arrow_reader, rows).result()
            while (batch := thread.submit(next, reader, None).result()) is not None:
                yield batch
        except BaseException:
            connection.interrupt()
            raise


def place_in_result(row: int | None) -> str:
    return "the result of --sql, " + ("" if row is None else f"row {row + 1}, ")
