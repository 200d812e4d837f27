from streammetrics.inputs._batch cimport Batch


cdef enum Damage:  # what stopped a change halfway
    WHOLE
    BY_MEMORY
    BY_ERROR


cdef class Plan


cdef class Part:
    cdef Damage damage
    cdef readonly unsigned int _changes  # at a root, to see whether another thread made one

    cpdef Part _blank(self)
    cpdef _plan_rows(self, Batch batch, int sign, Plan plan)
    cpdef _plan_merge(self, Part other, Plan plan)


cdef class Plan:
    cdef Part owner
    cdef list steps

    cdef int add_step(self, function, first, second) except -1
    cpdef commit(self)


cdef int refuse_damaged(Damage damage) except -1
cdef Damage damage_by(error) noexcept
cpdef absorb(Part part, Part other)


cdef inline int require_whole(Part part) except -1:
    return refuse_damaged(part.damage) if part.damage else 0
