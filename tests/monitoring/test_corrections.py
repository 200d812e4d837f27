"""With corrections, a monitor equals a window of the final labels."""

import random

import pytest

import streammetrics as sm
from streammetrics.results.cautions import cautions_of
from streammetrics.results.current import Latest

SETTINGS = {"length": 100, "step": 10, "timeout": 20, "corrections": 150, "lag": 0}


def stream(size=1500):
    """Events as (time, is a label, id, value). An id has up to three labels, some too late."""
    chance, events = random.Random(0), []
    for id in range(size):
        events.append((id / 4, False, id, round(chance.random(), 2)))
        delays = [chance.uniform(-5, 15), chance.uniform(-5, 60), chance.uniform(0, 200)]
        events += [
            (id / 4 + own, True, id, chance.randrange(2)) for own in delays[: chance.randrange(4)]
        ]
    return sorted(event for event in events if event[0] < size / 4)


def logged(monitor, events, batch=1):
    for start in range(0, len(events), batch):
        times, is_label, ids, values = zip(*events[start : start + batch], strict=True)
        if batch > 1:
            groups = [id % 3 for id, label in zip(ids, is_label, strict=True) if not label]
            monitor.log_events(is_label, ids, values, time=list(times), group=groups or None)
        elif is_label[0]:
            monitor.log_label(ids[0], values[0], time=times[0])
        else:
            monitor.log_prediction(ids[0], values[0], time=times[0], group=ids[0] % 3)
    return monitor


def final_window(metric, events, default_label):
    made = {id: (time, score) for time, is_label, id, score in events if not is_label}
    is_due = (id for id, (time, _) in made.items() if time + 20 < events[-1][0])
    labels = {} if default_label is None else dict.fromkeys(is_due, default_label)
    for time, is_label, id, label in events:
        if is_label and id in made and time <= made[id][0] + (150 if id in labels else 20):
            labels[id] = label
    window = sm.TimeWindow(sm.Grouped(metric), 100, 10)
    for id, label in labels.items():
        keys = {"key": id} if isinstance(metric, sm.Jackknife) else {}
        window.update(label, made[id][1], time=made[id][0], group=id % 3, **keys)
    return window


@pytest.mark.parametrize("batch", [1, 400])
@pytest.mark.parametrize("default_label", [None, 0])
@pytest.mark.parametrize(
    "metric",
    [sm.Collection([sm.ROCAUC(max_bins=16), sm.F1(threshold=0.5)]), sm.Jackknife(sm.Brier(), 4)],
)
def test_it_equals_a_window_of_the_final_labels(metric, default_label, batch, tmp_path):
    events = stream()
    monitor = logged(
        sm.Monitor(metric, default_label=default_label, **SETTINGS), events[:1500], batch
    )
    monitor.save(tmp_path / "state")
    monitor = logged(sm.Monitor.load(tmp_path / "state"), events[1500:], batch)
    assert monitor.snapshot() == final_window(metric, events, default_label)
    counts, labels = monitor.counts(), sum(event[1] for event in events)
    assert (sum(counts[:4]), counts.joined + sum(counts[4:])) == (len(events) - labels, labels)
    assert 100 < monitor.corrections().corrected < counts.duplicate_labels


def one_pair(metric=None, **settings):
    monitor = sm.Monitor(metric or sm.MAE(), **SETTINGS | settings)
    monitor.log_prediction("a", 0, time=0)
    monitor.log_label("a", 1, time=10)
    return monitor


def test_a_label_with_an_earlier_time_corrects_nothing_and_an_untimed_one_does():
    monitor = one_pair()
    monitor.log_label("a", 2, time=5)
    assert monitor.snapshot().result() == {"all": 1}
    monitor.log_label("a", 3)
    assert (monitor.snapshot().result(), monitor.corrections()) == ({"all": 3}, (1, 1, 0))


def test_a_refused_correction_changes_nothing():
    monitor = one_pair(sm.Brier())
    before = monitor.snapshot(), monitor.counts()
    with pytest.raises(sm.InputError):
        monitor.log_labels(["a", "a"], [0, 7], time=11)
    assert (monitor.snapshot(), monitor.counts()) == before
    monitor.log_label("a", 0, time=12)
    assert monitor.snapshot().result() == {"all": 0}


def test_a_reader_that_keeps_copies_sees_a_correction():
    monitor, latest = one_pair(), Latest(0.95)
    assert latest.read(monitor, 10).scores.accumulator.result() == {"all": 1}
    monitor.log_label("a", 5, time=10)
    assert latest.read(monitor, 10).scores.accumulator.result() == {"all": 5}


def test_remembered_pairs_make_room_first_and_are_counted():
    monitor = one_pair(max_pending=3)
    monitor.log_predictions(["b", "c"], [0, 0], time=11)
    assert monitor.corrections() == (0, 1, 0)
    monitor.log_prediction("d", 0, time=11)
    assert (monitor.corrections(), monitor.dropped()) == ((0, 0, 1), (0, 0))
    assert "Raise max_pending" in cautions_of([monitor])[0]


def test_a_window_that_starts_again_takes_no_correction_of_earlier_pairs(tmp_path):
    one_pair().save(tmp_path / "state")
    sm.Monitor.load(tmp_path / "state", metric=sm.MSE()).save(tmp_path / "state")
    monitor = sm.Monitor.load(tmp_path / "state")
    monitor.log_prediction("b", 0, time=0)
    monitor.log_labels(["b", "a", "b"], [1, 9, 2], time=11)
    assert monitor.snapshot().result() == {"all": 4}


def test_rolling_is_refused():
    with pytest.raises(sm.SettingError, match="Rolling"):
        one_pair(sm.Rolling(sm.MAE(), 5))


def test_on_prediction_takes_a_comparisons_first_model():
    monitor = sm.Monitor(sm.Comparison(sm.MAE(), ["old", "new"]), 60, 10, on_prediction=sm.Mean())
    monitor.log_prediction("a", {"old": 1, "new": 9}, time=0)
    monitor.log_predictions(["b", "c"], {"old": [2, 6], "new": [9, 9]}, time=0)
    assert monitor.predictions().result() == {"all": 3}
