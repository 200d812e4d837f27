"""The SQLite file. docs/state-format.md describes its tables.

Each reading or change is one transaction on a connection of its own, so threads and forks need no
care. The journal is SQLite's default one, which leaves a single file whenever nobody is writing.
"""

import hashlib
import json
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import astuple
from pathlib import Path
from typing import Any, Literal, NamedTuple

from streammetrics.core import envelope
from streammetrics.errors import LimitError, SettingError, StateError
from streammetrics.history.layout import Layout, position_of
from streammetrics.states.stored import parse, require
from streammetrics.values.scalars import quote

VERSION = 1
LONGEST_WAIT = 600  # seconds, for other processes
EARLIEST, LATEST = -(2**63), 2**63 - 1

_APPLICATION_ID = int.from_bytes(b"smHi")
_WAIT = 5  # seconds at a time, since SQLite does not notice Ctrl-C meanwhile
_INDEXES = "by_position", "by_position_again"
_IS_TOTAL = "(keys = '[]')"  # A period's total spares most questions the merging of its groups.
_SCHEMA = f"""
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {VERSION};
CREATE TABLE layout (every TEXT NOT NULL, tz TEXT NOT NULL, keys TEXT NOT NULL);
CREATE TABLE entries (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, template BLOB NOT NULL);
CREATE TABLE states (
    id INTEGER PRIMARY KEY, entry INTEGER NOT NULL, position INTEGER NOT NULL, period TEXT NOT NULL,
    keys TEXT NOT NULL, rows INTEGER NOT NULL, digest BLOB NOT NULL, state BLOB NOT NULL
);
CREATE INDEX by_position ON states (position, period, keys, entry);
CREATE INDEX by_position_again ON states (position, entry, period, keys);
CREATE INDEX by_entry ON states (entry, position, period, keys, rows, digest)
"""


class Place(NamedTuple):
    """Where one state belongs."""

    id: int
    entry: int
    position: int
    period: str
    keys: str  # their values as a JSON list, which is empty for the period's total


class Entry(NamedTuple):
    name: str
    first: str | None  # of its periods
    last: str | None
    states: int
    rows: int


class Database:
    """An open transaction. Without a `layout`, nothing has been stored yet."""

    def __init__(self, path: Path, connection: sqlite3.Connection) -> None:
        self.path, self._run = path, connection.execute
        self.layout = self._read_layout() if path.stat().st_size else None

    def require_layout(self, layout: Layout) -> None:
        if self.layout and not self.layout.is_like(layout):
            raise SettingError(
                f"{self.path} keeps {self.layout}, but this has {layout}. Give the same every, tz "
                "and keys (--every, --tz, --by), or name another file."
            )

    def names(self) -> dict[int, str]:
        """By the entries' ids, in the order in which they were stored."""
        names = dict(self._run("SELECT id, name FROM entries ORDER BY id")) if self.layout else {}
        if len({own for own in names.values() if isinstance(own, str)}) < len(names):
            raise damaged(self.path, "its entries' names are not distinct texts")
        return names

    def name_of(self, entry: int) -> str:
        match self._run("SELECT name FROM entries WHERE id = ?", [entry]).fetchone():
            case (str(name),):
                return name
        raise damaged(self.path, "a state has no entry")

    def entry(self, name: str) -> Entry | None:
        if (number := self._id_of(name)) is None:
            return None
        query = f"SELECT period, rows FROM states WHERE entry = ? AND {self._is_group}"
        query += " ORDER BY position"
        states = parse(self._run(query, [number]).fetchall(), list[tuple[str, int]])
        first, last = (states[at][0] if states else None for at in (0, -1))
        return Entry(name, first, last, len(states), sum(rows for _, rows in states))

    def template(self, entry: int) -> envelope.Contents:
        """The entry's accumulator without its rows, and its metadata."""
        with self.naming(entry):
            return self._unsealed("SELECT template FROM entries WHERE id = ?", entry)

    def digests(self, entry: int) -> list[Any]:
        query = "SELECT digest FROM states WHERE entry = ? ORDER BY position, period, keys"
        return self._run(query, [entry]).fetchall()

    def span(self) -> list[str]:
        query = "SELECT period FROM states ORDER BY position {} LIMIT 1"
        return [period for way in ("ASC", "DESC") for (period,) in self._run(query.format(way))]

    def places(self, start: int = EARLIEST, stop: int = LATEST, *, of_totals: bool) -> list[Place]:
        """No checksum covers an index, so the two must agree, or states might go missing."""
        query = (
            "SELECT id, entry, position, period, keys FROM states INDEXED BY {} "
            f"WHERE position >= ? AND position < ? AND {_IS_TOTAL} = {of_totals}"
        )
        found, again = (self._run(query.format(own), [start, stop]).fetchall() for own in _INDEXES)
        if Counter(found) != Counter(again):
            raise damaged(self.path, "its lists of states disagree")
        return list(map(Place._make, found))

    def data_at(self, place: Place) -> object:
        """A state repeats its place, so that its checksum covers that too."""
        stored = self._unsealed("SELECT state FROM states WHERE id = ?", place.id).document
        *own_place, data = parse(stored, tuple[int, str, str, Any])
        require(own_place == list(place[2:]), "it belongs to another period or group")
        return data

    @contextmanager
    def naming(self, entry: int) -> Iterator[None]:
        """Says which entry an error is about."""
        try:
            yield
        except (StateError, sqlite3.DatabaseError) as error:
            raise StateError(
                f"{self.path}, entry {quote(self.name_of(entry))}: {error} Or store that entry "
                "again, or delete it. The other entries can still be read."
            ) from None

    def store(
        self,
        name: str,
        layout: Layout,
        template: bytes,
        states: Iterable[tuple[tuple[Any, ...], int, object]],
    ) -> None:
        """`states` has each one's keys, rows and data."""
        if self.layout is None:
            for statement in _SCHEMA.split(";"):
                self._run(statement)
            every, tz, keys = astuple(layout)
            self._run("INSERT INTO layout VALUES (?, ?, ?)", [every, tz, json.dumps(keys)])
            self.layout = layout
        self.delete(name)
        entry = self._run("INSERT INTO entries VALUES (NULL, ?, ?)", [name, template]).lastrowid
        for (period, *keys), rows, data in states:
            place = position_of(period), period, json.dumps(keys)
            state = envelope.seal((*place, data))
            values = entry, *place, rows, hashlib.sha256(state).digest()[:16], state
            self._run("INSERT INTO states VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", values)

    def delete(self, name: str) -> None:
        self._run("DELETE FROM states WHERE entry = ?", [entry := self._id_of(name)])
        self._run("DELETE FROM entries WHERE id = ?", [entry])

    def prune(self, before: int) -> int:
        """Returns how many states it deleted. An entry goes with its last state."""
        self._run(
            "DELETE FROM entries WHERE id IN "
            "(SELECT entry FROM states GROUP BY entry HAVING max(position) < ?)",
            [before],
        )
        old = "DELETE FROM states WHERE position < ?"
        deleted = self._run(f"{old} AND {self._is_group}", [before]).rowcount
        self._run(old, [before])
        return deleted

    @property
    def _is_group(self) -> str:
        return f"NOT {_IS_TOTAL}" if self.layout and self.layout.keys else _IS_TOTAL

    def _id_of(self, name: str) -> int | None:
        found = self._run("SELECT id FROM entries WHERE name = ?", [name]) if self.layout else ()
        return next((number for (number,) in found), None)

    def _unsealed(self, query: str, number: int) -> envelope.Contents:
        (stored,) = parse(self._run(query, [number]).fetchone(), tuple[bytes])
        return envelope.unseal(stored)

    def _read_layout(self) -> Layout:
        if self._run("PRAGMA application_id").fetchone() != (_APPLICATION_ID,):
            raise _no_history(self.path)
        if (version := self._run("PRAGMA user_version").fetchone()[0]) > VERSION:
            raise StateError(
                f"{self.path} is a history of version {version}, and this release reads up to "
                f"{VERSION}. Upgrade streammetrics."
            )
        try:
            ((every, tz, keys),) = self._run("SELECT every, tz, keys FROM layout")
            return Layout.of(every, tz, json.loads(keys))
        except (ValueError, TypeError) as error:
            raise damaged(self.path, error) from None


