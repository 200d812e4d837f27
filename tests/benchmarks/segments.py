"""Groups, windows and strings: speed beside a database, costs of one change, and memory."""

import contextlib
import tracemalloc
from collections import defaultdict
from functools import partial

import duckdb
import numpy as np
import pyarrow as pa
from river import metrics as river

import streammetrics as sm
from tests.benchmarks.timing import compare, duration, fastest, header, row

SIZE, BATCH, ROWS = 2**22, 65_536, 50_000

rng = np.random.default_rng(0)
database = duckdb.connect(config={"threads": 1})
RANKING = sm.Collection([sm.ROCAUC(), sm.Precision(threshold=0.5)])


def in_batches(template, **columns):
    batches = [
        {name: column[start : start + BATCH] for name, column in columns.items()}
        for start in range(0, SIZE, BATCH)
    ]

    def fed():
        accumulator = template.empty()
        for batch in batches:
            accumulator.update(**batch)
        return accumulator

    return fed


def query(sql, **columns):
    rows = pa.table(columns)

    def job():
        database.register("rows", rows)
        return database.execute(sql).fetchall()

    return job


def grouped_batches(groups, target):
    columns = {"y_true": rng.normal(size=SIZE), "y_pred": rng.normal(size=SIZE)}
    keys = rng.integers(-(2**63), 2**63, groups)[rng.integers(0, groups, SIZE)]
    fed = in_batches(sm.Grouped(sm.MAE()), **columns, group=keys)
    theirs = query("select k, avg(abs(y_pred - y_true)) from rows group by k", **columns, k=keys)

    def agree(ours, theirs):
        np.testing.assert_allclose(list(ours.items()), sorted(theirs), rtol=1e-9)

    title = f"`Grouped(MAE())`, batches, {groups:,} random 64-bit ids"
    compare(title, "DuckDB", lambda: fed().result(), theirs, SIZE, target, agree)


