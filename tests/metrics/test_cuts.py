import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logit
from sklearn import metrics as sk

import streammetrics as sm
from streammetrics.testing import check_accumulator

ROWS = 300_000
RNG = np.random.default_rng(0)
SCATTERED = RNG.random(ROWS)
TRUTH = RNG.random(ROWS) < SCATTERED
IS_SPECIAL = RNG.random(ROWS) < 0.2


def assert_tight(metric, truth, scores):
    low, high = metric.bounds()
    assert low <= sk.roc_auc_score(truth, scores) <= high < low + 0.001


@pytest.mark.parametrize(
    ("scores", "settings"),
    [
        (np.where(IS_SPECIAL, 0.5, SCATTERED), {}),
        (np.where(IS_SPECIAL, 0.037, SCATTERED), {}),
        (np.where(IS_SPECIAL, 0.3, SCATTERED).astype(np.float32), {}),
        (np.where(IS_SPECIAL, -1, SCATTERED), {}),
        (np.where(IS_SPECIAL, -2.5, logit(SCATTERED)), {"from_logits": True}),
        (logit(np.where(IS_SPECIAL, 0.3, SCATTERED)), {"from_logits": True}),
        (logit(np.where(IS_SPECIAL, 0.3, SCATTERED).astype(np.float32)), {"from_logits": True}),
    ],
    ids=["0.5", "0.037", "float32", "-1", "round logit", "round probability", "float32 logit"],
)
def test_the_warning_names_a_default_score_and_its_advice_works(scores, settings):
    auc = sm.ROCAUC(**settings).update(TRUTH, scores)
    with pytest.warns(sm.ResolutionWarning, match=r"(19|20)\.\d% of the rows") as caught:
        auc.result()
    assert caught[0].filename == __file__
    cut = float(re.search(r"cuts=\[(.*?)\]", str(caught[0].message))[1])
    assert_tight(sm.ROCAUC(cuts=[cut], **settings).update(TRUTH, scores), TRUTH, scores)


@pytest.mark.parametrize("default", [0.01, 0.3, 0.4, 0.45, 0.5, 0.6, 0.7, 0.9])
def test_a_cut_holds_for_log_odds_computed_in_float32(default):
    p = np.float32(default)
    for log_odds in (np.log(p / (1 - p)), np.log(p) - np.log1p(-p)):
        scores = np.where(IS_SPECIAL, log_odds, logit(SCATTERED).astype(np.float32))
        auc = sm.ROCAUC(from_logits=True, cuts=[default]).update(TRUTH, scores)
        assert_tight(auc, TRUTH, scores)


def test_the_warning_says_how_to_find_a_default_score_that_is_not_round():
    scores = np.where(IS_SPECIAL, 1 / 3, SCATTERED)
    with pytest.warns(sm.ResolutionWarning, match="the commonest one in a sample"):
        sm.ROCAUC().update(TRUTH, scores).result()
    values, counts = np.unique(scores[:1000], return_counts=True)
    assert_tight(sm.ROCAUC(cuts=[values[counts.argmax()]]).update(TRUTH, scores), TRUTH, scores)


def test_quantiles_resolve_a_narrow_band():
    scores = np.where(RNG.random(ROWS) < 0.6, 0.3 + 1e-9 * SCATTERED, SCATTERED)
    with pytest.warns(sm.ResolutionWarning, match="quantiles"):
        sm.ROCAUC().update(TRUTH, scores).result()
    cuts = np.quantile(scores[:5000], np.linspace(0, 1, 500))
    assert_tight(sm.ROCAUC(cuts=cuts).update(TRUTH, scores), TRUTH, scores)


@pytest.mark.parametrize("average", ["macro", "micro", None])
def test_cuts_hold_for_each_class(average):
    positive = np.where(RNG.random(30_000) < 0.4, 0.25, SCATTERED[:30_000])
    rows = TRUTH[:30_000], np.column_stack([1 - positive, positive])
    with pytest.warns(sm.ResolutionWarning, match=r"cuts=\[0\.[27]5\]"):
        sm.ROCAUC(average=average).update(*rows).result()
    sm.ROCAUC(average=average, cuts=[0.25, 0.75]).update(*rows).result()  # without a warning


SCORES = st.floats(-3, 3) | st.sampled_from([0.0, 0.3, 0.5, 1.0, 5e-324])


@pytest.mark.filterwarnings("ignore::streammetrics.ResolutionWarning")
@given(st.lists(SCORES, max_size=5), st.lists(SCORES, min_size=20, max_size=60))
def test_on_any_grid_a_cut_has_its_own_cell_and_every_point_is_exact(cuts, others):
    scores = np.array([*cuts, *np.nextafter(cuts, 9), *np.nextafter(cuts, -9), *others])
    truth, settings = np.arange(len(scores)) % 2, {"max_bins": 8, "cuts": cuts}
    curve = sm.ROCCurve(**settings).update(truth, scores).result()
    assert {*cuts, *np.nextafter(cuts, 9)} <= set(curve.thresholds)
    assert curve.tpr.tolist() == [(scores[truth == 1] >= t).mean() for t in curve.thresholds]
    low, high = sm.ROCAUC(**settings).update(truth, scores).bounds()
    assert low - 1e-12 <= sk.roc_auc_score(truth, scores) <= high + 1e-12
    whole = sm.ROCAUC(**settings).update(truth, scores)
    by_row = sm.merge(whole.empty().update(*row) for row in zip(truth, scores, strict=True))
    assert sm.from_bytes(by_row.to_bytes()) == whole


def test_laws():
    check_accumulator(sm.AveragePrecision(cuts=[0.1, 0.5]))


def test_the_setting():
    assert sm.ROCAUC(cuts=np.array([0.5, -0.0, 0.5])) == sm.ROCAUC(cuts=[0, 0.5])
    assert sm.ROCAUC(cuts=[]) == sm.ROCAUC()
    for cuts in (0.5, [np.nan], ["a"], range(10**12)):
        with pytest.raises(sm.SettingError, match="cuts"):
            sm.ROCAUC(cuts=cuts)
    with pytest.raises(sm.MergeError, match="cuts"):
        sm.ROCAUC(cuts=[0.5]).merge(sm.ROCAUC())
