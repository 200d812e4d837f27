import io

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot

import streammetrics as sm

matplotlib.use("Agg")

ROWS = [0, 1, 1, 0], [0.1, 0.9, 0.4, 0.6]
ODD_NAMES = ["$\\nonsense{$", "_hidden", "$\\nonsense{$", "_hidden"]


@pytest.fixture(autouse=True)
def _rendered():
    yield
    for number in pyplot.get_fignums():
        pyplot.figure(number).savefig(io.BytesIO(), dpi=30)
    pyplot.close("all")


def test_curves_show_their_points():
    roc, pr = sm.ROCCurve().update(*ROWS), sm.PRCurve().update(*ROWS)
    assert roc.plot().lines[0].get_ydata().tolist() == roc.result().tpr.tolist()
    assert pr.plot().lines[0].get_xdata().tolist() == pr.result().recall.tolist()
    reliability = sm.CalibrationError(bins=2).update(*ROWS).plot().lines[0]
    assert reliability.get_xydata() == pytest.approx(np.array([[0.25, 0.5], [0.75, 0.5]]))


def test_a_matrix_is_drawn_on_the_given_axes():
    _, ax = pyplot.subplots()
    assert sm.Rolling(sm.ConfusionMatrix(), 9).update(ODD_NAMES, ODD_NAMES).plot(ax) is ax
    assert [text.get_text() for text in ax.texts] == ["2", "0", "0", "2"]


def test_groups_show_their_intervals():
    grouped = sm.Grouped(sm.Accuracy(threshold=0.5)).update(*ROWS, group=ODD_NAMES)
    spans = [tuple(segment[:, 0]) for segment in grouped.plot().collections[0].get_segments()]
    assert spans == list(grouped.interval().values())
    assert len(sm.EqualizedOdds(threshold=0.5).update(*ROWS, group=ODD_NAMES).plot().lines) == 2


def test_a_history_breaks_at_empty_panes_and_names_every_line():
    window = sm.TimeWindow(sm.Grouped(sm.MAE()), 100, 10)
    ax = window.update(*ROWS, group=ODD_NAMES, time=[0, 0, 50, 10]).plot()
    assert [np.isnan(line.get_ydata()).sum() for line in ax.lines] == [1, 0]
    assert ax.get_legend().get_texts()[1].get_text() == "_hidden"


def test_no_rows_give_empty_axes():
    metrics = [sm.ConfusionMatrix(), sm.ROCCurve(), sm.PRCurve(), sm.CalibrationError()]
    for empty in [*metrics, sm.Grouped(sm.MAE()), sm.TimeWindow(sm.MAE(), 1, 1)]:
        assert empty.plot().get_xlabel()


def test_differences_show_their_intervals():
    truth, old, new = np.random.default_rng(0).random((3, 99))
    comparison = sm.Comparison(sm.Collection([sm.MAE(), sm.RMSE()]), ODD_NAMES[:2])
    ax = comparison.update(truth, dict(zip(ODD_NAMES, (old, new), strict=False))).plot()
    spans = [tuple(panel.collections[0].get_segments()[0][:, 0]) for panel in ax.figure.axes]
    assert spans == [each[1:3] for each in comparison.differences()["_hidden"].values()]
    assert [panel.get_title() for panel in ax.figure.axes] == ["mae", "rmse"]


def test_groups_of_models_show_differences_at_the_confidence_asked_for():
    truth, old, new = np.random.default_rng(0).random((3, 200))
    grouped = sm.Grouped(sm.Comparison(sm.MAE(), ["old", "new"]))
    grouped.update(truth, {"old": old, "new": new}, group=["a", "b"] * 100)
    ax = grouped.plot(confidence=0.8)
    spans = [tuple(segment[:, 0]) for segment in ax.collections[0].get_segments()]
    assert spans == [each["new"][1:3] for each in grouped.differences(0.8).values()]
    assert ax.get_xlabel() == "difference from old, with 80% interval"


def test_each_metric_has_a_panel_unless_axes_are_given():
    metrics = sm.Collection([sm.MAE(), sm.RMSE(), sm.MSE(), sm.MeanError()])
    window = sm.TimeWindow(sm.Grouped(metrics), 20, 10)
    window.update([0] * 10, range(10), group=list("abcde") * 2, time=[0] * 5 + [10] * 5)
    first = window.plot()
    assert first is first.figure.axes[0]
    assert [ax.get_ylabel() for ax in first.figure.axes] == list(metrics)
    assert [len({line.get_color() for line in ax.lines}) for ax in first.figure.axes] == [5] * 4
    assert [ax.get_xlabel() for ax in window.window().plot().figure.axes] == list(metrics)
    _, given = pyplot.subplots()
    assert window.plot(given) is given
    assert len({(line.get_color(), line.get_marker()) for line in given.lines}) == 20


def test_flagged_segments_stand_out():
    groups = np.arange(8000) % 40
    right = np.random.default_rng(0).random(8000) < np.where(groups == 7, 0.5, 0.9)
    shops = sm.Grouped(sm.Accuracy()).update([1] * 8000, right, group=groups)
    ax = sm.worse_segments(shops).plot()
    assert ax.lines[0].get_xydata().tolist() == [[shops[7].result(), 0]]
    assert (ax.get_yticklabels()[0].get_text(), ax.get_title()) == ("7", "The worst 30 of 40")
    assert sm.worse_segments(shops.empty()).plot().get_xlabel()
