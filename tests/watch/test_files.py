"""Rotation, truncation and the like, both under a running watcher and between two runs."""

import gzip
import math
import os
import resource
import shutil
from pathlib import Path

import pytest

from streammetrics import Accuracy, LogLoss
from streammetrics.watch import ordering
from streammetrics.watch.monitor import WatchedMonitor
from streammetrics.watch.progress import Progress
from streammetrics.watch.watcher import Watcher
from tests.helpers import close
from tests.watch.conftest import append, encoded, pairs, reader_for


@pytest.fixture
def running(logs):
    """Lets one watcher catch up, and gives its pairs, lines and possible losses."""
    reader = reader_for(monitor := WatchedMonitor(Accuracy(), 3600, 60))
    watcher = Watcher(logs, Path("state"), monitor, Progress(1), reader, max_lag=0, tell=print)

    def catch_up():
        watcher.run(lambda: False, save_every=60, once=True)
        counts = watcher.tally.counts
        return monitor.counts().joined, counts.lines, counts.possible_losses

    yield catch_up
    watcher.folder.close()


@pytest.fixture(params=["running", "restarted"])
def catch_up(request, running, once):
    return running if request.param == "running" else lambda: once().totals


def test_new_files_and_half_written_lines(catch_up):
    line = encoded(pairs(3, 4)[0])
    append("a.jsonl", *pairs(0, 3), line[:9])
    assert catch_up() == (3, 3, 0)
    append("a.jsonl", line[9:-1])
    append("b.jsonl", *pairs(4, 6))
    assert catch_up() == (6, 6, 0)
    append("a.jsonl", b"\n", *pairs(6, 7))
    assert catch_up() == (7, 7, 0)


@pytest.mark.parametrize("rotated", ["a.jsonl.1", "a-20260329.jsonl", "a.old"])
def test_a_renamed_file_may_still_be_written(catch_up, logs, rotated):
    append("a.jsonl", *pairs(0, 3))
    catch_up()
    (logs / "a.jsonl").rename(logs / rotated)
    append("a.jsonl", *pairs(3, 9))
    assert catch_up() == (9, 9, 0)
    append(rotated, *pairs(9, 10))
    assert catch_up() == (10, 10, 0)


@pytest.mark.parametrize("last", [31, 99])
def test_a_truncated_file_or_a_reused_inode_is_read_from_its_start(catch_up, logs, last):
    append("a.jsonl", *pairs(0, 30))
    catch_up()
    os.truncate(logs / "a.jsonl", 0)
    append("a.jsonl", *pairs(30, last))
    assert catch_up() == catch_up() == (last, last, 1)


@pytest.mark.parametrize("is_seen_between", [False, True])
def test_copytruncate_reads_each_line_once(catch_up, logs, is_seen_between):
    append("a.jsonl", *pairs(0, 30))
    catch_up()
    append("a.jsonl", *pairs(30, 40))
    shutil.copy(logs / "a.jsonl", logs / "a.jsonl.1")
    if is_seen_between:
        append("a.jsonl", *pairs(40, 41))
        assert catch_up() == (41, 41, 0)
    os.truncate(logs / "a.jsonl", 0)
    append("a.jsonl", *pairs(41, 50))
    total = 49 + is_seen_between
    assert catch_up() == catch_up() == (total, total, 1)


def test_copies_and_empty_files_are_not_opened_again_until_they_change(running, logs, monkeypatch):
    append("a.jsonl", *pairs(0, 3))
    running()
    shutil.copy(logs / "a.jsonl", logs / "b.jsonl")
    append("c.jsonl")
    running()
    with monkeypatch.context() as patch:
        patch.setattr(os, "open", lambda path, *_: pytest.fail(f"{path} was opened"))
        assert running() == (3, 3, 0)
    append("b.jsonl", *pairs(3, 4))
    append("c.jsonl", *pairs(4, 5))
    assert running() == (5, 8, 0)


def test_a_file_whose_end_is_cut_off_goes_on_from_there(catch_up, logs):
    append("a.jsonl", *pairs(0, 60))
    catch_up()
    os.truncate(logs / "a.jsonl", sum(len(encoded(line)) for line in pairs(0, 50)))
    assert catch_up() == (60, 60, 1)
    append("a.jsonl", *pairs(60, 61))
    assert catch_up() == (61, 61, 1)


def test_a_writer_that_does_not_append_leaves_holes(catch_up):
    append("a.jsonl", bytes(2_000_000), *pairs(0, 2))
    assert catch_up() == (2, 2, 0)


def test_an_unfinished_line_is_mentioned(once):
    append("a.jsonl", b'{"id": 1}\r{"id": 2}\r')
    assert "a.jsonl ends in an unfinished line" in once().messages


