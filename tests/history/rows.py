"""Rows around a change of the clocks, and a history of them that was filled by UTC days."""

import numpy as np
import pandas as pd

import streammetrics as sm

ZONE, KEYS = "Europe/Berlin", ["country", "shop"]


def orders(start="2026-10-15", days=24, size=6000):
    random = np.random.default_rng(0)
    truth = (random.random(size) < 0.2).astype(int)
    seconds = pd.to_timedelta(random.integers(0, days * 86_400, size), "s")
    return pd.DataFrame(
        {
            "id": random.integers(0, 2**62, size),
            "ts": pd.Timestamp(start, tz="UTC") + seconds,
            "country": random.choice(["de", "br", "o'; --"], size, p=[0.8, 0.19, 0.01]),
            "shop": random.choice([7, 2**60], size),
            "y": truth,
            "p": 0.3 * truth + 0.7 * random.random(size),
            "q": 0.4 * truth + 0.6 * random.random(size),
            "w": random.random(size),
        }
    )


ROWS = orders()


def scored(rows, metric, every=None, by=(), **columns):
    periods = {"time": "ts", "every": every, "tz": ZONE} if every else {}
    columns = {"y_true": "y", "y_pred": "p", "group": list(by) or None} | periods | columns
    return sm.evaluate(rows, metric, **columns)


def put(history, name, rows, metric, every="day", **columns):
    history.put(name, scored(rows, metric, every, KEYS, **columns), every=every, tz=ZONE, keys=KEYS)


def filled(path, metric, every="day", rows=ROWS, **columns):
    history = sm.History(path)
    for day, own in rows.groupby(rows.ts.dt.date):
        put(history, str(day), own, metric, every, **columns)
    return history
