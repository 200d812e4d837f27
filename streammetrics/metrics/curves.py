"""ROC and precision-recall curves. Bin edges are real thresholds, so every point is exact."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from streammetrics.arrays.adapters import Array
from streammetrics.core.records import Record
from streammetrics.metrics.ranking import HistogramMetric, rates
from streammetrics.metrics.results import ArrayResult
from streammetrics.plots.classifiers import draw_precision_recall, draw_roc


@dataclass(frozen=True, eq=False)
class ROCPoints(ArrayResult):
    """The result of `ROCCurve`: the false and true positive rates of `score >= threshold`.

    Thresholds descend, and the first is infinite, so that the curve starts at (0, 0).
    """

    fpr: Array
    tpr: Array
    thresholds: Array

    def records(self) -> Iterator[Record]:
        """A dict for each point, with the keys `threshold`, `fpr` and `tpr`."""
        return _points(threshold=self.thresholds, fpr=self.fpr, tpr=self.tpr)


@dataclass(frozen=True, eq=False)
class PRPoints(ArrayResult):
    """The result of `PRCurve`: the precision and recall of `score >= threshold`.

    Thresholds ascend. The last point, precision 1 at recall 0, has no threshold, so `thresholds`
    is one shorter than the other two arrays.
    """

    precision: Array
    recall: Array
    thresholds: Array

    def records(self) -> Iterator[Record]:
        """A dict for each point, with the keys `threshold`, `precision` and `recall`."""
        thresholds = np.append(self.thresholds, np.inf)
        return _points(threshold=thresholds, precision=self.precision, recall=self.recall)


class ROCCurve(HistogramMetric, name="roc_curve"):
    """True against false positive rate at every threshold.

    >>> ROCCurve().update([0, 1, 1], [0.4, 0.35, 0.8]).result().tpr.tolist()
    [0.0, 0.5, 0.5, 1.0]
    """

    def result(self) -> ROCPoints:
        """The points of the curve, from the highest threshold down."""
        edges, negatives, positives, _ = self._ranking()
        thresholds = self._thresholds(edges)
        return ROCPoints(rates(negatives), rates(positives), np.append(np.inf, thresholds))

    def plot(self, ax: Any = None) -> Any:
        """Draw the curve, and return the axes."""
        points = self.result()
        return draw_roc(ax, points.fpr, points.tpr)


class PRCurve(HistogramMetric, name="pr_curve"):
    """Precision against recall at every threshold.

    >>> PRCurve().update([0, 1, 1], [0.4, 0.35, 0.8]).result().recall.tolist()
    [1.0, 0.5, 0.5, 0.0]
    """

    def result(self) -> PRPoints:
        """The points of the curve, from the lowest threshold up."""
        edges, negatives, positives, _ = self._ranking()
        thresholds = self._thresholds(edges)
        found = np.cumsum(positives)
        precision = np.append(1.0, found / (found + np.cumsum(negatives)))
        # Without positives, scikit-learn counts all of them as found.
        recall = rates(positives) if positives.any() else np.append(0.0, np.ones_like(found))
        return PRPoints(precision[::-1], recall[::-1], thresholds[::-1])

    def plot(self, ax: Any = None) -> Any:
        """Draw the curve, and return the axes."""
        points = self.result()
        return draw_precision_recall(ax, points.precision, points.recall)


def _points(**columns: Array) -> Iterator[Record]:
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return (dict(zip(columns, row, strict=True)) for row in rows)
