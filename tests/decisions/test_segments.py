import math

import numpy as np
import pytest
from scipy import stats

import streammetrics as sm
from tests.helpers import close


def accuracies(**groups):
    """Each group is (hits, rows)."""
    grouped = sm.Grouped(sm.Accuracy())
    for group, (hits, rows) in groups.items():
        grouped.update(np.ones(rows, int), np.arange(rows) < hits, group=group)
    return grouped


def fisher(hits, rows, other_hits, other_rows):
    table = [[hits, rows - hits], [other_hits, other_rows - other_hits]]
    return stats.fisher_exact(table, alternative="less").pvalue


def test_a_share_against_the_others_is_fishers_test():
    hits, rows = np.array([900, 440, 150, 20]), np.array([1000, 500, 200, 20])
    records = sm.worse_segments(accuracies(**dict(zip("abcd", np.c_[hits, rows], strict=True))))
    baselines = (hits.sum() - hits) / (rows.sum() - rows)
    p_values = list(map(fisher, hits, rows, hits.sum() - hits, rows.sum() - rows))
    q_values = stats.false_discovery_control(p_values)
    assert records == [
        {
            "group": "abcd"[i],
            "metric": "accuracy",
            "rows": rows[i],
            "value": hits[i] / rows[i],
            "baseline": close(baselines[i]),
            "p_value": close(p_values[i]),
            "q_value": close(q_values[i]),
            "flagged": i == 2,
        }
        for i in np.argsort(p_values)
    ]


def test_a_share_against_an_earlier_state_is_fishers_test():
    now, before = accuracies(a=(70, 100), new=(21, 30)), accuracies(a=(36, 40), gone=(9, 10))
    tested, untested = sm.worse_segments(now, before)
    assert (tested["baseline"], tested["p_value"]) == close((0.9, fisher(70, 100, 36, 40)))
    assert (untested["group"], untested["flagged"]) == ("new", False)
    assert np.isnan([untested[name] for name in ("baseline", "p_value", "q_value")]).all()


def doubled(**groups):
    """Weights rule Fisher's test out. Each row counts as two."""
    grouped = sm.Grouped(sm.Accuracy())
    for group, (hits, rows) in groups.items():
        grouped.update([1] * rows, np.arange(rows) < hits, [2] * rows, group=group)
    return grouped


def test_a_weighted_share_against_the_others_by_its_definition():
    hits, rows = np.array([900, 440, 150, 20]), np.array([1000, 500, 200, 20])
    records = sm.worse_segments(doubled(**dict(zip("abcd", np.c_[hits, rows], strict=True))))
    variances = hits / rows * (1 - hits / rows) / (2 * rows)
    floors = np.maximum(variances, (rows**2 * variances).sum() / rows / rows.sum())
    baselines = (hits.sum() - hits) / (rows.sum() - rows)
    others = ((rows**2 * variances).sum() - rows**2 * variances) / (rows.sum() - rows) ** 2
    p_values = stats.t.cdf((hits / rows - baselines) / np.sqrt(floors + others), 2 * rows - 1)
    assert {each["group"]: each["p_value"] for each in records} == close(
        dict(zip("abcd", p_values, strict=True))
    )


def test_a_weighted_share_against_an_earlier_state_is_welchs_test():
    (tested,) = sm.worse_segments(doubled(a=(35, 50)), doubled(a=(18, 20)))
    # SciPy takes each sample's deviation as given.
    welch = stats.ttest_ind_from_stats(
        0.7, math.sqrt(0.21), 100, 0.9, math.sqrt(0.09), 40, equal_var=False, alternative="less"
    )
    assert (tested["baseline"], tested["p_value"]) == close((0.9, welch.pvalue))


def test_one_huge_error_hides_no_other_segment():
    groups = np.repeat(np.arange(12), 200)
    errors = np.random.default_rng(0).exponential(np.where(groups == 0, 2, 1))
    errors[-1] = 1e6
    mae = sm.Grouped(sm.Jackknife(sm.MAE(), 16)).update(0 * errors, errors, group=groups)
    (flagged,) = (record for record in sm.worse_segments(mae) if record["flagged"])
    medians = np.median(errors.reshape(12, 200).mean(axis=1))
    assert (flagged["group"], flagged["baseline"]) == (0, close(medians))


def test_the_baseline_is_not_the_merged_state():
    rng = np.random.default_rng(0)
    groups = np.arange(20_000) % 10
    truth = rng.random(20_000) < 0.05 + groups / 10
    auc = sm.Grouped(sm.ROCAUC()).update(truth, rng.normal(truth + groups), group=groups)
    assert auc.overall().result() > 0.85
    assert not any(record["flagged"] for record in sm.worse_segments(auc))


