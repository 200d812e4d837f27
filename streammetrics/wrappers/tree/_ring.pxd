from streammetrics.core._plan cimport Part
from streammetrics.core._state_set cimport StateSet
from streammetrics.inputs._row cimport Row


cdef class Ring(Part):
    cdef public StateSet live  # the states of `rows`
    cdef public object rows  # a deque of (truth, prediction, weight), oldest first
    cdef public Py_ssize_t size
    cdef public bint is_scored  # false after loading, until the Python states are computed

    cdef bint push(self, const Row* row, tuple given, StateSet totals) except -1


cdef inline StateSet states_of(Part leaf):
    """The states of a part that is no split."""
    return <StateSet>leaf if type(leaf) is StateSet else (<Ring?>leaf).live
