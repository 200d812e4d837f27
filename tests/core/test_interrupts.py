"""A change is whole or absent after Ctrl-C, and a state that memory failed refuses to be used."""

import _thread
import gc
import itertools
import operator
import random
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import streammetrics as sm
from streammetrics.monitoring._monitoring import Side

RANKING = sm.Collection([sm.ROCAUC(max_bins=256), sm.F1(threshold=0.5), sm.LogLoss(), sm.MAE()])
TEXT = sm.Collection([sm.BLEU(), sm.RougeL(), sm.WordErrorRate()])
TEMPLATES = {
    "plain": sm.ROCAUC(),
    "classes": sm.Collection([sm.ROCAUC(average="macro"), sm.Accuracy()]),
    "collection": RANKING,
    "text": TEXT,
    "grouped": sm.Grouped(RANKING),
    "grouped tags": sm.Grouped(sm.EntityF1()),
    "grouped text": sm.Grouped(TEXT),
    "window": sm.TimeWindow(sm.Grouped(RANKING), 30, 10),
    "jackknife": sm.Grouped(sm.Jackknife(sm.TimeWindow(sm.MAE(), 30, 10), 2)),
    "rolling": sm.Rolling(RANKING, 50),
    "rolling text": sm.Grouped(sm.Rolling(TEXT, 4)),
    "fading comparison": sm.Fading(
        sm.Comparison(sm.F1(threshold=0.5), ["a", "b"], buckets=2), 10, keep=2
    ),
    "grouped outputs": sm.Grouped(sm.MultiOutput(sm.F1(threshold=0.5))),
}


def rows_for(name, size, seed):
    rng = np.random.default_rng(seed)
    if "text" in name:
        sentences = [" ".join(rng.choice(list("abc"), 5)) for _ in range(min(size, 8) + 1)]
        rows = {"y_true": sentences[1:], "y_pred": sentences[:-1]}
    elif "tags" in name:
        tags = rng.choice(["O", "B-a", "I-a", f"B-{seed}"], (2, min(size, 4), 3)).tolist()
        rows = {"y_true": tags[0], "y_pred": tags[1]}
    elif "outputs" in name:
        shape = size, 2 + seed
        rows = {"y_true": rng.integers(0, 2, shape), "y_pred": rng.random(shape)}
    else:
        scores = rng.dirichlet(np.ones(3), size) if name == "classes" else rng.random(size)
        rows = {"y_true": rng.integers(0, 2, size).astype(float), "y_pred": scores}
    if "comparison" in name:
        rows["y_pred"] = {"a": scores, "b": 1 - scores}
    size = len(rows["y_true"])
    keys = {
        "group": rng.integers(seed, seed + 2, size),
        "time": rng.uniform(0, 20 + 15 * seed, size),
    }
    layers = [layer._keyword for layer in TEMPLATES[name]._layers()]
    return rows | {keyword: column for keyword, column in keys.items() if keyword in layers}


def first_of(column):
    if isinstance(column, dict):
        return {model: first_of(own) for model, own in column.items()}
    return np.asarray(column).tolist()[0]


def changes(name, size):
    """An accumulator with rows, and the ways to change it."""
    old, new = rows_for(name, size, 0), rows_for(name, size, 1)
    start, other = (TEMPLATES[name].empty().update(**rows) for rows in (old, new))
    row = {argument: first_of(column) for argument, column in new.items()}
    row = rows_for(name, 1, 1) if "outputs" in name else row  # A list is no row of outputs.
    actions = [
        lambda state: state.update(**new),
        lambda state: state.update(**row),
        lambda state: state.merge(other),
        lambda state: state.reset(),
    ]
    if not any(layer._is_window for layer in start._layers()):
        actions.append(lambda state: state.revert(**old))
    return start, actions


def interrupted_at(step, action, state):
    """Raise KeyboardInterrupt at one of the places where Python could run a signal handler."""
    steps = itertools.count()

    def profiler(frame, event, argument):
        if next(steps) == step:
            raise KeyboardInterrupt

    try:
        sys.setprofile(profiler)
        action(state)
        sys.setprofile(None)
    except KeyboardInterrupt:  # which also ends the profiling
        return True
    return False


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("name", TEMPLATES)
def test_an_interrupt_at_any_call_leaves_the_old_state_or_the_new(name):
    start, actions = changes(
        name, {"collection": 1300, "grouped": 1300, "rolling": 30}.get(name, 600)
    )
    for action in actions:
        old, new, state = start.to_bytes(), action(start.copy()).to_bytes(), start.copy()
        for step in itertools.count():
            # As long as the state is the old one, it must also be fit to try again.
            was_interrupted = interrupted_at(step, action, state)
            if state.to_bytes() != old:
                assert state.to_bytes() == new
                if not was_interrupted:
                    break
                state = start.copy()
        assert step > 0


def event_log(size):
    chance, events = random.Random(0), []
    for key in range(size):
        events.append(("log_prediction", key, chance.random(), {"time": 4 * key, "group": key % 3}))
        time = {"time": 4 * key + 9} if key % 4 else {}
        events += [("log_label", key - 2, key % 2, time)] * chance.choice([0, 1, 1, 1, 2])
    return events