@contextmanager
def opened(path: Path, mode: Literal["read", "change", "create"]) -> Iterator[Database]:
    """Changes are kept only if the block ends well."""
    if path.exists() and not path.is_file():
        raise _no_history(path)
    if mode != "create" and not path.exists():
        raise StateError(f"There is no history at {path}. Check the name, or store a state first.")
    # Even a reader asks to write, since it may have to undo the work of a writer that was killed.
    uri = f"{path.absolute().as_uri()}?mode={'rwc' if mode == 'create' else 'rw'}"
    try:
        with closing(
            sqlite3.connect(uri, timeout=_WAIT, isolation_level=None, uri=True)
        ) as connection:
            connection.execute(f"PRAGMA query_only = {mode == 'read'}")
            connection.execute("PRAGMA trusted_schema = false")
            _begin(connection, "BEGIN" if mode == "read" else "BEGIN EXCLUSIVE")
            yield Database(path, connection)
            connection.commit()
    except sqlite3.DatabaseError as error:
        raise _explained(path, error) from None
    except UnicodeDecodeError:  # SQLite quotes a damaged schema in its message.
        raise damaged(path, "its tables cannot be read") from None


def damaged(path: Path, cause: object) -> StateError:
    return StateError(f"{path} is damaged: {cause}. Restore it from a good copy.")


def _begin(connection: sqlite3.Connection, statement: str) -> None:
    """All waiting is done here: a writer then has the file to itself, and a reader a snapshot."""
    for tries_left in reversed(range(LONGEST_WAIT // _WAIT)):
        try:
            connection.execute(statement)
            connection.execute("PRAGMA schema_version")
            return
        except sqlite3.OperationalError as error:
            if _code_of(error) != sqlite3.SQLITE_BUSY or not tries_left:
                raise
            connection.rollback()


def _code_of(error: sqlite3.DatabaseError) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _explained(path: Path, error: sqlite3.DatabaseError) -> Exception:
    match _code_of(error):
        case sqlite3.SQLITE_NOTADB:
            return _no_history(path)
        case sqlite3.SQLITE_BUSY:
            return LimitError(f"Another process has locked {path} for {LONGEST_WAIT} seconds.")
        case sqlite3.SQLITE_TOOBIG:
            return LimitError("One group's state is past SQLite's limit of 1 GB. Lower max_bins.")
        case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR:
            return OSError(f"{path}: {error}. Nothing has changed. Check the disk's free space.")
        case sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_READONLY | sqlite3.SQLITE_PERM:
            return OSError(
                f"{path}: {error}. Check that its folder exists and may be written, and that "
                "no more files are named than `ulimit -n` allows."
            )
    return damaged(path, error)


def _no_history(path: Path) -> StateError:
    return StateError(f"{path} is not a streammetrics history. Name one, or a new file.")
