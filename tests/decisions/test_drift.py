import io
import math
import pickle

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot
from scipy import stats
from scipy.spatial.distance import jensenshannon

import streammetrics as sm
from streammetrics.decisions.divergences import noncentral_chi2_tail
from tests.decisions.drift_simulations import FAULTS, HARMLESS, SHIFTED, fault_drifts

matplotlib.use("Agg")

LOW, HIGH = np.arange(200.0), np.arange(200.0) + 150


def numbers(values, weights=None, **settings):
    return sm.Distribution(nan_policy="omit", **settings).update(values, sample_weight=weights)


def categories(**rows):
    return sm.Categories().update([name for name, count in rows.items() for _ in range(count)])


def assert_binned_as(drift, before, now):
    before, now = np.array(before), np.array(now)
    p, q = ((counts + 0.5) / (counts.sum() + len(counts) / 2) for counts in (before, now))
    psi, rows = stats.entropy(p, q) + stats.entropy(q, p), 1 / (1 / before.sum() + 1 / now.sum())
    assert drift.psi == pytest.approx(psi)
    assert drift.jensen_shannon == pytest.approx(jensenshannon(before, now, base=2))
    assert drift.p_value == pytest.approx(
        stats.ncx2.sf(rows * psi, len(p) - 1, rows / 10), abs=0.01
    )


@pytest.mark.parametrize("degrees", [1, 2, 4, 9, 200])
@pytest.mark.parametrize("noncentrality", [0, 0.5, 5, 100, 50_000])
def test_the_closed_form_is_near_scipys_tail(degrees, noncentrality):
    for tail, error in [(0.5, 0.02), (0.05, 0.004), (0.01, 0.002), (1e-4, 1e-4)]:
        x = stats.ncx2.isf(tail, degrees, noncentrality)
        assert noncentral_chi2_tail(x, degrees, noncentrality) == pytest.approx(tail, abs=error)


@pytest.mark.parametrize(("rows", "bins"), [(15, 2), (57, 5), (900, 10)])
def test_bins_lie_between_the_references_quantiles(rows, bins):
    random = np.random.default_rng(rows)
    before, now = random.normal(size=1003), random.normal(0.4, size=rows)
    cuts = np.quantile(before, np.arange(1, bins) / bins, method="inverted_cdf")
    counts = (np.bincount(np.searchsorted(cuts, side), minlength=bins) for side in (before, now))
    assert_binned_as(sm.drift(numbers(before), numbers(now)), *counts)


@pytest.mark.parametrize(
    ("sizes", "ks_error", "share"),
    [((300, 200), 1e-12, 1e-12), ((100_000, 50_000), 2e-4, 1e-3), ((2000, 100_000), 1e-3, 1e-3)],
)
@pytest.mark.parametrize("shape", [np.positive, np.exp, np.round, lambda x: 1e9 + x])
def test_distances_are_scipys(sizes, ks_error, share, shape):
    random = np.random.default_rng(0)
    before, now = shape(random.normal(size=sizes[0])), shape(random.normal(0.3, 1.2, sizes[1]))
    drift = sm.drift(numbers(before), numbers(now))
    ks = stats.ks_2samp(before, now, method="asymp").statistic
    assert drift.ks == pytest.approx(ks, abs=ks_error)
    assert drift.wasserstein == pytest.approx(stats.wasserstein_distance(before, now), rel=share)


def test_the_same_values_on_two_grids_do_not_differ():
    values = np.random.default_rng(0).normal(size=1000)
    exact, coarse = numbers(values), numbers(values, max_bins=16)
    assert sm.drift(exact, coarse) == sm.drift(coarse, exact) == (0, 0, 0, 0, 0, 1, False)


def test_rare_categories_are_pooled_and_new_ones_are_unseen():
    drift = sm.drift(categories(a=600, b=390, c=6, d=4), categories(a=40, b=55, c=1, e=4))
    assert_binned_as(drift, [600, 390, 10], [40, 55, 5])
    assert drift.unseen == 0.04
    assert np.isnan([drift.ks, drift.wasserstein]).all()


