from streammetrics.inputs._batch cimport Batch, Totals
from streammetrics.inputs._row cimport Row
from streammetrics.inputs._weight cimport overflows, plus, signed_by
from streammetrics.states._state cimport State, Tally


cdef class Ledger:
    cdef readonly Tally _tally
    cdef readonly tuple _states
    cdef bint takes_weights

    cpdef _check(self, Batch batch)
    cpdef _add(self, Batch batch)


cdef object unboxed(value)


cdef inline bint admits(Ledger ledger, const Row* row, weight, int sign) except -1:
    """Whether every state can add the row, or with a sign of -1 subtract it."""
    cdef Totals* totals = &ledger._tally.totals
    if weight is not None and not ledger.takes_weights:
        return False
    if overflows(plus(totals.weight, row.fixed_weight)) or totals.rows >> 62:
        return False
    if sign < 0 and not ledger._tally.covers(Totals(1, 0, 0, row.fixed_weight)):
        return False
    for state in ledger._states:
        if (<State>state).fault(row) is not None or sign < 0 and not (<State>state).holds(row):
            return False
    return True


cdef inline int add_row(Ledger ledger, const Row* row, int sign) except -1:
    cdef Totals* totals = &ledger._tally.totals
    totals.rows += sign
    totals.weight = plus(totals.weight, signed_by(row.fixed_weight, sign))
    for state in ledger._states:
        (<State>state).add_row(row, sign)
    return 0
