cdef object unboxed(value)
