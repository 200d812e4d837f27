import math
import random
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import streammetrics as sm
from tests.freeze import FOLDER


def messy_stream(size=3000):
    """Events in order of time; some come twice, some too late, and some never."""
    chance, events = random.Random(0), []
    for key in range(size):
        prediction = ("log_prediction", key, chance.random(), key / 10, chance.choice("ab"))
        label = ("log_label", key, chance.random() < 0.5, key / 10 + chance.uniform(-5, 40), None)
        for event in (prediction, label):
            events += [event] * chance.choices([0, 1, 2], [1, 18, 1])[0]
    return sorted(events, key=lambda event: event[3])


def replay(monitor, events):
    for method, key, value, time, group in events:
        getattr(monitor, method)(key, value, time=time, **({"group": group} if group else {}))
    return monitor


def test_it_equals_a_window_of_the_pairs_and_accounts_for_every_row():
    events = [event for event in messy_stream() if event[3] < 300]
    monitor = replay(sm.Monitor(sm.ROCAUC(), 100, 10, timeout=30), events)
    predictions, labels = ({e[1]: e for e in events if (e[4] is None) == side} for side in (0, 1))
    expected = sm.TimeWindow(sm.Grouped(sm.ROCAUC()), 100, 10)
    joined = [k for k in predictions.keys() & labels if labels[k][3] - predictions[k][3] <= 30]
    for key in joined:
        _, _, score, time, group = predictions[key]
        expected.update(labels[key][2], score, time=time, group=group)
    assert monitor.snapshot() == expected
    counts = monitor.counts()
    assert all(counts)
    assert counts.joined == len(joined)
    assert sum(counts[:4]) == sum(event[0] == "log_prediction" for event in events)
    assert counts.joined + sum(counts[4:]) == sum(event[0] == "log_label" for event in events)
    assert counts.duplicate_labels + counts.duplicate_predictions == len(events) - len(set(events))
    assert monitor.coverage() == expected.count / sum(key >= 2000 for key in predictions)


@pytest.mark.parametrize("lag", [0, 25])
def test_a_restart_equals_an_uninterrupted_run(tmp_path, lag):
    def fresh():
        return sm.Monitor(
            sm.Jackknife(sm.Brier(), 4), 100, 10, timeout=30, max_pending=150, lag=lag
        )

    events, path = messy_stream(), tmp_path / "checkpoint.sm"
    replay(fresh(), events[:2500]).save(path, offset=2500)
    restarted = sm.Monitor.load(path)
    replay(restarted, events[restarted.offset :]).save(path)
    replay(fresh(), events).save(tmp_path / "uninterrupted.sm")
    assert path.read_bytes() == (tmp_path / "uninterrupted.sm").read_bytes()


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*/monitor.checkpoint")), ids=str)
def test_frozen_checkpoints(path):
    monitor = sm.Monitor.load(path)
    monitor.log_label("waits", "b", time=15)
    monitor.log_prediction(("early", 1), {"a": 0.25, "b": 0.75}, time=16, group="fr")
    monitor.log_label("joined", "a", time=17)
    assert (monitor.offset, monitor.counts()) == (3, (3, 0, 0, 0, 0, 1, 0))
    assert (monitor.snapshot().result(), monitor.coverage()) == ({"de": 1, "fr": 0.5}, 1)


def test_a_plain_state_is_no_checkpoint(tmp_path):
    sm.MAE().save(tmp_path / "mae.sm")
    with pytest.raises(sm.StateError, match="not a Monitor"):
        sm.Monitor.load(tmp_path / "mae.sm")


def test_the_cap_drops_the_oldest():
    monitor = sm.Monitor(sm.MAE(), 60, 60, max_pending=2)
    for key in range(3):
        monitor.log_prediction(key, 1.0, time=0)
    for key in range(3):
        monitor.log_label(key, key)
    assert monitor.counts() == (2, 0, 0, 1, 1, 0, 0)
    assert monitor.snapshot().result() == {"all": 0.5}


def test_a_lag_removes_the_bias_of_positives_labelled_sooner():
    events = [("log_prediction", key, 1, key, "g") for key in range(1000)]
    events += [
        ("log_label", key, key % 2, key + (1 if key % 2 else 80), None) for key in range(1000)
    ]
    events = sorted((event for event in events if event[3] < 1000), key=lambda event: event[3])
    eager, patient = (replay(sm.Monitor(sm.Precision(), 100, 10, lag=n), events) for n in (0, 80))
    assert eager.snapshot().result()["g"] > 0.8
    assert eager.coverage() < 0.6
    assert (patient.snapshot().result(), patient.coverage()) == ({"g": 0.5}, 1)
    assert sm.from_bytes(patient.snapshot().to_bytes()).count == 100


def test_bad_rows_change_nothing():
    monitor = sm.Monitor(sm.LogLoss(), 60, 60)
    scores = np.array([0.5, 0.5])
    monitor.log_prediction(1, scores, time=0)
    scores[:] = 0
    for action, message in [
        (lambda: monitor.log_label(1, "yes", time=50), "no column"),
        (lambda: monitor.log_label(1, 1, time=1e12), "milliseconds"),
        (lambda: monitor.log_label(1, [1, 0]), "one row"),
        (lambda: monitor.log_label(None, 1), "id is missing"),
        (lambda: monitor.log_prediction(2, math.inf, time=0), "not finite"),
        (lambda: monitor.log_prediction(2, math.nan, time=0), "nan_policy"),
    ]:
        with pytest.raises(sm.InputError, match=message):
            action()
    assert monitor.counts() == (0, 1, 0, 0, 0, 0, 0)
    monitor.log_label(1, 1, time=1)
    assert monitor.snapshot().overall().result() == math.log(2)


def test_threads_lose_nothing():
    def work(side):
        for key in range(3000):
            if side < 2:
                monitor.log_prediction(key, key % 3, time=key / 100, group=key % 5)
            else:
                monitor.log_label(key, 0)
            if key % 500 == 0:
                monitor.snapshot().result()

    monitor, interval = sm.Monitor(sm.MAE(), 60, 1), sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as threads:
            list(threads.map(work, range(4)))
    finally:
        sys.setswitchinterval(interval)
    assert monitor.counts() == (3000, 0, 3000, 0, 0, 3000, 0)
    assert monitor.snapshot().overall().result() == 1


def test_an_untimed_label_waits_from_the_next_event(tmp_path):
    monitor, order = sm.Monitor(sm.Accuracy(), 60, 60), uuid.uuid4()
    monitor.log_label(order, 1)
    monitor.log_label("lost", 1)
    monitor.save(tmp_path / "m.sm", offset=np.int64(2))
    for twin in (monitor, sm.Monitor.load(tmp_path / "m.sm")):
        twin.log_prediction("other", 1, time=1000)
        twin.log_prediction(order, 1, time=1050)
        twin.log_prediction("later", 1, time=1061)
        assert twin.counts() == (1, 1, 0, 1, 0, 0, 1)


def test_predictions_mature_without_traffic():
    monitor = sm.Monitor(sm.MAE(), 100, 10, lag=50)
    monitor.log_prediction(1, 3.0, time=0)
    monitor.log_label(1, 1.0)
    assert (monitor.snapshot().count, monitor.snapshot(at=60).count) == (0, 1)