def test_files_may_start_alike(catch_up):
    append("a.jsonl", *pairs(0, 1))
    catch_up()
    append("b.jsonl", *pairs(0, 3))
    append("a.jsonl", *pairs(3, 4))
    assert catch_up() == (4, 5, 0)


def test_a_file_that_is_replaced_by_a_longer_copy_goes_on(catch_up, logs):
    append("a.jsonl", *pairs(0, 3))
    catch_up()
    append(".draft", *pairs(0, 5))
    (logs / ".draft").replace(logs / "a.jsonl")
    assert catch_up() == (5, 5, 0)


def compress(path):
    path.with_suffix(".jsonl.1.gz").write_bytes(gzip.compress(path.read_bytes()))
    path.unlink()


def test_an_open_file_is_read_to_its_end_after_it_is_compressed(running, once, logs):
    append("a.jsonl", *pairs(0, 3))
    running()
    append("a.jsonl", *pairs(3, 5))
    compress(logs / "a.jsonl")
    assert running() == running() == once().totals == (5, 5, 0)


def test_a_file_that_vanishes_between_runs_is_a_possible_loss(once, logs):
    append("a.jsonl", *pairs(0, 3))
    once()
    compress(logs / "a.jsonl")
    assert "possible loss: a.jsonl was deleted" in once().messages
    assert once().totals == (3, 3, 1)


def test_a_rotated_file_that_has_long_been_quiet_may_vanish(once, logs):
    append("a.jsonl.1", *pairs(0, 3))
    os.utime(logs / "a.jsonl.1", (0, 0))
    once()
    (logs / "a.jsonl.1").unlink()
    assert once().totals == (3, 3, 0)


def test_the_state_may_lie_among_the_logs(running, logs):
    append("a.jsonl", *pairs(0, 3))
    for name in (".state.jsonl.0123456789ab.tmp", "notes.txt", os.fsdecode(b"\xff.logo")):
        append(name, b"not a log\n")
    append(os.fsdecode(b"\xff.jsonl"), *pairs(3, 4))
    assert running() == (4, 4, 0)


def one_step(logs, metric, max_lag):
    reader = reader_for(monitor := WatchedMonitor(metric, 3600, 60))
    watcher = Watcher(
        logs, Path("state"), monitor, Progress(1), reader, max_lag=max_lag, tell=print
    )
    watcher.step()
    watcher.save()
    watcher.folder.close()
    return watcher


def test_class_scores_that_wait_in_a_checkpoint_keep_their_classes(logs, once):
    append("a.jsonl", {"id": 1, "p": {"0": 0.25, "1": 0.5, "2": 0.25}, "y": 2, "t": 0})
    assert one_step(logs, LogLoss(), max_lag=3600).ordering.count == 2
    assert once(metric="log_loss").result["results"] == {"log_loss": close(math.log(4))}


def test_many_small_files_are_not_all_read_at_once(logs, monkeypatch):
    monkeypatch.setattr(ordering, "MOST_WAITING", 5 * 32)
    for number in range(20):
        append(f"{number}.jsonl", *pairs(number, number + 1))
    assert one_step(logs, Accuracy(), max_lag=0).tally.counts.lines == 6


@pytest.fixture
def few_descriptors():
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (150, limits[1]))
    for number in range(200):
        append(f"{number}.jsonl", *pairs(number, number + 1))
    yield
    resource.setrlimit(resource.RLIMIT_NOFILE, limits)


def test_the_command_raises_its_limit_of_open_files(few_descriptors, once):
    assert once().totals == (200, 200, 0)


def test_files_past_the_limit_are_reported_and_leave_room_to_save(few_descriptors, running):
    joined, _, losses = running()
    assert joined + losses == 200
    assert 0 < joined < 150


def test_lines_written_while_it_stalls_keep_their_order(logs):
    monitor = WatchedMonitor(Accuracy(), 3600, 60, timeout=5)
    reader = reader_for(monitor)
    watcher = Watcher(logs, Path("state"), monitor, Progress(1), reader, max_lag=5, tell=print)
    append("a.jsonl", {"id": 0, "p": 1, "t": 0})

    def scan_and_stall():
        del watcher.folder.scan
        touched = watcher.folder.scan()
        append("b.jsonl", {"id": 0, "y": 1, "t": 1})
        append("a.jsonl", *({"id": id, "p": 1, "t": id} for id in range(1, 100)))
        return touched

    watcher.folder.scan = scan_and_stall
    watcher.step()
    watcher.run(lambda: False, save_every=60, once=True)
    watcher.folder.close()
    assert monitor.counts().joined == 1
