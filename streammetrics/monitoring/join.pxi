"""Pairs each prediction with its label, scores the pair, and accounts for all other events.

Which rows a call brings is known only once its events are joined, and a window may then refuse
them. So the join can roll back. From the windows' change on it runs no Python code until it is
whole, so that a signal finds a call either not logged, or logged everywhere.
"""

cimport cython
from libc.stdint cimport int64_t, uint32_t

from streammetrics.core._core cimport BY_MEMORY, WHOLE, Damage, Plan, require_whole
from streammetrics.tree._tree cimport pane_of


cpdef enum Side:
    PREDICTION
    LABEL

cdef enum:
    LEAD = 4  # by how many events of a batch each level of look-up is fetched ahead

cdef int64_t NO_TIME = UNTIMED
cdef int64_t MOST_AHEAD = FAR_AHEAD


cdef struct Counts:
    int64_t clock  # the latest event time that was applied, in microseconds
    int64_t labelled  # the time of the latest prediction that got a label, not the default
    int64_t joined, duplicate_predictions, duplicate_labels, defaulted
    bint may_hold_untimed


@cython.final
cdef class Join:
    """A prediction's context is (group, weight, key). `unlabelled` takes each new prediction.

    `on_overflow` is called once, with their number, when predictions are first dropped for room.
    """

    cdef public Counts counts
    cdef Counts mark
    cdef readonly WaitingRoom predictions, labels
    cdef readonly WaitingRoom done  # remembered, to tell duplicates
    cdef public HeldEvents held
    cdef readonly Feed scored, unlabelled
    cdef readonly PaneCounts predicted, covered
    cdef tuple feeds
    cdef object default_label, on_overflow
    cdef int64_t step

    def __init__(
        self, Feed scored not None, Feed unlabelled, axis, timeout, capacity, default_label,
        on_overflow,
    ):
        self.on_overflow = on_overflow
        self.scored, self.unlabelled, self.default_label = scored, unlabelled, default_label
        self.feeds = (scored,) if unlabelled is None else (scored, unlabelled)
        self.predictions = WaitingRoom(timeout, capacity)
        self.labels, self.done = WaitingRoom(timeout, capacity), WaitingRoom(timeout, capacity)
        self.predicted, self.covered = PaneCounts(axis.panes), PaneCounts(axis.panes)
        self.held, self.step = HeldEvents(), axis.step
        self.counts.clock = self.counts.labelled = -NO_TIME
        self.counts.may_hold_untimed = True

    @property
    def clock(self):
        return self.counts.clock

    cpdef settle(self):
        """Score what an interrupt has left deferred. Call it before reading."""
        for feed in self.feeds:
            require_whole((<Feed>feed).window.root)
            if (<Feed>feed).deferred:
                (<Feed>feed).score_deferred()

    def log_one(self, Side side, id, value, int64_t moment, context, int64_t wall_clock):
        """An untimed label has the moment `UNTIMED`."""
        self.begin()
        try:
            self.arrive(side, id, value, moment, context, SINGLE, wall_clock)
            self.report_overflow()
            if self.has_one_own_row_first():
                for feed in self.feeds:
                    (<Feed>feed).score_own_row()
            else:
                self.score_all()
        except BaseException:
            self.roll_back()
            raise
        self.finish()

    def log_many(
        self,
        const unsigned char[::1] sides not None,
        list ids not None,
        list values not None,
        const int64_t[::1] moments not None,
        list contexts not None,
        int64_t wall_clock,
    ):
        cdef Py_ssize_t i
        self.begin()
        try:
            for i in range(len(ids)):
                if i + 2 * LEAD < len(ids):
                    self.fetch(hash_of(ids[i + 2 * LEAD]), 1)
                    self.fetch(hash_of(ids[i + LEAD]), 2)
                side = <Side>sides[i]
                self.arrive(side, ids[i], values[i], moments[i], contexts[i], i, wall_clock)
            self.report_overflow()
            self.score_all()
        except BaseException:
            self.roll_back()
            raise
        self.finish()

    cdef inline int report_overflow(self) except -1:
        """Before any row is scored, since a filter may turn the warning into an error."""
        cdef WaitingRoom room = self.predictions
        if room.overflow > room.mark.overflow and self.on_overflow is not None:
            self.on_overflow(room.overflow)
            self.on_overflow = None
        return 0

    cdef void fetch(self, uint32_t hash, int depth) noexcept:
        self.predictions.log.fetch(hash, depth)
        self.done.log.fetch(hash, depth)

    cdef bint has_one_own_row_first(self):
        """Then it needs no plan, and the deferred rows can follow."""
        if self.unlabelled is None:
            return self.scored.starts_with_own_rows()
        return (
            self.scored.own_rows + self.unlabelled.own_rows <= 1
            and self.scored.starts_with_own_rows()
            and self.unlabelled.starts_with_own_rows()
        )

    cdef int score_all(self) except -1:
        for plan in [(<Feed>feed).plan() for feed in self.feeds]:
            (<Plan?>plan).commit()
        return 0

    cdef int begin(self) except -1:
        self.settle()
        self.predictions.begin()
        self.labels.begin()
        self.done.begin()
        self.held.begin()
        self.mark = self.counts
        return 0

    cdef int roll_back(self) except -1:
        cdef Damage earlier = self.scored.window.root.damage
        self.scored.window.root.damage = BY_MEMORY  # until the end, should it run out
        self.counts = self.mark
        self.predictions.roll_back()
        self.labels.roll_back()
        self.done.roll_back()
        self.held.roll_back()
        self.predicted.forget()
        self.covered.forget()
        for feed in self.feeds:
            (<Feed>feed).clear()
        self.scored.window.root.damage = earlier
        return 0

    cdef int finish(self) except -1:
        self.scored.window.root.damage = BY_MEMORY
        self.predicted.keep()
        self.covered.keep()
        for feed in self.feeds:
            (<Feed>feed).keep_deferred()
        self.scored.window.root.damage = WHOLE
        self.settle()
        return 0

    cdef int arrive(
        self, Side side, id, value, int64_t moment, context, Py_ssize_t row, int64_t wall_clock
    ) except -1:
        if moment == NO_TIME:
            return self.apply(side, id, value, moment, context, row)
        if moment - MOST_AHEAD <= max(self.counts.clock, wall_clock):
            if self.held.run or self.held.trusts_run:
                self.end_run()
            self.apply(side, id, value, moment, context, row)
        elif run := self.held.hold((side, id, value, moment, context)):
            # Untimed labels may have come at any point of the run, so they wait from its end.
            self.labels.stamp(self.counts.clock, moment)
            for event in run[:-1]:
                self.apply_held(event)
            self.apply(side, id, value, moment, context, row)
        while (event := self.held.pop_reached(self.counts.clock)) is not None:
            self.apply_held(event)
        return 0

    cdef int end_run(self) except -1:
        """Its events wait for the clock, or are dropped if too many do."""
        cdef Py_ssize_t room = max(self.predictions.capacity - len(self.held.heap), 0)
        cdef WaitingRoom own
        for event in self.held.run[room:]:
            own = self.labels if event[0] == LABEL else self.predictions
            own.dropped, own.overflow = own.dropped + 1, own.overflow + 1
        self.held.run = self.held.run[:room]
        return self.held.end_run()

    cdef int apply_held(self, tuple event) except -1:
        side, id, value, moment, context = event
        return self.apply(side, id, value, moment, context, DEFERRED)

    cdef int apply(self, Side side, id, value, int64_t moment, context, Py_ssize_t row) except -1:
        cdef WaitingRoom own = self.labels if side == LABEL else self.predictions
        cdef WaitingRoom opposite = self.predictions if side == LABEL else self.labels
        cdef int64_t clock = max(self.counts.clock, -NO_TIME if moment == NO_TIME else moment)
        cdef uint32_t hash = hash_of(id)
        cdef Py_ssize_t partner = opposite.find(id, hash)
        if partner >= 0 and opposite.log.events[partner].arrival + opposite.timeout >= clock:
            self.pair(side, partner, id, value, moment, context, row)
            opposite.remove(partner)
            self.advance(clock)
            self.done.add(id, hash, clock, None, 0, None)
        else:
            self.advance(clock)
            if self.done.find(id, hash) >= 0 or own.find(id, hash) >= 0:
                self.counts.duplicate_labels += side == LABEL
                self.counts.duplicate_predictions += side == PREDICTION
                return 0
            own.add(id, hash, NO_TIME if moment == NO_TIME else clock, value, moment, context)
            self.counts.may_hold_untimed |= moment == NO_TIME
        if side == PREDICTION:
            self.predicted.note(pane_of(moment, self.step))
            if self.unlabelled is not None:
                self.unlabelled.add(id, None, value, moment, context, row)
        return 0

    cdef int pair(
        self, Side side, Py_ssize_t partner, id, value, int64_t moment, context, Py_ssize_t row
    ) except -1:
        cdef int64_t made = self.predictions.log.events[partner].moment if side == LABEL else moment
        self.counts.joined += 1
        self.counts.labelled = max(self.counts.labelled, made)
        if side == LABEL:
            return self.score_waiting(partner, id, value, row)
        self.scored.add(id, self.labels.log.value_at(partner), value, moment, context, row)
        return self.covered.note(pane_of(moment, self.step))

    cdef int score_waiting(self, Py_ssize_t position, id, truth, Py_ssize_t row) except -1:
        cdef Event event = self.predictions.log.events[position]
        prediction = self.predictions.log.value_at(position)
        self.scored.add(id, truth, prediction, event.moment, <object>event.context, row)
        return self.covered.note(pane_of(event.moment, self.step))

    cdef int advance(self, int64_t clock) except -1:
        cdef Py_ssize_t position
        if clock <= self.counts.clock:
            return 0
        if self.counts.may_hold_untimed:
            self.labels.stamp(self.counts.clock, clock)
        self.counts.clock, self.counts.may_hold_untimed = clock, False
        while (position := self.predictions.drop_if_due(clock)) >= 0:
            if self.default_label is not None:
                id = self.predictions.log.id_at(position)
                self.score_waiting(position, id, self.default_label, DEFERRED)
                self.counts.defaulted += 1
        while self.labels.drop_if_due(clock) >= 0 or self.done.drop_if_due(clock) >= 0:
            pass
        return 0
