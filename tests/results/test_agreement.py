"""All outputs show the same numbers, and none computes what another has."""

import csv
import io
import json
import random
import re
import warnings
from contextlib import closing
from pathlib import Path

import pytest
from prometheus_client import CollectorRegistry
from sklearn.metrics import roc_auc_score

import streammetrics as sm
from streammetrics.integrations.prometheus import Collector
from streammetrics.results.current import Latest
from streammetrics.results.spreadsheet import as_csv
from streammetrics.results.summary import as_json, summarize
from streammetrics.results.text import as_table
from streammetrics.watch.monitor import WatchedMonitor
from streammetrics.watch.progress import Progress
from streammetrics.watch.watcher import Watcher
from tests.helpers import close, quietly
from tests.reports.pages import Page
from tests.results.test_pinned import printed, write_rows
from tests.watch.conftest import reader_for, shown

TIMES = list(range(0, 3000, 5))
TRUTH = [int(t % 3 == 0) for t in TIMES]
SCORES = [(t * 37 % 101 + 30 * y) / 200 for t, y in zip(TIMES, TRUTH, strict=True)]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def monitor_of(metric, lag=0):
    monitor = WatchedMonitor(metric, 1200, 60, lag=lag, timeout=4000)
    monitor.log_predictions(TIMES, SCORES, time=TIMES, group="a")
    monitor.log_labels(TIMES, TRUTH, time=TIMES)
    return monitor


