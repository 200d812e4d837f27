"""Score a Spark data frame by country in a local session."""

import os
import sys

from pyspark.sql import SparkSession
from simulated import METRICS, orders

import streammetrics as sm
from streammetrics.integrations.spark import evaluate

COLUMNS = {"y_true": "fraud", "y_pred": "score", "group": "country"}
LOOPBACK = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
}


def local_session(settings: dict[str, str] | None = None) -> SparkSession:
    """Two cores, and two tries at each task."""
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    settings = LOOPBACK | {"spark.sql.shuffle.partitions": "2"} | (settings or {})
    return SparkSession.builder.master("local[2,2]").config(map=settings).getOrCreate()


def main(spark: SparkSession) -> None:
    frame = orders()
    scored = evaluate(spark.createDataFrame(frame).repartition(4), METRICS, **COLUMNS)
    print(scored.result())
    print("Equal to a single pass:", scored == sm.evaluate(frame, METRICS, **COLUMNS))


if __name__ == "__main__":
    with local_session() as session:
        main(session)
