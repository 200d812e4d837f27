# Growing arrays of integers, which unlike lists need no object for each.

from cpython cimport array
from libc.stdint cimport int64_t


cdef inline int push(array.array integers, int64_t value) except -1:
    cdef Py_ssize_t size = len(integers)
    array.resize_smart(integers, size + 1)
    integers.data.as_longlongs[size] = value
    return 0
