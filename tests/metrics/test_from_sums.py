"""The metrics that are written on `SumMetric`."""

import math
import statistics
from itertools import combinations

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics as sk

import streammetrics as sm
from tests.helpers import close

RANDOM = np.random.default_rng(0)
TRUTH, GUESS, WEIGHTS = RANDOM.lognormal(size=(3, 500))


def test_worked_examples():
    to_six = lambda value: pytest.approx(value, abs=1e-6)  # noqa: E731
    assert sm.MeanScore().update([1] * 12).interval() == pytest.approx((0.7575, 1), abs=1e-4)
    assert sm.LogProbPerplexity().update([-1, -2, -0.5, -3]).result() == to_six(5.078419)
    assert sm.PassAtK(2).update([[1, 0, 0, 0], [0, 0, 0, 0]]).result() == 0.25
    assert sm.Dice(background=0).update([0, 0, 0, 1], [1, 1, 1, 1]).result() == 0.4
    assert sm.IntervalCoverage().update([1, 5, 2], [(0, 2), (2, 4), (2, 2)]).result() == 2 / 3
    assert sm.IntervalScore(0.2).update([1, 5], [(0, 2), (2, 4)]).result() == 7


@pytest.mark.parametrize(("passes", "rows"), [(19, 20), (0, 7), (1, 1), (333, 1000)])
@pytest.mark.parametrize(("low", "high"), [(0, 1), (1, 5)])
def test_scores_at_the_ends_have_wilsons_interval(passes, rows, low, high):
    ends = stats.binomtest(passes, rows).proportion_ci(method="wilson")
    metric = sm.MeanScore(low, high).update([high] * passes + [low] * (rows - passes))
    assert metric.interval() == close([low + (high - low) * end for end in ends])


def test_scores_of_an_open_range_have_students_interval():
    metric = sm.MeanScore(-math.inf, math.inf).update(TRUTH)
    assert metric.interval() == close(stats.ttest_1samp(TRUTH, 0).confidence_interval())
    with pytest.warns(sm.IntervalWarning, match="do not vary"):
        metric.empty().update([3, 3]).interval()


def test_the_standard_error_holds_far_from_zero():
    scores = (1e9 + TRUTH).tolist()
    expected = statistics.stdev(scores) / math.sqrt(500)
    assert sm.MeanScore(0, math.inf).update(scores).stderr() == close(expected)


def test_ratio_and_mase():
    pairs = np.column_stack([TRUTH, GUESS])
    ratio = sm.Ratio().update(pairs, sample_weight=WEIGHTS)
    assert ratio.result() == close(TRUTH @ WEIGHTS / (GUESS @ WEIGHTS))
    assert math.isnan(sm.Ratio().update((1, 0)).result())
    expected = sk.mean_absolute_error(TRUTH / GUESS, WEIGHTS / GUESS)
    assert sm.MASE().update(pairs, WEIGHTS).result() == close(expected)


def test_pass_at_k_is_the_share_of_draws_with_a_pass():
    problems = [(RANDOM.random(size) < 0.3).tolist() for size in RANDOM.integers(3, 9, 30)]
    shares = [np.mean(list(map(any, combinations(own, 3)))) for own in problems]
    assert sm.PassAtK(3).update(problems).result() == close(np.mean(shares))
    assert sm.PassAtK(1000).update([1] + [0] * 1999).result() == 0.5


@pytest.mark.parametrize("power", [-1.5, 0, 1, 1.4, 2, 3])
def test_tweedie_deviance(power):
    truth = np.where(TRUTH < 0.5, 0, TRUTH) - (power <= 0) if power < 2 else TRUTH
    expected = sk.mean_tweedie_deviance(truth, GUESS, sample_weight=WEIGHTS, power=power)
    assert sm.TweedieDeviance(power).update(truth, GUESS, WEIGHTS).result() == close(expected)


