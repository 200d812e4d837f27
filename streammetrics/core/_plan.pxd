from streammetrics.inputs._batch cimport Batch


cdef class Plan


cdef class Part:
    cdef bint is_damaged

    cpdef Part _blank(self)
    cpdef _plan_rows(self, Batch batch, int sign, Plan plan)
    cpdef _plan_merge(self, Part other, Plan plan)


cdef class Plan:
    cdef Part owner
    cdef list steps

    cdef int add_step(self, function, first, second) except -1
    cpdef commit(self)


cdef int refuse_damaged() except -1
cpdef absorb(Part part, Part other)


cdef inline int require_whole(Part part) except -1:
    return refuse_damaged() if part.is_damaged else 0
