"""What a page's sections say, for rows whose results can be worked out by hand."""

import re

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import stats
from sklearn.metrics import recall_score

import streammetrics as sm
from streammetrics.history.layout import Layout
from streammetrics.reports import wording
from streammetrics.reports.history_form import fields_of
from streammetrics.reports.panels import main_panels
from streammetrics.reports.score_tables import score_table
from streammetrics.reports.scores import Row, Score
from streammetrics.reports.survey import Survey
from streammetrics.results.views import Results
from tests.decisions.change_simulations import day_names
from tests.helpers import close
from tests.reports.pages import Page, shops

pytestmark = pytest.mark.usefixtures("_undrawn")

SERIES = (("metric", "m"),)


def a_row_each(metric, groups):
    return sm.Grouped(metric).update([1] * len(groups), [1] * len(groups), group=groups)


@pytest.mark.parametrize(
    ("periods", "text"),
    [
        (["2026-06-02"], "1 row · the period of 2026-06-02"),
        (day_names(3), "3 days, from 2026-06-01 to 2026-06-03"),
        (["2026-06-08", "2026-06-15"], "2 weeks, from 2026-06-08 to the week of 2026-06-15"),
        (["2026-04-01", "2026-05-01"], "2 months, from 2026-04 to 2026-05"),
    ],
)
def test_the_heading_spans_the_periods(periods, text):
    assert f"{text}</p>" in a_row_each(sm.MAE(), periods).to_html()


def test_unnamed_keys_are_numbered_and_no_groups_take_any_names():
    page = Page(a_row_each(sm.MAE(), [("de", "ios")]).to_html())
    assert page.table("key 1", "key 2", "rows") == [["de", "ios", "1", "0"]]
    assert "no rows yet" in sm.Grouped(sm.MAE()).to_html(key_names=["country", "app"])


@pytest.mark.parametrize(("metric", "has_bands"), [(sm.Accuracy(), True), (sm.MAE(), False)])
def test_a_history_mentions_bands_only_if_it_has_intervals(metric, has_bands):
    html = a_row_each(metric, day_names(2).repeat(5)).to_html()
    assert ("Bands are 95% confidence intervals" in html, "At most" in html) == (has_bands, False)


def test_a_history_of_hours_is_drawn_on_the_last_ones_clock():
    hours = a_row_each(sm.MAE(), ["1970-01-02T02:00+02:00", "1970-01-02T02:00+01:00"])
    history = Survey(Results(hours)).history
    assert [moment.start / 3600 for moment in history.moments] == [25, 26]
    assert (history.step, history.axis) == (3600, "start of period (UTC+01:00)")


def test_a_segment_is_harder_where_models_are_compared_and_else_worse():
    truth, predicted, group = shops(["a", "b", "c"], 300)
    alone = sm.Grouped(sm.Accuracy()).update(truth, predicted, group=group)
    assert "1 of 3 tested segments is worse than the others" in alone.to_html()
    both = sm.Grouped(sm.Comparison(sm.Accuracy(), ["old", "new"], buckets=4))
    both.update(truth, {"old": predicted, "new": truth}, group=group)
    assert "1 of 3 tested segments is harder than the others" in both.to_html()


@pytest.mark.parametrize(
    ("metric", "reason"),
    [
        (sm.Accuracy(), "each needs an interval, and a baseline"),
        (sm.MAE(), "no number here has an interval"),
        (sm.MeanError(), "no number here has a better side"),
    ],
)
def test_the_page_says_why_a_segment_is_not_tested(metric, reason):
    assert reason in a_row_each(metric, ["a"] * 5).to_html()


@pytest.mark.parametrize(
    ("last_days", "mark"),
    [([165] * 3, "always harder"), ([150, 180, 180], "always harder"), ([174] * 3, "harder")],
)
def test_always_harder_needs_a_third_of_the_gap_in_the_last_quarter(last_days, mark):
    """Others get 180 of 200 right. The last quarter has 15/26, 10/25 or 6/24 of the whole gap."""
    state = sm.Grouped(sm.Accuracy())
    for day, hits in zip(day_names(12), [150] * 9 + last_days, strict=True):
        right = np.arange(200) < np.c_[[hits, 180, 180]]
        groups = [(day, shop, "ios") for shop in "abc" for _ in range(200)]
        state.update([1] * 600, right.ravel(), group=groups)
    shop, _, _, cell, *_ = Page(state.to_html()).table("key 1")[0]
    assert (shop, cell.partition(" 0.")[0]) == ("a", mark)


def test_a_segment_that_the_reference_lacks_is_tested_against_its_leading_keys():
    def values(**starts):
        state = sm.Grouped(sm.Distribution())
        for name, start in starts.items():
            state.update(range(start, start + 100), group=[tuple(name.split("_"))] * 100)
        return state

    now = values(de_ios=0, fr_web=500, it_web=500)
    page = Page(now.to_html(reference=values(de_ios=0, fr_ios=500)))
    assert "fr, web (against fr); it, web (against all rows)." in page.text
    # Half of all the reference's rows lie below those of Italy.
    distances = {row[1]: float(row[3]) for row in page.table("values")}
    assert [distances[name] for name in ("de, ios", "fr, web", "it, web")] == [0, 0, 0.5]


