"""A state that holds a set of states for each model or output. Its changes run no Python code."""

from libc.stdint cimport uint64_t

from streammetrics.batch._batch cimport Batch
from streammetrics.core._core cimport (
    StateSet,
    add_prepared,
    add_rows,
    check_merge,
    prepare,
    untracked,
)
from streammetrics.states._state cimport State, Tally

from streammetrics.core._core import state_set
from streammetrics.errors import InputError
from streammetrics.forms.models import of_model


cdef class Nested(State):
    """Its first parameter has the class and the parameters of each state in a set."""

    cdef readonly dict parts
    cdef dict spare  # blanks for the parts that a planned merge brings

    def __cinit__(self):
        self.parts = {}

    cpdef StateSet blank(self):
        states = tuple([cls(*parameters) for cls, parameters in self.parameters[0]])
        return untracked(state_set(states))

    def reversible(self):
        return self.holding(self.blank()._reversible()._states)

    def for_guard(self):
        return self.holding(states_for_guard(self.blank().states))

    def holding(self, states):
        """An empty one with states like these in each set."""
        recipes = tuple([(type(state), state.parameters) for state in states])
        return type(self)(recipes, *self.parameters[1:])

    def can_subtract(self, Nested other not None):
        return all([
            name in self.parts and self.parts[name]._can_subtract(theirs)
            for name, theirs in other.parts.items()
        ])

    cdef int check_merge(self, State other) except -1:
        cdef StateSet mine, theirs
        for name, theirs in (<Nested?>other).parts.items():
            if (mine := self.parts.get(name)) is None:
                self.spare = self.spare or {}
                self.spare[name] = self.spare.get(name) or self.blank()
            else:
                check_merge(mine, theirs)
        return 0

    cdef int combine(self, State other, int sign) except -1:
        cdef StateSet mine, theirs
        for name, theirs in list((<Nested?>other).parts.items()):
            mine = self.parts.get(name) or (self.spare or {}).pop(name, None) or self.blank()
            for own, given in zip(mine.states, theirs.states):
                (<State>own).combine(given, sign)
            if mine.tally is self.tally:  # A model shares it, and its owner adds to it.
                continue
            mine.tally.add(theirs.tally.totals, sign)
            self.parts[name] = mine
            totals = mine.tally.totals
            if not totals.rows | totals.weightless | totals.skipped:
                del self.parts[name]
        return 0


cdef class ByModel(Nested):
    """All models see the same rows, so their states share this one's tally."""

    def __init__(self, tuple recipes not None, tuple models not None):
        self.parameters = recipes, models
        for model in models:
            self.parts[model] = self.blank()

    cdef int count_by(self, Tally tally) except -1:
        cdef StateSet part
        self.tally = tally
        for part in self.parts.values():
            part.tally = tally
            for state in part.states:
                (<State>state).count_by(tally)
        return 0

    cdef int check(self, Batch batch) except -1:
        return self.check_each(batch, False)

    cdef int check_room(self, Batch batch) except -1:
        return self.check_each(batch, True)

    cdef int check_each(self, Batch batch, bint prepares) except -1:
        cdef Py_ssize_t index
        for index, (model, part) in enumerate(self.parts.items()):
            try:
                for state in (<StateSet>part).states:
                    if prepares:
                        prepare(<State>state, rows_of(batch, index))
                    else:
                        (<State>state).check(rows_of(batch, index))
            except InputError as error:
                raise of_model(model, error) from None
        return 0

    cdef bint may_lack_room(self, uint64_t rows) noexcept:
        for state in (<StateSet>next(iter(self.parts.values()))).states:  # All models' are alike.
            if (<State>state).is_computed or (<State>state).may_lack_room(rows):
                return True
        return False

    cdef int add(self, Batch batch) except -1:
        cdef Py_ssize_t index = 0
        for part in self.parts.values():
            for state in (<StateSet>part).states:
                add_prepared(<State>state, rows_of(batch, index))
            index += 1
        return 0


cdef inline Batch rows_of(Batch batch, Py_ssize_t model):
    return batch if model == 0 else <Batch?>batch.others[model - 1]


cdef class PreparedCells(State):
    """Each output with the states that are to take its cells, and those cells."""

    cdef readonly list steps

    def __init__(self, list steps not None):
        self.steps = steps


cdef class ByOutput(Nested):
    """An output has only the rows that have a cell for it, and so a tally of its own."""

    def __cinit__(self):
        self.is_computed = True

    def check_names(self, names):
        """Raise unless these outputs can be added."""
        raise NotImplementedError

    cdef int check_merge(self, State other) except -1:
        if isinstance(other, PreparedCells):
            return 0
        self.check_names((<Nested?>other).parts)
        return Nested.check_merge(self, other)

    cdef int combine(self, State other, int sign) except -1:
        if not isinstance(other, PreparedCells):
            return Nested.combine(self, other, sign)
        for output, states, cells in (<PreparedCells>other).steps:
            add_rows(states, cells)
            self.parts[output] = states
        return 0
