"""Predictions and labels as columns, between the lines of a log and the monitor."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from streammetrics.arrays.adapters import Array, object_array
from streammetrics.batch._batch import number_objects


@dataclass(frozen=True)
class Events:
    """Checkpoints hold the columns in this order. The first five give the order of the events."""

    place: Array  # the time by which it is ordered, in microseconds
    log: Array  # the file's name without what rotation adds
    serial: Array  # of the file
    line: Array
    is_label: Array
    id: Array
    value: Array
    moment: Array  # its own time
    group: Array
    weight: Array
    key: Array
    challengers: Array  # a tuple of their predictions, or None
    features: Array  # likewise

    @classmethod
    def of_rows(cls, rows: Sequence[Sequence[Any]]) -> Self:
        types = np.int64, object, np.int64, np.int64, bool, object, object, np.int64, *[object] * 5
        return cls(*(object_array([row[i] for row in rows]).astype(t) for i, t in enumerate(types)))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def rows(self) -> Iterator[tuple[Any, ...]]:
        return zip(*(column.tolist() for column in vars(self).values()), strict=True)

    def __len__(self) -> int:
        return len(self.place)

    def __getitem__(self, rows: slice | Array) -> Self:
        return type(self)(*(column[rows] for column in vars(self).values()))

    def in_order(self) -> Self:
        codes, logs = number_objects(self.log.tolist())
        log_ranks = np.argsort(np.argsort(object_array(logs)))[codes]
        return self[np.lexsort([self.is_label, self.line, self.serial, log_ranks, self.place])]
