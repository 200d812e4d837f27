"""A large join beside DuckDB's, and the drift of a wide table beside SciPy's tests."""

import contextlib
import json
import subprocess
import sys
import tempfile
import time

import duckdb
import numpy as np
import pandas as pd
from scipy import stats

from tests.benchmarks.jobs import cpu_time, ours
from tests.benchmarks.timing import against, duration, header, row

IDS = {"64-bit ids": "(hash(range) >> 1)::BIGINT", "text ids": "'o-' || hex(hash(range))"}
JOIN = "eval p.parquet --truth y.parquet --id id --true y --pred p --default-label 0 -m roc_auc"
JOIN_AND_AUC = """
WITH by_score AS (
    SELECT p, count(y) AS positives, count(*) - count(y) AS negatives
    FROM 'p.parquet' LEFT JOIN 'y.parquet' USING (id) GROUP BY p
), ranked AS (
    SELECT *, sum(negatives) OVER (ORDER BY p) - negatives / 2 AS below FROM by_score
)
SELECT sum(positives * below) / sum(positives) / sum(negatives) FROM ranked
"""
SQL = "import sys, duckdb; duckdb.sql('SET enable_progress_bar = false')\n"
SQL += "print(duckdb.sql(sys.argv[1]).fetchall()[0][0])"
# A child's own `ru_maxrss` would start at its parent's size.
PEAK = """
import atexit, sys
peak = lambda: open("/proc/self/status").read().partition("VmHWM:")[2].split()[0]
atexit.register(lambda: print(peak(), file=sys.stderr))
"""


def measured(_, program, *arguments):
    """The wall time of a new Python process, its peak memory in MB, and the JSON it printed."""
    start, command = time.perf_counter(), [sys.executable, "-c", PEAK + program, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return time.perf_counter() - start, int(done.stderr.split()[-1]) / 1e3, json.loads(done.stdout)


def median_round(own, theirs, rounds=3):
    results = [(own(), theirs()) for _ in range(rounds)]
    return sorted(results, key=lambda both: both[1][0] / both[0][0])[rounds // 2]


def join(title, id):
    rows = f"SELECT {id} AS id, (hash(range, 1) % 10 = 0)::INT AS y FROM range(20000000)"
    duckdb.sql("SET enable_progress_bar = false")
    duckdb.sql(f"COPY (SELECT id, 0.3 * y + 0.7 * random() AS p FROM ({rows})) TO 'p.parquet'")
    duckdb.sql(f"COPY (FROM ({rows}) WHERE y = 1 ORDER BY hash(id)) TO 'y.parquet'")
    (own, memory, found), (theirs, their_memory, auc) = median_round(
        lambda: measured(*ours(JOIN)), lambda: measured("-c", SQL, JOIN_AND_AUC)
    )
    low, high = found["bounds"]["roc_auc"]
    assert low <= auc <= high
    row(
        f"20M predictions joined to 2M labels, {title}",
        f"{duration(own)}, {memory:,.0f} MB{against(memory < 1500, '1,500')}",
        f"DuckDB: {duration(theirs)}, {their_memory:,.0f} MB",
        f"{theirs / own:.2f}×{against(theirs / own >= 0.5, '0.5×')}",
    )


def features(seed, size=10**6):
    """Skewed amounts, counts, normal values with gaps, and categories of Zipf's sizes."""
    random, columns = np.random.default_rng(seed), {}
    for number in range(5):
        columns[f"amount{number}"] = random.lognormal(3, 1, size).round(2)
        columns[f"count{number}"] = random.poisson(3, size)
        columns[f"normal{number}"] = random.normal(size=size)
        columns[f"gaps{number}"] = np.where(random.random(size) < 0.05, np.nan, random.random(size))
    for number, kinds in enumerate([2, 3, 5, 5, 10, 10, 20, 50, 100, 500]):
        shares, names = 1 / np.arange(1, kinds + 1), [f"kind{own}" for own in range(kinds)]
        codes = random.choice(kinds, size, p=shares / shares.sum())
        columns[f"category{number}"] = pd.Categorical.from_codes(codes, names)
    return pd.DataFrame(columns)


def scipy_tests(before, now):
    start, distances = time.process_time(), {}
    for name in before:
        if name.startswith("category"):
            stats.chi2_contingency([own[name].value_counts(sort=False) for own in (before, now)])
        else:
            samples = (own[name].dropna() for own in (before, now))
            distances[name] = stats.ks_2samp(*samples, method="asymp").statistic
    return time.process_time() - start, distances


def drift():
    before, now = features(0), features(1)
    before.to_parquet("before.parquet")
    now.to_parquet("now.parquet")
    (own, printed), (theirs, distances) = median_round(
        lambda: cpu_time(*ours("drift before.parquet now.parquet")),
        lambda: scipy_tests(before, now),
    )
    found = json.loads(printed)["drift"]
    assert len(found) == 30
    assert all(abs(found[name]["ks"] - ks) < 1e-3 for name, ks in distances.items())
    ratio = f"{theirs / own:.1f}×{against(theirs / own >= 5, '5×')}"
    row("`drift` of 30 columns of 1M rows", duration(own), f"SciPy: {duration(theirs)}", ratio)


def main():
    header("Job", "Ours", "Peer", "Ratio")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for title, id in IDS.items():
            join(title, id)
        drift()
