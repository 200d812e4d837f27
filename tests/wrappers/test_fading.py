import datetime as dt
import math

import numpy as np
import pytest
from sklearn import metrics as oracle

import streammetrics as sm
from streammetrics.core.structure import readings
from streammetrics.results.summary import summarize
from streammetrics.results.views import Results
from streammetrics.testing import check_accumulator
from tests import catalog, freeze
from tests.helpers import close

RNG = np.random.default_rng(14)
ROWS, HALF_LIFE = 3000, 10
TIMES = RNG.uniform(0, 300, ROWS).round(3)
TRUTH = RNG.integers(0, 2, ROWS)
SCORES = 1 / (1 + np.exp(-(TRUTH - 0.5) * TIMES / 150 - RNG.normal(size=ROWS)))
WEIGHTS = RNG.uniform(0.5, 2, ROWS)
FADED = WEIGHTS * 2 ** ((TIMES - 300) / HALF_LIFE)
GROUPS = RNG.choice(["de", "fr"], ROWS)


def near(value):
    return pytest.approx(value, abs=1e-5)


def fed(accumulator, rows=slice(None), **keys):
    keys = {name: column[rows] for name, column in keys.items()}
    return accumulator.empty().update(
        TRUTH[rows], SCORES[rows], WEIGHTS[rows], time=TIMES[rows], **keys
    )


def fading(metric, **settings):
    return sm.Fading(metric, HALF_LIFE, **settings)


@pytest.mark.parametrize(
    ("metric", "score", "predictions"),
    [
        (sm.ROCAUC(), oracle.roc_auc_score, SCORES),
        (sm.F1(threshold=0.5), oracle.f1_score, SCORES >= 0.5),
        (sm.MCC(threshold=0.5), oracle.matthews_corrcoef, SCORES >= 0.5),
        (sm.LogLoss(), oracle.log_loss, SCORES),
        (sm.R2(), oracle.r2_score, SCORES),
    ],
    ids=["auc", "f1", "mcc", "log_loss", "r2"],
)
def test_agrees_with_exponential_weights(metric, score, predictions):
    expected = score(TRUTH, predictions, sample_weight=FADED)
    assert fed(fading(metric)).result() == near(expected)
    assert fed(fading(metric, keep=40)).result() == pytest.approx(expected, abs=1e-12)


def test_same_bytes_by_row_batch_and_shard():
    template = sm.Grouped(fading(sm.Collection([sm.ROCAUC(max_bins=64), sm.R2()]), keep=5))
    weights = np.where(TRUTH, WEIGHTS, WEIGHTS * 1e-9)  # Tiny ones are rounded when read.
    columns = [column[:600] for column in (TRUTH, SCORES, weights)]
    check_accumulator(template, *columns, time=TIMES[:600], group=GROUPS[:600])


def test_plain_rows_need_no_plan(monkeypatch):
    mae = fading(sm.MAE()).update(0, 1, time=500)
    monkeypatch.setattr(sm.Fading, "_plan_update", None)
    mae.update(0, 2.0, time=505.5).update(0, 3, 0.5, time=490).update(0, 4, time=0)
    assert mae.count == 3


def test_weights_have_known_bits():
    """A change in the last bit would stop replicas from agreeing."""
    one = sm.Fading(sm.MAE(), 3).update(0, 1, time=1)
    assert one._split.parts[0]._tally.weight.hex() == (2 ** (1 / 3)).hex()


def test_clocks():
    start = dt.datetime(2020, 1, 1)
    hours = sm.Fading(sm.MAE(), dt.timedelta(hours=1))
    hours.update([0, 0], [9, 3], time=[start, start + dt.timedelta(hours=1)])
    assert hours.result() == close(5)
    tokens = sm.Fading(sm.MAE(), 1000, max_ahead=4e12)
    check_accumulator(tokens, [0] * 9, range(9), time=[10**12 + 333 * n for n in range(9)])
    with pytest.raises(sm.InputError, match="larger unit"):
        tokens.update(0, 1, time=10**13)
    with pytest.raises(sm.InputError, match="raise max_ahead"):
        hours.update(0, 1, time=10**12)


