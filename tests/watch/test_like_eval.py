"""`watch` reads a file as `eval` does, or else counts the lines that it cannot decide."""

import contextlib
import io
import json
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import streammetrics as sm
from streammetrics.cli.main import main
from tests.helpers import close, quietly
from tests.watch.conftest import COMMAND, START, append

NUMBERED = [0, 1, 1.0, True, False]
SPELLED = ["0", "1", "1.0", " 1", "TRUE", "false"]
WORDS = ["cat", "cat ", "Cat", "dog", "01", "1", "1.0", "true", "TRUE", "NA", "e\u0301", "\xe9"]
SCORES = [0, 1, 0.25, 0.5, "0.75", " 0.25", "1e-1"]
GROUPS = ["fr", "fr ", "de", "2026-03-01T00:00:00Z", "2026-03-01 00:00:00+00:00", "07", ""]
ODD = [None, "", "n/a", "0,5", "1,000", "1 000", "0.83", 0.83, 2**70, "cat", 7, [1], {"a": 1}]

# Each metric, with the truths and predictions that any stream can decide.
DECIDABLE = [
    ("accuracy", NUMBERED, NUMBERED),
    ("accuracy", WORDS, WORDS),
    ("f1", NUMBERED + SPELLED, NUMBERED + SPELLED),
    ("f1(pos_label=cat)", WORDS + NUMBERED, WORDS + NUMBERED),
    ("brier", NUMBERED + SPELLED, SCORES),
    ("roc_auc", NUMBERED + SPELLED, SCORES),
    ("mae", SCORES + SPELLED, SCORES),
    ("adjusted_rand", WORDS, WORDS),
    ("exact_match", WORDS, WORDS),
]


@st.composite
def logs_and_options(draw, odd=()):
    metric, truths, predictions = draw(st.sampled_from(DECIDABLE))
    groups, options = draw(
        st.sampled_from(
            [(GROUPS, []), ([1, 2, 2.0], []), ([*GROUPS, 1, 2, None], ["--missing-group", "other"])]
        )
    )
    truth = draw(st.sampled_from(["y", "Y", " y"]))
    values = {truth: truths, "p": predictions, "g": groups, "w": [1, 2, 0.5, "2"]}
    line = st.fixed_dictionaries({k: st.sampled_from([*v, *odd]) for k, v in values.items()})
    weights = ["--weight", "w"] if metric in ("mae", "brier") else []
    return draw(st.lists(line, min_size=1, max_size=6)), ["-m", metric, *options, *weights]


def outcome(*arguments):
    """The results, or None if it refused; and what it said."""
    with (
        contextlib.redirect_stdout(io.StringIO()) as out,
        contextlib.redirect_stderr(io.StringIO()) as messages,
    ):
        status = quietly(main, [*arguments, "--by", "g", "--json"])
    return None if status else json.loads(out.getvalue()), messages.getvalue()


def both(lines, options):
    for leftover in ("state", "logs/a.jsonl"):
        Path(leftover).unlink(missing_ok=True)
    append("a.jsonl", *(line | {"id": id, "t": id} for id, line in enumerate(lines)))
    by_eval, _ = outcome("eval", "logs/a.jsonl", "--true", "y", "--pred", "p", *options)
    return by_eval, *outcome(*COMMAND, "--once", *options)


def numbers(summary):
    parts = {None: summary} | summary["groups"]
    return {group: (own["count"], *own["results"].values()) for group, own in parts.items()}


@settings(max_examples=100, deadline=None, suppress_health_check=list(HealthCheck))
@given(logs_and_options())
def test_both_find_the_same(case):
    by_eval, by_watch, messages = both(*case)
    assert "bad line" not in messages
    assert numbers(by_watch) == numbers(by_eval)


@pytest.mark.thorough
@settings(max_examples=150, deadline=None, suppress_health_check=list(HealthCheck))
@given(logs_and_options(ODD))
def test_where_they_differ_watch_has_counted_a_line_or_waits_for_one(case):
    by_eval, by_watch, messages = both(*case)
    if by_eval and "bad line" not in messages and "pending" not in messages:
        assert numbers(by_watch) == numbers(by_eval)


@pytest.mark.parametrize(
    "line", [{"y": "1.0", "p": "1"}, {"y": "cat ", "p": "cat"}, {"Y": 1, "p": 1}]
)
def test_one_label_in_two_spellings(line):
    by_eval, by_watch, _ = both([line | {"g": "a"}], ["-m", "accuracy"])
    assert by_eval["results"] == by_watch["results"] == {"accuracy": 1}


