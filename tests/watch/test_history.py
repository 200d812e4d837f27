"""What `watch` stores equals `eval --truth --repeats last` of the same logs."""

import random
import shutil
import warnings
from pathlib import Path

import pytest

import streammetrics as sm
from streammetrics.cli.main import main
from tests.helpers import quietly
from tests.watch.conftest import START, append

FLAGS = "--by g --timeout 10m --default-label 0 --corrections 3h --history h.db --every hour"
DAYS_LATER = {"id": "end", "p": 0.5, "g": "a", "t": 3 * 86_400}  # which settles all before it


def traffic(size, seconds_apart=10):
    """Some orders are charged back late, and some of those are reversed after the window."""
    chance, lines = random.Random(0), []
    for id in range(size):
        time = id * seconds_apart
        lines.append(
            {"id": id, "p": round(chance.random(), 3), "g": chance.choice("ab"), "t": time}
        )
        if chance.random() < 0.3:
            lines.append({"id": id, "y": 1, "t": time + chance.uniform(1, 3000)})
            if chance.random() < 0.4:
                lines.append({"id": id, "y": 0, "t": time + chance.uniform(3001, 10_000)})
    return sorted(lines, key=lambda line: line["t"])


LINES = traffic(2000)


def evaluated(metric, **columns):
    logs = sorted(Path("logs").iterdir())
    columns |= {"y_true": "y", "y_pred": "p", "time": "t", "every": "hour", "group": "g"}
    join = {"truth": logs, "id": "id", "repeats": "last", "default_label": 0}
    return sm.evaluate(logs, metric, **join, **columns)


def stored(**question):
    return sm.History("h.db").get(every="hour", by=["g"], **question)


def in_runs(once, *runs):
    """Each run has more flags and a metric, and reads a further part of the lines."""
    size = len(LINES) // len(runs) + 1
    for number, (flags, metric) in enumerate(runs):
        append("a.jsonl", *LINES[number * size :][:size], *[DAYS_LATER] * (number == len(runs) - 1))
        once(*f"{FLAGS} {flags}".split(), metric=metric)
    text = Path("logs/a.jsonl").read_text()
    Path("logs/a.jsonl").write_text(text[: text.rindex('{"id": "end"')])


@pytest.mark.thorough
@pytest.mark.parametrize(
    "later",
    [
        ("", "roc_auc"),
        ("-m brier", "roc_auc"),
        ("--as renamed", "roc_auc"),
        ("--step 5m --length 2h", "roc_auc"),
        ("--lag 0", "roc_auc"),
        ("--interval -m mcc(threshold=0.5)", "roc_auc"),
    ],
)
def test_no_restart_or_change_of_options_loses_or_doubles_a_row(once, later):
    in_runs(once, ("", "roc_auc"), later, later, ("", "roc_auc"))
    assert quietly(stored) == evaluated(sm.Collection([sm.ROCAUC()]))


def test_buckets_are_keyed_by_id_and_periods_are_the_zones(once):
    in_runs(once, *[("--interval --tz Asia/Kolkata", "brier")] * 2)
    metric = sm.Jackknife(sm.Collection([sm.Brier()]), keep_own=True)
    assert stored() == evaluated(metric, tz="Asia/Kolkata")


def test_a_metric_that_is_dropped_keeps_its_rows_and_their_corrections(once):
    in_runs(once, ("", "brier"), ("", "roc_auc"))
    stop = "2023-11-15T00:00"
    expected = evaluated(sm.Collection([sm.Brier()])).result()
    assert stored(stop=stop).result() == {
        key: own for key, own in expected.items() if key[0] < stop
    }


def test_only_panes_that_are_old_enough_are_stored(once):
    append("a.jsonl", *({"id": t, "p": 0.5, "y": 1, "g": "a", "t": t} for t in range(0, 1201, 10)))
    shown = once(*FLAGS.split(), metric="brier").result["count"]
    last_end = (START + 1200 - 600) // 60 * 60
    assert stored().count == shown == len(range(START, last_end, 10))


def test_a_row_that_comes_after_its_entry_is_final_gets_another(once):
    flags = ["--history", "h.db", "--every", "hour", "--as", "eu/1"]
    for id, time in enumerate([0, 86_400, 1, 2]):
        append("a.jsonl", {"id": id, "p": 0, "y": id, "t": time})
        outcome = once(*flags, metric="mae")
    history = sm.History("h.db")
    assert history.get(every="day").result() == {
        "2023-11-14": {"mae": 5 / 3},
        "2023-11-15": {"mae": 1},
    }
    assert all(name.startswith("eu/1/") for name in history.names())
    assert len(outcome.monitor.offset["followers"]["archive"]["pieces"]) <= 2