@pytest.mark.parametrize(("groups", "is_noted"), [("aa", False), ("ab", True)])
def test_a_reference_without_groups_tests_no_segments(groups, is_noted):
    now = sm.Grouped(sm.Distribution()).update([1, 2], group=list(groups))
    html = now.to_html(reference=sm.Distribution().update([1, 2]))
    assert ("not tested, since the reference has no groups" in html) == is_noted


def test_each_groups_difference_is_drawn_beside_its_name():
    state = sm.Grouped(sm.Comparison(sm.MAE(), ["old", "new"], buckets=4))
    state.update([0] * 4, {"old": [1] * 4, "new": [2, 4, 0, 1]}, group=list("aabb"))
    (panel,) = main_panels(Survey(Results(state)))
    ax = panel.draw(Figure().add_subplot())
    assert [label.get_text() for label in ax.get_yticklabels()] == ["a", "b"]
    assert list(ax.lines[0].get_xdata()) == [2, -0.5]


def column_of(overall, *scores):
    rows = {name: Row(1, {SERIES: score}) for name, score in enumerate(scores)}
    table = score_table(["group"], rows, Row(9, {SERIES: Score(overall)}), 0.95, {})
    return [row[-1] for row in table.rows]


def test_bars_share_one_scale_with_a_guide_at_the_overall_value():
    first, second = column_of(4, Score(3, interval=(2, 5)), Score(8, interval=(6, 10)))
    places = np.array([first.bar, second.bar])
    values = np.interp(places, [places.min(), places.max()], [2, 10])
    assert values == close(np.array([[3, 2, 5, 4], [8, 6, 10, 4]]))
    assert [cell.bar.guide for cell in column_of(9, Score(3), Score(8))] == [None, None]


def test_bounds_stand_under_a_value_unless_an_interval_does_or_they_round_alike():
    cells = column_of(2, Score(2, (1, 3)), Score(2, (1, 3), (0, 4)), Score(2, (2, 2.0001)))
    assert [(cell.notes, cell.tip) for cell in cells] == [
        (["bounds 1.00000 to 3.00000"], ""),
        (["0 to 4.000"], "bounds 1.00000 to 3.00000"),
        ([], "bounds 2.00000 to 2.00010"),
    ]


@pytest.mark.parametrize(("groups", "has_more"), [(20, False), (21, True)])
def test_a_notebook_says_when_it_leaves_groups_out(groups, has_more):
    page = Page(a_row_each(sm.MAE(), range(groups))._repr_html_())
    assert (len(page.table("group")), "There are more" in page.text) == (20, has_more)


def test_a_notebook_shows_wilsons_interval():
    low, high = stats.binomtest(7, 10).proportion_ci(method="wilson")
    page = Page(sm.Accuracy().update([1] * 10, [1] * 7 + [0] * 3)._repr_html_())
    assert page.table("metric") == [["accuracy", "0.7000", f"{low:.4f} to {high:.4f}"]]


def test_a_form_keeps_its_choices_and_has_room_for_more_where_they_repeat():
    choices = {"start": ["2026-06-01"], "every": ["week"], "by": ["app"], "where": ["app=ios"]}
    fields = fields_of(choices, Layout.of("day", None, ["country", "app"]))
    assert [f"{field.name}:{field.value}" for field in fields] == [
        *("start:2026-06-01", "stop:", "every:week", "by:app", "by:"),
        *("where:app=ios", "where:", "metric:"),
    ]
    assert (fields[2].options, fields[6].hint) == (["", "day", "week", "month"], "country=…")


def test_counts_and_durations():
    assert list(map(wording.plain, [12.0, 12.5, 1234.5678, 1e15])) == [
        *("12", "12.50", "1,235", "1.000e+15")
    ]
    assert list(map(wording.duration, [-5, 0.25, 1, 90, 3601, 90_061])) == [
        *("0s", "250ms", "1s", "1m 30s", "1h", "1d 1h")
    ]


def test_a_matrix_is_tabulated_with_true_labels_as_rows():
    html = sm.ConfusionMatrix().update(list("aaaab"), list("aaabb")).to_html()
    assert Page(html).table("true \\ predicted", "a", "b") == [["a", "3", "1"], ["b", "0", "1"]]
    # Shades start above shares of 0, 0.05, 0.2 and 0.5 of the row.
    assert re.findall(r'<td class="blue(\d)"', html) == ["4", "3", "4"]


def test_many_numbers_are_a_table_in_place_of_cards():
    recalls = sm.Recall(average=None).update(np.arange(26) // 2, [*range(13)] * 2)
    expected = recall_score(np.arange(26) // 2, [*range(13)] * 2, average=None)
    rows = Page(recalls.to_html()).table("metric", "value", "95% interval")
    assert [(name, float(value)) for name, value, *_ in rows] == [
        (f"recall [{label}]", value) for label, value in enumerate(expected)
    ]