def test_losses_collections_and_windows():
    rng = np.random.default_rng(1)
    groups = np.arange(3000) % 6
    errors = rng.normal(size=3000) * np.array([1, 1, 1, 1, 0.7, 1.5])[groups]
    losses = sm.Jackknife(sm.Collection([sm.MAE(), sm.MeanError()]), 16)
    window = sm.TimeWindow(sm.Grouped(losses), 10, 1)
    window.update(np.zeros(3000), errors, group=(groups, groups % 2), time=0)
    records = sm.worse_segments(window)
    assert [(r["group"], r["metric"]) for r in records if r["flagged"]] == [((5, 1), "mae")]
    assert records[-1]["group"] == (4, 0)
    assert len(records) == 6


def test_groups_that_say_nothing():
    assert sm.worse_segments(accuracies()) == []
    assert math.isnan(sm.worse_segments(accuracies(a=(5, 9)))[0]["p_value"])
    agreeing = {"a": (50, 50), "b": (0, 1), "c": (0, 3), "d": (40, 40)}
    records = sm.worse_segments(accuracies(**agreeing))
    assert [record["group"] for record in records] == ["c", "b", "d", "a"]
    assert records[0]["p_value"] == close(fisher(0, 3, 90, 91))
    assert sm.worse_segments(doubled(**agreeing))[0]["p_value"] == 1 / 2**6  # a sign test


class Loss(sm.MAE):
    def interval(self, confidence=0.95):
        return stats.norm.interval(confidence, self.result(), 0.1)


def test_an_own_metric_with_an_own_interval():
    now, before = (sm.Grouped(Loss()).update([0] * 99, [e] * 99, group="a") for e in (2, 1.8))
    expected = stats.t.sf(0.2 / math.hypot(0.1, 0.1), 2 * 98)
    assert sm.worse_segments(now, before)[0]["p_value"] == close(expected)


@pytest.mark.parametrize(
    ("now", "before", "message"),
    [
        (sm.Accuracy(), None, "must have groups"),
        (accuracies(a=(1, 2)), sm.Grouped(sm.Accuracy()).update(1, 1, group=0), "another kind"),
        (sm.Grouped(sm.F1()).update(1, 1, group="a"), None, "Wrap it in Jackknife"),
        (sm.Grouped(sm.Jackknife(sm.Mean())).update(1, group="a"), None, "no worse side"),
        (accuracies(a=(1, 2)), sm.Grouped(sm.Recall()).update(1, 1, group="a"), "same metrics"),
        (
            sm.Grouped(sm.Recall(threshold=0.5)).update(1, 1, group="a"),
            sm.Grouped(sm.Recall(threshold=0.9)).update(1, 1, group="a"),
            "same metrics",
        ),
    ],
)
def test_refusals(now, before, message):
    with pytest.raises(sm.SettingError, match=message):
        sm.worse_segments(now, before)


@pytest.mark.parametrize("rate", [0, 1, 1.5])
def test_the_share_of_false_discoveries_lies_between_0_and_1(rate):
    with pytest.raises(sm.SettingError, match="false_discoveries"):
        sm.worse_segments(accuracies(a=(1, 2)), false_discoveries=rate)


@pytest.mark.parametrize("order", [1, -1])
def test_an_mcc_with_one_true_or_one_predicted_label_is_not_tested(order):
    mixed = np.arange(400) % 2
    mcc = sm.Grouped(sm.Jackknife(sm.MCC(), 8))
    for group in "ab":
        mcc.update(mixed, mixed ^ (np.arange(400) % 7 == 0), group=group)
    mcc.update(*[mixed, 0 * mixed][::order], group="constant")
    assert [r["group"] for r in sm.worse_segments(mcc) if math.isnan(r["p_value"])] == ["constant"]


def test_in_an_open_range_a_segment_is_tested_against_the_median():
    losses = sm.Grouped(Loss()).update([0] * 30, [1, 2, 2.2] * 10, group=list("abc") * 10)
    # A median of three varies π/2 times as much as their mean.
    error = 0.1 * math.sqrt(1 + math.pi / 2 / 3)
    p_values = [record["p_value"] for record in sm.worse_segments(losses)]
    assert p_values == close(stats.t.sf(np.array([0.2, 0, -1]) / error, 9))


def test_a_loss_counts_only_beyond_both_sides_bounds():
    class Bounded(Loss):
        def bounds(self):
            return self.result() - 0.05, self.result() + 0.02

    now, before = (sm.Grouped(Bounded()).update([0] * 10, [e] * 10, group="a") for e in (2, 1.7))
    expected = stats.t.sf((0.3 - 2 * 0.05) / math.hypot(0.1, 0.1), 2 * 9)
    assert sm.worse_segments(now, before)[0]["p_value"] == close(expected)


def test_of_shares_that_are_beyond_all_doubt_the_lower_comes_first():
    before = accuracies(a=(5000, 5000), b=(5000, 5000))
    records = sm.worse_segments(accuracies(a=(1000, 5000), b=(500, 5000)), before)
    assert [(record["group"], record["p_value"]) for record in records] == [("b", 0), ("a", 0)]
