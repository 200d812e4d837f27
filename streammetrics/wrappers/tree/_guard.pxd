from streammetrics.core._state_set cimport StateSet


cdef class GuardState:
    cdef public StateSet totals, checker
    cdef public dict holders
    cdef public tuple group_kinds
    cdef public Py_ssize_t max_groups

    cdef bint admits_group(self, group) except -1
    cdef int add_holder(self, group) except -1
