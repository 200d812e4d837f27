"""Scoring Spark data frames and streams on the executors, in classic and Connect sessions."""

from streammetrics.integrations.spark.scoring import evaluate
from streammetrics.integrations.spark.sink import StreamSink

__all__ = ["StreamSink", "evaluate"]
