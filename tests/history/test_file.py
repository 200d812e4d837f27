"""The file under other processes, kills, full disks and damage. Each name is whole, old or new."""

import contextlib
import multiprocessing
import os
import shutil
import signal
import sqlite3
import sys
import time
from itertools import count

import numpy as np
import pytest

import streammetrics as sm
from tests.freeze import FOLDER
from tests.history.rows import ROWS, filled, put, scored

DAYS = [f"2026-06-{day:02}" for day in range(1, 21)]
needs_fork = pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
forks = pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")


def write(path, name, version, size=2000):
    """Each day of a version has its number as the least value. It is larger than SQLite's cache."""
    values = np.tile(version + np.arange(size) / size, len(DAYS))
    groups = np.repeat(DAYS, size), [name] * len(values)
    state = sm.Grouped(sm.Distribution()).update(values, group=groups)
    sm.History(path).put(name, state, every="day", keys=["writer"])


def keep_writing(path, name, versions, size=2000):
    for version in versions:
        write(path, name, version, size)


def versions_in(path):
    """Each writer's one version, which all its days must have."""
    found = {}
    for (_, name), summary in sm.History(path).get(every="day", by=["writer"]).result().items():
        found.setdefault(name, []).append(summary.min)
    assert all(own == own[:1] * len(DAYS) for own in found.values())
    return {name: own[0] for name, own in found.items()}


def started(target, *arguments):
    process = multiprocessing.get_context("fork").Process(target=target, args=arguments)
    process.start()
    return process


@needs_fork
@forks
@pytest.mark.thorough
def test_four_writers_and_a_reader_at_once(tmp_path):
    path, seen = tmp_path / "h.db", set()
    writers = [started(keep_writing, path, name, range(25)) for name in "abcd"]
    while any(own.is_alive() for own in writers):
        if sm.History(path).names():
            seen.add(tuple(versions_in(path).items()))
    assert [own.exitcode for own in writers] == [0] * 4
    assert versions_in(path) == dict.fromkeys("abcd", 24)
    assert len(seen) > 1


@needs_fork
@forks
@pytest.mark.thorough
def test_fifty_kills_during_put(tmp_path):
    path, journal, random = tmp_path / "h.db", tmp_path / "h.db-journal", np.random.default_rng(0)
    write(path, "other", 7)
    write(path, "killed", 0, 8000)
    interrupted = 0
    for first in count(1000, 1000):
        journal.unlink(missing_ok=True)  # One that a reader has left had nothing to undo.
        writer = started(keep_writing, path, "killed", count(first), 8000)
        while not journal.exists() and writer.is_alive():
            time.sleep(0.001)
        time.sleep(random.uniform(0, 0.05))
        writer.kill()
        writer.join()
        assert writer.exitcode == -signal.SIGKILL
        interrupted += journal.exists()
        assert list(versions_in(path)) == ["killed", "other"]
        if interrupted == 50:
            break
    assert versions_in(path)["other"] == 7


@needs_fork
@forks
@pytest.mark.parametrize("room", [0.1, 1.05, 1.5])
def test_a_full_disk_changes_nothing(tmp_path, room):
    """A limit on the size of files makes the system refuse the writes, as a full disk does."""
    import resource

    def write_more():
        resource.setrlimit(resource.RLIMIT_FSIZE, (int(path.stat().st_size * room),) * 2)
        with pytest.raises(OSError, match=r"Nothing has changed.*free space"):
            write(path, "a", 2, 8000)

    write(path := tmp_path / "h.db", "a", 1)
    (writer := started(write_more)).join()
    assert (writer.exitcode, versions_in(path)) == (0, {"a": 1})
    write(path, "a", 2, 8000)
    assert versions_in(path) == {"a": 2}


def run_sql(path, script):
    with contextlib.closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def foreign(path):
    path.unlink()
    run_sql(path, "CREATE TABLE entries (name)")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_text("y,p\n1,1\n"), "not a streammetrics history"),
        (lambda path: path.write_text("\n"), "not a streammetrics history"),
        (sm.MAE().save, "not a streammetrics history"),
        (foreign, "not a streammetrics history"),
        (lambda path: run_sql(path, "PRAGMA user_version = 2"), "version 2.*Upgrade"),
        (lambda path: os.truncate(path, path.stat().st_size // 2), "is damaged"),
        (lambda path: run_sql(path, "UPDATE layout SET keys = '['"), "is damaged"),
        (lambda path: run_sql(path, "DROP TABLE states"), "is damaged"),
    ],
)
def test_a_file_that_cannot_be_used_is_left_alone(tmp_path, spoil, message):
    history = filled(path := tmp_path / "h.db", sm.MAE(), rows=ROWS[:300])
    spoil(path)
    before = path.read_bytes()
    for call in (
        history.get,
        lambda: put(history, "a", ROWS[:9], sm.MAE()),
        lambda: history.delete("2026-10-15"),
        lambda: history.prune("2026-11-01"),
    ):
        with pytest.raises(sm.StateError, match=message):
            call()
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], before)


def test_reading_makes_no_file(tmp_path):
    with pytest.raises(sm.StateError, match="no history at"):
        sm.History(tmp_path / "h.db").get()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE states SET state = substr(state, 1, 60) WHERE entry = 1",
        "UPDATE states SET state = zeroblob(length(state)) WHERE entry = 1",
        "UPDATE states SET state = 'text' WHERE entry = 1",
        "UPDATE states SET keys = '[\"fr\", 7]' WHERE entry = 1 AND keys != '[]'",
        "UPDATE entries SET template = x'00' WHERE id = 1",
    ],
)
def test_a_damaged_state_names_its_entry_and_the_rest_can_be_read(tmp_path, damage):
    rows = ROWS[:900]
    history, first = filled(tmp_path / "h.db", sm.MAE(), rows=rows), rows.ts < "2026-10-16"
    run_sql(tmp_path / "h.db", damage)
    with pytest.raises(sm.StateError, match=r"entry '2026-10-15'.*store that entry again"):
        history.get(by=["shop"])
    assert history.get("2026-10-17") == scored(rows[rows.ts >= "2026-10-16 22:00Z"], sm.MAE())
    put(history, "2026-10-15", rows[first], sm.MAE())
    assert history.get() == scored(rows, sm.MAE())


@pytest.mark.thorough
def test_a_flipped_byte_gives_an_error_or_the_same_answer(tmp_path):
    history = filled(path := tmp_path / "h.db", sm.MAE(), rows=ROWS[:12])
    questions = [{"every": "day"}, {"by": ["shop"], "where": {"country": "de"}}]
    whole, expected = path.read_bytes(), [history.get(**own) for own in questions]
    used = np.flatnonzero(np.frombuffer(whole, np.uint8))
    for offset in np.random.default_rng(0).choice(used, 1500, replace=False):
        path.write_bytes(whole[:offset] + bytes([whole[offset] ^ 4]) + whole[offset + 1 :])
        for question, answer in zip(questions, expected, strict=True):
            with contextlib.suppress(sm.StateError, sm.SettingError, OSError):
                assert history.get(**question) == answer, offset


def test_a_file_of_version_1_opens(tmp_path):
    history = sm.History(shutil.copy(FOLDER / "v1" / "history.db", tmp_path))
    assert (history.names(), history.get().result()) == (["april", "march"], {"mae": 3.75})
    assert history.get(every="month", by=["shop"]).result() == {
        ("2026-03-01", 7): {"mae": 1.0},
        ("2026-04-01", 7): {"mae": 3.0},
        ("2026-04-01", 8): {"mae": 8.0},
    }
