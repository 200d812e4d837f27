"""Monitoring, files, merging and long documents."""

import itertools
import subprocess
import sys
import tempfile
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from time import perf_counter, sleep

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import streammetrics as sm
from tests.benchmarks.timing import against, duration, fastest, header, peak_bytes, row

rng = np.random.default_rng(0)
METRICS = sm.Collection([sm.ROCAUC(), sm.Precision(threshold=0.5)])
GROUPS = [f"country {number}" for number in range(100)]


def events(start, stop, per_second):
    """Ids, scores, times, groups, and the label of the prediction ten seconds before."""
    scores, size = rng.random(stop - start), stop - start
    times, groups = np.arange(start, stop) / per_second, rng.choice(GROUPS, size).tolist()
    late = range(start - 10 * per_second, stop - 10 * per_second)
    labels = (rng.random(size) < 0.3).tolist()
    return list(
        zip(range(start, stop), scores.tolist(), times.tolist(), groups, late, labels, strict=True)
    )


def feed(monitor, stream):
    for key, score, time, group, earlier, label in stream:
        monitor.log_prediction(key, score, time=time, group=group)
        monitor.log_label(earlier, label, time=time)
    return monitor


def in_batches(monitor, columns, labelled=True):
    for ids, scores, labels, times, groups in zip(
        *(np.split(c, 100) for c in columns), strict=True
    ):
        monitor.log_predictions(ids, scores, time=times, group=groups)
        if labelled:
            monitor.log_labels(ids, labels, time=times)
    return monitor


def longest_stall(monitor):
    """Of a thread that logs every millisecond while another saves."""
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(1) as thread:
        ticks, saving = [perf_counter()], thread.submit(monitor.save, Path(folder, "checkpoint"))
        while not saving.done():
            monitor.log_prediction(-len(ticks), 0.5, time=1000, group=0)
            sleep(0.001)
            ticks.append(perf_counter())
        saving.result()
    return np.diff(ticks).max()


def monitoring_in_batches(size=1_000_000):
    ids, scores = np.arange(size), rng.random(size)
    columns = ids, scores, rng.integers(0, 2, size), ids / 1000, rng.integers(0, 100, size)
    (time,), (monitor,) = fastest(
        lambda: in_batches(sm.Monitor(METRICS, 120, 10), columns), rounds=3
    )
    pace = monitor.counts().joined / time
    row(
        "The same in batches of 10,000",
        f"{pace:,.0f} pairs a second" + against(pace >= 1e6, "1,000,000"),
    )
    tracemalloc.start()
    monitor = in_batches(sm.Monitor(METRICS, 3600, 60), columns, labelled=False)
    each = tracemalloc.get_traced_memory()[0] / monitor.counts().pending_predictions
    tracemalloc.stop()
    row("A waiting prediction, with integer ids", f"{each:.0f} bytes" + against(each < 150, "150"))
    stall = longest_stall(monitor)
    row("Longest stall while a million are saved", duration(stall) + against(stall < 0.1, "100 ms"))


def monitoring():
    stream = events(0, 300_000, 1000)
    (time,), (monitor,) = fastest(lambda: feed(sm.Monitor(METRICS, 120, 10), stream), rounds=3)
    row(
        "`Monitor` joins, AUC and precision in 100 groups",
        f"{monitor.counts().joined / time:,.0f} pairs a second",
    )
    monitoring_in_batches()

    tracemalloc.start()
    monitor, sizes = sm.Monitor(METRICS, 60, 10), []
    for minute in range(8):
        feed(monitor, events(minute * 18_000, (minute + 1) * 18_000, 300))
        sizes.append(f"{tracemalloc.get_traced_memory()[0] / 1e6:.1f}")
    tracemalloc.stop()
    row("Its memory after 2, 4 and 8 window lengths", f"{sizes[1]}, {sizes[3]} and {sizes[7]} MB")

    size = 6_000_000
    window = sm.TimeWindow(sm.Grouped(sm.ROCAUC()), 3600, 60)
    keys = {"time": rng.uniform(0, 3600, size), "group": rng.integers(0, 100, size)}
    window.update(rng.integers(0, 2, size), rng.random(size), **keys)
    (time,), _ = fastest(window.result, rounds=3)
    row("Reading 100 groups × 60 panes of AUC, 1,000 rows each", duration(time))


PEAK = """
import sys, streammetrics as sm
metrics = sm.Collection([sm.ROCAUC(), sm.Precision(threshold=0.5)])
sm.evaluate(sys.argv[1], metrics, y_true="y", y_pred="p")
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


def parquet(folder):
    def in_memory():
        table = pq.read_table(path, use_threads=False)
        return METRICS.empty().update(table["y"], table["p"])

    pa.set_cpu_count(1)
    for millions in (10, 100):
        path = Path(folder, f"{millions}.parquet")
        with pq.ParquetWriter(path, pa.schema({"y": pa.int64(), "p": pa.float64()})) as writer:
            for _ in range(millions):
                writer.write_table(
                    pa.table({"y": rng.integers(0, 2, 10**6), "p": rng.random(10**6)})
                )
        if sys.platform == "linux":
            kilobytes = int(subprocess.check_output([sys.executable, "-c", PEAK, path]))
            row(
                f"{millions}M Parquet rows, peak memory of the process",
                f"{kilobytes / 1000:.0f} MB",
            )
    times, states = fastest(
        lambda: sm.evaluate(path, METRICS, y_true="y", y_pred="p"), in_memory, rounds=2
    )
    assert states[0] == states[1]
    row(
        "100M rows, streamed",
        f"{duration(times[0])}, {times[0] / times[1]:.2f}× reading and scoring in memory",
    )


def merging():
    shards = [
        METRICS.empty().update(rng.integers(0, 2, 10**4), rng.random(10**4)) for _ in range(100)
    ]
    stored = [shard.to_bytes() for shard in shards]
    (time,), _ = fastest(
        lambda: sm.merge(map(sm.from_bytes, itertools.islice(itertools.cycle(stored), 10_000))),
        rounds=1,
    )
    row("Loading and merging 10,000 states with full histograms", duration(time))


def long_document():
    texts = [" ".join(map(str, rng.zipf(1.3, 10_000))) for _ in range(2)]
    rouges = sm.Collection([sm.RougeN(1), sm.RougeN(2), sm.RougeL(), sm.RougeLsum()])
    (time,), _ = fastest(lambda: rouges.update(*texts))
    size = peak_bytes(lambda: rouges.update(*texts))
    row(
        "ROUGE-1, 2, L and Lsum of a 10,000-word document", f"{duration(time)}, {size / 1e6:.1f} MB"
    )


def main():
    header("Job", "Measured")
    monitoring()
    with tempfile.TemporaryDirectory() as folder:
        parquet(folder)
    merging()
    long_document()
