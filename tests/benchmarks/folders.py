"""A month of logs scored by the command, beside DuckDB; and one large file on two processes."""

import io
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from tests.benchmarks.timing import against, duration, header, row

DAYS, COUNTRIES, ROWS_A_FILE = 30, 50, 33_334
MARCH = np.datetime64("2026-03-01", "us")

PEAK = """
print(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0], file=sys.stderr)
"""
COMMAND = """
import sys, pyarrow
from streammetrics.cli.main import main
pyarrow.set_cpu_count(1)
assert main() == 0
"""
# Time zones are slow in SQL, so this looks each hour's day up instead of converting every row.
DUCKDB = """
import sys, duckdb
duckdb.sql("SET threads = 1; SET enable_progress_bar = false")
print(duckdb.sql('''
WITH hours AS (
    SELECT epoch_us(range) // 3600000000 AS hour,
           strftime(timezone('Europe/Berlin', range), '%Y-%m-%d') AS local_day
    FROM range(TIMESTAMPTZ '2026-03-01 00:00Z', TIMESTAMPTZ '2026-04-01 00:00Z', INTERVAL 1 HOUR)
), ranked AS (
    SELECT local_day, country, y, rank() OVER tied + (count(*) OVER peers - 1) / 2 AS midrank
    FROM read_parquet('logs/*/*/*.parquet', hive_partitioning = true)
    JOIN hours ON hour = epoch_us(ts) // 3600000000
    WINDOW tied AS (PARTITION BY local_day, country ORDER BY out.score),
           peers AS (tied RANGE BETWEEN CURRENT ROW AND CURRENT ROW)
)
SELECT local_day, country,
       (sum(y * midrank) - sum(y) * (sum(y) + 1) / 2) / sum(y) / sum(1 - y) AS auc
FROM ranked GROUP BY ALL ORDER BY ALL''').df().to_csv())
"""


def run(folder, program, *arguments):
    """What it printed, its time from start to end, and its peak memory in MB."""
    start = time.perf_counter()
    command = [sys.executable, "-c", program + PEAK, *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    return done.stdout, time.perf_counter() - start, int(done.stderr.split()[-1]) / 1000


def logs(random, rows, day):
    truth = random.integers(0, 2, rows, np.int8)
    scores = (0.8 * random.random(rows) + 0.2 * truth).astype(np.float32)
    times = MARCH + (day * 86_400 + np.sort(random.integers(0, 86_400, rows))) * 10**6
    out = pa.StructArray.from_arrays([pa.array(scores)], ["score"])
    return pa.table({"y": truth, "out": out, "ts": pa.array(times, pa.timestamp("us", "UTC"))})


def by_day_and_country(folder, random):
    for day, country in np.ndindex(DAYS, COUNTRIES):
        place = folder / f"logs/day={day + 1}/country=c{country}"
        place.mkdir(parents=True)
        pq.write_table(logs(random, ROWS_A_FILE, day), place / "0.parquet", use_dictionary=False)
    options = "--time ts --every day --tz Europe/Berlin --by country --interval --html report.html"
    arguments = f"eval logs/ --true y --pred out.score -m roc_auc {options} --csv".split()
    printed, our_time, our_peak = run(folder, COMMAND, *arguments)
    exact, their_time, their_peak = run(folder, DUCKDB)
    ours, theirs = (pd.read_csv(io.StringIO(text)) for text in (printed, exact))
    assert (
        ours[["ts", "country"]].to_numpy().tolist()
        == theirs[["local_day", "country"]].to_numpy().tolist()
    )
    assert theirs.auc.between(ours.bound_low - 1e-12, ours.bound_high + 1e-12).all()
    title = "AUC by day and country, 1,500 files"
    speed = f"{their_time / our_time:.1f}×" + against(our_time < their_time, "1×")
    row(title, "DuckDB, one thread", duration(our_time), duration(their_time), speed)
    row(
        "Its peak memory",
        "",
        f"{our_peak:,.0f} MB" + against(our_peak < 1000, "1 GB"),
        f"{their_peak:,.0f} MB",
        "",
    )


def one_file(folder, random):
    countries = pa.array([f"c{number}" for number in range(COUNTRIES)])
    table = logs(random, 10**6, 0)
    table = table.append_column("country", countries.take(random.integers(0, COUNTRIES, 10**6)))
    with pq.ParquetWriter(folder / "one.parquet", table.schema, use_dictionary=["country"]) as file:
        for _ in range(50):
            file.write_table(table)
    arguments = [
        "eval",
        "one.parquet",
        "--true",
        "y",
        "--pred",
        "out.score",
        "-m",
        "roc_auc",
        "--by",
        "country",
        "--jobs",
    ]
    rounds = [[run(folder, COMMAND, *arguments, jobs) for jobs in "12"] for _ in range(3)]
    assert len({printed for runs in rounds for printed, _, _ in runs}) == 1
    one, two = (min(runs[jobs][1] for runs in rounds) for jobs in (0, 1))
    speed = f"{one / two:.2f}×" + against(one / two >= 1.6, "1.6×")
    row("AUC by country, one file, `--jobs 2`", "`--jobs 1`", duration(two), duration(one), speed)


def main():
    header("50 million rows of Parquet", "Peer", "Ours", "Peer", "Speed")
    with tempfile.TemporaryDirectory() as folder:
        for job in (by_day_and_country, one_file):
            job(Path(folder), np.random.default_rng(0))
