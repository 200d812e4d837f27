"""How often `explain` is right."""

import streammetrics as sm
from tests.benchmarks.decisions import percent
from tests.benchmarks.timing import header, row
from tests.decisions import change_simulations as simulated


def main():
    header("No change", "False alarms in 1,000 runs")
    for case in simulated.NO_CHANGE:
        row(case, *percent(simulated.false_alarms(case, 1000)))
    header("1,000 runs", "Found", "Dated within two days", "Among the plausible dates")
    row("Accuracy falls by 0.02", *percent(*simulated.dated_falls(1000)))
    header("50 countries, 100 runs", "The broken one is named", "Another is", "Any, if none broke")
    for metric in (sm.ROCAUC(), sm.Recall(threshold=0.3), sm.LogLoss()):
        broken, whole = (simulated.segments_found(100, metric, own) for own in ("c9", None))
        row(type(metric).__name__, *percent(*broken, whole[1]))
    header("500 runs", "Mix is covered", "Rate is covered", "A change of mix is blamed on the rate")
    for case in simulated.MIXES:
        both, pure = (simulated.mix_coverage(case, 500, fall) for fall in (0.05, 0))
        row(case, *percent(*both, 1 - pure[1]))
