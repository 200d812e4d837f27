import math
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

import streammetrics as sm
from streammetrics.results.views import Results
from streammetrics.testing import check_accumulator
from tests.helpers import close, quietly
from tests.oracles import buckets_of, jackknife, widened

MODELS = ["old", "new"]
OMIT = {"nan_policy": "omit"}


def scored(rows=400, seed=0, models=MODELS):
    rng = np.random.default_rng(seed)
    truth = rng.random(rows) < 0.4
    shared = rng.normal(size=rows)
    return truth, {
        model: shared + rng.normal(size=rows) + (1 + 0.3 * index) * truth
        for index, model in enumerate(models)
    }


def paired_by_hand(score, truth, first, second, buckets=8):
    places = buckets_of(range(len(truth)), buckets)

    def difference(rows):
        return score(truth[rows], second[rows]) - score(truth[rows], first[rows])

    without = [difference(places != bucket) for bucket in range(buckets)]
    return difference(places >= 0), *jackknife(
        difference(places >= 0), without, np.bincount(places)
    )


@pytest.mark.parametrize(
    ("metric", "score"),
    [(sm.ROCAUC(), metrics.roc_auc_score), (sm.MAE(), metrics.mean_absolute_error)],
)
def test_a_difference_by_its_definition(metric, score):
    truth, scores = scored()
    value, error, freedom, bias = paired_by_hand(score, truth, *scores.values())
    least = min(abs(value), abs(value - bias))
    comparison = sm.Comparison(metric, MODELS, buckets=8).update(truth, scores, key=range(400))
    assert comparison.result() == {model: close(score(truth, scores[model])) for model in MODELS}
    p_value = 2 * stats.t.sf(least / error, freedom)
    expected = value, *widened(stats.t.interval(0.9, freedom, value, error), bias), p_value
    assert comparison.differences(0.9) == {"new": close(expected)}

    mixing = 1 + 8.2 * 400 / 1000
    q = (0.1**2 / mixing) ** (1 / (freedom + 1))
    reach = error * math.sqrt(freedom * (1 - q) / (q - 1 / mixing))
    square = (least / error) ** 2 / freedom
    p_value = math.sqrt(mixing) * ((1 + square / mixing) / (1 + square)) ** ((freedom + 1) / 2)
    expected = value, *widened((value - reach, value + reach), bias), min(p_value, 1)
    assert comparison.differences(0.9, anytime=True, horizon=1000) == {"new": close(expected)}


def test_several_challengers_are_corrected():
    truth, scores = scored(models="abcd")
    together = sm.Comparison(sm.ROCAUC(), list("abcd")).update(truth, scores).differences()
    alone = {
        model: sm.Comparison(sm.ROCAUC(), ["a", model])
        .update(truth, {"a": scores["a"], model: scores[model]})
        .differences(1 - 0.05 / 3)[model]
        for model in "bcd"
    }
    ranked = sorted(alone, key=lambda model: alone[model].p_value)
    holm = np.maximum.accumulate([(3 - i) * alone[m].p_value for i, m in enumerate(ranked)])
    for model, p_value in zip(ranked, np.minimum(holm, 1), strict=True):
        assert together[model] == close(alone[model]._replace(p_value=p_value))


def test_one_ranking_on_two_scales_does_not_differ():
    truth, scores = scored(60_000)
    both = {"old": scores["old"], "new": np.exp(3 * scores["old"])}
    comparison = sm.Comparison(sm.AveragePrecision(max_bins=256), MODELS).update(truth, both)
    difference = quietly(comparison.differences)["new"]
    assert difference.value != 0
    assert difference.low < 0 < difference.high
    assert difference.p_value == 1


def test_rows_that_all_agree_prove_little():
    def difference(metric, old, new, rows=5, **keywords):
        both = {"old": [old] * rows, "new": [new] * rows}
        comparison = sm.Comparison(metric, MODELS).update([1] * rows, both)
        return comparison.differences(**keywords)["new"]

    buckets = len(set(buckets_of(range(5), 64)))
    assert difference(sm.Accuracy(), 1, 1) == close((0, -0.6, 0.6, 1))
    assert difference(sm.Accuracy(), 0, 1) == close((1, 0.4, 1, 2 ** (1 - buckets)))
    assert difference(sm.Accuracy(), 0, 1, anytime=True)[1:3] == (-math.inf, math.inf)
    assert difference(sm.MAE(), 0.7, 0.7) == close((0, math.nan, math.nan, 1))
    assert difference(sm.MAE(), 0.1, 0.3, 999) == close((-0.2, math.nan, math.nan, 0))
    for rows in (0, 1):
        assert np.isnan(difference(sm.Accuracy(), 1, 1, rows)[1:]).all()