def copy_between_two_runs(once, file, copy):
    append("a.jsonl", *LINES[:500])
    once(*FLAGS.split(), metric="brier")
    shutil.copy(file, copy)
    append("a.jsonl", *LINES[500:900])
    once(*FLAGS.split(), metric="brier")


def test_a_checkpoint_refuses_a_name_that_another_wrote(once):
    copy_between_two_runs(once, "state", "earlier")
    before = Path("h.db").read_bytes()
    Path("earlier").replace("state")
    for flags in (FLAGS, f"{FLAGS} --as other", FLAGS.partition("--history")[0]):
        assert "from a later checkpoint" in once(*flags.split(), metric="brier", status=1)
    once(*FLAGS.replace("h.db", "new.db").split(), metric="brier")
    Path("state").unlink()
    assert "did not write" in once(*FLAGS.split(), metric="brier", status=1)
    assert (Path("h.db").read_bytes(), Path("state").exists()) == (before, False)
    once(*FLAGS.split(), "--as", "other", metric="brier")


def test_entries_are_written_again_if_the_checkpoint_was_ahead_of_them(once):
    copy_between_two_runs(once, "h.db", "behind.db")
    expected = stored()
    Path("behind.db").replace("h.db")
    once(*FLAGS.split(), metric="brier")
    assert stored() == expected


def test_the_longest_name_has_room_for_a_period(once):
    append("a.jsonl", {"id": 0, "p": 1, "y": 1, "t": 0})
    once("--history", "h.db", "--every", "hour", "--as", "x" * 950)
    assert sm.History("h.db").get().count == 1


def test_another_model_gets_another_entry(once, capsys):
    flags = "--history", "h.db", "--every", "day"
    append("a.jsonl", {"id": 1, "p": 0, "y": 1, "t": 0})
    once(*flags, metric="mae")
    append("a.jsonl", {"id": 2, "new": 0, "y": 3, "t": 1})
    quietly(once, *flags, "--pred", "new", metric="mae")
    with warnings.catch_warnings(action="always"):
        assert main(["history", "h.db"]) == 0
    assert "--pred p, but 'watch/2023-11-14#2' in h.db with --pred new" in capsys.readouterr().err


def test_a_history_that_was_removed_starts_again_in_another_zone(once):
    for id, zone in enumerate(["UTC", "Asia/Tokyo", "Asia/Tokyo"]):
        append("a.jsonl", {"id": id, "p": 0, "y": id, "t": id})
        once("--history", "h.db", "--every", "day", "--tz", zone, metric="mae")
        if zone == "UTC":
            Path("h.db").unlink()
    assert sm.History("h.db").get(every="day").result() == {"2023-11-15": {"mae": 1.5}}


def test_eval_warns_of_periods_that_watch_stored(once, capsys):
    append("a.jsonl", {"id": 1, "p": 0, "y": 1, "t": 0})
    once("--history", "h.db", "--every", "day", metric="mae")
    command = "eval logs --true y --pred p --time t --every day -m mae --history h.db --as night"
    with warnings.catch_warnings(action="always"):
        assert main(command.split()) == 0
    assert (
        "watch has stored some of these periods too, as 'watch/2023-11-14'"
        in capsys.readouterr().err
    )


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--history h.db", "needs --every"),
        ("--every day", "needs --history"),
        ("--history h.db --every hour --step 7m --length 70m", "--step does not fit"),
        (
            "--history h.db --every day --step 1h --length 1d --tz Asia/Kolkata",
            "--step does not fit",
        ),
        ("--history state --every day", "same file"),
        ("--history h.db --every day --mean", "--mean needs --by"),
        ("--feature x", "needs --reference"),
        ("--challenger p", "a field of its own"),
        pytest.param(" ".join(f"--challenger q{n}" for n in range(100)), "over 99", id="models"),
        pytest.param(f"--history h.db --every hour --as {'x' * 951}", "over 950", id="name"),
    ],
)
def test_options_that_do_not_fit_are_refused_at_the_start(once, flags, message):
    assert message in once(*flags.split(), status=1)
    assert not Path("state").exists()
