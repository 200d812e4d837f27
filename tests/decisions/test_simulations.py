"""A few runs of what `python -m tests.benchmarks decisions` measures. Margins allow for that."""

import pytest

from tests.decisions import change_simulations, mean_simulations
from tests.decisions import simulations as simulated

pytestmark = pytest.mark.thorough


@pytest.mark.parametrize(
    ("case", "jackknife", "least"),
    [
        ("AUC 0.98, 200 rows", False, 0.91),
        ("AUC 0.95, 30 rows", False, 0.96),
        ("AUC 0.8, 10 positives in 1,000", False, 0.92),
        ("Accuracy 0.98, 100 rows", True, 0.95),
        ("RMSE of lognormal errors, 30 rows", True, 0.76),
        ("Accuracy, 50 users of 20 rows", True, 0.92),
    ],
)
def test_coverage(case, jackknife, least):
    assert simulated.coverage(case, 300, jackknife=jackknife) >= least


@pytest.mark.parametrize(
    "case",
    [
        "Median error, 200 rows",
        "NMI of 20 classes, 2,000 rows",
        "Macro F1 of 100 Zipf classes, 1,000 rows",
    ],
)
def test_coverage_of_quantiles_and_biased_metrics(case):
    assert simulated.coverage(case, 60, jackknife=True) >= 0.88


def test_busy_users_raise_no_false_alarms():
    case = "Accuracy, 1,000 users of Zipf activity (McNemar)"
    assert simulated.rejections(case, 80, is_better=False)[0] <= 0.09


def test_few_positives_pass_no_gate():
    assert simulated.passed_gates(20, 20, is_worse=True) == 0


def test_a_small_broken_segment_is_found():
    found, another = simulated.broken_segment(40, 30, 0.75)
    assert found >= 0.85
    assert another <= 0.1


def test_a_comparison_does_as_well_as_mcnemars_test():
    case = "Accuracy, 1,000 rows (McNemar)"
    assert simulated.rejections(case, 150, is_better=False)[0] <= 0.08
    ours, usual = simulated.rejections(case, 100, is_better=True)
    assert ours >= usual - 0.03 > 0.7


def test_only_the_anytime_interval_can_be_watched():
    anytime, fixed = simulated.false_winners(30, 15, 200)
    assert anytime < 0.07
    assert fixed > 0.15


def test_healthy_segments_are_seldom_flagged():
    some_flagged, some_below_five_percent, found, _ = simulated.flagged_segments(20, 0.12)
    assert some_flagged <= 0.05
    assert some_below_five_percent > 0.8
    assert found > 0.8


@pytest.mark.parametrize("case", list(mean_simulations.MEANS)[::2])
def test_the_mean_of_uneven_groups(case):
    covered, width = mean_simulations.mean_of_groups(case, "5 to 2,000", 150)
    assert covered >= 0.92
    assert width <= 1.3


@pytest.mark.parametrize("case", change_simulations.NO_CHANGE)
def test_noise_is_seldom_taken_for_a_change(case):
    assert change_simulations.false_alarms(case, 100) <= (0.17 if "AR" in case else 0.09)


def test_a_small_fall_is_found_and_dated():
    assert (change_simulations.dated_falls(60) >= [0.98, 0.88, 0.88]).all()


@pytest.mark.parametrize("case", change_simulations.MIXES)
def test_mix_and_rate_are_covered(case):
    assert (change_simulations.mix_coverage(case, 250, 0.05) >= 0.91).all()
