"""Label pair counts: a sparse confusion matrix, or a contingency table."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from streammetrics.arrays.adapters import Array
from streammetrics.states.labels._labels import PairTable
from streammetrics.states.stored import (
    PackedWeights,
    pack_weights,
    parse,
    require,
    require_sorted,
    unpack_array,
    unpack_units,
)
from streammetrics.values.scalars import Label

MOST_PAIRS = 50_000_000


class LabelPairs(PairTable):
    __slots__ = ()

    def __init__(
        self,
        threshold: float | None = None,
        pos_label: Label | None = None,
        labels: tuple[Label, ...] | None = None,
        from_logits: bool = False,
    ) -> None:
        super().__init__(threshold, pos_label, labels, from_logits)
        self.limit = MOST_PAIRS

    def cells(self) -> Iterator[tuple[Label, Label, int]]:
        """True label, predicted label, and weight in units of 2**-64, in no fixed order."""
        return zip(*self.columns(), strict=True)

    def outcomes_by_label(self) -> dict[Label, tuple[float, float, float, float]]:
        labels: list[Label] = []
        outcomes = self.outcomes(labels)
        return dict(zip(labels, outcomes, strict=True))

    def dump(self) -> object:
        truths, predictions, units = self.columns()
        true_labels, rows = _encode(truths)
        predicted_labels, columns = _encode(predictions)
        cells = rows * len(predicted_labels) + columns
        order = np.argsort(cells)
        words = np.frombuffer(b"".join([unit.to_bytes(16, "big") for unit in units]), ">u8")
        weights = pack_weights(words.reshape(-1, 2)[order])
        return true_labels, predicted_labels, cells[order].astype("<u8").tobytes(), weights

    def load(self, data: object) -> None:
        truths, predictions, packed_cells, packed_weights = parse(
            data, tuple[list[Label], list[Label], bytes, PackedWeights]
        )
        require_sorted(truths)
        require_sorted(predictions)
        cells = unpack_array(packed_cells, "<u8")
        require((cells[1:] > cells[:-1]).all(), "cells are out of order")
        require((cells < len(truths) * len(predictions)).all(), "a cell has no label")
        require(len(cells) <= self.limit, "there are too many cells")
        require(not self.thresholded or set(predictions) <= {0, 1}, "a threshold has a third side")
        units = unpack_units(packed_weights, len(cells))
        require(all(units) and sum(units) == self.tally.units, "cells are miscounted")
        for cell, weight in zip(cells.tolist(), units, strict=True):
            row, column = divmod(cell, len(predictions))
            self.put(truths[row], predictions[column], weight)


class CategoryWeights(LabelPairs):
    """The weight of each predicted label. Every cell's true label is 0."""

    __slots__ = ()

    def __init__(self, *parameters: Any) -> None:
        super().__init__(*parameters)
        self.ignores_truth = True

    def units_by_category(self) -> dict[Label, int]:
        """In sorted order, and in units of 2**-64."""
        _, categories, units = self.columns()
        return dict(sorted(zip(categories, units, strict=True)))

    def load(self, data: object) -> None:
        super().load(data)
        require(set(self.columns()[0]) <= {0}, "a category has a truth")


def _encode(labels: list[Label]) -> tuple[list[Label], Array]:
    distinct = sorted(set(labels))
    index = {label: position for position, label in enumerate(distinct)}
    return distinct, np.array([index[label] for label in labels], np.int64)
