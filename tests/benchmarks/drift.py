"""How often drift raises an alarm, and how far estimates are from the truth."""

import numpy as np

from tests.benchmarks.timing import header, row
from tests.decisions.drift_simulations import FAULTS, HARMLESS, SHIFTED, auc_errors, fault_drifts


def main():
    header("Drift alarms", "Runs", "PSI > 0.1", "`drifted`")
    shifted = {f"Shift of 0.5σ, 10,000 against {n:,} rows": each for n, each in SHIFTED.items()}
    for title, scenario in (HARMLESS | shifted).items():
        runs = 20 if scenario.reference_rows > 10_000 else 500
        rates = np.mean([(each.psi > 0.1, each.drifted) for each in scenario.drifts(runs)], axis=0)
        row(title, f"{runs:,}", *(f"{rate:.1%}" for rate in rates))
    header("5,000 rows against 10,000", "Found by the PSI", "Found", "Alarms without the fault")
    for fault in FAULTS:
        broken, whole = (fault_drifts(fault, 500, is_broken=each) for each in (True, False))
        by_psi = ["distribution" in each.reasons for each in broken]
        found = by_psi, *([each.drifted for each in own] for own in (broken, whole))
        row(fault, *(f"{np.mean(each):.1%}" for each in found))
    header("Mean error in AUC, 20,000 rows", "`estimate`", "Assuming no change")
    changes = {"The scores move": {"spread": 1.0}, "Their meaning changes": {"signal": 0.4}}
    for title, change in changes.items():
        row(title, *(f"{error:.3f}" for error in auc_errors(40, **change)))
