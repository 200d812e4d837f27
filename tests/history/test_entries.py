"""Which entries and periods an answer has, in histories of a few rows."""

import datetime as dt
import sqlite3
from contextlib import closing

import pytest

import streammetrics as sm
from streammetrics.history import database
from streammetrics.history.answers import reading
from streammetrics.history.history import prune
from streammetrics.history.question import Question, question_of

MONDAYS = ["2026-06-01", "2026-06-08", "2026-06-15"]


@pytest.fixture
def history(tmp_path):
    return sm.History(tmp_path / "a.db")


def errors(by_period, metric=None):
    state = sm.Grouped(sm.MAE() if metric is None else metric)
    return state.update([0] * len(by_period), list(by_period.values()), group=list(by_period))


def test_an_entry_that_two_files_have_counts_once(history, tmp_path):
    other, shared = sm.History(tmp_path / "b.db"), errors({"2026-06-02": 1, "2026-06-04": 2})
    history.put("shared", shared, every="day")
    other.put("shared", shared, every="day")
    other.put("own", errors({"2026-06-05": 9}), every="day")
    with reading([tmp_path / "a.db", tmp_path / "b.db"]) as files:
        assert files.answer(Question()).accumulator.result() == (1 + 2 + 9) / 3
        assert files.span() == ["2026-06-02", "2026-06-05"]
        assert files.entries() == [
            ("own", "2026-06-05", "2026-06-05", 1, 1),
            ("shared", "2026-06-02", "2026-06-04", 2, 2),
        ]


def test_an_answer_without_rows_has_the_latest_entrys_metric(history):
    history.put("old", errors({"2026-06-02": 1}), every="day")
    history.put("new", errors({"2026-06-03": 1}, sm.RMSE()), every="day")
    assert history.get(start="2027-01-01") == sm.RMSE()


def test_the_latest_entry_gives_the_metrics_their_names(history):
    for name, day in {"old": "2026-06-02", "new": "2026-06-03"}.items():
        history.put(name, errors({day: 4}, sm.Collection({name: sm.MAE()})), every="day")
    assert history.get().result() == {"new": 4}


def test_only_three_mondays_that_are_stored_as_days_look_like_weeks(history, tmp_path):
    history.put("two", errors(dict.fromkeys(MONDAYS[:2], 1)), every="day")
    three = errors(dict.fromkeys(MONDAYS, 1))
    sm.History(tmp_path / "weeks.db").put("three", three, every="week")
    with pytest.warns(sm.InputWarning, match="all Mondays"):
        history.put("three", three, every="day")


def test_a_cut_month_is_refused_with_both_its_ends(history):
    history.put("july", errors({"2026-07-01": 1}), every="month")
    with pytest.raises(sm.SettingError, match="month from 2026-07-01 to 2026-08-01 in UTC"):
        history.get(start=dt.datetime(2026, 7, 1, 0, 0, 1))


def test_a_refusal_quotes_a_whole_group_that_does_not_fit(history):
    with pytest.raises(sm.SettingError, match=r"such as \('2026-06-02', 'de'\)"):
        history.put("june", errors({("2026-06-02", "de"): 1}), every="day")


@pytest.mark.parametrize("name", ["", "x" * 1001, 7], ids=["empty", "long", "number"])
def test_a_name_is_text_of_1_to_1000_characters(history, name):
    for fitting in ("x", "x" * 1000):
        history.put(fitting, errors({"2026-06-02": 1}), every="day")
    with pytest.raises(sm.SettingError, match="text of 1 to 1,000 characters"):
        history.put(name, errors({"2026-06-02": 1}), every="day")


def test_pruning_an_empty_file_deletes_nothing(tmp_path):
    (tmp_path / "a.db").touch()
    assert prune(tmp_path / "a.db", "2026-06-02") == 0


@pytest.mark.parametrize("name", ["start", "stop", "every"])
def test_a_single_choice_may_be_repeated_but_not_contradicted(name):
    assert getattr(question_of({name: ["a", "a"]}), name) == "a"
    with pytest.raises(sm.SettingError, match=f"{name} is given twice"):
        question_of({name: ["a", "b"]})


def test_a_locked_file_is_tried_again_and_then_refused(history, tmp_path, monkeypatch):
    history.put("june", errors({"2026-06-02": 1}), every="day")
    monkeypatch.setattr(database, "LONGEST_WAIT", 3 * database._WAIT)
    statements, connect = [], sqlite3.connect

    def without_waiting(address, timeout, **options):
        connection = connect(address, timeout=0, **options)
        connection.set_trace_callback(statements.append)
        return connection

    with closing(connect(tmp_path / "a.db")) as writer:
        writer.execute("BEGIN EXCLUSIVE")
        monkeypatch.setattr(sqlite3, "connect", without_waiting)
        with pytest.raises(sm.LimitError, match="Another process has locked"):
            history.delete("june")
    assert statements.count("BEGIN EXCLUSIVE") == 3


def test_an_open_range_has_the_periods_before_1970_and_a_given_one_ends_before_5000(history):
    history.put("old", errors({"1969-07-20": 1, "2026-06-02": 5}), every="day")
    assert history.get(stop="4999-12-31").result() == 3
    with pytest.raises(sm.SettingError, match="before the year 5000"):
        history.get(stop="5000-01-01")


@pytest.mark.parametrize("index", ["by_position", "by_position_again"])
def test_an_index_that_has_lost_a_state_gives_no_answer(history, tmp_path, index):
    history.put("june", errors({"2026-06-02": 1, "2026-06-03": 5}), every="day")
    with closing(sqlite3.connect(tmp_path / "a.db", isolation_level=None)) as file:
        (whole,) = file.execute("SELECT sql FROM sqlite_master WHERE name = ?", [index]).fetchone()
        file.executescript(f"DROP INDEX {index}; {whole} WHERE id > 1; PRAGMA writable_schema = 1")
        file.execute("UPDATE sqlite_master SET sql = ? WHERE name = ?", [whole, index])
    with pytest.raises(sm.StateError, match="lists of states disagree"):
        history.get()


def test_three_firsts_of_a_month_that_are_stored_as_days_look_like_months(history):
    firsts = errors(dict.fromkeys(["2026-06-01", "2026-07-01", "2026-08-01"], 1))
    with pytest.warns(sm.InputWarning, match="firsts of a month"):
        history.put("summer", firsts, every="day")


def test_groups_with_fewer_keys_than_are_named_are_refused(history):
    with pytest.raises(sm.SettingError, match="do not fit days in UTC by 'country'"):
        history.put("june", errors({"2026-06-02": 1}), every="day", keys=["country"])
