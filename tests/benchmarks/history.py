"""A year of AUC by day and country, beside DuckDB on the raw rows."""

import contextlib
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import streammetrics as sm
from tests.benchmarks.jobs import ours
from tests.benchmarks.joins import SQL, measured, median_round
from tests.benchmarks.timing import against, duration, fastest, header, row, typical

DAYS, COUNTRIES, ROWS = 365, 50, 2000
METRICS = {"default": (sm.ROCAUC(), 3), "1024": (sm.ROCAUC(max_bins=1024), 6)}
AUC_BY_WEEK = """
WITH ranked AS (
    SELECT date_trunc('week', day) AS week, y,
           row_number() OVER (PARTITION BY date_trunc('week', day) ORDER BY p) AS rank
    FROM 'rows/*.parquet'
), weeks AS (
    SELECT week, (sum(y * rank) - sum(y) * (sum(y) + 1) / 2) / sum(y) / sum(1 - y) AS auc
    FROM ranked GROUP BY week
)
SELECT list(auc ORDER BY week) FROM weeks
"""  # The scores have no ties, which spares the peer its mid-ranks.


def write_year():
    random, size = np.random.default_rng(0), COUNTRIES * ROWS
    countries = pa.array([f"c{number}" for number in range(COUNTRIES)])
    Path("rows").mkdir()
    for day in np.datetime64("2026-01-01") + np.arange(DAYS):
        truth = (random.random(size) < 0.1).astype(np.int8)
        columns = {"day": np.full(size, day), "country": countries.take(np.arange(size) // ROWS)}
        table = pa.table(
            columns | {"y": truth, "p": 1 / (1 + np.exp(2 - random.normal(1.5 * truth)))}
        )
        pq.write_table(table, f"rows/{day}.parquet")
        for name, (metric, _) in METRICS.items():
            by_day = {"time": "day", "every": "day", "group": "country"}
            state = sm.evaluate(table, metric, y_true="y", y_pred="p", **by_day)
            sm.History(f"{name}.db").put(str(day), state, every="day", keys=["country"])


def cells(name, target):
    history = sm.History(f"{name}.db")
    (day, year), _ = typical(
        lambda: history.get("2026-06-23", "2026-06-24", where={"country": "c7"}).result(),
        lambda: history.get().result(),
    )
    (by_country,), _ = fastest(lambda: history.get(by=["country"]).result(), rounds=2)
    (own, memory, found), (theirs, _, aucs) = median_round(
        lambda: measured(*ours(f"history {name}.db --every week")),
        lambda: measured("-c", SQL, AUC_BY_WEEK),
    )
    bounds = [week["bounds"]["roc_auc"] for week in found["groups"].values()]
    assert all(low <= auc <= high for (low, high), auc in zip(bounds, aucs, strict=True))
    ratio, raw = theirs / own, sum(file.stat().st_size for file in Path("rows").iterdir())
    return (
        f"{duration(day)}, 1/{year / day:,.0f} of the year's{against(year / day >= 100, '1/100')}",
        duration(by_country),
        f"{duration(own)}; DuckDB {duration(theirs)}; {ratio:.1f}×"
        + against(ratio >= target, f"{target}×"),
        f"{memory:,.0f} MB{against(memory < 300, 300)}",
        f"{Path(f'{name}.db').stat().st_size / 1e6:,.0f} MB; Parquet {raw / 1e6:,.0f} MB",
    )


def main():
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        write_year()
        header(
            "`max_bins`",
            "One country's day",
            "The year by country",
            "By week",
            "Its memory",
            "The file",
        )
        for name, (_, target) in METRICS.items():
            row(name, *cells(name, target))
