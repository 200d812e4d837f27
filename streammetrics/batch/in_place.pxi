"""Class scores that stay in the caller's array, and are widened to float64 a row at a time."""

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from libc.string cimport memcpy

import numpy as np


cdef extern from "streammetrics/batch/widening.h":
    enum:
        HAS_FINITE
        HAS_MINUS_INFINITY
        HAS_INFINITY
        HAS_NAN

    void widen(const char* row, int type, Py_ssize_t stride, Py_ssize_t width, double* out)
    bint is_ordinary(const char* row, int type, Py_ssize_t stride, Py_ssize_t width)
    int classify(double* scores, Py_ssize_t width)


FINITE, MINUS_INFINITE, INFINITE, NAN = HAS_FINITE, HAS_MINUS_INFINITY, HAS_INFINITY, HAS_NAN

# In the order of `widening.h`. NumPy has no bfloat16, so it comes as int16.
cdef list TYPES = list(map(np.dtype, [np.float64, np.float32, np.float16, np.int16]))


@cython.final
cdef class ScoresInPlace:
    """The classes lie along the last axis of `array`, and all other axes are flattened into rows.

    `rows` chooses some of those. `kinds` has, for each row, a bit for each kind of value in it.
    """

    def __cinit__(self, array, rows=None):
        cdef Py_ssize_t i
        self.owner, self.type = array, TYPES.index(array.dtype)
        self.memory = <const char*><size_t>array.__array_interface__["data"][0]
        self.width, self.stride = array.shape[array.ndim - 1], array.strides[array.ndim - 1]
        offsets = np.zeros((), np.int64)
        for length, stride in zip(array.shape[:-1], array.strides[:-1]):
            offsets = np.add.outer(offsets, np.arange(length, dtype=np.int64) * stride)
        self.offsets = offsets.ravel() if rows is None else offsets.ravel()[rows]
        self.widened = <double*>PyMem_Malloc((self.width + 1) * sizeof(double))
        if self.widened == NULL:
            raise MemoryError
        cdef const int64_t[::1] starts = self.offsets
        cdef bytearray kinds = bytearray(starts.shape[0])
        cdef int found, all_found = 0
        for i in range(starts.shape[0]):
            if is_ordinary(self.memory + starts[i], self.type, self.stride, self.width):
                found = HAS_FINITE
            else:
                self.row_at(starts[i])
                found = classify(self.widened, self.width)
            (<char*>kinds)[i], all_found = found, all_found | found
        self.kinds = np.frombuffer(kinds, np.uint8)
        self.has_minus_infinity = all_found & HAS_MINUS_INFINITY
        self.fits_float32 = array.itemsize <= 4 and not self.has_minus_infinity

    def __dealloc__(self):
        PyMem_Free(self.widened)

    def __len__(self):
        return len(self.offsets)

    @property
    def shape(self):
        return len(self.offsets), self.width

    cdef const double* row_at(self, int64_t offset) noexcept:
        """Valid until the next call."""
        widen(self.memory + offset, self.type, self.stride, self.width, self.widened)
        if self.has_minus_infinity:
            classify(self.widened, self.width)
        return self.widened

    def copy_rows(self, offsets):
        """A float64 matrix of the rows at some of this one's own `offsets`."""
        cdef double[:, ::1] rows = np.empty((len(offsets), self.width))
        cdef Py_ssize_t i
        for i, offset in enumerate(offsets.tolist() if self.width else ()):
            memcpy(&rows[i, 0], self.row_at(offset), self.width * sizeof(double))
        return rows.base