def test_a_later_time_keeps_the_value_until_every_row_is_too_old():
    mae = fed(fading(sm.MAE()))
    assert mae.result(at=489) == mae.result()
    assert math.isnan(mae.result(at=490))
    assert mae.truncation(at=490) == 1
    with pytest.raises(sm.InputError, match="later time"):
        mae.result(at=100)


@pytest.mark.parametrize("heavy", [1, 1e6])
@pytest.mark.parametrize("keep", [3, 20])
def test_truncation_bounds_the_dropped_share(keep, heavy):
    dropped = 300 - keep * HALF_LIFE > TIMES
    more = np.where(dropped, heavy, 1)
    mae = fading(sm.MAE(), keep=keep).update(TRUTH, SCORES, WEIGHTS * more, time=TIMES)
    share = (FADED * more)[dropped].sum() / (FADED * more).sum()
    assert share <= mae.truncation() <= 15 * share
    assert fed(fading(sm.MAE(), keep=30)).truncation() == 0


def test_amounts_are_not_inflated():
    tables = [sm.ConfusionMatrix(threshold=0.5), sm.ClassificationReport(threshold=0.5)]
    both = fed(fading(sm.Collection(tables)))
    expected = oracle.confusion_matrix(TRUTH, SCORES >= 0.5, sample_weight=FADED)
    matrix, report = both.result().values()
    assert matrix.counts == pytest.approx(expected, rel=1e-5)
    assert report.macro.support == pytest.approx(expected.sum(), rel=1e-5)
    assert report.by_label[1].support == pytest.approx(expected[1].sum(), rel=1e-5)
    assert both.records()[0]["value"] == matrix.counts[0, 0]
    assert both["confusion_matrix"].result() == matrix
    assert both["confusion_matrix"].result(at=315).counts == close(matrix.counts / 2**1.5)
    assert {each.metric.count for each in readings(both)} == {both.count, (TIMES >= 100).sum()}


def test_text_halves_by_whole_panes():
    wer = fading(sm.WordErrorRate())
    wer.update(["a b", "a b", "a b"], ["x y", "a x", "a b"], time=[9, 20, 29])
    assert wer.result() == close((2 / 4 + 1) / (2 / 4 + 4))
    assert wer.details() == (1.5, 0, 0, 3)
    bleu = fading(sm.BLEU()).update(["a b c d"] * 2, ["a b c d"] * 2, time=[0, 10])
    assert bleu.details().reference_length == 6
    tags = fading(sm.EntityF1()).update([["B-a"]] * 2, [["B-a"]] * 2, time=[0, 10])
    assert tags.details()["a"].support == 1.5


@pytest.mark.parametrize("outside", [True, False])
def test_a_quiet_group(outside):
    template = sm.Grouped(fading(sm.MAE())) if outside else fading(sm.Grouped(sm.MAE()))
    rows = (GROUPS == "de") | (TIMES < 200)
    rows &= TIMES >= 100
    grouped = fed(template, rows, group=GROUPS)

    def expected(chosen):
        return close(np.average(abs(TRUTH - SCORES)[chosen], weights=FADED[chosen]))

    by_group = {group: expected(rows & (group == GROUPS)) for group in ("de", "fr")}
    assert grouped.result() == grouped.result(at=350) == by_group
    assert not grouped.result(at=400).get("fr", math.nan) >= 0
    assert grouped.overall().result() == expected(rows)
    assert grouped.overall().count == grouped.count == rows.sum()
    quiet = grouped["fr"]
    assert (type(quiet), quiet.count) == (sm.Fading, (rows & (GROUPS == "fr")).sum())
    assert sm.from_bytes(quiet.to_bytes()).result() == by_group["fr"]
    assert summarize(Results(grouped), None)["groups"]["fr"]["results"] == {"mae": by_group["fr"]}
    assert grouped.truncation() == {"de": 0, "fr": 0}
    before = grouped.to_bytes()
    quiet.update(0, 1, time=195)
    assert grouped.to_bytes() == before
    with pytest.raises(KeyError):
        grouped["it"]


