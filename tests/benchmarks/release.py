"""A scrape, the first build and the import, beside an earlier release. It needs the git history."""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.timing import duration, header, row

EARLIER, ROOT = "1540dd2", Path(__file__).parents[2]
SCRAPE = """
import time, numpy as np, streammetrics as sm
from prometheus_client import CollectorRegistry
from streammetrics.integrations.prometheus import Collector

random, rows = np.random.default_rng(0), 300_000
truth, times = (random.random(rows) < 0.1).astype(int), np.linspace(0, 1799, rows)
scores = {name: 1 / (1 + np.exp(2 - random.normal(1.5 * truth))) for name in ("old", "new")}
monitor = sm.Monitor(sm.Comparison(sm.ROCAUC(), list(scores)), 1800, 60)
monitor.log_predictions(np.arange(rows), scores, time=times, group=random.integers(0, 10, rows))
monitor.log_labels(np.arange(rows), truth, time=times)
(registry := CollectorRegistry()).register(Collector(monitor, at=lambda: 1799))
times, labels = [], {"metric": "roc_auc", "model": "new"}
for id in range(-7, 0):
    monitor.log_prediction(id, {"old": 0.5, "new": 0.5}, time=1799, group=0)
    monitor.log_label(id, 1, time=1799)
    start = time.process_time()
    value = registry.get_sample_value("streammetrics_overall_difference", labels)
    times.append(time.process_time() - start)
print(np.median(times), value)
"""


def run(folder, *arguments):
    """The CPU time of Python and its children, and what it printed."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    plain = {k: v for k, v in os.environ.items() if k not in ("CC", "PYTHONDONTWRITEBYTECODE")}
    printed = subprocess.check_output(
        [sys.executable, *arguments], cwd=folder, env=plain, text=True
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, printed


def cloned(commit, scratch):
    folder = Path(scratch, commit)
    subprocess.run(["git", "clone", "--quiet", ROOT, folder], check=True)
    subprocess.run(["git", "checkout", "--quiet", commit], cwd=folder, check=True)
    return folder


def show(title, ours, theirs, target):
    verdict = f"{target}×" + ", missed" * (theirs / ours < target)
    row(title, duration(ours), duration(theirs), f"{theirs / ours:.1f}×", verdict)


def main():
    header("Job", "Now", EARLIER, "Ratio", "Target")
    with tempfile.TemporaryDirectory() as scratch:
        folders = [cloned(commit, scratch) for commit in ("HEAD", EARLIER)]
        builds = [run(folder, "setup.py", "build_ext", "--inplace")[0] for folder in folders]
        show("The first build", *builds, 2)
        for script in ("import streammetrics", "import streammetrics; streammetrics.ROCAUC()"):
            rounds = [[run(folder, "-c", script)[0] for folder in folders] for _ in range(11)]
            show(f"`{script}`", *map(statistics.median, zip(*rounds, strict=True)), 1.3)
        (ours, value), (theirs, same) = (run(each, "-c", SCRAPE)[1].split() for each in folders)
        assert float(value) == float(same)
        title = "A scrape of 30 panes × 10 groups × 2 models after one new row"
        show(title, float(ours), float(theirs), 10)
