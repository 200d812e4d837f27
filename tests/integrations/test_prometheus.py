import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from prometheus_client import CollectorRegistry, Gauge, generate_latest
from prometheus_client.parser import text_string_to_metric_families
from sklearn import metrics as sk

import streammetrics as sm
from streammetrics.integrations.prometheus import Collector
from tests.test_examples import files_in

EXAMPLE = Path(__file__).parents[2] / "examples" / "fraud_service"


def scraped(source, **settings):
    registry = CollectorRegistry()
    registry.register(Collector(source, **settings))
    return {
        (sample.name.removeprefix("streammetrics_"), *sorted(sample.labels.items())): sample.value
        for family in text_string_to_metric_families(generate_latest(registry).decode())
        for sample in family.samples
    }


def test_group_names_stay_text_and_nan_is_left_out():
    odd = 'a"} 1\nfake{x="\\ 猫'
    metrics = sm.Collection([sm.ROCAUC(), sm.Recall(threshold=0.5, average=None), sm.ROCCurve()])
    grouped = sm.Grouped(metrics).update([0, 1, 1], [0.1, 0.9, 0.05], group=[odd, odd, "overall"])
    series, auc = scraped(lambda: grouped), ("metric", "roc_auc")
    assert series["value", ("group", odd), auc] == series["bound_low", ("group", odd), auc] == 1
    assert ("value", ("group", "overall"), auc) not in series
    assert series["support_rows", ("group", "overall"), auc] == 1
    assert series["overall_value", auc] == 0.5
    recall = "overall_interval_high", ("class", "1"), ("metric", "recall")
    assert series[recall] == grouped.overall()["recall"].interval()[1][1]


def test_a_monitor_exports_its_counters_and_follows_a_clock():
    monitor = sm.Monitor(sm.MAE(), 20, 10)
    for key in (1, 1, 2):
        monitor.log_prediction(key, 3.0, time=5, group=("fr", 7))
    monitor.log_label(1, 1.0)
    series = scraped(monitor, at=lambda: 0)
    assert series["value", ("group_0", "fr"), ("group_1", "7"), ("metric", "mae")] == 2
    assert series["predictions_total", ("outcome", "duplicate")] == 1
    assert (series["pending_predictions",], series["label_coverage_ratio",]) == (1, 0.5)
    assert scraped(monitor, at=lambda: 20)["overall_support_rows", ("metric", "mae")] == 0


def test_fairness_is_one_series():
    gap = sm.DemographicParity().update([1, 1], [1, 0], group=["a", "b"])
    assert scraped(gap)["overall_value", ("metric", "demographic_parity")] == 1


AUC, FR = ("metric", "roc_auc"), ("group", "fr")
needs_prometheus = pytest.mark.skipif(not shutil.which("promtool"), reason="needs Prometheus")


def rows(count, seed, separation=2.0, shift=0.0):
    chance = np.random.default_rng(seed)
    truth = (chance.random(count) < 0.3).astype(int)
    return truth, 1 / (1 + np.exp(1 - shift - chance.normal(separation * truth)))


def fed(monitor, truth, scores, group="fr", time=5, first_id=0):
    ids = first_id + np.arange(len(truth))
    monitor.log_predictions(ids, scores, time=time, group=group)
    monitor.log_labels(ids, truth, time=time)
    return monitor


def names(series):
    return {name for name, *_ in series}


@pytest.mark.parametrize("travel", ["monitors", "snapshots", "bytes"])
def test_replicas_merge_and_trail_the_clock_by_their_lag(travel):
    truth, scores = rows(200, 0)
    replicas = [
        fed(sm.Monitor(sm.ROCAUC(), 60, 10, lag=60), truth[half], scores[half])
        for half in (slice(80), slice(80, None))
    ]

    def source():
        snapshots = [replica.snapshot(now) for replica in replicas]
        if travel == "bytes":
            return [sm.from_bytes(snapshot.to_bytes()) for snapshot in snapshots]
        return replicas if travel == "monitors" else sm.merge(snapshots)

    for now, count in [(65, 0), (135, 0), (129, 200), (70, 200)]:
        series = scraped(source, at=lambda now=now: now, lag=60 if travel == "bytes" else None)
        assert series["overall_support_rows", AUC] == count
    assert series["value", FR, AUC] == pytest.approx(sk.roc_auc_score(truth, scores))


