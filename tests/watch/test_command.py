import json
import math
import random
import shutil
import socket
import time
from pathlib import Path

import pytest
from sklearn.metrics import roc_auc_score

from streammetrics import MAE, Monitor
from streammetrics.arrays.times import read_time
from streammetrics.cli.main import main
from streammetrics.tables.event_times import TimeReader
from streammetrics.watch import log_file, watcher
from streammetrics.watch.progress import locked
from streammetrics.watch.tally import Counts, Tally
from tests.freeze import FOLDER
from tests.helpers import close
from tests.watch.conftest import COMMAND, START, append, encoded, pairs, reader_for


def test_it_prints_what_eval_prints_for_the_joined_rows(once, capsys):
    chance = random.Random(0)
    rows = [(id, chance.random(), chance.randrange(2), "xz"[id % 2]) for id in range(200)]
    append("a.jsonl", *({"id": id, "p": p, "t": id, "g": g} for id, p, _, g in rows))
    append("b.jsonl", *({"id": str(id), "y": y, "t": id + 9} for id, _, y, _ in rows))
    Path("all.csv").write_text("id,p,y,g\n" + "".join("{},{},{},{}\n".format(*r) for r in rows))
    watched = once("--by", "g", metric="roc_auc").result
    main(["eval", "all.csv", "--true", "y", "--pred", "p", "--by", "g", "-m", "roc_auc", "--json"])
    assert watched == json.loads(capsys.readouterr().out)
    _, scores, labels, _ = zip(*rows, strict=True)
    assert watched["results"]["roc_auc"] == close(roc_auc_score(labels, scores))


def test_events_are_applied_in_the_order_of_time_file_and_line(once, monkeypatch):
    monkeypatch.setattr(log_file, "LONGEST_LINE", 500)  # so that files are read in many parts
    chance, events = random.Random(1), []
    for number in range(1500):
        side, name = chance.choice("py"), f"{chance.randrange(3)}.jsonl"
        moment = number // 3 + chance.randrange(4) + 2000 * (number == 700)
        line = {"id": number // 9 + chance.randrange(9), side: chance.random(), "t": moment}
        append(name, line)
        events.append((moment, name, number, line))
    expected = Monitor(MAE(), 3600, 60, timeout=4)
    for moment, _, _, line in sorted(events):
        log = expected.log_prediction if "p" in line else expected.log_label
        log(line["id"], line.get("p", line.get("y")), time=START + moment)
    outcome = once("--timeout", "4s", metric="mae")
    assert outcome.counts == expected.counts()
    assert outcome.result["results"]["mae"] == expected.snapshot().overall().result()


def test_lines_stamped_far_ahead_are_held_and_block_nothing(once):
    for line in pairs(0, 30):
        append("a.jsonl", line, {"id": -1 - line["id"], "y": 1, "t": time.time() + 7200 - START})
    outcome = once()
    assert (outcome.result["count"], outcome.monitor.details().held_labels) == (30, 30)


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        (b"oops\n", "not one whole JSON object"),
        (b"[1]\n", "not one whole JSON object"),
        pytest.param(b'{"a":' + b"[" * 900_000 + b"\n", "nested too deeply", id="deep"),
        (b'{"id": "\xff"}\n', "is not UTF-8"),
        pytest.param(b"x" * 3_000_000 + b"\n", "longer than the limit", id="long"),
        ({"id": 50, "t": 1}, "neither 'p' nor 'y'"),
        ({"p": 0.5, "t": 1}, "field 'id' is missing"),
        ({"id": [1], "p": 0.5, "t": 1}, "field 'id' is"),
        ({"id": "\ud800", "p": 0.5, "t": 1}, "field 'id' is"),
        ({"id": "x" * 1001, "p": 0.5, "t": 1}, "limit of 1,000 characters"),
        ({"id": 50, "p": json.loads("[" * 9 + "]" * 9), "t": 1}, "limit of 8 levels"),
        ({"id": 50, "y": json.loads('{"a":' * 9 + "1" + "}" * 9), "t": 1}, "limit of 8 levels"),
        ({"id": 50, "p": 0.5}, "field 't' is missing"),
        ({"id": 50, "p": 0.5, "t": "soon"}, "field 't' is 'soon'"),
        ({"id": 50, "p": 0.5, "t": [1]}, "field 't' is"),
        ({"id": 50, "p": 0.5, "t": START * 1000}, "--time-format epoch_ms"),
        ({"id": 50, "p": "high", "t": 1}, "field 'p' is 'high'"),
        ({"id": 50, "p": 10**400, "t": 1}, "field 'p' is"),
        ({"id": 50, "p": float("nan"), "t": 1}, "--omit-missing"),
        ({"id": 50, "p": None, "t": 1}, "--omit-missing"),
    ],
)
def test_a_bad_line_is_counted_and_shown(once, line, problem):
    append("a.jsonl", *pairs(0, 2), b"\r\n", line, *pairs(2, 4))
    outcome = once(metric="mae")
    assert (outcome.totals, outcome.tally["bad_lines"]) == ((4, 5, 0), 1)
    assert "a.jsonl, line 4: " in outcome.messages
    assert problem in outcome.messages