def test_quantile_loss_and_interval_score():
    levels, forecasts = [0.05, 0.95], GUESS[:, None] * [0.3, 3]
    expected = np.mean(
        [
            sk.mean_pinball_loss(TRUTH, own, alpha=level, sample_weight=WEIGHTS)
            for level, own in zip(levels, forecasts.T, strict=True)
        ]
    )
    assert sm.QuantileLoss(levels).update(TRUTH, forecasts, WEIGHTS).result() == close(expected)
    # Winkler's score is 2 / alpha times the sum of the two ends' pinball losses.
    assert sm.IntervalScore(0.1).update(TRUTH, forecasts, WEIGHTS).result() == close(40 * expected)


@pytest.mark.parametrize("background", [None, 0])
def test_dice(background):
    truth, guess = RANDOM.choice(5, (2, 30, 3, 4), p=[0.7, 0.2, 0.05, 0.03, 0.02])
    truth[0] = guess[0] = 0
    by_image = [
        sk.f1_score(own.ravel(), other.ravel(), labels=labels, average="macro")
        for own, other in zip(truth, guess, strict=True)
        if (labels := sorted({*own.flat, *other.flat} - {background}))
    ]
    assert len(by_image) == 30 - (background == 0)
    assert sm.Dice(background).update(truth, guess).result() == close(np.mean(by_image))


@pytest.mark.thorough
def test_against_torchmetrics():
    functional = pytest.importorskip("torchmetrics.functional", reason="it is not installed")
    import torch
    from torchmetrics.functional.segmentation import dice_score

    truth, guess = torch.tensor(TRUTH), torch.tensor(GUESS)
    masks = torch.tensor(RANDOM.integers(0, 4, (2, 6, 9, 9)))
    logits, tokens = torch.tensor(RANDOM.normal(size=(6, 9, 4))), masks[0, :, 0]
    chosen = logits.log_softmax(-1).gather(-1, tokens[..., None])[..., 0]
    dice = dice_score(
        masks[1], masks[0], 4, include_background=False, average="macro", input_format="index"
    )
    for ours, theirs in [
        (
            sm.TweedieDeviance(1.5).update(truth, guess),
            functional.tweedie_deviance_score(guess, truth, 1.5),
        ),
        (
            sm.Spearman().update(truth, guess + truth),
            functional.spearman_corrcoef(guess + truth, truth),
        ),
        (sm.LogProbPerplexity().update(chosen), functional.text.perplexity(logits, tokens)),
        (sm.Dice(0).update(*masks), dice.mean()),
    ]:
        assert ours.result() == pytest.approx(float(theirs), rel=1e-5)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: sm.MeanScore(5, 1), "low is 5, but it must be below high=1"),
        (lambda: sm.MeanScore(math.nan), "low is nan"),
        (lambda: sm.PassAtK(0), "k is 0"),
        (lambda: sm.IntervalScore(1), "alpha is 1"),
        (lambda: sm.QuantileLoss([]), "from 1 to 10,000 levels"),
        (lambda: sm.QuantileLoss(range(10**12)), "from 1 to 10,000 levels"),
        (lambda: sm.QuantileLoss([10, 90]), "levels is"),
        (lambda: sm.TweedieDeviance(0.5), "between 0 and 1"),
    ],
)
def test_bad_settings(make, message):
    with pytest.raises(sm.SettingError, match=message):
        make()


@pytest.mark.parametrize(
    ("metric", "rows", "message"),
    [
        (sm.Ratio(), ([(1, 2, 3)],), "Pass both"),
        (sm.PassAtK(1), ([[1], [0.5]],), r"\[1\] is .*outcome is 0 or 1"),
        (sm.Dice(), ([[0, 1]], [[0, 1, 1]]), "another number of pixels"),
        (sm.Dice(), (np.zeros((1, 2, 3)), np.zeros((1, 3, 2))), r"shape \(3, 2\)"),
        (sm.QuantileLoss([0.5]), ([1], [(1, 2)]), "Pass a forecast for each"),
        (sm.MASE(), ([(1, 1), (1, 0)], [1, 1]), r"y_true\[1\] .*scale must be above 0"),
        (sm.LogProbPerplexity(), ([[-1], [-math.inf]],), r"\[1\] is .*inf"),
    ],
)
def test_bad_rows(metric, rows, message):
    with pytest.raises(sm.InputError, match=message):
        metric.update(*rows)
    assert metric == metric.empty()