def checkpoint(monitor, folder):
    monitor.save(folder / "monitor.sm")
    return (folder / "monitor.sm").read_bytes()


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_a_monitor_logs_an_interrupted_event_wholly_or_not_at_all(tmp_path, monkeypatch):
    monkeypatch.setattr("os.fsync", lambda descriptor: None)
    monitor, calm = (sm.Monitor(sm.Brier(), 20, 10, timeout=18) for _ in range(2))
    for method, key, value, keywords in event_log(14):

        def log(target):
            getattr(target, method)(key, value, **keywords)  # noqa: B023

        old = checkpoint(calm, tmp_path)
        log(calm)
        for step in itertools.count():
            interrupted_at(step, log, monitor)
            if checkpoint(monitor, tmp_path) != old:
                break
        assert checkpoint(monitor, tmp_path) == checkpoint(calm, tmp_path)
    assert monitor.counts().joined > 5


def signalled_after(seconds, action, state):
    """Send SIGALRM with the handler of Ctrl-C, and say whether it came before the action ended."""
    before, finished = signal.signal(signal.SIGALRM, signal.default_int_handler), False
    gc.disable()  # An interrupt inside a finalizer would be lost.
    try:
        signal.setitimer(signal.ITIMER_REAL, seconds)
        action(state)
        finished = True
        signal.signal(signal.SIGALRM, lambda *_: None)
    except KeyboardInterrupt:
        pass
    signal.setitimer(signal.ITIMER_REAL, 0)
    signal.signal(signal.SIGALRM, before)
    gc.enable()
    return not finished


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs interval timers")
@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("name", TEMPLATES)
def test_real_signals(name):
    start, actions = changes(name, 8000)
    for action in actions[:3:2]:
        old, new, interrupts = start.to_bytes(), action(start.copy()).to_bytes(), 0
        for delay in np.geomspace(2e-6, 0.01, 40):
            state = start.copy()
            interrupts += signalled_after(delay, action, state)
            assert state.to_bytes() in (old, new)
        assert interrupts


def with_a_signal_waiting(compiled):
    """Some C functions, such as long multiplication, look for signals by themselves."""
    # A job that a shell starts in the background ignores Ctrl-C.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):  # noqa: PT012
            list(map(operator.call, [_thread.interrupt_main, compiled]))
            for _ in range(1000):  # Python looks for signals in loops.
                pass
    finally:
        signal.signal(signal.SIGINT, before)


@pytest.mark.parametrize("name", TEMPLATES)
def test_no_step_of_a_commit_looks_for_signals(name):
    rows = rows_for(name, 3000, 1)
    start = TEMPLATES[name].empty().update(**rows)
    for _ in range(0 if "rolling" in name else 35):  # Counts pass one digit of a Python integer.
        start.merge(start)
    state = start.copy()
    with_a_signal_waiting(state._plan_merge_with(start).commit)
    assert state == start.merge(start)
    if hasattr(state, "_plan_update"):
        keys = {name: rows[name] for name in rows.keys() - {"y_true", "y_pred"}}
        plan = state._plan_update(rows["y_true"], rows["y_pred"], None, keys, 1)
        with_a_signal_waiting(plan.commit)
        assert state == start.update(**rows)


def test_no_step_of_a_join_looks_for_signals():
    monitor, day = sm.Monitor(sm.MAE(), 86_400, 3600), 1_700_000_000
    for key in range(3):
        monitor.log_prediction(key, 1, time=day)
    monitor.log_label(0, 0)
    with_a_signal_waiting(
        partial(monitor._join.log_one, Side.LABEL, 1, 0, day * 10**6 + 1, None, 0)
    )
    assert (monitor.counts().joined, monitor.snapshot().count, monitor.coverage()) == (2, 2, 2 / 3)


def run_out_of_memory():
    """Fail each allocation of each change in turn. Prints how often a state had to refuse."""
    import _testcapi

    refusals = 0
    for name in ("collection", "classes", "window", "rolling"):
        start, actions = changes(name, 40)
        for action in actions[:3]:
            old, new = start.to_bytes(), action(start.copy()).to_bytes()
            for allocation in range(1500):
                state = start.copy()
                _testcapi.set_nomemory(allocation, allocation + 1)
                try:
                    action(state)
                except Exception:  # noqa: BLE001  NumPy reports a lack of memory in several ways.
                    pass
                finally:
                    _testcapi.remove_mem_hooks()
                try:
                    assert state.to_bytes() in (old, new), (name, allocation)
                except sm.StateError:
                    refusals += 1
                    for use in (state.result, state.copy, lambda: start.copy().merge(state)):  # noqa: B023
                        with pytest.raises(sm.StateError, match="Memory ran out"):
                            use()
                    assert state.reset() == start.empty()
    print(refusals)


@pytest.mark.skipif(
    (3, 12) <= sys.version_info < (3, 14),
    reason="CPython 3.12 and 3.13 free a function's code if the function cannot be allocated",
)
@pytest.mark.skipif(
    np.__version__.startswith("1."), reason="NumPy 1 crashes if it cannot allocate an iterator"
)
@pytest.mark.thorough
def test_running_out_of_memory_never_leaves_a_wrong_state():
    pytest.importorskip("_testcapi", reason="this Python cannot fail allocations on purpose")
    script = f"import {__name__} as tests; tests.run_out_of_memory()"
    root = Path(__file__).parents[2]
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=root)
    assert int(printed) > 0
