"""What can go wrong only in compiled code: leaks, and crashes under threads."""

import contextlib
import gc
import random
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import streammetrics as sm
from streammetrics.batch._batch import scratch


@pytest.mark.thorough
def test_ten_million_rows_leak_nothing():
    label, number = "".join(["la", "bel"]), float("0.25")
    scores = {label: number, "other": 0.75}
    feeds = [
        (sm.MAE().update, number, number),
        (sm.Accuracy().update, label, label),
        (sm.ROCAUC(pos_label=label).update, label, number),
        (sm.Rolling(sm.Rand(), 3).update, label, 2**63),
        (
            sm.Rolling(sm.Collection([sm.LogLoss(), sm.ROCAUC(average=None)]), 3).update,
            label,
            scores,
        ),
    ]

    def run(rows):
        for update, truth, prediction in feeds:
            for _ in range(rows):
                update(truth, prediction, None)
        gc.collect()
        return sys.getallocatedblocks(), [sys.getrefcount(x) for x in (label, number, scores)]

    (blocks_before, before), (blocks_after, after) = run(10), run(2_000_000)
    assert after == before
    assert blocks_after - blocks_before < 1000


def test_batches_refusals_and_dead_accumulators_let_go():
    label, array = "".join(["la", "bel"]), np.arange(600.0)
    before = sys.getrefcount(label), sys.getrefcount(array)
    for _ in range(50):
        sm.Accuracy().update([label] * 3, [label] * 3).revert(label, label).copy().result()
        sm.Grouped(sm.Accuracy()).update(array, array, group=label).to_bytes()
        sm.RougeL().update([label], [label])
        with contextlib.suppress(sm.InputError):
            sm.F1().update(array, array)
    gc.collect()
    assert (sys.getrefcount(label), sys.getrefcount(array)) == before


@pytest.mark.filterwarnings("ignore:.*max_pending")
def test_a_monitor_lets_go_of_events_that_it_swept_or_rolled_back():
    label, ids = "".join(["la", "bel"]), [f"id {number}" for number in range(300)]
    before = sys.getrefcount(label), sum(map(sys.getrefcount, ids))
    monitor = sm.Monitor(sm.Accuracy(), 60, 10, timeout=20, max_pending=200, default_label=label)
    for start in (0, 100):
        monitor.log_predictions(ids, [label] * 300, time=start, group=label)
        with pytest.raises(sm.InputError):
            monitor.log_labels(ids, [label] * 299 + [7], time=start + 1)
        monitor.log_labels(ids[:150], [label] * 150)
    del monitor
    gc.collect()
    assert (sys.getrefcount(label), sum(map(sys.getrefcount, ids))) == before


@pytest.fixture
def eager_switching():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    yield
    sys.setswitchinterval(interval)


def in_threads(work):
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(work, range(4)))


@pytest.mark.usefixtures("eager_switching")
def test_threads_can_share_plain_row_updates():
    template = sm.Collection([sm.MAE(), sm.ROCAUC(max_bins=64), sm.F1(threshold=0.5)])
    shared, scores = template.empty(), np.random.default_rng(0).random((4, 20_000))
    in_threads(lambda thread: [shared.update(thread % 2, s) for s in scores[thread].tolist()])
    assert shared == template.update(np.repeat([0, 1, 0, 1], 20_000), scores.ravel())


@pytest.mark.usefixtures("eager_switching")
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("wrap", [lambda metric: metric, lambda metric: sm.Rolling(metric, 9)])
def test_threads_that_share_everything_cannot_crash(wrap):
    members = [sm.ROCAUC(average="macro", max_bins=8), sm.F1(average=None), sm.LogLoss()]
    shared, finished = wrap(sm.Collection(members)), []

    def work(seed):
        chance = random.Random(seed)
        for _ in range(600):
            row = f"c{chance.randrange(9)}", {f"c{chance.randrange(9)}": chance.random()}
            actions = [shared.result, shared.to_bytes, shared.reset, lambda: shared.merge(shared)]
            with contextlib.suppress(Exception):  # Results and errors may be anything here.
                shared.update(*row).update([row[0]] * 3, [row[1]] * 3)
                chance.choice(actions)()
                shared.revert([row[0]], [row[1]]).revert(*row)
        finished.append(seed)

    in_threads(work)
    assert len(finished) == 4
    assert shared.reset().update("a", {"a": 1}).count == 1


def test_scratch_memory_is_used_again_only_when_no_view_is_left():
    first = scratch(50_000)
    address, view = first.ctypes.data, first[7:9].view(np.float64)
    del first
    assert scratch(50_000).ctypes.data != address
    del view
    assert address in [array.ctypes.data for array in [scratch(50_000) for _ in range(30)]]
