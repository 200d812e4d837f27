"""Tables, JSON and CSV for results that can be worked out by hand."""

import json

import pytest

import streammetrics as sm
from streammetrics.results.cautions import cautions_of
from streammetrics.results.changes import changes_in
from streammetrics.results.current import Latest
from streammetrics.results.spreadsheet import as_csv
from streammetrics.results.summary import as_json, bounds_matter, summarize
from streammetrics.results.text import as_table, some_of
from streammetrics.results.views import Results
from tests.decisions.change_simulations import day_names
from tests.decisions.test_sentences import FALLING, STEADY, shops

GROUPS = [("são", 1), ("são", 1), ("zug", 2)]
ERRORS = Results(sm.Grouped(sm.MAE()).update([0, 0, 0], [1, 3, 8], group=GROUPS))


def words(text):
    return [" ".join(line.split()) for line in text.splitlines() if line]


def last_line(value, **beside):
    summary = {"count": 9, "skipped": 0, "confidence": 0.95, "results": {"m": value}}
    return words(as_table(summary | {kind: {"m": own} for kind, own in beside.items()}, []))[-1]


def test_bounds_are_rounded_outwards():
    line = last_line(0.85, bounds=(0.8123459, 0.9123451))
    assert line == "m 0.85 (bounds 0.812345 to 0.912346)"


@pytest.mark.parametrize(
    ("interval", "text"),
    [
        ((0.123456, 0.234567), "0.1235 to 0.2346"),
        ((0.5123112, 0.5123389), "0.512311 to 0.512339"),
        ((0.123456, 0.123456), "0.1235 to 0.1235"),
    ],
)
def test_an_interval_has_a_digit_more_than_tells_its_ends_apart(interval, text):
    assert last_line(0.5, intervals=interval) == f"m 0.5 {text}"


def test_bounds_matter_from_a_tenth_of_the_intervals_width():
    assert [bounds_matter((3, high), (1, 21)) for high in (3, 4.9, 5)] == [False, False, True]


def test_a_comparison_hides_bounds_that_are_small_beside_the_differences_interval():
    summary = {"count": 9, "skipped": 0, "confidence": 0.95, "baseline": "old"}
    summary["results"] = {"old": {"m": 0.5}, "new": {"m": 0.7}}
    summary["bounds"] = {"old": {"m": (0.495, 0.505)}, "new": {"m": (0.65, 0.75)}}
    summary["differences"] = {"new": {"m": (0.2, 0.1, 0.3, 0.04)}}
    assert words(as_table(summary, []))[-2:] == [
        "m old 0.5",
        "m new 0.7 (bounds 0.650000 to 0.750000) +0.2 +0.1 to +0.3 0.04",
    ]


def test_each_key_has_a_column_only_if_each_has_a_heading():
    summary = summarize(ERRORS, None, with_mean=True)
    assert words(as_table(summary, ["city", "shop"])) == [
        *("3 rows", "city shop rows mae", "são 1 2 2", "zug 2 1 8", "(all) 3 4", "(mean) 3 5")
    ]
    assert words(as_table(summary, ["city"]))[1:3] == ["group rows mae", '["são", 1] 2 2']
    assert list(json.loads(as_json(summary))["groups"]) == ['["são", 1]', '["zug", 2]']


def test_the_mean_of_groups_with_two_keys_keeps_to_the_columns():
    assert as_csv(ERRORS, None, ["city", "shop"], False, with_mean=True).splitlines() == [
        "city,shop,metric,rows,value,bound_low,bound_high",
        "são,1,mae,2,2.0,2.0,2.0",
        "zug,2,mae,1,8.0,8.0,8.0",
        "(mean),,mae,3,5.0,5.0,5.0",
    ]


def test_each_text_metric_has_only_its_own_details():
    both = sm.Collection({"chars": sm.CharErrorRate(), "words": sm.WordErrorRate()})
    lines = words(as_table(summarize(Results(both.update("abc d", "xyz d")), None), []))
    details = [line.partition(",")[0] for line in lines if line.startswith("details")]
    assert details == ["details substitutions=3", "details substitutions=1"]


def test_names_that_are_not_listed_are_counted():
    assert [some_of("abc", most) for most in (3, 2)] == ["a; b; c", "a; b; and 1 more"]


@pytest.mark.parametrize(
    ("names", "noun"),
    [(["day", "shop"], "shop"), (["day"], "segment"), (["day", "shop", "app"], "segment")],
)
def test_changes_use_the_keys_names_if_they_fit(names, noun):
    (text,) = changes_in(shops(sm.Accuracy(), a=FALLING, b=STEADY), names).paragraphs()
    assert text.endswith(f"the other {noun}.")


@pytest.mark.parametrize(("orphans", "cautions"), [(2, []), (3, ["3 of 23 labels"])])
def test_late_labels_are_warned_of_past_a_tenth_of_those_joined(orphans, cautions):
    monitor = sm.Monitor(sm.Accuracy(), 1000, 100, timeout=10, default_label=0, lag=0)
    monitor.log_predictions(range(30), [1] * 30, time=0)
    monitor.log_labels(range(20), [1] * 20, time=1)
    monitor.log_labels(range(20, 20 + orphans), [1] * orphans, time=100)
    monitor.log_prediction("later", 1, time=500)
    assert [text.partition(" since")[0] for text in cautions_of([monitor])] == cautions


def test_numbers_that_are_not_explained_are_counted():
    recalls = sm.Grouped(sm.Recall(average=None))
    for day in day_names(8):
        recalls.update(range(13), range(13), group=day)
    *explained, note = changes_in(recalls, None).paragraphs()
    assert (len(explained), note) == (12, "The first 12 of 13 numbers are explained.")


def test_monitors_with_different_lags_are_not_merged():
    monitors = [sm.Monitor(sm.MAE(), 100, 10, timeout=50, lag=lag) for lag in (0, 20)]
    with pytest.raises(sm.SettingError, match="Give all the same"):
        Latest(0.95).read(monitors, 1000)
