"""`streammetrics watch` with 30 features: its speed, a scrape, and its memory over ten windows."""

import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from tests.benchmarks.release import EARLIER, cloned, run
from tests.benchmarks.timing import against, duration, header, row

ROWS, LENGTH, START = 300_000, 1800, 1_700_001_000  # of one window, which has 30 panes
NAMES = [f"f{number}" for number in range(30)]
WATCH = """-m streammetrics watch logs --id id --pred score --true y --time t --by country
    -m roc_auc --length 30m --step 1m --timeout 5m --state state"""
FEATURES = ["--reference=training.parquet", *(f"--feature={name}" for name in NAMES)]
# That release had no features, so its users kept a distribution for each output.
EARLIER_SCRAPE = """
import sys, time, numpy as np, pandas as pd, streammetrics as sm
from prometheus_client import CollectorRegistry, generate_latest
from streammetrics.integrations.prometheus import Collector

training, now = map(pd.read_parquet, sys.argv[1:])
values = lambda rows: rows.filter(regex=r"f\\d").to_numpy(float)
template = sm.Grouped(sm.MultiOutput(sm.Distribution(nan_policy="omit"), average=None))
reference = template.empty().update(values(training), group=training.country)
window = sm.TimeWindow(template, 1800, 60).update(values(now), group=now.country, time=now.t)
(registry := CollectorRegistry()).register(Collector(window, reference=reference))
times = []
for _ in range(3):
    window.update(values(now[-200:]), group=now.country[-200:], time=now.t[-200:])
    start = time.perf_counter()
    assert b"streammetrics_drift_psi" in generate_latest(registry)
    times.append(time.perf_counter() - start)
print(np.median(times))
"""


def predictions(seed, rows, start, stop):
    """Amounts, counts and scores, in ten countries of Zipf's sizes."""
    random, shares = np.random.default_rng(seed), 1 / np.arange(1, 11)
    kinds = [
        lambda: random.lognormal(3, 1, rows).round(2),
        lambda: random.poisson(30, rows),
        lambda: random.normal(size=rows).round(4),
    ]
    columns = {
        "id": random.integers(2**63, size=rows),
        "t": np.linspace(start, stop, rows, endpoint=False),
        "score": random.beta(1, 9, rows),
        "country": random.choice([f"c{n}" for n in range(10)], rows, p=shares / shares.sum()),
    }
    table = pd.DataFrame(columns | {name: kinds[n % 3]() for n, name in enumerate(NAMES)})
    return table.assign(y=(random.random(rows) < table.score).astype(int))


def log(folder, table):
    """Each prediction is followed by its label."""
    sides = table.drop(columns="y"), table[["id", "y", "t"]]
    lines = (side.to_json(orient="records", lines=True).splitlines(True) for side in sides)
    with (folder / "logs" / "worker.jsonl").open("a") as file:
        file.writelines(chain.from_iterable(zip(*lines, strict=True)))


def prepared(scratch, name):
    (folder := Path(scratch, name)).joinpath("logs").mkdir(parents=True)
    predictions(0, 100_000, 0, 1).drop(columns=["score", "y"]).to_parquet(
        folder / "training.parquet"
    )
    return folder


def once(folder, *flags):
    (folder / "state").unlink(missing_ok=True)
    seconds, printed = run(folder, *WATCH.split(), *flags, "--once", "--json")
    assert json.loads(printed)["count"] == ROWS
    return seconds


@contextmanager
def serving(folder):
    """Gives the process's id, and a function that reads a page."""
    command = [sys.executable, *WATCH.split(), *FEATURES, "--port=0", "--max-lag=0.1s"]
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as watch:
        address = re.search(r"http://[\d.:]+", watch.stderr.readline())[0]
        try:
            yield watch.pid, lambda path: opener.open(address + path).read().decode()
        finally:
            watch.terminate()


def scrape_after(table, folder, get):
    """The time of a scrape once the watcher has taken the rows."""
    saved = (folder / "state").stat().st_mtime_ns
    log(folder, table)
    while (folder / "state").stat().st_mtime_ns == saved:
        time.sleep(0.1)
    start = time.perf_counter()
    assert get("/metrics").count("\nstreammetrics_feature_drift_psi{") == 300
    return time.perf_counter() - start


def memory_by_window(folder):
    sizes, rows = [], ROWS // 3
    with serving(folder) as (pid, get):
        for window in range(10):
            start = START + window * LENGTH
            log(folder, predictions(window + 1, rows, start, start + LENGTH))
            joined = f'labels_total{{outcome="joined"}} {rows * (window + 1)}'
            while joined not in get("/metrics").replace("1e+06", "1000000"):
                time.sleep(1)
            status = Path(f"/proc/{pid}/status").read_text()
            sizes.append(int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1024)
    return sizes


def main():
    header("`watch` with 30 features in 10 groups", "Measured", "Beside", "Ratio")
    with tempfile.TemporaryDirectory() as scratch:
        table = predictions(1, ROWS, START, START + LENGTH - 60)
        log(folder := prepared(scratch, "full"), table)
        log(lean := prepared(scratch, "lean"), table.drop(columns=NAMES))
        rounds = [(once(folder), once(lean), once(folder, *FEATURES)) for _ in range(3)]
        *others, ours = (2 * ROWS / statistics.median(own) for own in zip(*rounds, strict=True))
        for other, title in zip(
            others, ["without `--feature`", "of lines that have none"], strict=True
        ):
            ratio = f"{ours / other:.2f}×" + against(ours / other >= 0.25, "0.25×")
            row("Lines a second", f"{ours:,.0f}", f"{other:,.0f} {title}", ratio)

        with serving(folder) as (_, get):
            get("/metrics")
            later = (predictions(seed, 200, table.t.max(), table.t.max()) for seed in range(2, 7))
            ours = statistics.median(scrape_after(rows, folder, get) for rows in later)
        table.to_parquet(now := folder / "now.parquet")
        run(earlier := cloned(EARLIER, scratch), "setup.py", "-q", "build_ext", "--inplace")
        theirs = float(run(earlier, "-c", EARLIER_SCRAPE, folder / "training.parquet", now)[1])
        ratio = f"{theirs / ours:.1f}×" + against(theirs / ours >= 10, "10×")
        row("A scrape after new rows", duration(ours), f"{duration(theirs)} in {EARLIER}", ratio)

        first, _, third, _, fifth, *_, tenth = memory_by_window(prepared(scratch, "long"))
        earlier = f"{first:.0f}, {third:.0f} and {fifth:.0f} MB after one, three and five"
        row("Peak memory after ten windows", f"{tenth:.0f} MB", earlier, f"{tenth / fifth:.2f}×")
