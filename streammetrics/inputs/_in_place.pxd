from libc.stdint cimport int64_t


cdef class ScoresInPlace:
    cdef object owner
    cdef const char* memory
    cdef int type
    cdef Py_ssize_t stride
    cdef readonly Py_ssize_t width
    cdef readonly object offsets, kinds
    cdef bint has_minus_infinity, fits_float32
    cdef double* widened

    cdef const double* row_at(self, int64_t offset) noexcept
