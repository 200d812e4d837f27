"""The confusion matrix and the classification report."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from streammetrics.arrays.adapters import Array
from streammetrics.core.checks import number_or_nan
from streammetrics.core.metric import read_as
from streammetrics.core.records import Record
from streammetrics.core.settings import setting
from streammetrics.errors import InputError, LimitError
from streammetrics.metrics.classification import F1, Accuracy, Precision, Recall
from streammetrics.metrics.confusion import LabelMetric
from streammetrics.metrics.labelled import Average
from streammetrics.metrics.results import ArrayResult
from streammetrics.plots.classifiers import draw_matrix
from streammetrics.values.display import aligned, amount, shown_name
from streammetrics.values.scalars import Label

MOST_MATRIX_LABELS = 10_000


class Outcomes(NamedTuple):
    """One label's weighted true and false positives and negatives, from `one_vs_rest`."""

    tp: float
    fp: float
    fn: float
    tn: float


@dataclass(frozen=True, eq=False)
class ConfusionTable(ArrayResult):
    """The result of `ConfusionMatrix`. It prints as a table.

    `counts[i, j]` is the weight of the rows whose truth is `labels[i]` and whose prediction is
    `labels[j]`. The array holds integers if every count is whole.
    """

    labels: tuple[Label, ...]
    counts: Array

    @property
    def support(self) -> Array:
        """The weight of each true label, in the order of `labels`."""
        return np.asarray(self.counts.sum(axis=1))

    def one_vs_rest(self, label: Label) -> Outcomes:
        """The counts of `label` against all other labels."""
        if label not in self.labels:
            raise InputError(f"is {label!r}, which is not among this matrix's labels.", "label")
        this = np.arange(len(self.labels)) == self.labels.index(label)
        blocks = (this, this), (~this, this), (this, ~this), (~this, ~this)
        return Outcomes(*(self.counts[np.ix_(*block)].sum().item() for block in blocks))

    def records(self) -> Iterator[Record]:
        """A dict for each cell, with the keys `true`, `predicted` and `value`."""
        for truth, row in zip(self.labels, self.counts.tolist(), strict=True):
            for prediction, count in zip(self.labels, row, strict=True):
                yield {"true": truth, "predicted": prediction, "value": float(count)}

    def __str__(self) -> str:
        rows = zip(self.labels, self.counts.tolist(), strict=True)
        body = [[shown_name(label), *map(amount, row)] for label, row in rows]
        return aligned([["true \\ predicted", *map(shown_name, self.labels)], *body])

    def _scaled(self, factor: float) -> Self:
        return replace(self, counts=self.counts * factor)


class ConfusionMatrix(LabelMetric, name="confusion_matrix"):
    r"""How often each true label was predicted as each label.

    >>> print(ConfusionMatrix().update(["cat", "cat", "dog"], ["cat", "dog", "dog"]).result())
    true \ predicted  cat  dog
    cat                 1    1
    dog                 0    1
    """

    higher_is_better = None

    def result(self) -> ConfusionTable:
        """The labels, and the matrix of counts with the truth in rows."""
        index = {label: position for position, label in enumerate(self._counts())}
        if len(index) > MOST_MATRIX_LABELS:
            raise LimitError(
                f"A dense matrix of {len(index):,} labels is past the limit of "
                f"{MOST_MATRIX_LABELS:,}. Use ClassificationReport, which reads the same counts."
            )
        cells = [cell for cell in self._pairs().cells() if cell[0] in index and cell[1] in index]
        whole = all(units % 2**64 == 0 for _, _, units in cells)
        counts = np.zeros((len(index), len(index)), np.int64 if whole else np.float64)
        for truth, prediction, units in cells:
            counts[index[truth], index[prediction]] = units >> 64 if whole else units / 2**64
        return ConfusionTable(tuple(index), counts)

    def plot(self, ax: Any = None) -> Any:
        """Draw the matrix, and return the axes."""
        table = self.result()
        return draw_matrix(ax, table.labels, table.counts)


class ReportRow(NamedTuple):
    """One line of a `Report`. `support` is the weight of the rows with that true label."""

    precision: float
    recall: float
    f1: float
    support: float

    def _scaled(self, factor: Any) -> Self:
        return self._replace(support=self.support * factor)


@dataclass(frozen=True, eq=False)
class Report(ArrayResult):
    """The result of `ClassificationReport`. It prints as a table.

    It has a `ReportRow` for each label and for each average, and the accuracy.
    """

    by_label: dict[Label, ReportRow]
    micro: ReportRow
    macro: ReportRow
    weighted: ReportRow
    accuracy: float

    def _scaled(self, factor: float) -> Self:
        scaled = ReportRow._scaled  # noqa: SLF001
        averages: Any = {name: scaled(row, factor) for name, row in self._averages().items()}
        by_label = {label: scaled(row, factor) for label, row in self.by_label.items()}
        return replace(self, by_label=by_label, **averages)

    def _averages(self) -> dict[str, ReportRow]:
        return {"micro": self.micro, "macro": self.macro, "weighted": self.weighted}

    def records(self) -> Iterator[Record]:
        """A dict for each average and each label, with `label`, `average` and the row's fields."""
        for average, row in self._averages().items():
            yield {"label": None, "average": average, **row._asdict()}
        for label, row in self.by_label.items():
            yield {"label": label, "average": None, **row._asdict()}

    def __str__(self) -> str:
        def line(title: object, row: ReportRow) -> list[object]:
            return [title, *(f"{score:.3f}" for score in row[:3]), amount(row.support)]

        return aligned(
            [
                ["", *ReportRow._fields],
                *(line(shown_name(label), row) for label, row in self.by_label.items()),
                [""] * 5,
                *(line(f"{name} average", row) for name, row in self._averages().items()),
                ["accuracy", "", "", f"{self.accuracy:.3f}", ""],
            ]
        )


class ClassificationReport(LabelMetric, name="classification_report"):
    """Precision, recall, F1 and support for each label, with their averages.

    >>> ClassificationReport().update([0, 0, 1], [0, 1, 1]).result().by_label[0]
    ReportRow(precision=1.0, recall=0.5, f1=0.666..., support=2.0)
    """

    higher_is_better = None

    zero_division: float = setting(number_or_nan, default=0.0)

    def result(self) -> Report:
        """The scores of each label, their averages, and the accuracy."""
        supports = {label: tp + fn for label, (tp, _, fn, _) in self._class_counts().items()}
        precisions, recalls, f1s = self._scores(None)
        total = math.fsum(supports.values())
        return Report(
            by_label={
                label: ReportRow(precisions[label], recalls[label], f1s[label], support)
                for label, support in supports.items()
            },
            micro=ReportRow(*self._scores("micro"), support=total),
            macro=ReportRow(*self._scores("macro"), support=total),
            weighted=ReportRow(*self._scores("weighted"), support=total),
            accuracy=read_as(self, Accuracy).result(),
        )

    def _scores(self, average: Average) -> tuple[Any, Any, Any]:
        precision, recall, f1 = (
            read_as(self, kind, average=average).result() for kind in (Precision, Recall, F1)
        )
        return precision, recall, f1