def comparison():
    batches = rng.normal(size=(SIZE // BATCH, 3, BATCH))

    def paired():
        both = sm.Comparison(sm.MAE(), ["old", "new"])
        for y, old, new in batches:
            both.update(y, {"old": old, "new": new})
        return list(both.result().values())

    def apart():
        first, second = sm.MAE(), sm.MAE()
        for y, old, new in batches:
            first.update(y, old)
            second.update(y, new)
        return [first.result(), second.result()]

    title, peer = "`Comparison(MAE())` of two models, batches", "two plain `MAE`s"
    compare(title, peer, paired, apart, SIZE, 0.33, np.testing.assert_equal)


def grouped_rows():
    numbers, keys = rng.normal(size=(2, ROWS)).tolist(), rng.integers(0, 20, ROWS)

    def ours(rows):
        grouped = sm.Grouped(sm.MAE())
        for truth, prediction, group in rows:
            grouped.update(truth, prediction, group=group)
        return grouped.result()

    def theirs(rows):
        by_group = defaultdict(river.MAE)
        for truth, prediction, group in rows:
            by_group[group].update(truth, prediction)
        return {group: by_group[group].get() for group in sorted(by_group)}

    def agree(ours, theirs):
        np.testing.assert_allclose(list(ours.values()), list(theirs.values()), rtol=1e-9)

    named, boxed, plain = (
        list(zip(*numbers, groups, strict=True))
        for groups in ([f"shop {key}" for key in keys], keys, keys.tolist())
    )
    title = "one row into `Grouped(MAE())`, "
    jobs = partial(ours, named), partial(theirs, named)
    compare(title + "string key", "a dict of river's `MAE`", *jobs, ROWS, 1.5, agree)
    jobs = partial(ours, boxed), partial(ours, plain)
    compare(title + "`np.int64` key", "ours with an `int`", *jobs, ROWS, 0.5, agree)


def strings(prefix, codes):
    return pa.array([f"{prefix} {code}" for code in range(codes.max() + 1)]).take(codes)


def confusion_of_strings():
    truth = rng.integers(0, 10, SIZE)
    guess = np.where(rng.random(SIZE) < 0.7, truth, rng.integers(0, 10, SIZE))
    columns = {"y_true": strings("class", truth), "y_pred": strings("class", guess)}
    fed = in_batches(sm.ConfusionMatrix(), **columns)
    theirs = query("select y_true, y_pred, count(*) from rows group by all", **columns)

    def agree(ours, theirs):
        assert ours.counts.ravel().tolist() == [count for _, _, count in sorted(theirs)]

    title = "confusion matrix of two Arrow string columns"
    compare(title, "DuckDB", lambda: fed().result(), theirs, SIZE, 0.7, agree)


def windows():
    scores = rng.random(SIZE)
    columns = {"y_true": (rng.random(SIZE) < scores).astype(np.int64), "y_pred": scores}
    groups, times = strings("country", rng.integers(0, 50, SIZE)), rng.uniform(0, 3600, SIZE)
    window, plain = sm.TimeWindow(sm.Grouped(RANKING), 3600, 60), in_batches(RANKING, **columns)

    def read(fed):
        accumulator = fed()
        accumulator.result()
        return accumulator

    def agree(ours, theirs):
        assert ours.overall() == theirs

    for order, time in (("in order", np.sort(times)), ("shuffled", times)):
        fed = in_batches(window, **columns, group=groups, time=time)
        title = f"AUC and precision, 50 string groups × 60 panes, times {order}"
        compare(
            title, "ours, unwrapped", partial(read, fed), partial(read, plain), SIZE, 0.1, agree
        )


def one_change(scale):
    """Jobs that touch little of a state whose size grows with `scale`."""
    groups, panes, classes = 100 * scale, 100 * scale, 10_000 * scale
    monitor, window = sm.Monitor(sm.F1(), 3600, 60), sm.TimeWindow(sm.Grouped(sm.F1()), 3600, 60)
    for key in range(groups * 60):
        monitor.log_prediction(key, 1, time=key // groups * 60, group=key % groups)
        monitor.log_label(key, 0)
        window.update(0, 1, time=key // groups * 60, group=key % groups)
    monitor.log_prediction("refused", 1, time=3599, group=0)

    def refuse():
        with contextlib.suppress(sm.InputError):
            monitor.log_label("refused", -1)

    long = sm.TimeWindow(sm.MAE(), panes, 1).update(range(panes), range(panes), time=range(panes))
    clock = iter(range(panes, 10**9))
    sparse = sm.ROCAUC(average="macro").update(range(classes), [{c: 0.9} for c in range(classes)])
    return {
        "A refused row in a `Monitor` of 100 groups × 60 panes": refuse,
        "A row that starts a new pane, among 100": lambda: long.update(0, 1, time=next(clock)),
        "`window[group]` of 100 groups × 60 panes": lambda: window[7],
        "A row of sparse macro AUC, 10,000 classes": lambda: sparse.update(1, {1: 0.6, 2: 0.4}),
    }


def changes():
    header("One change", "Time", "With ten times the groups, panes or classes")
    small, large = one_change(1), one_change(10)
    for title in small:
        row(title, *map(duration, fastest(small[title], large[title], rounds=200)[0]))


def retained_bytes(make):
    tracemalloc.start()
    held = make()
    size, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    del held
    return size


def busy_window(weights):
    window, rows = sm.TimeWindow(sm.Grouped(sm.ROCAUC()), 3600, 60), 20 * 20_000
    for pane in range(60):
        columns = rng.integers(0, 2, rows), rng.random(rows), weights
        window.update(*columns, group=np.arange(rows) % 20, time=60 * pane)
    return window


def many_classes():
    macro = sm.ROCAUC(average="macro")
    for _ in range(10):
        macro.update(rng.integers(0, 1000, 2000), rng.dirichlet(np.ones(1000), 2000))
    return macro


def memory():
    header("State", "Memory")
    columns, groups = rng.normal(size=(2, 10**6)), np.arange(10**6) % 50_000
    size = retained_bytes(lambda: sm.Grouped(sm.MAE()).update(*columns, group=groups))
    row("One of 50,000 groups of `MAE`", f"{size / 50_000:.0f} bytes")
    for title, make in [
        ("AUC of 20 groups × 60 panes, 20,000 rows each", partial(busy_window, None)),
        ("The same with fractional weights", partial(busy_window, 0.5)),
        ("Macro AUC of 1,000 classes, 20,000 rows", many_classes),
    ]:
        row(title, f"{retained_bytes(make) / 1e6:.0f} MB")


def main():
    pa.set_cpu_count(1)
    header("Job", "Peer", "Ours, a row", "Peer, a row", "Ratio", "Target")
    for groups, target in ((20, 1), (1000, 0.6), (50_000, 0.2)):
        grouped_batches(groups, target)
    comparison()
    grouped_rows()
    confusion_of_strings()
    windows()
    changes()
    memory()
