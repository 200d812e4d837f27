"""Wrappers that split rows into panes of time, and keep only the newest."""

from typing import Any

import numpy as np

from streammetrics.arrays.adapters import Array
from streammetrics.arrays.coded import Coded
from streammetrics.arrays.columns import check_length
from streammetrics.arrays.keys import KeyColumn, as_coded
from streammetrics.arrays.times import check_not_ahead, check_not_clipped, read_time, read_times
from streammetrics.states.stored import parse, require
from streammetrics.tree._tree import TimeAxis
from streammetrics.tree.partitioned import Partitioned
from streammetrics.values.scalars import is_scalar, refusal


class Paned(Partitioned):
    _keyword = "time"
    _stored_counters = ("unplaced", "taken", "skipped")
    _is_window = True

    @property
    def _axis(self) -> TimeAxis:
        axis: TimeAxis = self._split.axis
        return axis

    def _last_pane(self, at: Any) -> int:
        """The pane of the newest event, or of a later time."""
        moment, newest = read_time(at, "at"), self._split.counters["newest"]
        last = newest if moment is None else moment // self._axis.step
        if last < newest:
            raise refusal("at", None, at, "but the window has moved past it. Pass a later time.")
        if moment is not None and last > newest:
            self._check_time(moment, "at")
        return last

    def _panes_kept_by(self, last: int) -> list[int]:
        first = self._axis.first_kept(last)
        return sorted(pane for pane in self._split.parts if pane >= first)

    def _check_time(self, moment: int, argument: str, row: int | None = None) -> None:
        check_not_ahead(moment, self._settings["max_ahead"], argument, row)
        check_not_clipped(moment, argument, row)

    def _read_times(self, keys: dict[str, Any], rows: int, single: bool) -> tuple[Array, Array]:
        """Each row's time in microseconds, and whether it is missing."""
        given = self._required(keys)
        times, missing = read_times([given] if single or is_scalar(given) else given)
        if len(times):
            latest = int(times.argmax())
            self._check_time(int(times[latest]), "time", latest)
        if is_scalar(given):
            times, missing = np.repeat(times, rows), np.repeat(missing, rows)
        check_length("time", len(times), rows)
        return times, missing

    def _read_keyword(self, keys: dict[str, Any], rows: int, single: bool) -> KeyColumn:
        times, missing = self._read_times(keys, rows, single)
        return with_gaps(times // self._axis.step, missing)

    def _stored_place(self, data: object) -> int:
        pane: int = parse(data, int)
        require(abs(pane * self._axis.step) < 2**63, "a pane lies outside time")
        return pane

    def _end_with(self, newest: int) -> None:
        """Finish loading: the parts and the stored counters are in place."""
        split = self._split
        split.set_counters(split.counters | {"newest": newest})
        require(len(self._panes_kept_by(newest)) == len(split.parts), "a pane is too old")
        require(
            split.counters["taken"] >= self.count and self.skipped >= split.skipped_in_parts(),
            "rows are miscounted",
        )


def with_gaps(numbers: Array, missing: Array) -> KeyColumn:
    """A column of integers, which has None where they are missing."""
    if not missing.any():
        return numbers
    coded = as_coded(numbers)
    return Coded(np.where(missing, len(coded.values), coded.codes), [*coded.values, None])


def without_gaps(column: KeyColumn) -> tuple[Array, Array]:
    """Undo `with_gaps`. A missing integer is 0."""
    if not isinstance(column, Coded):
        return np.ascontiguousarray(column), np.zeros(len(column), bool)
    numbers = np.array([value or 0 for value in column.values], np.int64)
    missing = np.array([value is None for value in column.values])
    return numbers[column.codes], missing[column.codes]
