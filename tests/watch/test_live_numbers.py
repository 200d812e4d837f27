"""The page, the series and the printed result show the same rows, and say what they lack."""

import json
import random
import urllib.request
import warnings
from contextlib import closing
from pathlib import Path

import pytest
from sklearn.metrics import roc_auc_score

import streammetrics as sm
from streammetrics.cli.main import main
from streammetrics.watch import folder, listing, log_file, ordering
from streammetrics.watch.monitor import WatchedMonitor
from streammetrics.watch.progress import Progress
from streammetrics.watch.server import Response, serving
from streammetrics.watch.watcher import Watcher
from tests.helpers import close, quietly
from tests.integrations.test_prometheus import scraped
from tests.reports.pages import Page
from tests.watch.conftest import append, pairs, reader_for, shown


def served(monitor, reference=None, by=(), max_lag=0):
    """The page's text and the series, once all is read."""
    reader = reader_for(monitor, by)
    arguments = Path("logs"), Path("state"), monitor, Progress(1), reader
    watcher = Watcher(*arguments, max_lag=max_lag, tell=[].append)
    with closing(watcher.folder):
        watcher.run(lambda: False, save_every=60, once=True)
        page, series = shown(watcher, reference, by)
    return Page(page).text, series


def test_no_output_shows_an_old_result_after_labels_stop(once, capsys):
    append("a.jsonl", *({"id": t, "p": t % 2, "y": t % 2, "t": t} for t in range(100)))
    append("a.jsonl", *({"id": t, "p": 1, "t": t} for t in range(100, 7400, 20)))
    monitor = WatchedMonitor(sm.ROCAUC(), 3600, 60)
    page, series = served(monitor)
    assert "There are no rows in the window" in page
    assert "No prediction in the window has a label" in page
    assert "streammetrics_overall_value" not in series
    assert ("overall_value", ("metric", "roc_auc")) not in scraped(monitor)
    Path("state").unlink()
    outcome = once(metric="roc_auc")
    assert (outcome.result["count"], "Labels have stopped" in outcome.messages) == (0, True)
    assert quietly(main, ["show", "state", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["count"] == 0
    Path("state").unlink()
    assert once("--lag", "7000", metric="roc_auc").result["count"] == 100


def backlog(files, rows=4000):
    """Predictions and their labels in random files. Gives the AUC of all of them."""
    chance, lines = random.Random(0), {name: [] for name in range(files)}
    scores = [chance.random() for _ in range(rows)]
    labels = [int(chance.random() < score) for score in scores]
    for id, (score, label) in enumerate(zip(scores, labels, strict=True)):
        lines[chance.randrange(files)].append({"id": id, "p": score, "t": id / 4})
        lines[chance.randrange(files)].append({"id": id, "y": label, "t": id / 4 + 0.1})
    for name, own in lines.items():
        append(f"{name}.jsonl", *own)
    return roc_auc_score(labels, scores)


@pytest.mark.parametrize("files", [2, 64])
def test_the_number_of_files_does_not_matter(once, monkeypatch, files):
    monkeypatch.setattr(ordering, "MOST_WAITING", 3000)
    monkeypatch.setattr(
        log_file, "LONGEST_LINE", 4000
    )  # which is also the most that is read at once
    expected = backlog(files)
    outcome = once("--timeout", "2s", metric="roc_auc")
    assert (outcome.result["count"], outcome.result["results"]["roc_auc"]) == (
        4000,
        close(expected),
    )
    assert "early" not in outcome.messages


def test_events_that_are_applied_early_are_counted_and_shown(once, monkeypatch):
    monkeypatch.setattr(ordering, "MOST_WAITING", 3000)
    backlog(2)
    page, series = served(WatchedMonitor(sm.Brier(), 3600, 60), max_lag=3600)
    assert "5,000 events were applied before slower files" in page
    assert "streammetrics_watch_early_events_total 5000.0" in series
    Path("state").unlink()
    assert "applied early 5,000" in once("--max-lag", "1h", metric="brier").messages
    Path("state").unlink()
    assert "early" not in once("--max-lag", "1m", metric="brier").messages


def test_predictions_without_room_are_counted_apart_and_shown():
    """One in ten is positive, and only those get a label."""
    for id in range(1000):
        append("a.jsonl", {"id": id, "p": 0.1, "t": id} | ({"y": 1} if id % 10 == 0 else {}))
    append("a.jsonl", {"id": -1, "y": 1, "t": 3000})

    def monitor(room):
        return WatchedMonitor(sm.Brier(), 3600, 60, timeout=1200, default_label=0, max_pending=room)

    with pytest.warns(sm.InputWarning, match="Raise max_pending") as caught:
        page, series = served(monitor(50))
    assert len(caught) == 1
    assert "850 waiting events were dropped" in page
    assert "streammetrics_dropped_predictions_total 850.0" in series
    assert sm.Monitor.load("state").dropped() == (850, 0)
    assert "were dropped" not in served(roomy := monitor(1000))[0]
    assert roomy.snapshot().result() == {"all": close(0.09)}


def test_a_warning_that_is_an_error_drops_nothing():
    monitor = WatchedMonitor(sm.Brier(), 3600, 60, default_label=0, max_pending=2)
    with pytest.raises(sm.InputWarning, match="max_pending"):
        monitor.log_predictions([1, 2, 3], [0.1] * 3, time=0)
    assert (monitor.dropped(), sum(monitor.counts())) == ((0, 0), 0)


def test_other_options_keep_the_old_checkpoint(once):
    append("a.jsonl", *pairs(0, 4))
    once()
    before = Path("state").read_bytes()
    messages = once("-m", "brier").messages
    assert "The window starts again. The old checkpoint is kept as state.old-1." in messages
    assert "So does the window" in once("-m", "brier", "--timeout", "5m").messages
    assert Path("state.old-1").read_bytes() == before
    Path("state.old-1").replace("state")
    assert once().result["count"] == 4


def test_an_old_checkpoint_among_the_logs_is_no_log(capsys):
    append("a.jsonl", *pairs(0, 4))
    flags = "watch logs --id id --pred p --true y --time t --length 1h --step 1m --once"
    for metric in ("mae", "rmse", "rmse"):
        assert main([*flags.split(), "--state", "logs/state.json", "-m", metric]) == 0
    assert "bad line" not in capsys.readouterr().err


@pytest.mark.parametrize(
    ("groups", "note", "count"),
    [
        (None, "3 segments not tested, since the reference has no groups", 3),
        ("a", "b (against all rows); c (against all rows)", 0),
    ],
)
def test_segments_without_a_test_are_said_to_have_none(groups, note, count):
    scores = [n / 300 for n in range(300)]
    append("a.jsonl", *({"id": n, "p": p, "g": "abc"[n % 3], "t": n} for n, p in enumerate(scores)))
    reference = sm.evaluate(
        {"p": scores, "g": [groups] * 300}, sm.Distribution(), y_pred="p", group=groups and "g"
    )
    monitor = WatchedMonitor(sm.Brier(), 3600, 60, on_prediction=sm.Distribution())
    page, series = served(monitor, reference, ["g"])
    assert note in page
    assert f"streammetrics_drift_untested_groups {count}.0" in series
    assert note in Page(monitor.predictions().to_html(reference=reference)).text


def test_the_reasons_for_drift_are_shown():
    scores = [n / 2000 for n in range(2000)]
    broken = [-999 if n % 20 == 0 else p for n, p in enumerate(scores)]
    append("a.jsonl", *({"id": n, "p": p, "t": n} for n, p in enumerate(broken)))
    monitor = WatchedMonitor(sm.ROCAUC(), 3600, 60, on_prediction=sm.Distribution())
    page, series = served(monitor, reference := sm.Distribution().update(scores))
    assert "drifted (tails)" in page
    assert "drifted (tails)" in Page(monitor.predictions().to_html(reference=reference)).text
    for name, value in [("flagged", 1), ("flagged_tails", 1), ("flagged_distribution", 0)]:
        assert f'streammetrics_overall_drift_{name}{{metric="distribution"}} {value}.0' in series


def test_files_on_two_disks_may_share_an_inode(once, monkeypatch):
    for module in (folder, listing, log_file):
        monkeypatch.setattr(module, "id_of", lambda status: (status.st_ino, 7))
    for run in range(2):
        append("a.jsonl", *pairs(10 * run, 10 * run + 3))
        append("b.jsonl", *pairs(10 * run + 3, 10 * run + 5))
        assert once().totals == (5 * run + 5, 5 * run + 5, 0)


def test_a_head_request_gets_the_headers():
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with serving("127.0.0.1", 0, {"/": lambda _: Response(b"well")}) as address:
        request = urllib.request.Request(f"{address}/", method="HEAD")
        with opener.open(request) as answer:
            assert (answer.status, answer.headers["Content-Length"]) == (200, "4")


def messages_of(capsys, *command):
    with warnings.catch_warnings():
        warnings.simplefilter("always")
        assert main(list(command)) == 0
    return capsys.readouterr()


def clicks(first, last, delay=None):
    """One prediction in ten gets a label, after the delay."""
    for t in range(first, last, 10):
        append("a.jsonl", {"id": t, "p": 0.1, "t": t})
        if delay is not None and t % 100 == 0:
            append("b.jsonl", {"id": t, "y": 1, "t": t + delay})


def test_a_default_label_does_not_hide_that_labels_stopped(once, capsys):
    flags, caution = ("--default-label", "0", "--timeout", "5m"), "has the default label"
    clicks(0, 2000, delay=5)
    assert caution not in once(*flags, metric="brier").messages
    clicks(2000, 9000)
    assert caution in once(*flags, metric="brier").messages
    assert caution in messages_of(capsys, "merge", "state", "--save", "merged").err
    assert caution in messages_of(capsys, "show", "merged").err


def test_labels_that_come_after_the_default_are_pointed_out(once):
    clicks(0, 9000, delay=400)
    assert (
        "Raise --timeout"
        in once("--default-label", "0", "--timeout", "5m", metric="brier").messages
    )
    Path("state").unlink()
    outcome = once("--default-label", "0", "--timeout", "10m", metric="brier")
    assert "--timeout" not in outcome.messages
    assert outcome.result["results"]["brier"] == close(0.09)


def test_a_snapshot_and_a_checkpoint_merge_in_either_order(capsys):
    for name in "ab":
        monitor = WatchedMonitor(sm.Brier(), 600, 60, timeout=600, default_label=0)
        times = range(0, 3000, 10)
        monitor.log_predictions(list(times), [0.1 if name == "a" else 0.3] * 300, time=list(times))
        (monitor.snapshot() if name == "a" else monitor).save(name)
    for order in ("ab", "ba"):
        result = json.loads(messages_of(capsys, "merge", *order, "--json").out)
        assert (result["count"], result["results"]["brier"]) == (120, close(0.05))


def test_weights_are_cautioned_of_beside_drift_and_in_a_checkpoint(once, capsys):
    append("a.jsonl", *(line | {"w": 100 + line["id"]} for line in pairs(0, 40)))
    sm.Categories().update([0, 1]).save("before")
    assert "false alarms" in once("--weight", "w", "--reference", "before").messages
    assert "far too sure" in messages_of(capsys, "show", "state", "--interval").err
    assert "false alarms" not in once("--reference", "before").messages


def test_a_checkpoint_shows_its_early_events(once, capsys, monkeypatch):
    monkeypatch.setattr(ordering, "MOST_WAITING", 3000)
    backlog(2)
    once("--max-lag", "1h", metric="brier")
    assert "5,000 events were applied before" in messages_of(capsys, "show", "state").err
