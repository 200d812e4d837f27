"""Whole jobs beside DuckDB, by the CPU time of the whole process, with one thread on each side."""

import contextlib
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd

from tests.benchmarks.timing import duration, header, row

COUNTRIES, DAYS, MARCH = 50, 30, 1_772_323_200
COMMAND = "import sys; from streammetrics.cli.main import main; sys.exit(main())"
SQL = """
import sys, duckdb
duckdb.sql("SET threads = 1; SET enable_progress_bar = false")
print(duckdb.sql(sys.argv[1]).fetchall()[0][0])
"""
JOIN_AND_AUC = """
WITH events AS MATERIALIZED (FROM 'logs/*.jsonl'), pairs AS (
    SELECT a.score, b.y FROM events a JOIN events b USING (id)
    WHERE a.score IS NOT NULL AND b.y IS NOT NULL
), ranked AS (
    SELECT y, rank() OVER (ORDER BY score) + (count(*) OVER (PARTITION BY score) - 1) / 2 AS midrank
    FROM pairs
)
SELECT (sum(y * midrank) - sum(y) * (sum(y) + 1) / 2) / sum(y) / sum(1 - y) FROM ranked
"""
WATCH = "watch logs --id id --pred score --true y --time ts -m roc_auc --state state"


def rows(count):
    """One in ten is positive, and countries have Zipf's sizes."""
    random = np.random.default_rng(0)
    truth, sizes = (random.random(count) < 0.1).astype(int), 1 / np.arange(1, COUNTRIES + 1)
    margin = random.normal(1.5 * truth - 2)
    return pd.DataFrame(
        {
            "y": truth,
            "score": 1 / (1 + np.exp(-margin)),
            "new": 1 / (1 + np.exp(-margin - random.normal(0.1 * truth, 0.3))),
            "country": random.choice(
                [f"c{n}" for n in range(COUNTRIES)], count, p=sizes / sizes.sum()
            ),
            "ts": MARCH + np.sort(random.integers(0, DAYS * 86_400, count)),
        }
    )


def write_tables():
    table = duckdb.from_df(rows(3 * 10**6))
    table.to_parquet("both.parquet")
    table = table.project("y, score, country, ts")
    table.to_parquet("3m.parquet")
    table.to_csv("3m.csv")
    table.limit(2).to_csv("two.csv")
    table.limit(10**6).query("t", "COPY t TO '1m.jsonl'")


def write_logs(pairs=500_000, workers=4):
    """Labels come up to ten minutes late, to any worker."""
    random, table = np.random.default_rng(0), rows(pairs)
    table["id"] = random.integers(0, 2**62, pairs)
    labels = table[["id", "y"]].assign(ts=table.ts + random.integers(0, 600, pairs))
    events = [
        *table[["id", "score", "country", "ts"]].to_dict("records"),
        *labels.to_dict("records"),
    ]
    events.sort(key=lambda event: event["ts"])
    Path("logs").mkdir()
    for worker in range(workers):
        lines = (f"{json.dumps(event)}\n" for event in events[worker::workers])
        Path(f"logs/{worker}.jsonl").write_text("".join(lines))


def cpu_time(*arguments):
    """Of a new Python process, and what it printed."""
    Path("state").unlink(missing_ok=True)
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, done.stdout


def ours(command):
    return "-c", COMMAND, *command.split(), "--json"


def sql(query):
    return "-c", SQL, query


def race(title, peer, own, theirs, target, agree):
    """The round with the median ratio counts."""
    rounds = [(cpu_time(*own), cpu_time(*theirs)) for _ in range(5)]
    (our_time, our_text), (their_time, their_text) = sorted(
        rounds, key=lambda both: both[1][0] / both[0][0]
    )[2]
    assert agree(json.loads(our_text), json.loads(their_text))
    ratio = their_time / our_time
    verdict = f"{target}×" + ", missed" * (ratio < target)
    row(title, peer, duration(our_time), duration(their_time), f"{ratio:.2f}×", verdict)


def briers():
    for title, file, target in [
        ("1M rows of JSON Lines", "1m.jsonl", 0.5),
        ("3M rows of CSV", "3m.csv", 0.6),
        ("3M rows of Parquet", "3m.parquet", 0.55),
        ("two rows of CSV", "two.csv", 0.45),
    ]:
        race(
            f"`eval -m brier`, {title}",
            "DuckDB",
            ours(f"eval {file} --true y --pred score -m brier"),
            sql(f"SELECT avg((score - y) * (score - y)) FROM '{file}'"),
            target,
            lambda own, brier: np.isclose(own["results"]["brier"], brier, 1e-9, 0),
        )


def intervals():
    plain = "eval 3m.parquet --true y --pred score -m roc_auc -m brier"
    plain += " --time ts --every day --by country"
    race(
        "AUC and Brier by day and country with `--interval`, 3M rows",
        "ours without",
        ours(f"{plain} --interval"),
        ours(plain),
        0.33,
        lambda own, other: all(
            own["groups"][name]["results"] == group["results"]
            for name, group in other["groups"].items()
        ),
    )
    one = "both.parquet --true y --pred score -m roc_auc --by country"
    race(
        "`compare` of two AUCs by country, 3M rows",
        "our `eval` of one",
        ours(f"compare {one} --pred new"),
        ours(f"eval {one}"),
        0.3,
        lambda own, other: own["results"]["score"] == other["results"],
    )


def backlog():
    def agree(own, auc):
        low, high = own["bounds"]["roc_auc"]
        return own["count"] == 500_000 and low <= auc <= high

    own = ours(f"{WATCH} --length 32d --step 1d --timeout 1h --once")
    race("`watch --once`, 1M lines", "DuckDB's join and AUC", own, sql(JOIN_AND_AUC), 0.3, agree)


def idle(files=3000, seconds=20):
    for file in Path("logs").iterdir():
        file.unlink()
    Path("state").unlink(missing_ok=True)
    for number in range(files):
        line = {"id": number, "score": 0.5, "y": number % 2, "ts": time.time()}
        Path(f"logs/{number}.jsonl").write_text(f"{json.dumps(line)}\n")
    arguments = f"{WATCH} --length 1h --step 1m --port 0".split()
    with subprocess.Popen(
        [sys.executable, "-c", COMMAND, *arguments], stderr=subprocess.DEVNULL
    ) as watch:
        used = []
        for _ in range(2):  # The first wait is for it to read the files.
            time.sleep(seconds)
            used.append(sum(map(int, Path(f"/proc/{watch.pid}/stat").read_text().split()[13:15])))
        watch.terminate()
    share = (used[1] - used[0]) / os.sysconf("SC_CLK_TCK") / seconds
    verdict = "5%" + ", missed" * (share >= 0.05)
    row(f"An idle `watch` of {files:,} files", "", f"{share:.1%} of a core", "", "", verdict)


def main():
    header("Job", "Peer", "Ours", "Peer", "Ratio", "Target")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        write_tables()
        write_logs()
        for job in (briers, intervals, backlog, idle):
            job()