def test_the_counters_of_replicas_add_up():
    first, second = (sm.Monitor(sm.Accuracy(), 60, 10, timeout=10, default_label=0) for _ in "ab")
    fed(first, [1, 1], [1, 0]).log_prediction("quiet", 0, time=5)
    second.log_predictions([7, 8, 9], [0, 0, 0], time=[5, 5, 30])
    second.log_label("early", 1, time=time.time() + 7200)
    series = scraped([first, second], at=lambda: 30)
    assert series["predictions_total", ("outcome", "joined")] == 2
    assert series["pending_predictions",] == series["defaulted_predictions_total",] == 2
    assert (series["held_labels",], series["held_predictions",]) == (1, 0)
    assert series["refused_events_total",] == 0
    assert series["overall_value", ("metric", "accuracy")] == 4 / 5


def test_coverage_is_left_out_once_the_window_is_silent():
    monitor = fed(sm.Monitor(sm.MAE(), 3600, 60), [1], [1])
    assert scraped(monitor, at=lambda: 60)["label_coverage_ratio",] == 1
    assert "label_coverage_ratio" not in names(scraped(monitor, at=lambda: 7200))


@pytest.mark.parametrize("wrap", [lambda m: m, sm.Jackknife, lambda m: sm.Fading(m, 60)])
@pytest.mark.parametrize(
    "metric",
    [
        *(kind(threshold=0.5) for kind in (sm.Recall, sm.Precision, sm.F1, sm.Jaccard, sm.MCC)),
        *(sm.FBeta(2, threshold=0.5, zero_division=1), sm.AveragePrecision(), sm.BestFBeta()),
    ],
    ids=repr,
)
def test_what_needs_positives_is_left_out_without_them(metric, wrap):
    scores, own = wrap(metric.empty()), ("metric", metric.name)
    when = {"time": 0} if isinstance(scores, sm.Fading) else {}
    series = scraped(scores.update([0, 0], [0.1, 0.2], **when))
    assert series == {("overall_support_rows", own): 2, ("overall_support_positives", own): 0}
    series = scraped(scores.update([1, 1, 1], [0.9, 0.8, 0.3], **when))
    assert series["overall_value", own] == scores.result()
    assert series["overall_support_positives", own] == (1.5 if when else 3)


def test_a_true_zero_stays_and_averages_keep_their_value():
    metrics = {"p": sm.Precision(), "macro": sm.Recall(average="macro")}
    series = scraped(sm.Collection(metrics | {"r": sm.Recall(average=None)}).update([0, 0], [0, 1]))
    assert series["overall_value", ("metric", "p")] == 0
    assert series["overall_value", ("metric", "macro")] == 0.25
    assert ("overall_value", ("class", "1"), ("metric", "r")) not in series
    assert series["overall_support_positives", ("class", "0"), ("metric", "r")] == 2
    assert "overall_value" not in names(scraped(sm.MultiOutput(sm.F1()).update([[0, 0]], [[0, 0]])))
    assert "overall_value" not in names(scraped(sm.EntityF1().update(["O"], ["O"])))


def test_positives_are_counted_by_their_label():
    metrics = [sm.ROCAUC(pos_label="bad"), sm.Recall(threshold=0.5, pos_label="bad")]
    series = scraped(sm.Collection(metrics).update(["bad", "ok", "ok"], [0.2, 0.3, 0.9]))
    assert {series["overall_support_positives", ("metric", m.name)] for m in metrics} == {1}


def test_a_worse_segment_is_flagged_but_not_one_without_positives():
    grouped = sm.Grouped(sm.Jackknife(sm.AveragePrecision(), buckets=16))
    for seed, (group, separation) in enumerate({"de": 2.5, "fr": 1, "us": 2.5}.items()):
        grouped.update(*rows(600, seed, separation), group=group)
    series = scraped(grouped.update([0] * 99, np.linspace(0, 1, 99), group="va"))
    flags = {key[1][1]: v for key, v in series.items() if key[0] == "worse_segment_flagged"}
    assert flags == {"de": 0, "fr": 1, "us": 0}


def test_differences_need_both_values():
    metrics = sm.Collection([sm.Accuracy(), sm.Precision()])
    models = sm.Comparison(metrics, ["old", "new"])
    series = scraped(models.update([1, 0] * 50, {"old": [0] * 100, "new": [1, 0, 0, 0] * 25}))
    own = ("metric", "accuracy"), ("model", "new")
    found = [series[f"overall_difference{end}", *own] for end in ("", "_low", "_high", "_p_value")]
    assert found == [0.25, *models.differences()["new"]["accuracy"][1:]]
    assert ("overall_difference", ("metric", "precision"), ("model", "new")) not in series


