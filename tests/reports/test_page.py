import random
import re
import subprocess
import sys

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import streammetrics as sm
from streammetrics.core.structure import form_of
from streammetrics.forms.examples import example_rows
from streammetrics.plots.axes import literals
from streammetrics.reports import wording
from streammetrics.reports.panels import main_panels
from streammetrics.reports.survey import Survey
from streammetrics.results.views import Results
from tests import catalog
from tests.helpers import quietly
from tests.reports.pages import MARKUP, Page, shops

RANDOM = np.random.default_rng(0)
TRUTH = RANDOM.random(1200) < 0.4
SCORES = RANDOM.normal(TRUTH)


def filled(template):
    for rows in example_rows(form_of(template), random.Random(0)):
        count = len(rows["y_pred"])
        keys = {"group": ["a", "b"] * (count // 2), "time": np.linspace(0, 19, count)}
        keys = {name: keys[name] for name in catalog.keywords(template) if name in keys}
        try:
            return quietly(template.empty().update, **rows, **keys)
        except sm.InputError:
            continue
    raise AssertionError(f"No made-up rows suit {template!r}.")


@pytest.mark.usefixtures("_undrawn")
def test_every_accumulator_has_a_page_and_a_compact_form():
    for template, _ in catalog.all_cases():
        assert "There are no rows " in template.to_html()
        accumulator = filled(template)
        state = accumulator.to_bytes()
        assert f"{accumulator.count} row" in accumulator.to_html()
        assert "<table>" in accumulator._repr_html_()
        assert quietly(main_panels, Survey(Results(accumulator)))
        assert accumulator.to_bytes() == state


@pytest.mark.usefixtures("_undrawn")
def test_intervals_and_bounds_are_named(tmp_path):
    auc = sm.ROCAUC(max_bins=16).update(TRUTH, SCORES)
    html = sm.to_html(auc, path=tmp_path / "a.html", confidence=0.9, facts={"season": 2026})
    assert (tmp_path / "a.html").read_text("utf-8") == html
    page, (low, high) = Page(html), auc.interval(0.9)
    assert f"90% confidence interval {low:.4f} to {high:.4f}" in page.text
    low, _, high = page.text.partition("certain bounds, from binning")[2].split()[:3]
    assert float(low) <= roc_auc_score(TRUTH, SCORES) <= float(high)
    assert "ROCAUC is only known to lie from" in page.text
    assert page.table("name") == [["season", "2026"]]


@pytest.mark.usefixtures("_undrawn")
@pytest.mark.parametrize(
    ("metric", "verdicts"),
    [
        (sm.Accuracy(), ["better", "worse"]),
        (sm.MAE(), ["better", "worse"]),
        (sm.MeanError(), ["higher", "lower"]),
    ],
)
def test_a_verdict_goes_by_the_metrics_better_side(metric, verdicts):
    share_right = {"old": 0.7, "good": 0.9, "bad": 0.5}
    models = {name: (np.arange(1200) % 10 < 10 * own) * 1 for name, own in share_right.items()}
    page = Page(sm.Comparison(metric, list(models)).update([1] * 1200, models).to_html())
    assert [row[3].split()[0] for row in page.table("metric", "model")] == verdicts
    assert f"good is {verdicts[0]} than old in {metric.name}." in page.text


@pytest.mark.usefixtures("_undrawn")
@pytest.mark.parametrize("metric", [sm.Accuracy(), sm.MAE()])
def test_the_grid_is_red_where_a_segment_is_worse(metric):
    groups = [("2026-06-02", shop) for shop in "abc" for _ in range(2)]
    html = sm.Grouped(metric).update([1] * 6, [0, 0, 0, 1, 1, 1], group=groups).to_html()
    assert re.findall(r'>(\w)</td><td class="(red|blue)4"', html) == [("a", "red"), ("c", "blue")]


def test_labels_of_long_names_stay_distinct():
    names = [
        f"{'x' * start}{n}{'y' * (90 - start)}" for start in (0, 19, 20, 45, 89) for n in (1, 2)
    ]
    labels = literals(names)
    assert (len(set(labels)), sum(len(label) <= 42 for label in labels)) == (10, 6)


def test_bounds_are_rounded_outwards():
    assert wording.bounds((0.1234569, 0.1234571)) == "0.123456 to 0.123458"


@pytest.mark.usefixtures("_undrawn")
def test_worse_segments_come_first_and_are_marked():
    truth, predicted, group = shops(["a", "b", "c"])
    now = sm.Grouped(sm.Accuracy()).update(truth, predicted, group=group)
    rows = Page(now.to_html(key_names=["shop"])).table("shop", "rows")
    assert [(name, "worse" in cell) for name, _, cell, _ in rows] == [
        ("c", True),
        ("a", False),
        ("b", False),
    ]
    assert f"{predicted[2::3].mean():.4f}" in rows[0][2]
    assert "None of 3 tested segments is worse than before" in now.to_html(before=now)


@pytest.mark.usefixtures("_undrawn")
def test_periods_are_a_history_in_order_of_time_and_the_other_keys_are_segments():
    hours = ["2026-10-25T02:00+02:00", "2026-10-25T02:00+01:00"]  # The clocks go back.
    hour, country = np.arange(1200) % 2, np.where(np.arange(1200) < 500, "de", "fr")
    groups = [(hours[h], c) for h, c in zip(hour, country.tolist(), strict=True)]
    grouped = sm.Grouped(sm.ROCAUC()).update(TRUTH, SCORES, group=groups)
    page = Page(grouped.to_html(key_names=["hour", "country"]))

    def auc(rows):
        return f"{roc_auc_score(TRUTH[rows], SCORES[rows]):.4f}"

    by_hour, by_country = page.table("hour"), page.table("country", "rows")
    assert [(row[0], row[2][:6]) for row in by_hour] == [(hours[h], auc(hour == h)) for h in (0, 1)]
    assert [row[2][:6] for row in by_country] == [auc(country == c) for c in ("de", "fr")]
    assert page.table("country", "10-25 02:00+02:00") == [
        [c, *(auc((hour == h) & (country == c)) for h in (0, 1))] for c in ("de", "fr")
    ]


@pytest.mark.parametrize("key", ["2026-13-45", "20260329", "9999-12-31"])
def test_keys_that_only_look_like_periods_are_segments(key):
    page = Page(sm.Grouped(sm.MAE()).update([1], [2], group=key).to_html())
    assert page.table("group") == [[key, "1", "1.000"]]


@pytest.mark.usefixtures("_undrawn")
@pytest.mark.parametrize("order", [["window", "grouped"], ["grouped", "window"]])
def test_a_window_has_a_history(order):
    window = catalog.nested(order, sm.MAE())
    window.update([0, 0, 0], [1, 3, 8], time=[0, 0, 10], group=["a", "b", "a"])
    assert Page(window.to_html()).table("pane (UTC)") == [
        ["1970-01-01 00:00:00", "2", "2.000"],
        ["1970-01-01 00:00:10", "1", "8.000"],
    ]


def test_users_text_stays_text_in_tables_and_charts():
    name = "<b>$x^$&amp;猫"
    grouped = sm.Grouped(sm.Comparison(sm.Collection({MARKUP: sm.MAE()}), ["old", name]))
    grouped.update(SCORES, {"old": SCORES + 1, name: SCORES + TRUTH / 2}, group=MARKUP)
    html = grouped.to_html(title=MARKUP, key_names=[MARKUP], facts={MARKUP: MARKUP})
    page = Page(html)
    assert (page.tags.count("script"), page.tags.count("img")) == (1, 1)
    assert page.table(MARKUP)[0][0] == MARKUP
    assert name in page.chart_texts()
    assert page.table("metric", "model")[0][3].startswith(f"better {TRUTH.mean() / 2 - 1:+.4f}")
    assert html == grouped.to_html(title=MARKUP, key_names=[MARKUP], facts={MARKUP: MARKUP})
    compact = Page(grouped._repr_html_())
    assert not {"img", "b", "script"} & set(compact.tags)
    assert compact.table("group")[0][0] == MARKUP


@pytest.mark.usefixtures("_undrawn")
def test_a_reference_adds_drift_and_estimates():
    group = np.array(["a", "b"] * 600)
    reference = sm.Grouped(sm.Collection([sm.ROCCurve(), sm.Distribution()]))
    reference.update(TRUTH, SCORES, group=group)
    now = sm.Grouped(sm.Collection([sm.Distribution()]))
    now.update(SCORES + 2 * (group == "b"), group=group)
    page = Page(now.to_html(reference=reference))
    drifted = [row[1] for row in page.table("values") if "drifted" in row[2]]
    assert drifted == ["(all rows)", "b"]
    expected = sm.estimate(sm.ROCAUC(), reference, now)
    assert page.table("segment") == [
        [g, "roc_auc", f"estimate {v:.4f}"] for g, v in expected.items()
    ]


def test_text_metrics_show_settings_and_details():
    page = Page(sm.WordErrorRate(lowercase=True).update("a b c", "a x").to_html())
    assert ["lowercase", "True"] in page.table("setting")
    assert page.table("part")[:2] == [["substitutions", "1"], ["deletions", "1"]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"key_names": "shop"}, "list of names"),
        ({"key_names": ["a", "b"]}, "each group has 1 key"),
        ({"confidence": 95}, "confidence"),
        ({"facts": ["a"]}, "dict"),
        ({"reference": [1]}, "must be an accumulator"),
        ({"reference": sm.MAE()}, "Distribution"),
        ({"estimate": sm.ROCAUC()}, "needs reference"),
    ],
)
def test_bad_options_write_nothing(options, message, tmp_path):
    with pytest.raises(sm.SettingError, match=message):
        sm.Grouped(sm.MAE()).update([1], [2], group="a").to_html(tmp_path / "a.html", **options)
    assert not list(tmp_path.iterdir())


def test_the_compact_form_is_bounded_and_quiet():
    many = sm.Grouped(sm.MAE()).update([0] * 3000, range(3000), group=range(3000))
    assert Page(many._repr_html_()).table("group")[1:] == [
        [str(n), "mae", f"{n:#.4g}"] for n in range(1, 20)
    ]
    window = sm.TimeWindow(sm.MAE(), 3000, 1).update([0] * 3000, [1] * 3000, time=range(3000))
    assert "too large" in window._repr_html_()
    assert "bounds" in sm.ROCAUC(max_bins=8).update(TRUTH, SCORES)._repr_html_()

    class Broken(sm.MAE):
        def result(self):
            raise ZeroDivisionError("<oops>")

    assert "&lt;oops&gt;" in Broken().update(1, 2)._repr_html_()


def test_only_the_page_needs_the_extra():
    script = (
        "import sys; sys.modules['jinja2'] = sys.modules['matplotlib'] = None;"
        "import streammetrics as sm; mae = sm.MAE().update(1, 3);"
        "print(mae._repr_html_()); mae.to_html()"
    )
    ended = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=False
    )
    assert "<td>2.000</td>" in ended.stdout
    assert 'pip install ".[report]"' in ended.stderr.splitlines()[-1]
