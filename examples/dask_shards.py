"""Score a Dask data frame by country on a local cluster of processes."""

import dask.dataframe
from dask.distributed import Client, LocalCluster
from simulated import METRICS, orders

import streammetrics as sm
from streammetrics.integrations.dask import evaluate

COLUMNS = {"y_true": "fraud", "y_pred": "score", "group": "country"}

if __name__ == "__main__":
    frame = orders()
    loopback = {"host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, processes=True, **loopback) as cluster, Client(cluster):
        scored = evaluate(dask.dataframe.from_pandas(frame, npartitions=16), METRICS, **COLUMNS)
    print(scored.result())
    print("Equal to a single pass:", scored == sm.evaluate(frame, METRICS, **COLUMNS))