@pytest.mark.parametrize("value", [4, 6])
def test_a_constant_may_move_either_way(value):
    constant = numbers([5] * 100)
    assert sm.drift(constant, constant) == (0, 0, 0, 0, 0, 1, False)
    assert sm.drift(constant, numbers([value] * 100))[1:] == (1, 1, 1, 1, pytest.approx(0), True)


def test_a_common_value_has_its_own_bin():
    before, now = [0] * 950 + [1] * 50, [-1] * 100 + [0] * 600 + [1] * 300
    assert_binned_as(sm.drift(numbers(before), numbers(now)), [0, 950, 50], [100, 600, 300])


def test_skipped_rows_are_a_bin():
    whole = numbers([1] * 200)
    assert_binned_as(sm.drift(whole, numbers([1] * 150 + [None] * 50)), [200, 0], [150, 50])
    lost = sm.drift(whole, numbers([None] * 50))
    assert lost.drifted
    assert math.isnan(lost.ks)


def test_weights_set_shares_but_not_the_sample_size():
    plain = sm.drift(numbers(LOW), numbers(HIGH))
    assert sm.drift(numbers(LOW, 1024), numbers(HIGH, 0.25)) == plain
    weighted = sm.drift(numbers(LOW), numbers(LOW, LOW))
    assert weighted.wasserstein == pytest.approx(stats.wasserstein_distance(LOW, LOW, None, LOW))


def test_the_tolerance_decides():
    before, now = categories(a=5000, b=5000), categories(a=5500, b=4500)
    assert [sm.drift(before, now, tolerance=t).drifted for t in (0, 0.1)] == [True, False]


@pytest.mark.parametrize("template", [sm.Distribution(), sm.Categories()], ids=repr)
def test_a_group_on_one_side_is_not_judged(template):
    before = sm.Grouped(template).update([1, 1], group=["both", "gone"])
    now = sm.Grouped(template).update([1, 1], group=["both", "new"])
    drifts = sm.drift(before, now)
    assert list(drifts) == ["both", "gone", "new"]
    assert (drifts["both"].psi, drifts["new"].unseen) == (0, 1)
    for drift in (drifts["gone"], drifts["new"], sm.drift(template, template)):
        assert np.isnan([*drift[:4], drift.p_value]).all()
        assert drift.drifted is False
    assert sm.drift(before.empty(), now.empty()) == {}


def test_it_nests_as_results_do():
    plain, one = sm.drift(numbers(LOW), numbers(HIGH)), sm.Distribution()
    members = sm.Collection({"mean": sm.Mean(), "spread": one})
    for template, keys, expected in [
        (sm.Rolling(one, 200), {}, plain),
        (sm.Jackknife(members), {}, {"spread": plain}),
        (sm.Elementwise(one), {}, plain),
        (sm.Grouped(members), {"group": "a"}, {"a": {"spread": plain}}),
        (sm.Grouped(sm.TimeWindow(one, 9, 1)), {"group": 1, "time": 0}, {1: plain}),
    ]:
        before, now = (template.empty().update(side, **keys) for side in (LOW, HIGH))
        assert sm.drift(before, now) == expected
    columns = sm.MultiOutput(one, average=None)
    before, now = (columns.empty().update(np.c_[LOW, side]) for side in (LOW, HIGH))
    assert sm.drift(before, now)[1] == plain
    assert list(sm.drifts(before, now))[1] == ({"output": 1, "metric": "distribution"}, plain)


def test_a_window_is_compared_by_the_rows_in_it():
    reference = sm.Grouped(sm.Distribution()).update(LOW, group="a")
    window = sm.TimeWindow(reference.empty(), 10, 1)
    window.update(LOW, group="a", time=0).update(HIGH, group="a", time=50)
    stored = window.to_bytes()
    assert sm.drift(reference, window) == {"a": sm.drift(numbers(LOW), numbers(HIGH))}
    assert window.to_bytes() == stored