def test_two_users_who_agree_prove_little():
    ones, template = [1] * 1000, sm.Comparison(sm.Accuracy(), MODELS)
    for keys, count in ((range(1000), 1000), ([0, 1] * 500, 2), (np.arange(1000) // 10, 100)):
        comparison = template.empty().update(ones, dict.fromkeys(MODELS, ones), key=keys)
        # The number of keys is estimated from 64 buckets, with a standard error of 18%.
        assert comparison.differences()["new"].high == pytest.approx(3 / count, rel=0.5)


def test_a_biased_metric_warns():
    truth, scores = scored()
    scores = {model: stats.norm.cdf(values) for model, values in scores.items()}
    with pytest.warns(sm.IntervalWarning, match="biased"):
        sm.Comparison(sm.CalibrationError(), MODELS).update(truth, scores).differences()


def test_a_row_missing_for_one_model_is_left_out_for_all():
    both = {"old": [1, None, 3, 9], "new": [2, 5, 6, math.nan]}
    comparison = sm.Comparison(sm.MAE(**OMIT), MODELS).update([0] * 4, both).update(0, {"old": 7})
    assert (comparison.count, comparison.skipped) == (2, 3)
    assert comparison.result() == {"old": 2, "new": 4}
    with pytest.raises(sm.InputError, match=r"y_pred\[1\] of 'old' is missing"):
        sm.Comparison(sm.MAE(), MODELS).update([0] * 4, both)
    cells = {"old": [[1, None], [3, 4]], "new": [[5, 6], [7, 8]]}
    by_output = sm.Comparison(sm.MultiOutput(sm.MAE(**OMIT), average=None), MODELS)
    assert by_output.update(np.zeros((2, 2)), cells).result()["new"] == {0: 6, 1: 8}


def test_every_way_to_give_predictions():
    truth, scores = scored(50)
    template, frame = sm.Comparison(sm.ROCAUC(), MODELS), pd.DataFrame(scores)
    expected, by_row = template.empty().update(truth, scores), template.empty()
    for label, row in zip(truth, frame.to_dict("records"), strict=True):
        by_row.update(label, row)
    assert by_row == expected == pickle.loads(pickle.dumps(expected))
    assert template.empty().update(truth, frame[["new", "old"]]) == expected
    assert template.empty().update(truth, frame.to_dict("records")) == expected
    assert expected["new"] == sm.ROCAUC().update(truth, scores["new"])
    assert expected.interval()["new"] == (
        sm.Jackknife(sm.ROCAUC()).update(truth, scores["new"]).interval()
    )


@pytest.mark.parametrize(
    ("y_pred", "message"),
    [
        ([0, 1], r"y_pred\[0\] is 0, but it must be a dict"),
        ({"old": [0, 1]}, r"has the keys \['old'\]"),
        ({"old": [0, 1], "new": [0, 1], "nwe": [0, 1]}, "nwe"),
        ({"old": [0, 1], "new": [0]}, "y_pred of 'new' has length 1"),
        ({"old": [0, 1], "new": [0, 0.83]}, r"y_pred\[1\] of 'new' is 0.83, .*threshold"),
    ],
)
def test_bad_predictions_name_the_model_and_change_nothing(y_pred, message):
    comparison = sm.Comparison(sm.F1(), MODELS).update(1, {"old": 1, "new": 0})
    before = comparison.to_bytes()
    with pytest.raises(sm.InputError, match=message):
        comparison.update([0, 1], y_pred)
    assert comparison.to_bytes() == before


def test_every_model_is_warned_of():
    logits = {"old": [[0.5, 0.5]], "new": [[0.2, 0.3]]}
    with pytest.warns(sm.InputWarning, match="do not add up"):
        sm.Comparison(sm.LogLoss(), MODELS).update([1], logits)


@pytest.mark.parametrize(
    ("metric", "models", "message"),
    [
        (sm.ROCCurve(), MODELS, "only numbers"),
        (sm.Grouped(sm.F1()), MODELS, "around the Comparison"),
        (sm.F1(), ["a"], "from 2 to 100"),
        (sm.F1(), ["a", "a"], "none twice"),
        (sm.F1(), "ab", "a list of names"),
        (sm.F1(), [0, 1], "strings"),
    ],
)
def test_bad_settings(metric, models, message):
    with pytest.raises(sm.SettingError, match=message):
        sm.Comparison(metric, models)


def test_differences_nest_as_results_do():
    truth, scores = scored()
    inner = sm.Comparison(sm.Collection([sm.MAE(), sm.F1(threshold=0, average=None)]), MODELS)
    keys = {"group": np.arange(400) % 2, "time": np.arange(400), "key": np.arange(400)}
    nested = sm.TimeWindow(sm.Grouped(inner), 400, 100).update(truth, scores, **keys)
    odd = {model: values[1::2] for model, values in scores.items()}
    alone = inner.empty().update(truth[1::2], odd, key=keys["key"][1::2]).differences()
    assert nested.differences()[1] == alone
    assert list(alone["new"]["f1"]) == [0, 1]
    path = {"group": 1, "model": "new", "metric": "f1", "class": 1}
    last = Results(nested).rows[-1]
    assert (last.path, last.difference) == (path, alone["new"]["f1"][1])
    with pytest.raises(sm.SettingError, match="anytime"):
        nested.differences(anytime=True)
    with pytest.raises(sm.SettingError, match="Use a Comparison"):
        sm.Grouped(sm.MAE()).differences()


def test_fading():
    (truth, scores), times = scored(), np.arange(400)
    faded = sm.Fading(sm.Comparison(sm.MAE(), MODELS), 50).update(truth, scores, time=times)
    old, new = (np.average(abs(scores[m] - truth), weights=2 ** (times / 50)) for m in MODELS)
    assert faded.differences()["new"].value == close(new - old)
    with pytest.raises(sm.SettingError, match="anytime"):
        faded.differences(anytime=True)


def test_faded_rows_that_all_agree_count_for_less():
    ones, times = [1] * 30, [0] * 20 + [10] * 10  # 20 rows at half their weight, and 10 whole
    faded = sm.Fading(sm.Comparison(sm.Accuracy(), MODELS), 10)
    faded.update(ones, dict.fromkeys(MODELS, ones), time=times)
    assert faded.differences()["new"].high == close(3 / 20)
    outside = sm.Jackknife(sm.Fading(sm.Accuracy(), 10)).update(ones, ones, time=times)
    assert outside.interval() == close(sm.Accuracy().update([1] * 20, [1] * 20).interval())
    inside = sm.Fading(sm.Jackknife(sm.Accuracy()), 10).update(ones * 9, ones * 9, time=times * 9)
    assert inside.interval() == close(sm.Accuracy().update([1] * 180, [1] * 180).interval())


def test_fairness_metrics():
    (truth, scores), groups = scored(), np.arange(400) % 3
    metric = sm.EqualOpportunity(threshold=0.5)
    comparison = sm.Comparison(metric, MODELS).update(truth, scores, group=groups)
    gaps = [
        np.ptp([(scores[model][truth & (groups == g)] >= 0.5).mean() for g in range(3)])
        for model in MODELS
    ]
    assert list(comparison.result().values()) == close(gaps)
    assert comparison.differences()["new"].value == close(gaps[1] - gaps[0])
    assert comparison["old"] == metric.empty().update(truth, scores["old"], group=groups)


def test_in_a_monitor(tmp_path):
    (truth, scores), template = scored(60), sm.Comparison(sm.ROCAUC(), MODELS)
    monitor = sm.Monitor(template, 100, 10)
    for row in range(60):
        monitor.log_prediction(row, {model: scores[model][row] for model in MODELS}, time=row)
    monitor.save(tmp_path / "checkpoint")
    monitor = sm.Monitor.load(tmp_path / "checkpoint")
    for row in range(60):
        monitor.log_label(row, truth[row])
    expected = template.empty().update(truth, scores, key=range(60)).differences()
    assert monitor.snapshot().differences() == {"all": expected}


@pytest.mark.parametrize(
    "metric",
    [
        sm.Collection([sm.ROCAUC(), sm.F1(threshold=0.5), sm.LogLoss()]),
        sm.F1(average=None),
        sm.R2(),
        sm.Mean(),
        sm.BLEU(),
        sm.NDCG(),
        sm.EntityF1(),
        sm.EqualizedOdds(),
        sm.Elementwise(sm.Accuracy(), ignore_index=2),
        sm.MultiOutput(sm.F1()),
    ],
    ids=lambda metric: metric.name,
)
def test_laws(metric):
    check_accumulator(sm.Comparison(metric, ["a", "b", "c"], buckets=3))
    check_accumulator(sm.TimeWindow(sm.Comparison(metric, MODELS, buckets=2), 30, 10))


def test_large_weighted_batches_equal_plain_metrics():
    (truth, scores), weights = scored(20_000), np.arange(20_000) % 3 / 7
    metric = sm.Collection([sm.ROCAUC(), sm.R2(), sm.F1(threshold=0.5)])
    for weight in (None, weights, weights + 1):
        comparison = sm.Comparison(metric, MODELS).update(truth, scores, weight)
        for model in MODELS:
            assert comparison[model] == metric.empty().update(truth, scores[model], weight)
