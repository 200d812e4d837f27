"""A user's `SumMetric` beside the built-in metric, and `Spearman` beside SciPy."""

from functools import partial

import numpy as np
from scipy import stats

import streammetrics as sm
from tests.benchmarks.timing import compare, header, row
from tests.own_metrics import AbsoluteError

ROWS, BATCH = 1_000_000, 65_536
NOISE = np.random.default_rng(0).normal(size=(2, ROWS))
NORMAL = np.array([NOISE[0], 0.6 * NOISE[0] + 0.8 * NOISE[1]])
PAIRS = {
    "normal values": NORMAL,
    "lognormal prices in cents": np.exp(3 + NORMAL).round(2),
    "five grades against scores": [NORMAL[0].clip(-2, 2).round(), stats.norm.cdf(NORMAL[1])],
}


def in_batches(metric, truth, prediction):
    metric = metric.empty()
    for start in range(0, ROWS, BATCH):
        metric.update(truth[start : start + BATCH], prediction[start : start + BATCH])
    return metric


def value(*arguments):
    return in_batches(*arguments).result()


def main():
    header("Job", "Peer", "Ours, a row", "Peer, a row", "Ratio", "Target")
    own, built_in = (partial(value, metric, *NORMAL) for metric in (AbsoluteError(), sm.MAE()))
    compare("a user's MAE", "`sm.MAE`", own, built_in, ROWS, 0.33, np.testing.assert_allclose)
    agree = partial(np.testing.assert_allclose, atol=1e-3)
    for title, pair in PAIRS.items():
        ours = partial(value, sm.Spearman(), *pair)
        compare(
            f"`Spearman`, {title}",
            "SciPy",
            ours,
            lambda p=pair: stats.spearmanr(*p)[0],
            ROWS,
            1,
            agree,
        )
    header("`Spearman` of a million rows", "Error", "Width of `bounds()`", "Saved state")
    for title, pair in PAIRS.items():
        metric, exact = in_batches(sm.Spearman(), *pair), stats.spearmanr(*pair)[0]
        low, high = metric.bounds()
        assert low <= exact <= high
        size = f"{len(metric.to_bytes()) / 1e6:.2g} MB"
        row(title, f"{abs(metric.result() - exact):.0e}", f"{high - low:.3f}", size)
