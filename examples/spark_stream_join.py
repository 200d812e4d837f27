"""Join a stream of predictions with a stream of late labels, and keep the metrics in a file."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from pyspark.sql import SparkSession
from simulated import METRICS, orders
from spark_shards import COLUMNS, local_session

import streammetrics as sm
from streammetrics.integrations.spark import StreamSink

PREDICTIONS = "id long, predicted_at timestamp, score double, country string"
LABELS = "id long, labelled_at timestamp, fraud boolean"
JOIN = """
    SELECT fraud, score, country FROM {predictions} AS p JOIN {labels} AS l
    ON p.id = l.id AND labelled_at BETWEEN predicted_at AND predicted_at + INTERVAL 1 HOUR
"""


def score_new_files(spark: SparkSession, folder: Path) -> None:
    """Starts from the checkpoint, and stops when it has caught up."""
    predictions = spark.readStream.schema(PREDICTIONS).parquet(str(folder / "predictions"))
    labels = spark.readStream.schema(LABELS).parquet(str(folder / "labels"))
    # The watermarks and the hour in the join let Spark forget predictions that get no label.
    joined = spark.sql(
        JOIN,
        predictions=predictions.withWatermark("predicted_at", "10 minutes"),
        labels=labels.withWatermark("labelled_at", "10 minutes"),
    )
    writer = joined.writeStream.foreachBatch(StreamSink(folder / "fraud.sm", METRICS, **COLUMNS))
    writer = writer.option("checkpointLocation", str(folder / "checkpoint"))
    writer.trigger(availableNow=True).start().awaitTermination()


def main(spark: SparkSession, folder: Path) -> None:
    rows = orders(3_000).reset_index(names="id")
    start = pd.Timestamp("2026-03-01", tz="UTC")
    delays = np.random.default_rng(1).integers(0, 75 * 60, len(rows))
    rows["predicted_at"] = start + pd.to_timedelta(rows.id, unit="s")
    rows["labelled_at"] = rows.predicted_at + pd.to_timedelta(delays, unit="s")
    streams = {
        "predictions": ["predicted_at", "id", "score", "country"],
        "labels": ["labelled_at", "id", "fraud"],
    }
    for period in range(2):  # Files arrive every 70 minutes, and the query restarts for them.
        for name, columns in streams.items():
            arrived = rows[(rows[columns[0]] - start) // pd.Timedelta("70min") == period]
            (folder / name).mkdir(exist_ok=True)
            arrived[columns].to_parquet(folder / name / f"{period}.parquet", coerce_timestamps="us")
        score_new_files(spark, folder)
        scored = sm.load(folder / "fraud.sm")
        print(f"{scored.count:,} labelled rows:", scored.result())
    in_time = rows[delays <= 3600]
    print("Equal to a single pass:", scored == sm.evaluate(in_time, METRICS, **COLUMNS))


if __name__ == "__main__":
    with local_session() as session, tempfile.TemporaryDirectory() as scratch:
        main(session, Path(scratch))