@pytest.mark.parametrize("group", ["x" * 1001, ["a", "b"]], ids=["long", "list"])
@pytest.mark.parametrize("by", [["--by", "g"], ["--by", "g", "--by", "id"]])
def test_a_group_is_short_and_plain(once, by, group):
    append("a.jsonl", *(line | {"g": "x" * 1000 if line["id"] else group} for line in pairs(0, 3)))
    outcome = once(*by)
    assert (outcome.counts.joined, outcome.tally["bad_lines"]) == (2, 1)


@pytest.mark.parametrize("by", [["--by", "g"], ["--by", "g", "--by", "h"]])
def test_batches_equal_single_events_whatever_the_lines_hold(once, monkeypatch, by):
    chance = random.Random(2)
    odd = [None, "x", "", [1], [1, 2], ["a", 1], {}, True, -1, 0.5, 7, 2**70, 10**400, math.inf]
    for number in range(6000):
        line = {"id": number // 2, "t": number / 9, "py"[number % 2]: chance.randrange(2)}
        line |= {
            "g": "ab"[number % 4 // 2],
            "h": number % 3,
            "w": chance.random(),
            "k": number % 50,
        }
        if number % 200 > 197:
            line[chance.choice(["id", *"pyghwk"])] = chance.choice(odd)
        append("a.jsonl", line)
    outcomes = []
    for size in (1, 150):
        monkeypatch.setattr(watcher, "_BATCH", size)
        Path("state").unlink(missing_ok=True)
        own = once(*by, "--weight", "w", "--key", "k", "--interval", metric="roc_auc")
        outcomes.append((own.result, own.counts, own.tally))
    assert outcomes[0] == outcomes[1]


def test_nested_fields_weights_and_spelled_times(once):
    append(
        "a.jsonl",
        {"id": 1.0, "out": {"p": 3}, "w": 3, "t": "2023-11-14T23:13:20.5+01:00"},
        {"id": 2, "out.p": "5", "w": 1, "y": None, "t": "14 Nov 2023 22:13:21"},
        {"id": "1", "y": 2, "t": str(START + 2)},
        {"id": 2, "y": 0, "t": 3},
    )
    flags = [{"p": "out.p"}.get(flag, flag) for flag in COMMAND]
    assert main([*flags, "-m", "mae", "--weight", "w", "--once"]) == 0
    assert Monitor.load("state").snapshot().overall().result() == {"mae": (3 * 1 + 5) / 4}


@pytest.mark.parametrize(
    ("text", "microseconds"),
    [
        ("1970-01-01T01:00:20.000001+01:00", 20_000_001),
        ("1970-01-01 00:00:20,1234567", 20_123_456),
        ("1970-W01-4T00:01Z", 60_000_000),
        ("1601-01-01T00:00:00.000001Z", -11_644_473_599_999_999),
        ("1970-01-01 01:00:00.000001 PM +13:00", 1),
        ("1970-01-01 12:00:00.000001 am Z", 1),
        ("1970-01-01", 0),
        ("19700101", 19_700_101_000_000),
    ],
)
def test_a_time_means_what_it_means_in_a_table(text, microseconds):
    reader, line = reader_for(Monitor(MAE(), 60, 60)), {"id": 1, "p": 1, "t": text}
    events = reader.read([encoded(line)], 1, log_file.Position(), Tally(Counts(), print))
    assert events.moment.item() == read_time(TimeReader().read_value(text)) == microseconds


def test_missing_values_and_groups_on_request(once):
    append("a.jsonl", *pairs(0, 2), {"id": 5, "p": None, "t": 5}, {"id": 5, "y": 1, "t": 6})
    result = once("--omit-missing", "--by", "g", "--missing-group", "other").result
    assert (result["count"], result["skipped"], list(result["groups"])) == (2, 1, ["other"])


def test_keys_and_milliseconds(once):
    append(
        "a.jsonl", *({**line, "user": line["id"] // 2, "t": START * 999} for line in pairs(0, 40))
    )
    result = once("--key", "user", "--interval", "--time-format", "epoch_ms").result
    assert (result["count"], list(result["intervals"])) == (40, ["accuracy"])


@pytest.mark.parametrize(
    ("default", "no", "yes"),
    [("0", 0, 1), ("0", "0", "1"), ("false", False, True), ("ok", "ok", "bad")],
)
def test_the_default_label_is_typed_like_the_labels(once, default, no, yes):
    lines = [{"id": 0, "p": no}, {"id": 1, "p": yes}, {"id": 1, "y": yes}, {"id": 2, "p": yes}]
    append("a.jsonl", *(line | {"t": 0} for line in lines), {"id": 3, "p": no, "y": yes, "t": 900})
    outcome = once("--default-label", default, "--timeout", "5m")
    assert (outcome.result["count"], outcome.result["results"]) == (3, {"accuracy": 2 / 3})
    assert "last 5m are left out" in outcome.messages


def test_waiting_rows_carry_over_to_changed_flags(once):
    append("a.jsonl", *pairs(0, 4), {"id": 9, "p": 3, "t": 9})
    assert "changed" not in once().messages + once().messages
    append("a.jsonl", {"id": 9, "y": 1, "t": 10})
    outcome = once(metric="mae")
    assert "--metric changed" in outcome.messages
    assert (outcome.result["results"], outcome.counts.joined) == ({"mae": 2}, 5)
    assert "Name a new --state" in once("--by", "g", metric="mae", status=1)


@pytest.mark.parametrize("reference", ["old.csv", "old.sm"])
def test_a_reference_shows_the_group_that_drifted(once, reference, capsys):
    rows = [(n, n / 1000, n // 2 % 2, "xz"[n % 2]) for n in range(1000)]
    Path("old.csv").write_text("id,p,y,g\n" + "".join("{},{},{},{}\n".format(*r) for r in rows))
    main(["eval", "old.csv", "--pred", "p", "--by", "g", "-m", "distribution", "--save", "old.sm"])
    capsys.readouterr()
    append("a.jsonl", *({"id": n, "p": p / (1 + n % 2), "g": g, "t": n} for n, p, _, g in rows))
    messages = once("--by", "g", "--reference", reference, metric="roc_auc").messages
    assert "predictions in z: drifted" in messages
    assert "in x" not in messages
    assert ("estimated roc_auc" in messages) == (reference == "old.csv")


def test_a_state_is_neither_shared_nor_overwritten(once):
    with locked(Path("state")):
        assert "Another watch is using state" in once(status=1)
    Path("state").write_text("precious")
    assert "state: " in once(status=1)
    assert Path("state").read_text() == "precious"


@pytest.mark.parametrize("has_offset", [True, False])
def test_the_checkpoint_of_a_program_is_refused_and_left_as_it_is(once, has_offset):
    shutil.copyfile(FOLDER / "v1/monitor.checkpoint", "state")
    if not has_offset:
        Monitor.load("state").save("state")
    before = Path("state").read_bytes()
    append("a.jsonl", *pairs(0, 2))
    assert "state: Another program wrote this checkpoint. Name a new --state." in once(status=1)
    assert Path("state").read_bytes() == before


def test_a_port_in_use(capsys):
    with socket.create_server(("127.0.0.1", 0)) as other:
        assert main([*COMMAND, "-m", "mae", "--port", str(other.getsockname()[1])]) == 1
    assert "Pass another --port" in capsys.readouterr().err
