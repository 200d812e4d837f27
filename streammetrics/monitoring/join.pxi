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
    int64_t joined, duplicate_predictions, duplicate_labels, defaulted, corrected
    int64_t before_window  # how many pairs had been scored when the window last started again
    bint may_hold_untimed


@cython.final
cdef class Join:
    """A prediction's context is (group, weight, key), and perhaps more that only followers read.

    `unlabelled` takes each new prediction, or of a comparison's that of `first_model`.
    `on_overflow` is called once, with their number, when predictions are first dropped for room.

    Pairs are numbered as they are scored. A correctable one waits as its prediction, with the
    context (prediction's context, label, label's moment, number).
    """

    cdef public Counts counts
    cdef Counts mark
    cdef readonly WaitingRoom predictions, labels
    cdef readonly WaitingRoom done  # remembered, to tell duplicates
    cdef readonly WaitingRoom correctable  # Its timeout is 0 without corrections.
    cdef public HeldEvents held
    # For followers, who empty them; None without any.
    cdef public list pairs  # (sign, number, id, truth, prediction, moment, context)
    cdef public list features  # (features, moment, group), of each new prediction
    cdef Py_ssize_t pairs_at_mark, features_at_mark
    cdef readonly Feed scored, unlabelled
    cdef readonly PaneCounts predicted, covered, revised  # by the prediction's time
    cdef readonly PaneCounts answered  # by the time of the join
    cdef tuple feeds, pane_counts
    cdef object default_label, on_overflow, first_model
    cdef int64_t step

    def __init__(
        self, Feed scored not None, Feed unlabelled, axis, timeout, capacity, default_label,
        on_overflow, corrections, first_model,
    ):
        self.on_overflow, self.first_model = on_overflow, first_model
        self.scored, self.unlabelled, self.default_label = scored, unlabelled, default_label
        self.feeds = (scored,) if unlabelled is None else (scored, unlabelled)
        self.predictions = WaitingRoom(timeout, capacity)
        self.labels, self.done = WaitingRoom(timeout, capacity), WaitingRoom(timeout, capacity)
        self.correctable = WaitingRoom(corrections, capacity + 1)  # `make_room` limits it.
        self.pane_counts = tuple([PaneCounts(axis.panes) for _ in range(4)])
        self.predicted, self.covered, self.revised, self.answered = self.pane_counts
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
            if (<Feed>feed).deferred or (<Feed>feed).retracted:
                (<Feed>feed).score_deferred()

    def log_one(
        self, Side side, id, value, int64_t moment, context, int64_t wall_clock, features=None
    ):
        """An untimed label has the moment `UNTIMED`."""
        self.begin()
        try:
            self.arrive(side, id, value, moment, context, features, SINGLE, wall_clock)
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
        list features=None,
    ):
        cdef Py_ssize_t i
        self.begin()
        try:
            for i in range(len(ids)):
                if i + 2 * LEAD < len(ids):
                    self.fetch(hash_of(ids[i + 2 * LEAD]), 1)
                    self.fetch(hash_of(ids[i + LEAD]), 2)
                side = <Side>sides[i]
                own = None if features is None else features[i]
                self.arrive(side, ids[i], values[i], moments[i], contexts[i], own, i, wall_clock)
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
        if self.correctable.timeout:
            self.correctable.begin()
        self.pairs_at_mark = 0 if self.pairs is None else len(self.pairs)
        self.features_at_mark = 0 if self.features is None else len(self.features)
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
        self.correctable.roll_back()
        self.held.roll_back()
        for counts in self.pane_counts:
            (<PaneCounts>counts).forget()
        if self.pairs is not None:
            del self.pairs[self.pairs_at_mark:]
        if self.features is not None:
            del self.features[self.features_at_mark:]
        del self.scored.retracted[:]
        for feed in self.feeds:
            (<Feed>feed).clear()
        self.scored.window.root.damage = earlier
        return 0

    cdef int finish(self) except -1:
        self.scored.window.root.damage = BY_MEMORY
        for counts in self.pane_counts:
            (<PaneCounts>counts).keep()
        for feed in self.feeds:
            (<Feed>feed).keep_deferred()
        self.scored.window.root.damage = WHOLE
        self.settle()
        return 0

    cdef int arrive(
        self, Side side, id, value, int64_t moment, context, features, Py_ssize_t row,
        int64_t wall_clock,
    ) except -1:
        if moment == NO_TIME:
            return self.apply(side, id, value, moment, context, features, row)
        if moment - MOST_AHEAD <= max(self.counts.clock, wall_clock):
            if self.held.run or self.held.trusts_run:
                self.end_run()
            self.apply(side, id, value, moment, context, features, row)
        elif run := self.held.hold((side, id, value, moment, context, features)):
            # Untimed labels may have come at any point of the run, so they wait from its end.
            self.labels.stamp(self.counts.clock, moment)
            for event in run[:-1]:
                self.apply_held(event)
            self.apply(side, id, value, moment, context, features, row)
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
        side, id, value, moment, context, features = event
        return self.apply(side, id, value, moment, context, features, DEFERRED)

    cdef int apply(
        self, Side side, id, value, int64_t moment, context, features, Py_ssize_t row
    ) except -1:
        cdef WaitingRoom own = self.labels if side == LABEL else self.predictions
        cdef WaitingRoom opposite = self.predictions if side == LABEL else self.labels
        cdef int64_t clock = max(self.counts.clock, -NO_TIME if moment == NO_TIME else moment)
        cdef uint32_t hash = hash_of(id)
        cdef Py_ssize_t partner = opposite.find(id, hash)
        if partner >= 0 and opposite.log.events[partner].arrival + opposite.timeout >= clock:
            opposite.remove(partner)  # Its event can still be read.
            self.pair(side, partner, id, value, moment, context, row, clock)
            self.advance(clock)
            self.done.add(id, hash, clock, None, 0, None)
        else:
            self.advance(clock)
            if max(self.done.find(id, hash), own.find(id, hash), self.find_pair(id, hash)) >= 0:
                self.counts.duplicate_labels += side == LABEL
                self.counts.duplicate_predictions += side == PREDICTION
                is_correction = side == LABEL and self.correctable.timeout
                return self.correct(id, hash, value, moment, row) if is_correction else 0
            own.add(id, hash, NO_TIME if moment == NO_TIME else clock, value, moment, context)
            self.counts.may_hold_untimed |= moment == NO_TIME
        if side == PREDICTION:
            self.predicted.note(pane_of(moment, self.step))
            if self.unlabelled is not None:
                self.unlabelled.add(id, None, self.of_first_model(value), moment, context, row)
            if features is not None:
                self.features.append((features, moment, context[0]))
        return self.make_room()

    cdef object of_first_model(self, prediction):
        is_several = self.first_model is not None and prediction is not None
        return prediction[self.first_model] if is_several else prediction

    cdef int pair(
        self, Side side, Py_ssize_t partner, id, value, int64_t moment, context, Py_ssize_t row,
        int64_t clock,
    ) except -1:
        cdef int64_t made = self.predictions.log.events[partner].moment if side == LABEL else moment
        self.counts.joined += 1
        self.counts.labelled = max(self.counts.labelled, made)
        self.answered.note(pane_of(clock, self.step))
        cdef int64_t given = moment if side == LABEL else self.labels.log.events[partner].moment
        cdef int64_t labelled_at = clock if given == NO_TIME else given
        if side == LABEL:
            return self.score_waiting(partner, id, value, labelled_at, row)
        truth = self.labels.log.value_at(partner)
        return self.score(id, truth, labelled_at, value, moment, clock, context, row)

    cdef int score_waiting(
        self, Py_ssize_t position, id, truth, int64_t labelled_at, Py_ssize_t row
    ) except -1:
        cdef Event event = self.predictions.log.events[position]
        prediction, context = self.predictions.log.value_at(position), <object>event.context
        return self.score(
            id, truth, labelled_at, prediction, event.moment, event.arrival, context, row
        )

    cdef int score(
        self, id, truth, int64_t labelled_at, prediction, int64_t moment, int64_t arrival, context,
        Py_ssize_t row,
    ) except -1:
        cdef int64_t number = self.counts.joined + self.counts.defaulted
        self.scored.add(id, truth, prediction, moment, context, row)
        if self.pairs is not None:
            self.pairs.append((1, number, id, truth, prediction, moment, context))
        if self.correctable.timeout:
            self.remember(id, arrival, prediction, moment, (context, truth, labelled_at, number))
        return self.covered.note(pane_of(moment, self.step))

    cdef int remember(self, id, int64_t arrival, prediction, int64_t moment, tuple rest) except -1:
        """In place of any earlier pair with this id."""
        cdef uint32_t hash = hash_of(id)
        cdef Py_ssize_t earlier = self.correctable.find(id, hash)
        if earlier >= 0:
            self.correctable.remove(earlier)
        if arrival + self.correctable.timeout >= self.counts.clock:
            self.correctable.add(id, hash, arrival, prediction, moment, rest)
        return self.make_room()

    cdef int make_room(self) except -1:
        """Correctable pairs share the predictions' capacity, and leave first."""
        cdef WaitingRoom room = self.correctable
        while room.waiting and room.waiting + self.predictions.waiting > self.predictions.capacity:
            if room.drop_if_due(self.counts.clock) < 0:
                room.remove(room.oldest())
                room.overflow += 1
        return 0

    cdef Py_ssize_t find_pair(self, id, uint32_t hash) except -2:
        """A pair that can be corrected. Others may linger, behind one that was predicted later."""
        cdef WaitingRoom room = self.correctable
        cdef Py_ssize_t position = room.find(id, hash)
        if position < 0 or room.log.events[position].arrival + room.timeout < self.counts.clock:
            return -1
        return position

    cdef int correct(self, id, uint32_t hash, truth, int64_t moment, Py_ssize_t row) except -1:
        """A label replaces one that is not later than itself."""
        cdef int64_t labelled_at = self.counts.clock if moment == NO_TIME else moment
        cdef Py_ssize_t position = self.find_pair(id, hash)
        if position < 0:
            return self.correct_waiting(id, hash, truth, moment)
        cdef Event event = self.correctable.log.events[position]
        prediction = self.correctable.log.value_at(position)
        context, earlier, earlier_at, number = <object>event.context
        if not earlier_at <= labelled_at <= event.moment + self.correctable.timeout:
            return 0
        rest = context, truth, labelled_at, number
        self.remember(id, event.arrival, prediction, event.moment, rest)
        self.counts.labelled = max(self.counts.labelled, event.moment)
        self.answered.note(pane_of(self.counts.clock, self.step))
        if truth == earlier:
            return 0
        self.counts.corrected += 1
        if number > self.counts.before_window:
            self.scored.add(id, truth, prediction, event.moment, context, row)
            self.scored.retract(id, earlier, prediction, event.moment, context)
        if self.pairs is not None:
            self.pairs.append((1, number, id, truth, prediction, event.moment, context))
            self.pairs.append((-1, number, id, earlier, prediction, event.moment, context))
        return self.revised.note(pane_of(event.moment, self.step))

    cdef int correct_waiting(self, id, uint32_t hash, truth, int64_t moment) except -1:
        """For a label that came before its prediction."""
        cdef Py_ssize_t position = self.labels.find(id, hash)
        if position < 0 or moment < self.labels.log.events[position].moment != NO_TIME:
            return 0
        self.counts.corrected += truth != self.labels.log.value_at(position)
        self.counts.may_hold_untimed |= moment == NO_TIME
        self.labels.remove(position)
        arrival = NO_TIME if moment == NO_TIME else self.counts.clock
        return self.labels.add(id, hash, arrival, truth, moment, None)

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
                self.counts.defaulted += 1
                self.score_waiting(position, id, self.default_label, -NO_TIME, DEFERRED)
        while self.correctable.drop_if_due(clock) >= 0:
            pass
        while self.labels.drop_if_due(clock) >= 0 or self.done.drop_if_due(clock) >= 0:
            pass
        return 0
