"""Other threads and forks: no crash, no hang, and no file that will not load."""

import os
import signal
import stat
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress

import numpy as np
import pytest

import streammetrics as sm

REFILLED = """
import sys, threading, time
import numpy as np
import streammetrics as sm

ROWS = 100_000
narrow, wide = np.arange(ROWS) % 5, np.arange(ROWS) * 2**40 % (7 * 2**50)
ints, floats, texts = narrow.copy(), narrow / 5, narrow.astype("U2")
fixed, scores = narrow % 2, np.full((ROWS, 5), 0.2)
calls = {
    "group": lambda: sm.Grouped(sm.MAE()).update(fixed, fixed, group=ints),
    "texts": lambda: sm.Grouped(sm.MAE()).update(fixed, fixed, group=texts),
    "pairs": lambda: sm.Grouped(sm.MAE()).update(fixed, fixed, group=(ints, fixed)),
    "key": lambda: sm.Jackknife(sm.MAE()).update(fixed, fixed, key=ints),
    "time": lambda: sm.TimeWindow(sm.MAE(), 9, 1).update(fixed, fixed, time=ints),
    "labels": lambda: sm.MCC().update(ints, ints),
    "text labels": lambda: sm.MCC().update(texts, texts),
    "columns": lambda: sm.LogLoss().update(ints, scores),
    "classes": lambda: sm.ROCAUC(average="macro").update(ints, scores),
    "scores": lambda: sm.Collection([sm.ROCAUC(), sm.CalibrationError()]).update(fixed, floats),
    "truths": lambda: sm.ROCAUC().update(ints, floats),
    "values": lambda: sm.Distribution().update(floats),
    "weights": lambda: sm.Collection([sm.MAE(), sm.ROCAUC()]).update(fixed, fixed, floats),
}
others = [(ints, wide), (floats, wide * -1e280), (texts, (np.arange(ROWS) % 97).astype("U2"))]
contents = [(own, [other, own.copy()]) for own, other in others]

def refill():
    while True:
        for own, both in contents:
            for content in both:
                own[:] = content

threading.Thread(target=refill, daemon=True).start()
sys.setswitchinterval(1e-5)
for name, call in calls.items():
    print(name, flush=True)
    until = time.monotonic() + float(sys.argv[1])
    while time.monotonic() < until:
        try:
            call()
        except Exception:  # Only a crash is a failure.
            pass
"""


@pytest.mark.thorough
def test_arrays_that_another_thread_refills_crash_nothing():
    command = [sys.executable, "-W", "ignore", "-c", REFILLED, "0.3"]
    ended = subprocess.run(command, capture_output=True, text=True, check=False, timeout=120)
    assert (ended.returncode, ended.stdout.split()[-1]) == (0, "weights"), ended.stderr


@contextmanager
def repeated(action):
    """In another thread, which takes turns with this one as often as it can."""
    stop, usual = threading.Event(), sys.getswitchinterval()

    def repeat():
        while not stop.is_set():
            action()

    sys.setswitchinterval(1e-6)
    (thread := threading.Thread(target=repeat)).start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
        sys.setswitchinterval(usual)


BOTH = sm.Collection([sm.ROCAUC(), sm.F1(threshold=0.5), sm.Brier()])


@pytest.mark.parametrize(
    "rows", [(1, 0.7), (np.arange(9) % 2, np.arange(9) / 9)], ids=["row", "batch"]
)
@pytest.mark.parametrize("metric", [BOTH, sm.Jackknife(BOTH, 4)], ids=["leaf", "tree"])
def test_a_save_beside_a_writer_is_whole_or_refused(tmp_path, metric, rows):
    metric, path = metric.empty(), tmp_path / "state"
    metric.save(path)
    with repeated(lambda: metric.update(*rows)):
        for _ in range(30):
            with suppress(sm.StateError):
                metric.save(path)
            assert sm.load(path).count % np.size(rows[0]) == 0


def test_a_state_that_never_rests_is_saved_under_a_lock(tmp_path):
    class Busy(sm.MAE):
        def _dump(self):
            if lock.acquire(blocking=False):
                self.update(0, 1)
                lock.release()
            return super()._dump()

    lock, metric = threading.Lock(), Busy()
    with pytest.raises(sm.StateError, match="Hold one lock"):
        metric.save(tmp_path / "state")
    with lock:
        metric.save(tmp_path / "state")
    assert sm.load(tmp_path / "state").result() == 1


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_finds_a_monitor_free_and_whole():
    monitor, ids = sm.Monitor(sm.MAE(), 3600, 60, max_pending=10), iter(range(10**9))
    events = [False, True] * 20

    def log():
        own = np.repeat([next(ids) for _ in range(20)], 2).tolist()
        monitor.log_events(events, own, [1.0] * 40, time=0)

    with repeated(log):
        for _ in range(10):
            if not (child := os.fork()):
                signal.signal(signal.SIGALRM, signal.SIG_DFL)
                signal.alarm(20)
                os._exit(monitor.snapshot().count != monitor.counts().joined)
            assert os.waitpid(child, 0)[1] == 0


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot sync a folder")
def test_the_folder_is_synced_after_the_rename(tmp_path, monkeypatch):
    synced, path = [], tmp_path / "state"

    def sync(descriptor):
        synced.append((stat.S_ISDIR(os.fstat(descriptor).st_mode), path.exists()))

    monkeypatch.setattr(os, "fsync", sync)
    sm.MAE().save(path)
    assert synced == [(False, False), (True, True)]


SHARED_IDS = """
import threading
from contextlib import suppress
import numpy as np
import streammetrics as sm

def feed(grouped, ids, start):
    start.wait()
    with suppress(sm.StreamMetricsError):
        grouped.update(np.ones(4096), group=ids)

for seed in range(40):
    grouped, start = sm.Grouped(sm.Mean()), threading.Barrier(4)
    batches = np.random.default_rng(seed).integers(0, 2**62, (4, 4096))
    threads = [threading.Thread(target=feed, args=(grouped, ids, start)) for ids in batches]
    [thread.start() for thread in threads], [thread.join() for thread in threads]
"""


def test_threads_may_bring_far_apart_ids_at_once():
    done = subprocess.run([sys.executable, "-c", SHARED_IDS], capture_output=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, b"")
