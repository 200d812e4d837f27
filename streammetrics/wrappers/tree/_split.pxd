from libc.stdint cimport int64_t

from streammetrics.core._plan cimport Part, Plan
from streammetrics.core._state_set cimport StateSet
from streammetrics.inputs._batch cimport Batch
from streammetrics.wrappers.tree._axes cimport Axis, Counters


cdef class GuardedPlan(Plan):
    cdef readonly list expiring, arriving
    cdef public list evicted
    cdef readonly dict group_changes, newest_pane_of
    cdef readonly int64_t newest
    cdef int64_t pane
    cdef StateSet checker, passed_over
    cdef Py_ssize_t most_groups

    cpdef pass_over(self, Batch batch)
    cpdef note_part(self, Part part, int sign)
    cdef int note_group(self, group, int sign) except -1


cdef class Split(Part):
    cdef readonly Axis axis
    cdef readonly dict parts
    cdef Counters totals
    cdef public object dropped  # on a fading axis, the weight that has expired, in units of 2**-64
    cdef list known_parts  # a cache of parts at the integers from `first_known`, or None
    cdef int64_t first_known

    cdef Part part_for(self, place, Plan plan)
    cdef Part part_for_integer(self, int64_t place, Plan plan)
    cdef int cache_range(self, int64_t low, int64_t size) except -1
    cdef int plan_removal(self, place, Plan plan) except -1
    cdef int64_t plan_advance(self, int64_t newest, Plan plan) except? -1
    cdef int plan_dropping(self, units, Plan plan) except -1
    cdef int plan_counts(self, Counters change, Plan plan) except -1
