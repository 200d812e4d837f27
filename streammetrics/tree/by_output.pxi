"""A state that holds a set of states for each output. Its changes run no Python code."""

from streammetrics.core._core cimport StateSet, add_rows, add_states, subtract_states
from streammetrics.states._state cimport State


cdef class PreparedCells(State):
    """Each output with the states that are to take its cells, and those cells."""

    cdef readonly list steps

    def __init__(self, list steps not None):
        self.steps = steps


cdef class ByOutput(State):
    cdef readonly dict by_output
    cdef readonly dict spare  # blanks for the outputs that a planned merge brings

    def __cinit__(self):
        self.by_output, self.spare, self.is_computed = {}, {}, True

    def blank(self):
        """The empty states of one output."""
        raise NotImplementedError

    def prepare_merge(self, other):
        """Raise unless `other` can be added, and fill `spare`."""
        raise NotImplementedError

    cdef int check_merge(self, State other) except -1:
        if not isinstance(other, PreparedCells):
            self.prepare_merge(other)
        return 0

    cdef int combine(self, State other, int sign) except -1:
        cdef StateSet mine
        if isinstance(other, PreparedCells):
            for output, mine, cells in (<PreparedCells>other).steps:
                add_rows(mine, cells)
                self.by_output[output] = mine
            return 0
        for output, theirs in list((<ByOutput?>other).by_output.items()):
            mine = self.by_output.get(output) or self.spare.pop(output, None) or self.blank()
            if sign > 0:
                add_states(mine, theirs)
            else:
                subtract_states(mine, theirs)
            self.by_output[output] = mine
            totals = mine.tally.totals
            if not totals.rows | totals.weightless | totals.skipped:
                del self.by_output[output]
        return 0
