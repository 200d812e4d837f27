"""A state that only notes its changes, since Python makes many at once much more quickly."""

from streammetrics.states._state cimport State


cdef class PendingChanges(State):
    """A change is `(sign, piece)`. A piece is never altered, so states may share it.

    A piece may also be the `(parameters, changes)` of another state, as a list.
    """

    cdef public tuple changes
    cdef public Py_ssize_t size  # of all the pieces together

    def __cinit__(self):
        self.changes, self.is_computed = (), True

    def make_room(self):
        """Make the changes, if there are many."""
        raise NotImplementedError

    def replace(self, tuple changes not None, outcome, Py_ssize_t size):
        """Put one piece in the place of all changes, unless another thread has added one."""
        if self.changes is changes:
            self.changes, self.size = ((1, outcome),), size

    cdef int check_merge(self, State other) except -1:
        self.make_room()
        return 0

    cdef int combine(self, State state, int sign) except -1:
        cdef PendingChanges other = <PendingChanges?>state
        if len(other.changes) == 1:
            self.changes += ((sign, other.changes[0][1]),)
        elif other.changes:
            self.changes += ((sign, [other.parameters, other.changes]),)
        self.size += other.size
        return 0
