from streammetrics.core._plan cimport BY_MEMORY, WHOLE, Part
from streammetrics.inputs._batch cimport Batch, Totals
from streammetrics.inputs._row cimport Row
from streammetrics.inputs._weight cimport overflows, plus, signed_by
from streammetrics.states._state cimport State, Tally


cdef class StateSet(Part):
    cdef Tally tally
    cdef tuple states

    cpdef _check(self, Batch batch)
    cpdef _prepare(self, Batch batch)
    cpdef StateSet _of_rows(self, Batch batch)


cdef int prepare(State state, Batch batch) except -1
cdef int add_prepared(State state, Batch batch) except -1
cpdef add_rows(StateSet states, Batch batch)
cpdef add_states(StateSet states, StateSet other)
cpdef subtract_states(StateSet states, StateSet other)


cdef inline bint admits(StateSet states, const Row* row, int sign) except -1:
    """Whether every state can add the row, or with a sign of -1 subtract it."""
    cdef Totals* totals = &states.tally.totals
    if states.damage or overflows(plus(totals.weight, row.fixed_weight)) or totals.rows >> 62:
        return False
    if sign < 0 and not states.tally.can_subtract(Totals(1, 0, 0, row.fixed_weight)):
        return False
    for state in states.states:
        if (<State>state).fault(row) is not None:
            return False
        if sign < 0 and not (<State>state).can_subtract_row(row):
            return False
    return True


cdef inline int add_row(StateSet states, const Row* row, int sign) except -1:
    cdef Totals* totals = &states.tally.totals
    states._changes += 1
    states.damage = BY_MEMORY  # until the last state has taken the row
    totals.rows += sign
    totals.weight = plus(totals.weight, signed_by(row.fixed_weight, sign))
    for state in states.states:
        (<State>state).add_row(row, sign)
    states.damage = WHOLE
    return 0
