from cpython.object cimport PyObject
from libc.stdint cimport int64_t, uint8_t, uint32_t


cdef union Word:  # Plain numbers are kept without their objects, which are three times as large.
    int64_t integer
    double real
    PyObject* reference


cdef struct Event:
    int64_t arrival, moment
    Word id, value
    PyObject* context
    uint32_t hash
    uint32_t previous  # the last earlier event with the same bucket: its position plus one, or 0
    uint8_t id_kind, value_kind


cdef class EventLog:
    cdef Event* events
    cdef uint32_t* buckets
    cdef bytearray is_live
    cdef Py_ssize_t size, capacity
    cdef int bucket_bits

    cdef Py_ssize_t find(self, id, uint32_t hash, Py_ssize_t first) except -2
    cdef int append(
        self, id, uint32_t hash, int64_t arrival, value, int64_t moment, context
    ) except -1
    cdef int append_from(self, EventLog other, Py_ssize_t position, int64_t arrival) except -1
    cdef void fetch(self, uint32_t hash, int depth) noexcept
    cdef int truncate(self, Py_ssize_t size) except -1
    cdef object id_at(self, Py_ssize_t position)
    cdef object value_at(self, Py_ssize_t position)
    cdef int reserve(self, Py_ssize_t size) except -1
    cdef int rehash(self, int bits) except -1
    cdef int take_last(self) noexcept
    cdef void link(self, Py_ssize_t position) noexcept


cdef uint32_t hash_of(id) except? 0
