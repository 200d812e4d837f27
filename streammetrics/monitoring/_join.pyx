"""Pairs each prediction with its label, scores the pair, and accounts for all other events.

This is the monitor's row dispatch. From its first change on it runs no Python code, so that a
signal finds an event either not logged, or logged in the window, the rooms and the counts alike.
"""

from cpython.object cimport PyObject
from libc.stdint cimport int64_t

from streammetrics.core._plan cimport require_whole
from streammetrics.monitoring._waiting cimport WaitingRoom
from streammetrics.wrappers.tree._axes cimport RowKeys, pane_of
from streammetrics.wrappers.tree._router cimport Router, take_row

import numpy as np

from streammetrics.inputs.values import NO_TRUTH
from streammetrics.monitoring._waiting import UNTIMED

cdef enum:
    PREDICTION
    LABEL


cdef class Join:
    """Its clock is the latest event time seen, in microseconds."""

    cdef public object clock, joined
    cdef public list duplicates
    cdef readonly tuple pending
    cdef readonly WaitingRoom done  # remembered, to tell duplicates
    cdef readonly Router window
    cdef readonly object coverage
    cdef int64_t step
    cdef bint passes_ids, may_hold_untimed

    def __init__(self, Router window not None, coverage, step, passes_ids, timeout, capacity):
        self.window, self.coverage, self.step, self.passes_ids = window, coverage, step, passes_ids
        self.pending = WaitingRoom(timeout, capacity), WaitingRoom(timeout, capacity)
        self.done = WaitingRoom(timeout, capacity)
        self.clock, self.joined, self.duplicates = -UNTIMED, 0, [0, 0]
        self.may_hold_untimed = True  # as it may once a checkpoint is loaded

    def require_whole(self):
        require_whole(self.window.root)

    def add_prediction(self, key, y_pred, moment, group):
        self.offer(PREDICTION, key, moment, (y_pred, moment, group))

    def add_label(self, key, y_true, moment):
        self.offer(LABEL, key, moment, y_true)

    cdef int offer(self, int side, key, moment, value) except -1:
        cdef WaitingRoom opposite = self.pending[1 - side]
        require_whole(self.window.root)
        clock = moment if moment is not None and moment > self.clock else self.clock
        partner = opposite.entries.get(key)
        cdef tuple prediction = value if side == PREDICTION else None
        cdef bint joins = partner is not None and partner[0] + opposite.timeout >= clock
        if joins:  # The metric may refuse the pair, so this comes first.
            prediction = prediction or partner[1]
            self.score(key, prediction, value if side == LABEL else partner[1])
        try:
            if joins:
                self.note_pair(opposite, key, clock, pane_of(prediction[1], self.step))
            is_new = joins or self.keep(side, key, clock, moment is None, value)
            if is_new and side == PREDICTION:
                self.coverage.count(self.coverage.predicted, pane_of(moment, self.step))
        except BaseException:
            self.window.root.is_damaged = True
            raise
        return 0

    cdef int score(self, key, tuple prediction, y_true) except -1:
        y_pred, moment, group = prediction
        key = key if self.passes_ids else None
        cdef RowKeys keys = RowKeys(<PyObject*>group, <PyObject*>key, moment)
        cdef bint takes_values = self.window._intake.takes_values
        if not take_row(self.window, NO_TRUTH if takes_values else y_true, y_pred, None, &keys):
            row = (y_pred,) if takes_values else (y_true, y_pred)
            keywords = {"time": np.datetime64(moment, "us"), "group": group}
            self.window.update(*row, **keywords | ({} if key is None else {"key": key}))
        return 0

    cdef int note_pair(self, WaitingRoom opposite, key, clock, pane) except -1:
        self.coverage.count(self.coverage.labelled, pane)
        del opposite.entries[key]
        self.advance(clock)
        self.joined += 1
        self.done.add(key, (clock,))
        return 0

    cdef bint keep(self, int side, key, clock, bint is_untimed, value) except -1:
        """Let an event wait for its partner, unless it is a duplicate. Says whether it is new."""
        cdef WaitingRoom own = self.pending[side]
        earlier = self.done.entries.get(key) or own.entries.get(key)
        cdef bint is_new = earlier is None or earlier[0] + own.timeout < clock
        self.advance(clock)
        if is_new:
            own.add(key, (UNTIMED if is_untimed else clock, value))
            self.may_hold_untimed |= is_untimed
        else:
            self.duplicates[side] += 1
        return is_new

    cdef int advance(self, clock) except -1:
        if clock <= self.clock:
            return 0
        if self.may_hold_untimed:
            (<WaitingRoom>self.pending[LABEL]).stamp(self.clock, clock)
        self.clock, self.may_hold_untimed = clock, False
        (<WaitingRoom>self.pending[PREDICTION]).expire(clock)
        (<WaitingRoom>self.pending[LABEL]).expire(clock)
        return self.done.expire(clock)
