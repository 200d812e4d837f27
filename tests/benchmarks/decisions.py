"""How often intervals cover the truth, and tests find a difference that is there or is not."""

import numpy as np

from tests.benchmarks.timing import header, row
from tests.decisions import simulations as simulated

RUNS = 1000


def percent(*shares):
    return [f"{share:.1%}" for share in shares]


def main():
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
