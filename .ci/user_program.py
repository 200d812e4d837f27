"""The types that a user's program sees. `.ci/run` checks this file with mypy, and runs it.

Each `type: ignore` is an expected error: strict mypy fails if the error is not there.
"""

from datetime import UTC, datetime, timedelta
from typing import Any, assert_type

import numpy as np
from numpy.typing import NDArray

import streammetrics as sm

Label = str | int
Key = Label | tuple[Label, ...]
Interval = tuple[float, float]


class Huber(sm.MeanMetric, name="huber"):
    delta: float = 1.0

    def term(self, y_true: NDArray[np.float64], y_pred: NDArray[np.float64]) -> Any:
        error = abs(y_pred - y_true)
        return np.where(error < self.delta, error**2 / 2, self.delta * (error - self.delta / 2))


class Cost(sm.ConfusionMetric, name="cost"):
    higher_is_better = False
    miss: float = 5.0

    def score(self, tp: float, fp: float, fn: float, tn: float) -> float:
        return (fp + self.miss * fn) / (tp + fp + fn + tn)


# Python evaluates these annotations, so running the file checks them too.
bare: list[sm.F1] = [sm.F1(), sm.F1(average="macro"), sm.F1(average=None)]
bare_wrapper: sm.Grouped = sm.Grouped(sm.MAE())
bases: list[sm.Accumulator] = [bare_wrapper, sm.F1(average=None), Cost(), Huber()]
confusion: list[sm.ConfusionMetric] = [sm.F1(), sm.Recall(average=None), Cost(average=None)]
by_label: sm.F1[None] = sm.F1(average=None)
nested: sm.TimeWindow[sm.Grouped[sm.MAE]] = sm.TimeWindow(sm.Grouped(sm.MAE()), 60, 10)


def metrics(unknown: sm.F1[Any]) -> None:
    assert_type(sm.F1().result(), float)
    assert_type(sm.F1(average="macro").result(), float)
    assert_type(sm.F1(average=None).update(1, 1).result(), dict[Label, float])
    assert_type(unknown.result(), Any)
    assert_type(sm.FBeta(2, average=None).result(), dict[Label, float])
    assert_type(sm.Recall().interval(), Interval)
    assert_type(sm.Recall(average=None).interval(0.9), dict[Label, Interval])
    assert_type(sm.ROCAUC().result(), float)
    assert_type(sm.ROCAUC().interval(), Interval)
    assert_type(sm.ROCAUC(average=None).interval(), dict[Label, Interval])
    assert_type(sm.AveragePrecision(average="micro").bounds(), Interval)
    assert_type(sm.AveragePrecision(average=None).bounds(), dict[Label, Interval])
    assert_type(sm.AveragePrecision(average=None).result(), dict[Label, float])
    assert_type(sm.Gini().result(), float)
    assert_type(Huber(delta=2).result(), float)
    assert_type(Cost(miss=2, average=None).result(), Any)


def result_classes(monitor: sm.Monitor) -> None:
    assert_type(sm.ConfusionMatrix().result(), sm.ConfusionTable)
    assert_type(sm.ConfusionMatrix().result().one_vs_rest(1), sm.Outcomes)
    assert_type(sm.ClassificationReport().result(), sm.Report)
    assert_type(sm.ClassificationReport().result().macro, sm.ReportRow)
    assert_type(sm.ROCCurve().result(), sm.ROCPoints)
    assert_type(sm.PRCurve().result(), sm.PRPoints)
    assert_type(sm.PairCounts().result(), sm.Pairs)
    assert_type(sm.BLEU().details(), sm.BLEUDetails)
    assert_type(sm.RougeL().details(), sm.RougeDetails)
    assert_type(sm.EqualizedOdds().details(), dict[Key, sm.GroupRates])
    assert_type(monitor.counts(), sm.JoinCounts)


def wrappers() -> None:
    grouped, rolling = sm.Grouped(sm.MAE()), sm.Rolling(sm.MAE(), 10)
    assert_type(grouped.update(1, 2, group="a")["a"], sm.MAE)
    assert_type(grouped.result(), dict[Key, float])
    assert_type(grouped.overall(), sm.MAE)
    assert_type(sm.Grouped(sm.F1()).result(), dict[Key, float])
    assert_type(sm.Grouped(by_label).result(), dict[Key, dict[Label, float]])
    assert_type(rolling.window(), sm.MAE)
    assert_type(rolling.result(), float)
    assert_type(sm.Grouped(rolling).result(), dict[Key, float])
    assert_type(sm.Grouped(rolling).overall(), sm.MAE)
    assert_type(sm.Grouped(sm.TimeWindow(rolling, 60, 10)).overall(), Any)
    assert_type(nested.update(1, 2, group="a", time=0).window(), sm.Grouped[sm.MAE])
    assert_type(nested.result(at=60), dict[Key, float])
    assert_type(nested.history(), dict[float, dict[Key, float]])
    assert_type(nested.overall(), sm.MAE)
    assert_type(sm.Jackknife(Huber()).update(1, 2, key=7).result(), float)
    assert_type(sm.Jackknife(grouped).overall(), sm.Jackknife[sm.MAE])
    assert_type(sm.Jackknife(sm.Grouped(rolling)).overall(), Any)
    assert_type(sm.Jackknife(nested).result(), dict[Key, float])
    assert_type(bare_wrapper.result(), dict[Key, Any])
    assert_type(bare_wrapper.overall(), Any)


def tables() -> None:
    assert_type(sm.evaluate("a.csv", sm.MAE(), y_true="y", y_pred="p"), sm.MAE)
    assert_type(sm.evaluate("a.csv", sm.MAE(), y_true="y", y_pred="p", group="g"), Any)


def durations() -> None:
    window = sm.TimeWindow(sm.MAE(), timedelta(hours=1), np.timedelta64(1, "m"))
    assert_type(window.length, float)
    assert_type(window.result(at=datetime.now(UTC)), float)
    assert_type(sm.Fading(sm.MAE(), half_life=np.int64(60)).half_life, float)
    sm.Monitor(sm.MAE(), 3600, 60, timeout=timedelta(minutes=5)).snapshot(at=1.5)


def mistakes() -> None:
    sm.TimeWindow(sm.MAE(), "1h", 60)  # type: ignore[arg-type]
    sm.Monitor(sm.MAE(), 3600, 60, lag="5m")  # type: ignore[arg-type]
    sm.MAE().update(1, 2, grop="a")  # type: ignore[call-arg]
    sm.MAE().update(1, 2, group="a")  # type: ignore[call-arg]
    sm.Grouped(sm.MAE()).update(1, 2, grop="a")  # type: ignore[call-arg]
    sm.Grouped(sm.MAE()).result(att=60)  # type: ignore[call-overload]
    sm.F1(averge="macro")  # type: ignore[call-arg]
    sm.F1(average="marco")  # type: ignore[type-var]
    Huber(detla=2)  # type: ignore[call-arg]
    sm.MAE(_intake=None)  # type: ignore[call-arg]
    sm.Grouped(sm.MAE(), _guard=None)  # type: ignore[call-arg]
    sm.Grouped(sm.MAE)  # type: ignore[type-var]
    sm.Rolling(sm.Grouped(sm.MAE()), 10)  # type: ignore[type-var]
