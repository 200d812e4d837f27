"""A metric over the most recent stretch of event time."""

from typing import Any, Self

import numpy as np

from streammetrics.core.accumulator import Accumulator, Commit, Keys
from streammetrics.core.settings import setting
from streammetrics.errors import InputError, SettingError
from streammetrics.inputs._batch import Batch
from streammetrics.inputs.arrays import Array
from streammetrics.inputs.batches import check_length
from streammetrics.inputs.scalars import is_scalar, refusal
from streammetrics.inputs.times import (
    MICROSECONDS,
    check_not_ahead,
    read_time,
    read_times,
    seconds,
)
from streammetrics.plots.series import draw_history
from streammetrics.states.stored import parse, require
from streammetrics.wrappers.partitioned import Partitioned
from streammetrics.wrappers.witness import Witness
from streammetrics.wrappers.wrapper import template

MOST_PANES = 1_000_000

_NO_PANE = -(2**63)


class TimeWindow(Partitioned, name="time_window"):
    """The `length / step` panes, aligned to the epoch, that end with the newest `time=`.

    Lengths are seconds or a `timedelta`. Rows may come in any order.

    >>> from streammetrics import MAE
    >>> recent = TimeWindow(MAE(), 120, 60).update([0, 0, 0], [1, 9, 3], time=[130, 10, 70])
    >>> recent.result(), recent.history(), recent.expired
    (2.0, {60.0: 3.0, 120.0: 1.0}, 1)
    """

    _keyword = "time"
    _counters = ("_unplaced", "_taken", "_skipped")
    _is_window = True

    metric: Accumulator = setting(template, kw_only=False)
    length: Any = setting(seconds, kw_only=False)
    step: Any = setting(seconds, kw_only=False)
    max_ahead: Any = setting(seconds, default=86_400.0)

    def _check_settings(self) -> None:
        super()._check_settings()
        length, step = round(self.length * MICROSECONDS), round(self.step * MICROSECONDS)
        if not (0 < step <= length <= step * MOST_PANES and length % step == 0):
            raise SettingError(
                f"length is {self.length:g} and step is {self.step:g}, but length must be a whole "
                f"number of steps, from 1 to {MOST_PANES:,}."
            )

    def _start(self) -> None:
        super()._start()
        self._taken = self._skipped = 0  # ever, in the window or not
        self._step: int = round(self.step * MICROSECONDS)
        self._panes: int = round(self.length * MICROSECONDS) // self._step
        self._newest = _NO_PANE

    @property
    def skipped(self) -> int:
        return self._skipped

    @property
    def expired(self) -> int:
        """Rows that are not in the window: they have left it, or came too late for it."""
        return self._taken - self.count

    def result(self, at: Any = None) -> Any:
        """The value for the window that ends with the newest event, or with a later time."""
        return self.window(at).result()

    def window(self, at: Any = None) -> Any:
        """A new accumulator, like the template, with the rows in the window."""
        return self._merged(self._panes_at(at))

    def history(self, at: Any = None) -> dict[float, Any]:
        """The result of each pane that has rows, by its start in epoch seconds."""
        return {
            pane * self._step / MICROSECONDS: self._parts[pane].result()
            for pane in self._panes_at(at)
        }

    def plot(self, ax: Any = None) -> Any:
        """Draw the history, and return the axes."""
        return draw_history(ax, self.name, self.history(), self.step)

    def _window_no_earlier(self, at: Any, lag: int) -> Any:
        """For a clock that may trail the events: `window`, unless that would be in the past."""
        moment = read_time(at, "at")
        last = _NO_PANE if moment is None else (moment - lag) // self._step - bool(lag)
        return self._merged(pane for pane in self._parts if pane > last - self._panes)

    def _until(self, last: int, shorter: Self) -> Self:
        """Fill an empty window with copies of the panes up to `last`, leaving later rows out."""
        later = sum(part.count for pane, part in self._parts.items() if pane > last)
        shorter._taken, shorter._skipped = self._taken - later, self._skipped
        kept = [pane for pane in self._parts if 0 <= last - pane < shorter._panes]
        shorter._parts = {pane: self._parts[pane].copy() for pane in kept}
        shorter._advance(max(kept, default=_NO_PANE))
        return shorter

    def _panes_at(self, at: Any) -> list[int]:
        moment = read_time(at, "at")
        last = self._newest if moment is None else moment // self._step
        if last < self._newest:
            raise refusal("at", None, at, "but the window has moved past it. Pass a later time.")
        if moment is not None and last > self._newest:
            check_not_ahead(moment, self.max_ahead, "at")
        return sorted(pane for pane in self._parts if pane > last - self._panes)

    def _read_keyword(self, keys: dict[str, Any], batch: Batch) -> Array:
        given = self._required(keys)
        times, missing = read_times([given] if batch.single or is_scalar(given) else given)
        if len(times):
            check_not_ahead(int(times.max()), self.max_ahead, "time", int(times.argmax()))
        panes = times // self._step
        if missing.any():
            panes = panes.astype(object)
            panes[missing] = None
        if is_scalar(given):
            return np.repeat(panes, batch.size)
        check_length("time", len(panes), batch.size)
        return panes

    def _take_row(
        self, y_true: Any, y_pred: Any, sample_weight: Any, keys: dict[str, Any], witness: Witness
    ) -> bool:
        try:
            moment = read_time(keys.get("time"))
        except InputError:
            return False
        return moment is not None and self._take_at(
            moment, y_true, y_pred, sample_weight, keys, witness
        )

    def _take_at(
        self, moment: int, y_true: Any, y_pred: Any, weight: Any, keys: Any, witness: Witness
    ) -> bool:
        pane = moment // self._step
        if pane > self._newest or not self._take_into(pane, y_true, y_pred, weight, keys, witness):
            return False
        if pane <= self._newest - self._panes:
            del self._parts[pane]
        self._taken += 1
        return True

    def _plan_rows(self, batch: Batch, keys: Keys, sign: int) -> Commit:
        if sign < 0:
            raise InputError("Rows cannot be reverted from a window. They leave it by themselves.")
        panes = keys["time"].copy()
        known = np.not_equal(panes, np.array(None)) if panes.dtype == object else slice(None)
        newest = int(panes[known].max(initial=self._newest))
        # Rows that come too late are checked like any others, together in a pane that is dropped.
        panes[known] = np.maximum(panes[known], max(newest - self._panes, _NO_PANE))
        add = self._plan_parts(batch, keys, sign, panes)

        def commit() -> None:
            add()
            self._taken += batch.size - batch.skipped
            self._skipped += batch.skipped
            self._advance(newest)

        return commit

    def _plan_merge(self, other: Self) -> Commit:
        add = super()._plan_merge(other)

        def commit() -> None:
            add()
            self._advance(other._newest)

        return commit

    def _advance(self, pane: int) -> None:
        self._newest = max(self._newest, pane)
        first = self._newest - self._panes + 1
        if self._parts and min(self._parts) < first:
            self._parts = {pane: part for pane, part in self._parts.items() if pane >= first}

    def _mapped(self, change: Any) -> Self:
        twin = super()._mapped(change)
        twin._newest = self._newest
        return twin

    def _stored_key(self, data: object) -> int:
        pane: int = parse(data, int)
        require(abs(pane * self._step) < 2**63, "a pane lies outside time")
        return pane

    def _load(self, data: object) -> None:
        super()._load(data)
        self._newest = max(self._parts, default=_NO_PANE)
        require(all(pane > self._newest - self._panes for pane in self._parts), "a pane is too old")
        require(self.expired >= 0 and self._skipped >= super().skipped, "rows are miscounted")
