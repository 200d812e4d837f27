from streammetrics.batch._batch cimport Batch, DoubtFinder, Totals, doubts_about
from streammetrics.batch._row cimport INTEGER, Row, read_row
from streammetrics.batch._weight cimport overflows, plus, signed_by
from streammetrics.states._state cimport State, Tally


cdef enum Damage:  # what stopped a change halfway
    WHOLE
    BY_MEMORY
    BY_ERROR


cdef class Plan


cdef class Part:
    cdef Damage damage
    cdef readonly unsigned int _changes  # at a root, to see whether another thread made one

    cpdef Part _blank(self)
    cpdef _plan_rows(self, Batch batch, int sign, Plan plan)
    cpdef _plan_merge(self, Part other, Plan plan)


cdef class Plan:
    cdef Part owner
    cdef list steps

    cdef int add_step(self, function, first, second) except -1
    cpdef commit(self)


cdef int refuse_damaged(Damage damage) except -1
cdef Damage damage_by(error) noexcept
cpdef absorb(Part part, Part other)


cdef inline int require_whole(Part part) except -1:
    return refuse_damaged(part.damage) if part.damage else 0


cdef class StateSet(Part):
    cdef Tally tally
    cdef tuple states

    cpdef _check(self, Batch batch)
    cpdef _prepare(self, Batch batch)
    cpdef StateSet _of_rows(self, Batch batch)


cdef StateSet untracked(StateSet part)
cdef int prepare(State state, Batch batch) except -1
cdef int add_prepared(State state, Batch batch) except -1
cpdef add_rows(StateSet states, Batch batch)
cpdef add_states(StateSet states, StateSet other)
cpdef subtract_states(StateSet states, StateSet other)


cdef inline int check_merge(StateSet states, StateSet other) except -1:
    """Raise unless `add_states` can add `other`."""
    states.tally.check_room(other.tally.totals)
    for mine, theirs in zip(states.states, other.states):
        (<State>mine).check_merge(theirs)
    return 0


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


cdef class Intake:
    cdef readonly object form
    cdef bint takes_weights, takes_plain_rows, takes_values, logits
    cdef DoubtFinder finder
    cdef int doubts
    cdef tuple checks  # the form's, until each has warned or can no longer do so

    cpdef Batch read(self, y_true, y_pred, sample_weight)
    cpdef warn(self, Batch batch)
    cpdef tuple pair_from(self, y_true, y_pred, values)
    cpdef reword(self, error)


cdef inline bint is_pair(Intake intake, y_true, y_pred, values) noexcept:
    """Whether the call gave a truth and a prediction to an accumulator that takes both."""
    if y_true is ... or y_pred is ... or values is not ...:
        return False
    return intake is None or not intake.takes_values


cdef inline bint has_mask_label(const Row* row) noexcept:
    return row.truth.kind == INTEGER and row.truth.label.code == 255


cdef inline bint read_plain_row(Intake intake, Row* row, truth, prediction, weight) noexcept:
    """Fill `row` and return true for one plain row that needs no error or warning from its form."""
    if not (intake.takes_plain_rows and (intake.takes_weights or weight is None)):
        return False
    if not read_row(row, truth, prediction, weight):
        return False
    if intake.checks and (prediction is True or prediction is False or has_mask_label(row)):
        return False
    return not (intake.doubts and doubts_about(intake.finder, row, intake.doubts))
