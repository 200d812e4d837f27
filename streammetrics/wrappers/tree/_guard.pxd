from streammetrics.core._state_set cimport StateSet
from streammetrics.wrappers.tree._axes cimport FadingAxis


cdef class GuardState:
    cdef public StateSet totals, checker
    cdef public dict holders
    cdef public tuple group_kinds
    cdef public Py_ssize_t max_groups
    cdef public FadingAxis fading  # the tree's, if it has one

    cdef bint admits_group(self, group) except -1
    cdef int add_holder(self, group) except -1