@pytest.mark.parametrize(
    ("lag", "at", "start", "stop"),
    [
        (0, 2995, 1800, 3000),
        (0, 3600, 2460, 3000),
        (600, 2995, 1140, 2340),
        (600, 4000, 2160, 3000),
    ],
    ids=["live", "after silence", "under a lag", "both"],
)
def test_every_output_shows_the_window_as_of_the_time(lag, at, start, stop):
    monitor, rows = monitor_of(sm.ROCAUC(), lag), slice(start // 5, stop // 5)
    expected = roc_auc_score(TRUTH[rows], SCORES[rows])
    low, high = sm.ROCAUC().update(TRUTH[rows], SCORES[rows]).interval()
    results = Latest(0.95).read(monitor, at).scores
    summary = summarize(results, None, with_intervals=True)
    (record,) = monitor.snapshot(at).records(rows=True, intervals=True)
    (line,) = csv.DictReader(io.StringIO(as_csv(results, None, [], with_intervals=True)))
    for row in (record, line):
        figures = [float(row[name]) for name in ("rows", "value", "interval_low", "interval_high")]
        assert figures == close([(stop - start) / 5, expected, low, high])
    document = json.loads(as_json(summary))["groups"]["a"]
    assert [document["results"]["roc_auc"], *document["intervals"]["roc_auc"]] == close(figures[1:])
    assert f"{expected:.6g}  {low:.4g} to {high:.4g}" in as_table(summary, [])
    (dot,) = monitor.snapshot(at).window().plot().lines
    assert expected == close(float(dot.get_xdata()[0]))

    watcher = Watcher(
        Path(), Path("state"), monitor, Progress(1), reader_for(monitor), max_lag=0, tell=print
    )
    watcher.clock = lambda: at
    with closing(watcher.folder):
        page, series = shown(watcher, None, ["g"])
    assert f"{expected:#.4g} 95% confidence interval {low:#.4g} to {high:#.4g}" in Page(page).text
    names = "value", "interval_low", "interval_high"
    scraped = [float(re.search(rf"^streammetrics_{n}{{.*}} (.*)", series, re.M)[1]) for n in names]
    assert scraped == close(figures[1:])


@pytest.fixture
def computed(monkeypatch):
    """The Briers that were computed."""
    calls, result = [], sm.Brier.result
    monkeypatch.setattr(sm.Brier, "result", lambda self: calls.append(self.count) or result(self))
    return calls


def test_a_scrape_computes_only_after_a_change(computed):
    monitor, registry, clock = monitor_of(sm.Jackknife(sm.Brier())), CollectorRegistry(), [2995]
    registry.register(Collector(monitor, at=lambda: clock[0]))

    def scrape():
        computed.clear()
        rows = registry.get_sample_value("streammetrics_overall_support_rows", {"metric": "brier"})
        return rows, bool(computed)

    assert (scrape(), scrape()) == ((240, True), (240, False))
    clock[0] = 2999
    assert scrape() == (240, False)
    monitor.log_prediction("new", 0.5, time=2999, group="a")
    monitor.log_label("new", 1, time=2999)
    assert scrape() == (241, True)
    clock[0] = 3000
    assert scrape() == (229, True)


@pytest.mark.parametrize(
    "metric", [sm.MAE(), sm.Rolling(sm.MAE(), 5), sm.Jackknife(sm.MAE())], ids=repr
)
def test_a_scrape_sees_every_kind_of_change(metric):
    metric, registry = metric.empty(), CollectorRegistry()
    registry.register(Collector(metric))
    for change, expected in [
        (lambda: metric.update(0, 2), 2),
        (lambda: metric.update([0], [4]), 3),
        (lambda: metric.merge(metric.empty().update(0, 9)), 5),
        (metric.reset, None),
    ]:
        change()
        assert (
            quietly(registry.get_sample_value, "streammetrics_overall_value", {"metric": "mae"})
            == expected
        )


def test_a_second_output_leaves_no_bucket_out_again(computed):
    write_rows()
    command = [
        "eval",
        "rows.csv",
        "--true",
        "y",
        "--pred",
        "old",
        "-m",
        "brier",
        "--by",
        "shop",
        "--interval",
        "--csv",
    ]
    printed(*command, "--html", "page.html", "--plot", "plot.png")
    assert sum(count not in (0, 134, 266, 400) for count in computed) <= 3 * 64


def test_a_page_repeats_the_warnings_of_results_that_it_did_not_compute(capsys):
    write_rows()
    command = "eval rows.csv --true y --pred old -m roc_auc(max_bins=8) --html page.html"
    with warnings.catch_warnings(action="always"):
        printed(*command.split())
    (warning,) = capsys.readouterr().err.splitlines()
    assert warning.partition("warning: ")[2] in Page(Path("page.html").read_text("utf-8")).text


@pytest.mark.parametrize("metric", [sm.Brier(), sm.Rolling(sm.Brier(), 3)], ids=repr)
def test_kept_panes_follow_late_labels_defaults_and_the_clock(metric):
    chance, latest = random.Random(0), Latest(0.95)
    monitor = WatchedMonitor(metric, 300, 60, timeout=200, default_label=0, lag=60)
    for now in range(0, 1500, 7):
        if now % 500 < 300:
            monitor.log_prediction(now, chance.random(), time=now)
            monitor.log_label(now - 7 * chance.randrange(25), 1, time=now)
        kept = latest.read(monitor, now).scores.accumulator
        assert kept.history() == monitor.snapshot(now).history()


@pytest.mark.parametrize(
    "inner",
    [
        sm.TimeWindow(sm.Grouped(sm.MAE()), 3000, 1000),
        sm.Fading(sm.Grouped(sm.MAE()), 1000),
        sm.Grouped(sm.Rolling(sm.MAE(), 200)),
    ],
    ids=repr,
)
def test_groups_keep_the_intervals_of_a_jackknife_around_their_window(inner):
    times = {} if isinstance(inner, sm.Grouped) else {"time": TIMES}
    metric = sm.Jackknife(inner).update(TRUTH, SCORES, group=["a", "b"] * 300, **times)
    series = {
        own.name: own.value for own in Collector(metric).samples() if own.path.get("group") == "b"
    }
    assert (series["interval_low"], series["interval_high"]) == metric.interval()["b"]
    assert "worse_segment_flagged" in series


def test_a_scrape_sees_a_change_of_its_reference():
    reference = sm.Distribution().update(SCORES)
    collector = Collector(reference.copy(), reference=reference)
    for psi in (0, 1):
        series = {own.name: own.value for own in collector.samples()}
        assert min(series["overall_drift_psi"], 1) == psi
        reference.update([7] * 5000)