def test_predictions_show_before_any_label():
    unlabelled = sm.Collection([sm.Mean(), sm.Distribution()])
    monitor = sm.Monitor(sm.MAE(), 60, 10, lag=60, on_prediction=unlabelled)
    monitor.log_predictions([1, 2, 3], [1, 2, 6], time=5, group="fr")
    series = scraped(monitor)
    assert series["prediction_value", FR, ("metric", "mean")] == 3
    assert series["prediction_support_rows", FR, ("metric", "mean")] == 3
    median = ("metric", "distribution"), ("statistic", "median")
    assert series["overall_prediction_value", *median] == 2
    assert "overall_prediction_value" not in names(scraped(monitor, at=lambda: 100))


def shifted_monitor():
    metrics = [sm.ROCAUC(), sm.Precision(threshold=2), sm.MAE()]
    monitor = sm.Monitor(sm.Collection(metrics), 60, 10, on_prediction=sm.Distribution())
    reference = sm.Grouped(sm.Collection([sm.Distribution(), sm.ROCCurve()]))
    for seed, (group, shift) in enumerate({"de": 0, "fr": 1}.items()):
        reference.update(*rows(2000, seed), group=group)
        ids, scores = np.arange(2000) + 2000 * seed, rows(2000, seed + 2, shift=shift)[1]
        monitor.log_predictions(ids, scores, time=5, group=group)
    return monitor, reference


def test_a_reference_adds_drift_and_estimates():
    (monitor, reference), values = shifted_monitor(), ("metric", "distribution")
    series, scores = scraped(monitor, reference=reference), monitor.predictions()["fr"]
    assert [series["drift_flagged", ("group", g), values] for g in ("de", "fr")] == [0, 1]
    assert series["drift_psi", FR, values] == sm.drift(reference["fr"]["distribution"], scores).psi
    measured = sk.roc_auc_score(*rows(2000, 2))
    assert series["estimated_value", ("group", "de"), AUC] == pytest.approx(measured, abs=0.02)
    assert {key[-1] for key in series if "estimated" in key[0]} == {AUC}
    assert "drift_flagged" not in names(scraped(monitor, reference=reference, at=lambda: 999))

    whole, reasons = reference.overall(), ["", "_distribution", "_tails", "_unseen", "_missing"]
    for part, added in {
        "distribution": {f"overall_drift_flagged{reason}" for reason in reasons},
        "roc_curve": {"estimated_value", "overall_estimated_value"},
    }.items():
        found = names(scraped(monitor, reference=whole[part]))
        assert {name for name in found if "flagged" in name or "estimated" in name} == added


@pytest.mark.parametrize("groups_outside", [False, True])
def test_a_clock_empties_a_fading(groups_outside):
    fading = sm.Fading(sm.Grouped(sm.MAE()), 10, keep=3)
    if groups_outside:
        fading = sm.Grouped(sm.Fading(sm.MAE(), 10, keep=3))
    fading.update([0, 0], [1, 2], time=[100, 120], group=["de", "fr"])
    for now, left in {0: {"de", "fr"}, 125: {"de", "fr"}, 145: {"fr"}, 999: set()}.items():
        series = scraped(fading, at=lambda now=now: now)
        assert {key[1][1] for key in series if key[0] == "value"} == left
    assert series == {("overall_support_rows", ("metric", "mae")): 0}


def test_registering_reads_nothing_and_refuses_a_twin():
    registry = CollectorRegistry(auto_describe=True)
    for settings in ({}, {"prefix": "other"}, {"labels": {"model": "a"}}):
        registry.register(Collector(pytest.fail, **settings))
        with pytest.raises(ValueError, match="other labels=, or another prefix="):
            registry.register(Collector(pytest.fail, **settings))
    with pytest.raises(ValueError, match="Duplicated"):
        Gauge("streammetrics_value", "Taken.", registry=registry)


