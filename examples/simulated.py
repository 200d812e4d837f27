"""Simulated orders with a fraud model's scores, for the examples of engines."""

import numpy as np
import pandas as pd

import streammetrics as sm

METRICS = sm.Collection([sm.ROCAUC(), sm.LogLoss(), sm.F1(threshold=0.5)])


def orders(rows: int = 30_001) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    score = rng.beta(1, 3, rows)
    country = rng.choice(["br", "de", "fr"], rows)
    return pd.DataFrame({"fraud": rng.random(rows) < score, "score": score, "country": country})
