"""Plans to add a feed's rows to its window, for compiled code to commit."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from streammetrics.arrays.coded import Coded
from streammetrics.batch._batch import number_objects
from streammetrics.core._core import Plan
from streammetrics.core.structure import form_of, plan_merge, plan_update
from streammetrics.errors import InputError, MergeError, StreamMetricsError, StreamMetricsWarning
from streammetrics.monitoring.rows import can_be_stacked
from streammetrics.wrappers.time_window import TimeWindow, axis_of, forget_expired_row, newest_pane

Row: TypeAlias = tuple[Any, ...]  # truth, prediction, weight, moment, group, key, number
Columns: TypeAlias = tuple[Any, ...]  # a sequence for each of those
Scoring: TypeAlias = Callable[[TimeWindow, Row], None]

FEWEST_FOR_A_BATCH = 32
_REFUSALS = StreamMetricsError, StreamMetricsWarning


def plan_one(window: TimeWindow, row: Row, sign: int = 1) -> Plan:
    truth, prediction, weight, moment, group, key, _ = row
    keys = {"time": np.datetime64(moment, "us"), "group": group, "key": key}
    return plan_update(window, truth, prediction, weight, _given(keys), sign)


def plan_if_accepted(window: TimeWindow, columns: Columns, score_row: Scoring) -> Plan | None:
    """For all the rows in their order; None if one is refused."""
    if len(columns[0]) >= FEWEST_FOR_A_BATCH and can_be_stacked(form_of(window)):
        with suppress(*_REFUSALS):  # Rows of different kinds may each be fine alone.
            return _plan_together(window, columns)
    with suppress(*_REFUSALS):
        return plan_one_by_one(window, list(zip(*columns, strict=True)), score_row)
    return None


def take_back(window: TimeWindow, rows: list[Row]) -> None:
    """Each leaves the list as it leaves the window. One that the window refused is passed over."""
    axis = axis_of(window)
    oldest = (newest_pane(window) - axis.panes + 1) * axis.step
    rows.sort(key=lambda row: -row[3])
    while rows and rows[-1][3] < oldest:
        rows.pop()
        forget_expired_row(window)
    if len(rows) >= FEWEST_FOR_A_BATCH and can_be_stacked(form_of(window)):
        with suppress(*_REFUSALS):
            plan = _plan_together(window, tuple(map(list, zip(*rows, strict=True))), -1)
            plan.then(rows.clear)
            plan.commit()
    while rows:
        try:
            plan = plan_one(window, rows[-1], -1)
        except _REFUSALS:
            rows.pop()
        else:
            plan.then(rows.pop)
            plan.commit()


def _plan_together(window: TimeWindow, columns: Columns, sign: int = 1) -> Plan:
    truths, predictions, weights, moments, groups, ids, _ = columns
    has_weights = weights.count(None) < len(weights)
    keys = {
        "time": np.array(moments, np.int64).view("M8[us]"),
        "group": Coded(*number_objects(groups)),
        "key": None if ids[0] is None else ids,
    }
    given = [1.0 if weight is None else weight for weight in weights] if has_weights else None
    return plan_update(window, truths, predictions, given, _given(keys), sign)


def plan_one_by_one(window: TimeWindow, rows: Sequence[Row], score_row: Scoring) -> Plan:
    """By way of a window of their own, so that none is added if one is refused."""
    own = window.empty()
    _for_each(rows, partial(score_row, own))
    try:
        return plan_merge(window, own)
    except (InputError, MergeError):
        _for_each(rows, partial(plan_one, window))  # to name the row that does not go with it
        raise


def _for_each(rows: Sequence[Row], action: Callable[[Row], object]) -> None:
    for row in rows:
        try:
            action(row)
        except InputError as error:
            raise error.at(row[-1] if row[-1] >= 0 else None) from None


def _given(keys: dict[str, Any]) -> dict[str, Any]:
    return {name: values for name, values in keys.items() if values is not None}
