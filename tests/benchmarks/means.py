"""How often the intervals of a mean of groups, and of ready-made scores, cover the truth."""

from tests.benchmarks.decisions import RUNS, percent
from tests.benchmarks.timing import header, row
from tests.decisions import mean_simulations as simulated


def main():
    header("The mean of 20 groups", *(f"{sizes} rows each" for sizes in simulated.SIZES))
    for case in simulated.MEANS:
        found = (simulated.mean_of_groups(case, sizes, RUNS) for sizes in simulated.SIZES)
        row(case, *(f"{covered:.1%}, {width:.2f}×" for covered, width in found))
    print(f"\nWhere all groups have the same users: {simulated.shared_users(RUNS):.1%}")
    header("`MeanScore`", *(f"{rows:,} rows" for rows in (10, 30, 1000)))
    for case in simulated.SCORES:
        row(case, *percent(*(simulated.mean_score(case, rows, RUNS) for rows in (10, 30, 1000))))
