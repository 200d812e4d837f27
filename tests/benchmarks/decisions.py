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
    row(
        "Accuracy, 1,000 rows with importance weights", *percent(*simulated.weighted_coverage(RUNS))
    )
    for gap in (0, 0.15):
        covered = simulated.gap_coverage(RUNS, gap)
        row(f"A parity gap of {gap} among 5 groups of 400 rows", "–", *percent(covered))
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
    header("One broken segment of 100", "Found", "A healthy one flagged")
    for rows, accuracy in [(30, 0.75), (200, 0.95)]:
        found = simulated.broken_segment(200, rows, accuracy)
        row(f"Accuracy falls from 0.99 to {accuracy}, {rows} rows each", *percent(*found))
    row("MAE doubles, and another has one huge error", *percent(*simulated.doubled_errors(200)))
    header("Passes of `--max-drop 0.01`", "AUC is 0.024 lower", "AUC is the same")
    for positives in (20, 400):
        passed = (simulated.passed_gates(200, positives, is_worse=each) for each in (True, False))
        row(f"{positives} positives in {50 * positives:,} rows", *percent(*passed))
