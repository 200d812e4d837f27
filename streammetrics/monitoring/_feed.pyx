"""The rows that one call brings to one window.

A row is (truth, prediction, weight, moment, group, key, number). The caller's own rows have their
numbers in its batch, and are scored all or none. Others, such as those that time out meanwhile, are
deferred: if the window refuses one, that is no fault of this call, so it is only counted.
"""

cimport cython
from cpython.object cimport PyObject

from streammetrics.core._intake cimport read_plain_row
from streammetrics.core._plan cimport Plan
from streammetrics.core._state_set cimport admits
from streammetrics.inputs._row cimport Row
from streammetrics.wrappers.tree._axes cimport RowKeys
from streammetrics.wrappers.tree._router cimport take_row

from streammetrics.errors import StreamMetricsError, StreamMetricsWarning
from streammetrics.inputs.values import NO_TRUTH
from streammetrics.monitoring.plans import (
    FEWEST_FOR_A_BATCH,
    plan_if_accepted,
    plan_one,
    plan_one_by_one,
)


@cython.final
cdef class Feed:
    def __init__(self, Router window not None, bint takes_keys):
        self.window, self.takes_keys, self.rows, self.deferred = window, takes_keys, [], []
        self.takes_values = window._intake.takes_values

    def admits(self, truth, prediction):
        """Whether the window would surely take this plain row. If not, ask it."""
        cdef Row row
        guard = self.window._guard
        return (
            guard is not None
            and read_plain_row(self.window._intake, &row, truth, prediction, None)
            and admits(guard.checker, &row, 1)
            and admits(guard.totals, &row, 1)
        )

    cdef int add(self, id, truth, prediction, int64_t moment, tuple context, row) except -1:
        group, weight, key = context
        key = (id if key is None else key) if self.takes_keys else None
        truth = NO_TRUTH if self.takes_values else truth
        self.rows.append((truth, prediction, weight, moment, group, key, row))
        self.own_rows += row != DEFERRED
        return 0

    def defer(self, id, truth, prediction, int64_t moment, tuple context not None):
        """For rows that no call brings."""
        self.add(id, truth, prediction, moment, context, DEFERRED)
        self.keep_deferred()

    cdef int clear(self) except -1:
        if self.rows:
            self.rows, self.own_rows = [], 0
        return 0

    cdef bint starts_with_own_rows(self):
        return not self.own_rows or (<tuple>self.rows[0])[6] != DEFERRED

    cdef int score_own_row(self) except -1:
        for row in self.rows if self.own_rows else ():
            if (<tuple>row)[6] != DEFERRED:
                score_row(self.window, row)
        return 0

    cdef object plan(self):
        """The change for the own rows, and if it can be, for the deferred ones in their order."""
        if not self.rows:
            return Plan(self.window.root)
        if (plan := plan_if_accepted(self.window, self.rows, score_row)) is not None:
            self.clear()
            return plan
        own = [row for row in self.rows if (<tuple>row)[6] != DEFERRED]
        return plan_one_by_one(self.window, own, score_row)

    cdef int keep_deferred(self) except -1:
        if len(self.rows) > self.own_rows:
            self.deferred += [row for row in self.rows if (<tuple>row)[6] == DEFERRED]
        return self.clear()

    cpdef int score_deferred(self) except -1:
        """A row leaves the list as it is scored, so an interrupt leaves the rest for later."""
        cdef Py_ssize_t done = 0
        if len(self.deferred) >= FEWEST_FOR_A_BATCH:
            if (plan := plan_if_accepted(self.window, self.deferred, score_row)) is not None:
                (<Plan?>plan).commit()
                self.deferred = []
        try:
            while done < len(self.deferred):
                try:
                    score_row(self.window, self.deferred[done])
                except (StreamMetricsError, StreamMetricsWarning):
                    self.refused += 1
                done += 1
        finally:
            if done:
                del self.deferred[:done]
        return 0


cpdef score_row(Router window, tuple row):
    truth, prediction, weight, moment, group, key, _ = row
    cdef RowKeys keys = RowKeys(<PyObject*>group, <PyObject*>key, moment)
    if not take_row(window, truth, prediction, weight, &keys):
        (<Plan?>plan_one(window, row)).commit()