@pytest.mark.parametrize("line", [{"y": "1", "p": "0.83"}, {"y": 1, "p": "1"}])
def test_what_a_stream_cannot_decide_or_eval_refuses_is_a_bad_line(line):
    _, by_watch, messages = both([line | {"g": "a"}], ["-m", "accuracy"])
    assert (by_watch["count"], "bad line 1: a.jsonl, line 1" in messages) == (0, True)


def test_fields_whose_names_differ_only_in_case_stay_apart():
    append("a.jsonl", {"id": 1, "Y": 3, "g": "a", "t": 0}, {"id": 1, "y": 5, "t": 1})
    command = " ".join(COMMAND).replace("--pred p", "--pred Y").split()
    assert outcome(*command, "-m", "mae", "--once")[0]["results"] == {"mae": 2}


def test_a_json_numbers_point_is_decimal_whatever_the_strings_use():
    lines = [{"y": 0, "p": p, "g": "a"} for p in ("1.000,5", 1.125)]
    assert both(lines, ["-m", "mae"])[0]["results"] == {"mae": close(500.8125)}


@pytest.mark.parametrize(
    ("line", "options"),
    [
        ({"p": {"404": 0.7, "ok": 0.3}, "y": "404"}, "-m accuracy -m log_loss"),
        ({"p": {"true": 0.7, "unsure": 0.3}, "y": "true"}, "-m accuracy -m top_k_accuracy(1)"),
        ({"p": {"+1": 0.7, "1,5": 0.3}, "y": "+1"}, "-m log_loss"),
        ({"p": {"0": 0.7, "1": 0.3}, "y": 1}, "-m log_loss"),
        (
            {"p": {"toxic": 0.9, "none": 0.1}, "y": {"toxic": 1, "none": 0}},
            "-m multi_output(brier)",
        ),
        ({"p": {"1": 2, "total": 3}, "y": {"1": 0, "total": 0}}, "-m multi_output(mae)"),
    ],
)
def test_keys_that_look_like_numbers_or_missing_values(line, options):
    by_eval, by_watch, _ = both([line | {"g": "a"}], options.split())
    assert (by_watch["count"], numbers(by_watch)) == (1, numbers(by_eval))


def test_truth_values_as_groups():
    lines = [{"y": 1, "p": 1, "g": g} for g in (True, "true", False, None)]
    by_eval, by_watch, _ = both(lines, ["-m", "mae", "--missing-group", "none"])
    assert numbers(by_watch) == numbers(by_eval)


def test_a_null_under_the_exact_name_wins():
    lines = [{"y": 1, "p": None, "P": 3, "g": "a"}, {"y": 1, "P": 2, "g": "a"}]
    by_eval, _, _ = both(lines, ["-m", "mae", "--omit-missing"])
    assert (by_eval["skipped"], by_eval["results"]) == (1, {"mae": 1})


def test_an_earlier_releases_state_keeps_its_spelling(once):
    once()
    monitor = sm.Monitor.load("state")
    monitor.log_prediction(1, "True", time=START, group="a ")
    monitor.save("state", offset={k: v for k, v in monitor.offset.items() if k != "spelling"})
    append("a.jsonl", {"id": 1, "y": "True", "t": 1})
    went_on = once()
    assert went_on.result["results"] == {"accuracy": 1}
    assert "An earlier release made this state" in went_on.messages


@pytest.mark.parametrize("depth", [20, 900, 2000])
def test_a_deeply_nested_time_is_a_bad_line(once, depth):
    append("a.jsonl", b'{"id": 9, "p": 1, "y": 1, "t": ' + b"[" * depth + b"]" * depth + b"}\n")
    assert once().tally["bad_lines"] == 1


def test_nanoseconds_among_milliseconds_do_not_wrap_around(once):
    times = [1_772_366_400_000] * 40 + [1_782_366_400_123_456_789]
    append(
        "a.jsonl",
        *(f'{{"id": {i}, "p": 1, "y": 1, "t": {t}}}\n'.encode() for i, t in enumerate(times)),
    )
    assert once("--time-format", "epoch_ms").tally["bad_lines"] == 1
    with pytest.raises(sm.InputError, match="row 41"):
        sm.evaluate("logs", sm.Mean(), y_pred="p", time="t", every="day", time_format="epoch_ms")
