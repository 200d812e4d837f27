"""How often intervals cover the truth, and tests find a difference that is there or is not."""

import numpy as np

import streammetrics as sm
from tests.benchmarks.timing import compare, header, row
from tests.decisions import simulations as simulated

RUNS, BATCH, BATCHES = 1000, 65_536, 20


def percent(*shares):
    return [f"{share:.1%}" for share in shares]


def main():
    header("Job", "Peer", "Ours, a row", "Peer, a row", "Speed", "Target")
    cost_of_a_comparison()
    header("Coverage of a 95% interval", "Own", "`Jackknife`")
    for case, (metric, *_) in simulated.COVERAGE.items():
        has_own = hasattr(metric, "interval")
        own = percent(simulated.coverage(case, RUNS, jackknife=False)) if has_own else ["–"]
        row(case, *own, *percent(simulated.coverage(case, RUNS, jackknife=True)))
    header("`Comparison` (usual test)", "False alarms", "Usual test's", "Power", "Usual test's")
    for case in simulated.PAIRED:
        rates = (simulated.rejections(case, RUNS, is_better=better) for better in (False, True))
        row(case, *percent(*np.concatenate(list(rates))))
    header("A false winner between equal models", "`anytime=True`", "Fixed interval")
    row("Accuracy, 50 looks at 100 rows more", *percent(*simulated.false_winners(400, 50, 100)))
    header(
        "`worse_segments` of 100", "A healthy one flagged", "Uncorrected", "Power", "Exact test's"
    )
    for drop in (0, 0.085):
        row(f"One loses {drop} of an AUC of 0.85", *percent(*simulated.flagged_segments(200, drop)))


def cost_of_a_comparison():
    truth, *predictions = np.random.default_rng(0).random((3, BATCH))
    by_model = dict(zip(simulated.MODELS, predictions, strict=True))

    def compared():
        comparison = sm.Comparison(sm.MAE(), simulated.MODELS)
        for _ in range(BATCHES):
            comparison.update(truth, by_model)
        return list(comparison.result().values())

    def apart():
        metrics = sm.MAE(), sm.MAE()
        for _ in range(BATCHES):
            for metric, prediction in zip(metrics, predictions, strict=True):
                metric.update(truth, prediction)
        return [metric.result() for metric in metrics]

    title, peer = "`Comparison` of two models, MAE", "two plain `MAE`s"
    compare(title, peer, compared, apart, BATCH * BATCHES, 0.33, np.testing.assert_equal)
