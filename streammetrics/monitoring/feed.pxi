"""The rows that one call brings to one window.

A row is (truth, prediction, weight, moment, group, key, number). The caller's own rows have their
numbers in its batch, and are scored all or none. Others, such as those that time out meanwhile, are
deferred: if the window refuses one, that is no fault of this call, so it is only counted. A row
whose label is corrected is added anew, and then its old form is taken back.
"""

cimport cython
from cpython cimport array
from cpython.object cimport PyObject
from libc.stdint cimport int64_t

from streammetrics.batch._row cimport Row
from streammetrics.core._core cimport Plan, admits, read_plain_row
from streammetrics.monitoring._integers cimport push
from streammetrics.tree._tree cimport (
    GuardState,
    Router,
    RowKeys,
    Split,
    TimeAxis,
    pane_of,
    take_row,
)

from streammetrics.errors import LimitError, StreamMetricsError, StreamMetricsWarning
from streammetrics.forms.unlabelled import NO_TRUTH
from streammetrics.monitoring.plans import (
    FEWEST_FOR_A_BATCH,
    plan_if_accepted,
    plan_one,
    plan_one_by_one,
    take_back,
)


cdef enum:
    # In place of a row's number in the caller's batch:
    SINGLE = -1
    DEFERRED = -2


@cython.final
cdef class Feed:
    cdef readonly Router window
    cdef list truths, predictions, weights, groups, keys
    cdef array.array moments, numbers
    cdef list deferred, retracted  # whole rows
    cdef public int64_t refused
    cdef bint takes_keys, takes_values
    cdef Py_ssize_t own_rows

    def __init__(self, Router window not None, bint takes_keys):
        self.window, self.takes_keys, self.deferred = window, takes_keys, []
        self.truths, self.predictions, self.weights, self.groups, self.keys = [], [], [], [], []
        self.retracted = []
        self.moments, self.numbers = array.array("q"), array.array("q")
        self.takes_values = window._intake.takes_values

    def admits(self, truth, list predictions not None):
        """Whether the window would surely take each with this truth. If not, ask it."""
        cdef GuardState guard = self.window._guard
        cdef Row row
        for prediction in predictions:
            if not (
                guard is not None
                and read_plain_row(self.window._intake, &row, truth, prediction, None)
                and admits(guard.checker, &row, 1)
                and admits(guard.totals, &row, 1)
            ):
                return False
        return True

    cdef int add(
        self, id, truth, prediction, int64_t moment, tuple context, Py_ssize_t row
    ) except -1:
        group, weight, key = context[0], context[1], context[2]
        self.truths.append(NO_TRUTH if self.takes_values else truth)
        self.predictions.append(prediction)
        self.weights.append(weight)
        push(self.moments, moment)
        self.groups.append(group)
        self.keys.append((id if key is None else key) if self.takes_keys else None)
        push(self.numbers, row)
        self.own_rows += row != DEFERRED
        return 0

    cdef tuple columns(self):
        return (
            self.truths, self.predictions, self.weights, self.moments, self.groups, self.keys,
            self.numbers,
        )

    cdef tuple row_at(self, Py_ssize_t index):
        return tuple([column[index] for column in self.columns()])

    def defer(self, id, truth, prediction, int64_t moment, tuple context not None):
        """For rows that no call brings."""
        self.add(id, truth, prediction, moment, context, DEFERRED)
        self.keep_deferred()

    cpdef int retract(self, id, truth, prediction, int64_t moment, tuple context) except -1:
        """The row leaves once the deferred ones are scored."""
        group, weight, key = context[:3]
        key = (id if key is None else key) if self.takes_keys else None
        truth = NO_TRUTH if self.takes_values else truth
        self.retracted.append((truth, prediction, weight, moment, group, key, DEFERRED))
        return 0

    cdef int clear(self) except -1:
        for column in self.columns() if self.truths else ():
            del column[:]
        self.own_rows = 0
        return 0

    cdef bint starts_with_own_rows(self):
        return not self.own_rows or self.numbers.data.as_longlongs[0] != DEFERRED

    cdef int score_own_row(self) except -1:
        """There is at most one, and it is the first."""
        if self.own_rows:
            score_row(self.window, self.row_at(0))
        return 0

    cdef object plan(self):
        """The change for the own rows, and if it can be, for the deferred ones in their order."""
        if not self.truths:
            return Plan(self.window.root)
        if (plan := plan_if_accepted(self.window, self.columns(), score_row)) is not None:
            self.clear()
            return plan
        own = [row for row in zip(*self.columns()) if row[-1] != DEFERRED]
        return plan_one_by_one(self.window, own, score_row)

    cdef int keep_deferred(self) except -1:
        for index in range(len(self.numbers) if len(self.numbers) > self.own_rows else 0):
            if self.numbers.data.as_longlongs[index] == DEFERRED:
                self.deferred.append(self.row_at(index))
        return self.clear()

    cpdef int score_deferred(self) except -1:
        """A row leaves the list as it is scored, so an interrupt leaves the rest for later."""
        cdef Py_ssize_t done = 0
        cdef set full_panes = set()
        if len(self.deferred) >= FEWEST_FOR_A_BATCH:
            columns = tuple(map(list, zip(*self.deferred)))
            if (plan := plan_if_accepted(self.window, columns, score_row)) is not None:
                (<Plan?>plan).commit()
                self.deferred = []
        try:
            while done < len(self.deferred):
                self.refused += not self.score_or_refuse(self.deferred[done], full_panes)
                done += 1
        finally:
            if done:
                del self.deferred[:done]
        if self.retracted:
            take_back(self.window, self.retracted)
        return 0

    cdef bint score_or_refuse(self, tuple row, set full_panes) except -1:
        """`full_panes` have no room for another group, which is slow to find out each time."""
        cdef GuardState guard = self.window._guard
        pane = pane_of(row[3], (<TimeAxis>(<Split>self.window.root).axis).step)
        if pane in full_panes and len(guard.holders) >= guard.max_groups:
            if row[4] not in guard.holders:
                return False
        try:
            score_row(self.window, row)
        except (StreamMetricsError, StreamMetricsWarning) as error:
            if isinstance(error, LimitError):
                full_panes.add(pane)
            return False
        return True


cpdef score_row(Router window, tuple row):
    truth, prediction, weight, moment, group, key, _ = row
    cdef RowKeys keys = RowKeys(<PyObject*>group, <PyObject*>key, moment)
    if not take_row(window, truth, prediction, weight, &keys):
        (<Plan?>plan_one(window, row)).commit()