@pytest.mark.parametrize("order", [("grouped", "jackknife"), ("jackknife", "grouped")])
def test_groups_beside_buckets(order):
    plain = fed(fading(sm.Grouped(sm.MAE())), group=GROUPS)
    both = fed(fading(catalog.nested(order, sm.MAE())), group=GROUPS)
    assert summarize(Results(both), None) == summarize(Results(plain), None)
    assert both.truncation() == plain.truncation()
    assert both["fr"].result() == plain["fr"].result()
    assert both.overall().result() == plain.overall().result()


def test_from_a_frame():
    frame = pytest.importorskip("pandas").DataFrame({"y": TRUTH, "p": SCORES, "w": WEIGHTS})
    columns = {"y_true": "y", "y_pred": "p", "sample_weight": "w", "time": "t"}
    assert sm.evaluate(frame.assign(t=TIMES), fading(sm.MAE()), **columns) == fed(fading(sm.MAE()))


def test_thresholds_and_quantiles():
    latency = fading(sm.Distribution()).update([1, 2, 30], time=[0, 0, 20])
    assert (latency.quantile(0.3), latency.result().median) == (2, 30)
    best = sm.BestFBeta(1)
    expected = best.empty().update(TRUTH, SCORES, FADED * 2**10).threshold()
    assert fed(fading(best)).threshold() == expected


def test_truncation_shows_a_group_that_is_nearly_gone():
    rows = (GROUPS == "de") | (TIMES < 115)
    shares = fed(fading(sm.Grouped(sm.MAE())), rows, group=GROUPS).truncation()
    quiet = rows & (GROUPS == "fr")
    assert shares["de"] < 1e-4
    assert shares["fr"] >= FADED[quiet & (TIMES < 100)].sum() / FADED[quiet].sum() > 0.2


def test_outputs_and_elements_fade_with_their_rows():
    truth, scores = TRUTH.reshape(-1, 2), SCORES.reshape(-1, 2)
    times, faded = TIMES[::2], 2 ** (TIMES[::2] / HALF_LIFE)
    for average in ("macro", "micro", "weighted", "samples"):
        f1 = fading(sm.MultiOutput(sm.F1(threshold=0.5), average=average))
        expected = oracle.f1_score(
            truth, scores >= 0.5, average=average, sample_weight=faded, zero_division=0
        )
        assert f1.update(truth, scores, time=times).result() == near(expected)
    each = fading(sm.MultiOutput(sm.MAE(), average=None)).update(truth, scores, time=times)
    assert [reading.metric.count for reading in readings(each)] == [each.count] * 2
    assert each[1].result() == each.result()[1]
    cells = fading(sm.Elementwise(sm.MAE())).update(truth, scores, time=times)
    assert cells.result() == near(oracle.mean_absolute_error(truth, scores, sample_weight=faded))


def test_fairness_counts_true_rows():
    gap = fading(sm.DemographicParity(min_count=2))
    gap.update([1] * 5, [1, 0, 1, 1, 0], group=list("aabbc"), time=[0, 10, 0, 10, 90])
    assert gap.result() == close(2 / 3)
    assert gap.details()["c"].rows == 1


def test_intervals_need_a_jackknife():
    accuracy = sm.Accuracy(threshold=0.5)
    for template in (fading(accuracy), fading(sm.Collection([accuracy, sm.ROCAUC()]))):
        with pytest.raises(sm.SettingError, match=r"Jackknife\(Fading"):
            fed(template).interval()
    with pytest.raises(sm.SettingError, match=r"Jackknife\(Fading"):
        fed(sm.Grouped(fading(accuracy)), group=GROUPS).interval()
    keys = np.arange(ROWS)
    outside = fed(sm.Jackknife(fading(accuracy), 16), key=keys)
    low, high = outside.interval()
    value, effective = outside.result(), FADED.sum() ** 2 / (FADED**2).sum()
    error = math.sqrt(value * (1 - value) / effective)
    assert low < value == fed(fading(accuracy)).result() < high
    assert 2.5 * error < high - low < 6 * error
    assert fed(fading(sm.Jackknife(accuracy, 16)), key=keys).interval() == close((low, high))
    assert outside.truncation() == fed(fading(accuracy)).truncation()