def test_collectors_with_other_labels_share_a_page_but_not_another_registry():
    registry, apart = CollectorRegistry(), CollectorRegistry()
    a, b = (Collector(sm.MAE().update(0, n), labels={"model": f'"{n}'}) for n in (1, 2))
    for where, collector in [(registry, a), (registry, b), (apart, b)]:
        where.register(collector)

    def models(where):
        (family,) = (each for each in where.collect() if each.name.endswith("overall_value"))
        return {sample.labels["model"]: sample.value for sample in family.samples}

    restricted = registry.restricted_registry(["streammetrics_overall_value"])
    assert models(registry) == models(restricted) == {'"1': 1, '"2': 2}
    registry.unregister(a)
    assert models(registry) == models(apart) == models(b) == {'"2': 2}
    registry.unregister(b)
    registry.register(b)
    assert models(restricted) == {'"2': 2}


@needs_prometheus
def test_promtool_accepts_a_page_of_several_collectors():
    (monitor, reference), registry = shifted_monitor(), CollectorRegistry()
    monitor.log_labels(np.arange(4000), np.arange(4000) % 2)
    models = sm.Comparison(sm.MAE(), ["a", "b"]).update([0] * 9, {"a": [1] * 9, "b": range(9)})
    registry.register(Collector(models))
    for name in "ab":
        registry.register(Collector(monitor, reference=reference, labels={"service": name}))
    subprocess.run(["promtool", "check", "metrics"], input=generate_latest(registry), check=True)


@pytest.mark.parametrize(
    ("source", "settings", "message"),
    [
        ([], {}, "source is"),
        ([sm.MAE(), sm.Monitor(sm.MAE(), 1, 1)], {}, "source is"),
        (lambda: None, {}, "source is"),
        ([sm.Monitor(sm.MAE(), 1, 1, lag=lag) for lag in (1, 2)], {}, "lags"),
        (sm.MAE(), {"at": 5}, "such as time.time"),
        (sm.MAE(), {"at": time.time}, "TimeWindow or a Fading"),
        (sm.MAE(), {"lag": 5}, "Also pass at="),
        (sm.MAE(), {"labels": ["a"]}, "Pass a dict"),
        (sm.MAE(), {"labels": {"a-b": "c"}}, "Use letters"),
        (sm.MAE(), {"labels": {"a": 1}}, "Pass a string"),
        (sm.MAE(), {"labels": {"group": "c"}}, "Choose another"),
        (sm.Comparison(sm.MAE(), ["a", "b"]), {"labels": {"model": "c"}}, "Choose another"),
        (sm.MAE(), {"reference": sm.MAE()}, "must be or hold a Distribution"),
        (sm.Monitor(sm.MAE(), 1, 1), {"reference": sm.Distribution()}, "on_prediction="),
    ],
)
def test_bad_settings_are_refused(source, settings, message):
    with pytest.raises(sm.SettingError, match=message):
        scraped(source, **settings)


@needs_prometheus
def test_promtool_accepts_the_example_and_the_guide(tmp_path):
    for name, text in files_in((EXAMPLE.parents[1] / "docs/service.md").read_text("utf-8")).items():
        (tmp_path / name).write_text(text, "utf-8")
    for folder in (EXAMPLE, tmp_path):
        subprocess.run(["promtool", "check", "config", folder / "prometheus.yml"], check=True)


@pytest.mark.slow
@needs_prometheus
def test_the_fraud_service_names_broken_features_first_and_ends_at_the_final_labels():
    pytest.importorskip("gunicorn")
    command = [sys.executable, EXAMPLE / "run.py"]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, text=True, process_group=0, **pipes) as run:
        story = run.stdout.read()
    with pytest.raises(ProcessLookupError):  # Nothing is left of its group.
        os.killpg(run.pid, 0)
    assert run.returncode == 0
    before_labels, after = story.split("chargebacks are joined")
    assert re.search(r"2 workers .* None has a label", before_labels)
    firing = re.compile(r"FIRING (\w+) for (\w+): (\w+)")
    early = [
        ("FeatureDrifted", "br", "amount"),
        ("FeatureMissing", "de", "account_age"),
        ("ScoresDrifted", "br", "scores"),
    ]
    assert firing.findall(before_labels) == early
    assert firing.findall(after) == [*early, ("SegmentWorse", "de", "AUC")]
    assert re.search(r"278 of them are reversed.*AUC is (0\.9\d{5})\. .* gives \1\.", after, re.S)
    gain, low, high = map(float, re.search(r"gains (\S+), .* of (\S+) to (\S+)\.", after).groups())
    assert 0 < low < gain < high
    assert "Last Tuesday in br, 5,000 rows" in after


def test_a_prefix_that_is_not_text():
    with pytest.raises(sm.SettingError, match="prefix is None"):
        Collector(sm.MAE(), prefix=None)
