"""States that see the same rows, and change together or not at all."""

from streammetrics.batch._batch cimport cache_of

from streammetrics.errors import InputError


cdef extern from "Python.h":
    bint PyObject_GC_IsTracked(object item)
    void PyObject_GC_UnTrack(void* item)


NOT_ADDED = (
    "These rows were not all added, so they cannot be reverted. "
    "Pass the same values and weights as to update()."
)


cdef class StateSet(Part):
    """Any `LabelKinds` go first, since the other states trust them."""

    def __cinit__(self):
        self.tally, self.states = Tally.__new__(Tally), ()

    @property
    def _tally(self):
        require_whole(self)
        return self.tally

    @property
    def _states(self):
        require_whole(self)
        return self.states

    cpdef Part _blank(self):
        return untracked(state_set(tuple([state.empty() for state in self.states])))

    def _reversible(self):
        """A blank that loses nothing by adding rows and taking them out again."""
        return state_set(tuple([state.reversible() for state in self.states]))

    def _select(self, positions):
        """Some of these states, shared."""
        return self._holding(tuple([self.states[i] for i in positions]))

    def _holding(self, tuple states not None):
        """States that have seen the same rows as these, under the same tally."""
        cdef StateSet some = StateSet.__new__(StateSet)
        some.tally, some.states = self._tally, states
        return some

    cpdef _check(self, Batch batch):
        """Raise if a row has a fault."""
        self.tally.check_room(batch.totals)
        for state in self.states:
            (<State>state).check(batch)

    cpdef _prepare(self, Batch batch):
        """Do all that may fail before `add_rows`: check limits, and compute what Python must."""
        self.tally.check_room(batch.totals)
        for state in self.states:
            prepare(<State>state, batch)

    cpdef StateSet _of_rows(self, Batch batch):
        """New states like these, with exactly these rows."""
        cdef StateSet part = self._reversible()
        part._check(batch)
        part._prepare(batch)
        add_rows(part, batch)
        return part

    def _can_subtract(self, StateSet part not None):
        return self.tally.can_subtract(part.tally.totals) and all(
            [mine.can_subtract(theirs) for mine, theirs in zip(self.states, part.states)]
        )

    cpdef _plan_rows(self, Batch batch, int sign, Plan plan):
        if sign > 0:
            StateSet._prepare(self, batch)
            plan.add_step(ADD_ROWS, self, batch)
            return
        cdef StateSet part = self._of_rows(batch)
        if not self._can_subtract(part):
            raise InputError(NOT_ADDED)
        plan.add_step(subtract_states, self, part)

    cpdef _plan_merge(self, Part part, Plan plan):
        cdef StateSet other = <StateSet?>part
        require_whole(other)
        check_merge(self, other)
        plan.add_step(add_states, self, other)


def state_set(tuple states not None):
    """Puts empty states under one tally."""
    cdef StateSet part = StateSet.__new__(StateSet)
    cdef State state
    for state in states:
        state.count_by(part.tally)
    part.states = states
    return part


cdef StateSet untracked(StateSet part):
    """These refer to no accumulator, so they are in no cycle, and a tree may have very many."""
    for item in (part, part.states, *part.states):
        if PyObject_GC_IsTracked(item):
            PyObject_GC_UnTrack(<void*>item)
    return part


cdef int prepare(State state, Batch batch) except -1:
    if not state.is_computed:
        return state.check_room(batch)
    summary = cache_of(batch)[state] = state.summarize(batch)
    return state.check_merge(summary)


cdef int add_prepared(State state, Batch batch) except -1:
    return state.combine(cache_of(batch)[state], 1) if state.is_computed else state.add(batch)


cpdef add_rows(StateSet states, Batch batch):
    """Add a prepared batch."""
    for state in states.states:
        add_prepared(<State>state, batch)
    states.tally.add(batch.totals, 1)


cdef object ADD_ROWS = globals()["add_rows"]


cdef int combine(StateSet states, StateSet other, int sign) except -1:
    for mine, theirs in zip(states.states, other.states):
        (<State>mine).combine(theirs, sign)
    states.tally.add(other.tally.totals, sign)
    return 0


cpdef add_states(StateSet states, StateSet other):
    combine(states, other, 1)


cpdef subtract_states(StateSet states, StateSet other):
    combine(states, other, -1)