class Cost(sm.ConfusionMetric):
    def score(self, tp, fp, fn, tn):
        return fp + 5 * fn


@pytest.mark.parametrize(
    "metric",
    [
        sm.AdjustedR2(1),
        sm.Grouped(sm.Collection([sm.Purity(), sm.AdjustedRand()])),
        sm.MultiOutput(sm.AdjustedR2(1)),
        sm.BLEU(smooth_method="add-k"),
        Cost(),
    ],
    ids=catalog.case_id,
)
def test_refuses_metrics_that_depend_on_the_number_of_rows(metric):
    with pytest.raises(sm.SettingError, match="number of rows"):
        fading(metric)


def test_every_other_metric_is_the_same_for_doubled_rows():
    for metric, kind in catalog.metric_cases():
        once = freeze.filled(metric, kind)
        if isinstance(once.result(), float) and not isinstance(metric, sm.BLEU):
            if sm.merge([once, once]).result() == pytest.approx(once.result(), nan_ok=True):
                continue
            with pytest.raises(sm.SettingError):
                fading(metric)


def test_refuses_settings_that_cannot_work():
    mixed = sm.Collection([sm.Accuracy(), sm.Purity()])
    for metric in (sm.Rolling(sm.MAE(), 3), sm.TimeWindow(sm.MAE(), 2, 1), mixed):
        with pytest.raises(sm.SettingError):
            fading(metric)
    with pytest.raises(sm.SettingError, match="half_life"):
        sm.Fading(sm.MAE(), 0)


def test_weight_is_refused_before_it_could_not_be_read():
    mae = fading(sm.MAE()).update([0, 0], [1, 3], [1, 2**44 - 8], time=[0, 190])
    before = mae.to_bytes()
    for change in (
        lambda: mae.update(0, 1, 8, time=190),
        lambda: mae.update([0], [1], [2.0**62.9], time=[-5]),
        lambda: mae.merge(mae),
    ):
        with pytest.raises(sm.LimitError, match="lower keep"):
            change()
    assert (mae.to_bytes(), mae.result()) == (before, close(3))


def test_pictures():
    axes = pytest.importorskip("matplotlib.figure").Figure().subplots(4)
    mae = fed(fading(sm.MAE()))
    dots, level = mae.plot(axes[0]).lines
    assert list(dots.get_xdata()) == list(range(-19, 1))
    assert level.get_ydata()[0] == mae.result()
    matrix = fed(fading(sm.ConfusionMatrix(threshold=0.5)))
    assert matrix.plot(axes[1]).texts[0].get_text() == f"{matrix.result().counts[0, 0]:.3g}"
    curve = fed(fading(sm.ROCCurve()))
    assert list(curve.plot(axes[2]).lines[0].get_ydata()) == list(curve.result().tpr)
    grouped = fed(fading(sm.Grouped(sm.MAE())), group=GROUPS)
    assert list(grouped.plot(axes[3]).lines[0].get_xdata()) == list(grouped.result().values())


def test_outputs_inside_a_comparison_keep_their_true_counts():
    truth, scores = (np.column_stack([own, own]) for own in (TRUTH, SCORES))
    per_output = sm.MultiOutput(sm.MAE(), average=None)
    models = fading(sm.Comparison(per_output, ["a", "b"]))
    models.update(truth, {"a": scores, "b": scores}, time=TIMES)
    assert {record["rows"] for record in models.records(rows=True)} == {models.count}