def test_mistakes():
    one, words = numbers(LOW), categories(a=1)
    by_int, by_text = (sm.Grouped(one.empty()).update(1, group=key) for key in (1, "1"))
    pooled = sm.MultiOutput(one.empty(), average="micro").update([[1, 2]])
    for reference, current, message in [
        (LOW, one, "reference is of type ndarray"),
        (one, one.result(), "current is of type DistributionSummary"),
        (one, sm.Grouped(sm.MAE()), "must be or hold a Distribution or Categories"),
        (one, words, "reference is a Distribution, but current is a Categories"),
        (one, sm.Collection([one.empty()]), "current is a Collection with"),
        (one, by_int, "reference is not split, but current is split by group"),
        (by_int, by_text, "the group 1 and current has '1'"),
        (words, sm.Categories().update(1), "the category 'a' and current has 1"),
        (pooled, pooled, "average=None"),
    ]:
        with pytest.raises(sm.SettingError, match=message):
            sm.drift(reference, current)
    with pytest.raises(sm.SettingError, match="tolerance is -1"):
        sm.drifts(one, one, tolerance=-1)


def test_the_plot_shows_the_tested_bins_and_names_as_text():
    before, now = categories(**{"$\\bad{$": 30, "_b": 10}), categories(**{"$\\bad{$": 20, "_b": 20})
    ax = pickle.loads(pickle.dumps(sm.drift(before, now))).plot()
    assert [bar.get_width() for bar in ax.patches] == [75, 25, 50, 50]
    ax.figure.savefig(io.BytesIO(), dpi=30)
    ranges = sm.drift(numbers(1e6 + LOW), numbers(1e6 + LOW[:20])).plot().get_yticklabels()
    assert [text.get_text() for text in ranges] == ["1000000 to 1000100", "1000100 to 1000200"]
    many = sm.Categories().update(list(range(100)) * 9)
    assert "30 of 100 bins" in sm.drift(many, many).plot().get_xlabel()
    assert not sm.drift(many.empty(), many.empty()).plot().patches
    pyplot.close("all")


def test_harmless_changes_raise_no_alarm():
    for scenario, runs in zip(HARMLESS.values(), (40, 40, 10, 1), strict=True):
        assert scenario.alarms(runs) <= 3


@pytest.mark.parametrize(("rows", "power"), [(50, 22), (200, 67), (1000, 98)])
def test_a_shift_is_found(rows, power):
    runs = 60
    sampling_error = math.sqrt(power * (100 - power) / runs)
    assert SHIFTED[rows].alarms(runs) >= power - 2 * sampling_error


@pytest.mark.parametrize("fault", FAULTS)
def test_small_gross_faults_are_found_and_named(fault):
    assert all(FAULTS[fault][1] in each.reasons for each in fault_drifts(fault, 10, is_broken=True))
    assert not any(each.drifted for each in fault_drifts(fault, 10, is_broken=False))


def test_reasons_and_missing_are_no_fields():
    before, now = numbers(np.tile(LOW, 10)), numbers([*np.tile(LOW, 10), *[math.nan] * 50])
    drift = pickle.loads(pickle.dumps(sm.drift(before, now)))
    assert (len(drift), drift.reasons, drift.missing) == (7, ("missing",), (0, 50 / 2050))
    assert not sm.drift(before, now, tests=["distribution", "tails"]).drifted
    with pytest.raises(sm.SettingError, match="must list some of"):
        sm.drift(before, now, tests=["psi"])


def test_uneven_weights_are_warned_of():
    weights = np.random.default_rng(0).lognormal(0, 2, 200)
    with pytest.warns(sm.WeightWarning, match="without weights"):
        sm.drift(numbers(LOW), numbers(LOW, weights))
    assert not sm.drift(numbers(LOW), numbers(LOW)).drifted


def test_a_code_for_unknown_that_holds_the_whole_tail():
    def sample(unknown):
        values = np.random.default_rng(unknown).normal(size=10_000)
        values[:unknown] = -999
        return sm.Distribution().update(values)

    assert "tails" in sm.drift(sample(120), sample(1200)).reasons
    assert not sm.drift(sample(120), sample(150)).drifted


def test_weighted_categories_keep_their_fractions_of_rows():
    weighted = sm.Categories().update(["a", "b"] * 10, sample_weight=[1, 2] * 10)
    assert_binned_as(sm.drift(weighted, categories(a=10, b=10)), [20 / 3, 40 / 3], [10, 10])


@pytest.mark.parametrize("order", [1, -1])
def test_numbers_and_categories_are_refused_in_either_order(order):
    with pytest.raises(sm.SettingError, match="from one template"):
        sm.drift(*[numbers(LOW), categories(a=3)][::order])
