"""A job for each extra, against whichever streammetrics is installed: `extra_jobs.py EXTRA...`.

Each imports only what its extra brings, and writes to the current folder.
"""

import subprocess
import sys
from pathlib import Path

import streammetrics as sm

TRUTH, SCORES = [0, 1, 1, 0], [0.2, 0.9, 0.4, 0.6]  # Three of the four pairs are in order.
COLUMNS = {"y_true": "y", "y_pred": "p"}


def auc():
    return sm.ROCAUC().update(TRUTH, SCORES)


def command(*arguments):
    Path("rows.csv").write_text("y,p\n" + "".join(map("{},{}\n".format, TRUTH, SCORES)))
    program = [Path(sys.executable).with_name("streammetrics"), *arguments]
    return subprocess.check_output([*program, "--true=y", "--pred=p", "-mroc_auc"], text=True)


def river():
    from streammetrics.integrations.river import to_river

    metric = to_river(sm.ROCAUC())
    for truth, score in zip(TRUTH, SCORES, strict=True):
        metric.update(truth, {0: 1 - score, 1: score})
    assert metric.get() == 0.75


def text():
    assert sm.RougeN(1, stem=True).update("cats running", "cat runs").result() == 1
    assert sm.TER().update("a b c d", "a b c x").result() == 0.25
    assert sm.CharErrorRate().update("abcd", "abcx").result() == 0.25


def plot():
    (line, _) = sm.ROCCurve().update(TRUTH, SCORES).plot().lines
    assert (0.5, 0.5) in zip(line.get_xdata(), line.get_ydata(), strict=True)


def report():
    assert "0.7500" in auc().to_html()


def files():
    assert "0.75" in command("eval", "rows.csv")


def sql():
    assert "0.75" in command("eval", "--sql", "from 'rows.csv'")


def prometheus():
    from prometheus_client import CollectorRegistry

    from streammetrics.integrations.prometheus import Collector

    (registry := CollectorRegistry()).register(Collector(auc()))
    assert registry.get_sample_value("streammetrics_overall_value", {"metric": "roc_auc"}) == 0.75


def dask():
    from dask.dataframe import from_dict

    from streammetrics.integrations.dask import evaluate

    frame = from_dict({"y": TRUTH, "p": SCORES}, npartitions=2)
    assert evaluate(frame, sm.ROCAUC(), **COLUMNS) == auc()


def spark():
    from pyspark.sql import SparkSession

    from streammetrics.integrations.spark import evaluate

    settings = {"spark.driver.host": "127.0.0.1", "spark.ui.enabled": "false"}
    with SparkSession.builder.master("local[1]").config(map=settings).getOrCreate() as session:
        frame = session.createDataFrame(zip(TRUTH, SCORES, strict=True), ["y", "p"])
        assert evaluate(frame, sm.ROCAUC(), **COLUMNS) == auc()


def torch():
    from torch import tensor

    from streammetrics.integrations.torch import to_torchmetrics

    assert to_torchmetrics(sm.ROCAUC())(tensor(SCORES), tensor(TRUTH)) == 0.75


JOBS = river, text, plot, report, files, sql, prometheus, dask, spark, torch

if __name__ == "__main__":
    for extra in sys.argv[1:]:
        {job.__name__: job for job in JOBS}[extra]()
        print(f"A job with the extra {extra} works.")
