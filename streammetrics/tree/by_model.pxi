"""A state that holds the same states for each of several models, which all see the same rows."""

from libc.stdint cimport uint64_t

from streammetrics.batch._batch cimport Batch
from streammetrics.core._core cimport add_prepared, prepare
from streammetrics.states._state cimport State

from streammetrics.errors import InputError
from streammetrics.forms.models import of_model


cdef inline Batch rows_of(Batch batch, Py_ssize_t model):
    return batch if model == 0 else <Batch?>batch.others[model - 1]


cdef class ByModel(State):
    cdef tuple models, by_model

    def __init__(self, tuple models not None, tuple recipes not None):
        self.parameters, self.models = (models, recipes), models
        self.by_model = tuple([
            tuple([<State?>cls(*parameters) for cls, parameters in recipes]) for _ in models
        ])

    cpdef tuple states_of(self, Py_ssize_t model):
        """One model's states. They use this state's tally, which is set after it is made."""
        cdef tuple states = self.by_model[model]
        for state in states:
            (<State>state).tally = self.tally
        return states

    def all_states(self):
        return sum([self.states_of(model) for model in range(len(self.models))], ())

    cdef int check(self, Batch batch) except -1:
        for model in range(len(self.models)):
            try:
                for state in self.states_of(model):
                    (<State>state).check(rows_of(batch, model))
            except InputError as error:
                raise of_model(self.models[model], error) from None
        return 0

    cdef int check_room(self, Batch batch) except -1:
        for model in range(len(self.models)):
            try:
                for state in self.states_of(model):
                    prepare(<State>state, rows_of(batch, model))
            except InputError as error:
                raise of_model(self.models[model], error) from None
        return 0

    cdef bint may_lack_room(self, uint64_t rows) noexcept:
        for state in <tuple>self.by_model[0]:
            if (<State>state).is_computed or (<State>state).may_lack_room(rows):
                return True
        return False

    cdef int add(self, Batch batch) except -1:
        for model in range(len(self.models)):
            for state in self.states_of(model):
                add_prepared(<State>state, rows_of(batch, model))
        return 0

    cdef int check_merge(self, State other) except -1:
        for model in range(len(self.models)):
            for mine, theirs in zip(self.states_of(model), (<ByModel?>other).states_of(model)):
                (<State>mine).check_merge(theirs)
        return 0

    cdef int combine(self, State other, int sign) except -1:
        for model in range(len(self.models)):
            for mine, theirs in zip(self.states_of(model), (<ByModel?>other).states_of(model)):
                (<State>mine).combine(theirs, sign)
        return 0
