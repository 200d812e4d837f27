"""Adds one plain row to a rolling window, and takes the oldest out."""

from streammetrics.batch._row cimport Row, read_row
from streammetrics.core._core cimport Part, StateSet, add_row, admits


cdef inline StateSet states_of(Part leaf):
    """The states of a part that is no split."""
    return <StateSet>leaf if type(leaf) is StateSet else (<Ring?>leaf).live


cdef class Ring(Part):
    cdef public StateSet live  # the states of `rows`
    cdef public object rows  # a deque of (truth, prediction, weight), oldest first
    cdef public Py_ssize_t size
    cdef public bint is_scored  # false after loading, until the Python states are computed

    cdef bint push(self, const Row* row, tuple given, StateSet totals) except -1:
        """Add a plain row, or return false and change nothing. The oldest leaves `totals` too."""
        cdef Row evicted
        cdef StateSet live = self.live
        cdef tuple oldest = None
        if not self.is_scored or not admits(live, row, 1):
            return False
        if type(given[1]) is dict:
            given = given[0], (<dict>given[1]).copy(), given[2]
        if len(self.rows) >= self.size:
            oldest = self.rows[0]
            if not read_row(&evicted, oldest[0], oldest[1], oldest[2]):
                return False
            self.rows.popleft()
        self.rows.append(given)
        add_row(live, row, 1)
        if oldest is not None:
            add_row(live, &evicted, -1)
            add_row(totals, &evicted, -1)
        return True

    def drop_oldest(self, Py_ssize_t count):
        for _ in range(count):
            self.rows.popleft()

    def replace(self, StateSet live not None, rows):
        self.live, self.rows, self.is_scored = live, rows, True
