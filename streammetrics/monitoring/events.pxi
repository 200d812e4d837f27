"""Events in order of arrival, which can be found by id.

An event never changes once it is appended; only its flag in `is_live` does. So a copy of the flags
is a snapshot, and the latest appends can be taken back.
"""

cimport cython
from cpython.bytearray cimport PyByteArray_AS_STRING, PyByteArray_Resize
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.mem cimport PyMem_Calloc, PyMem_Free, PyMem_Realloc
from cpython.object cimport PyObject
from cpython.ref cimport Py_XDECREF, Py_XINCREF
from libc.stdint cimport int64_t, uint32_t, uint64_t, uint8_t

from streammetrics.states._state cimport prefetch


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


cdef enum:
    INTEGER
    REAL
    REFERENCE


cdef inline uint8_t pack(item, Word* word) noexcept:
    """Fill the word, without owning a reference, and return its kind."""
    cdef int overflows = 0
    if type(item) is float:
        word.real = <double>item
        return REAL
    if type(item) is int:
        word.integer = PyLong_AsLongLongAndOverflow(item, &overflows)
        if not overflows:
            return INTEGER
    word.reference = <PyObject*>item
    return REFERENCE


cdef inline object unpack(Word word, uint8_t kind):
    if kind == REFERENCE:
        return <object>word.reference
    if kind == REAL:
        return word.real
    return word.integer


cdef inline void hold(const Event* event) noexcept:
    Py_XINCREF(event.id.reference if event.id_kind == REFERENCE else NULL)
    Py_XINCREF(event.value.reference if event.value_kind == REFERENCE else NULL)
    Py_XINCREF(event.context)


cdef inline void release(const Event* event) noexcept:
    Py_XDECREF(event.id.reference if event.id_kind == REFERENCE else NULL)
    Py_XDECREF(event.value.reference if event.value_kind == REFERENCE else NULL)
    Py_XDECREF(event.context)


cdef uint32_t hash_of(id) except? 0:
    cdef uint64_t code = hash(id)
    return (code ^ code >> 32) * 0x9E3779B97F4A7C15ULL >> 32


@cython.final
@cython.no_gc  # It holds only plain data, which forms no cycles.
cdef class EventLog:
    cdef Event* events
    cdef uint32_t* buckets
    cdef bytearray is_live
    cdef Py_ssize_t size, capacity
    cdef int bucket_bits

    def __cinit__(self):
        self.is_live = bytearray()
        self.reserve(16)

    def __dealloc__(self):
        for position in range(self.size):
            release(&self.events[position])
        PyMem_Free(self.events)
        PyMem_Free(self.buckets)

    cdef Py_ssize_t find(self, id, uint32_t hash, Py_ssize_t first) except -2:
        """The position of the live event with this id, or -1. None is live before `first`."""
        cdef Py_ssize_t position = <Py_ssize_t>self.buckets[hash >> (32 - self.bucket_bits)] - 1
        while position >= first:
            if self.events[position].hash == hash and PyByteArray_AS_STRING(self.is_live)[position]:
                if self.id_at(position) == id:
                    return position
            position = <Py_ssize_t>self.events[position].previous - 1
        return -1

    cdef void fetch(self, uint32_t hash, int depth) noexcept:
        """Start to load an id's bucket into the cache, or at depth 2 the last event in it."""
        cdef uint32_t* bucket = &self.buckets[hash >> (32 - self.bucket_bits)]
        if depth == 1:
            prefetch(bucket)
        elif bucket[0]:
            prefetch(&self.events[bucket[0] - 1])

    cdef int append(
        self, id, uint32_t hash, int64_t arrival, value, int64_t moment, context
    ) except -1:
        self.reserve(self.size + 1)
        cdef Event* event = &self.events[self.size]
        event.arrival, event.moment, event.hash = arrival, moment, hash
        event.id_kind, event.value_kind = pack(id, &event.id), pack(value, &event.value)
        event.context = <PyObject*>context
        return self.take_last()

    cdef int append_from(self, EventLog other, Py_ssize_t position, int64_t arrival) except -1:
        self.reserve(self.size + 1)
        self.events[self.size] = other.events[position]
        self.events[self.size].arrival = arrival
        return self.take_last()

    cdef int take_last(self) noexcept:
        """Count the event that has been written just past the end."""
        hold(&self.events[self.size])
        self.link(self.size)
        PyByteArray_AS_STRING(self.is_live)[self.size] = True
        self.size += 1
        return 0

    cdef int truncate(self, Py_ssize_t size) except -1:
        cdef Event* event
        while self.size > size:
            self.size -= 1
            event = &self.events[self.size]
            self.buckets[event.hash >> (32 - self.bucket_bits)] = event.previous
            release(event)
        return 0

    cdef object id_at(self, Py_ssize_t position):
        return unpack(self.events[position].id, self.events[position].id_kind)

    cdef object value_at(self, Py_ssize_t position):
        return unpack(self.events[position].value, self.events[position].value_kind)

    cdef int reserve(self, Py_ssize_t size) except -1:
        if size <= self.capacity:
            return 0
        size += size // 4
        if size >> 32:
            raise MemoryError
        cdef Event* events = <Event*>PyMem_Realloc(self.events, size * sizeof(Event))
        if events == NULL:
            raise MemoryError
        self.events = events
        PyByteArray_Resize(self.is_live, size)
        cdef int bits = self.bucket_bits
        while <Py_ssize_t>1 << bits < size:
            bits += 1
        if bits > self.bucket_bits:
            self.rehash(bits)
        self.capacity = size
        return 0

    cdef int rehash(self, int bits) except -1:
        cdef uint32_t* buckets = <uint32_t*>PyMem_Calloc(<size_t>1 << bits, sizeof(uint32_t))
        if buckets == NULL:
            raise MemoryError
        PyMem_Free(self.buckets)
        self.buckets, self.bucket_bits = buckets, bits
        for position in range(self.size):
            self.link(position)
        return 0

    cdef void link(self, Py_ssize_t position) noexcept:
        cdef uint32_t* bucket = &self.buckets[self.events[position].hash >> (32 - self.bucket_bits)]
        self.events[position].previous, bucket[0] = bucket[0], position + 1

    def live(self, const uint8_t[::1] flags not None, Py_ssize_t start, Py_ssize_t stop):
        """Each event in a range that has its flag: id, arrival, value, moment and context."""
        cdef Event event
        cdef list rows = []
        for position in range(max(start, 0), min(stop, flags.shape[0], self.size)):
            if flags[position]:
                event = self.events[position]
                id, value = unpack(event.id, event.id_kind), unpack(event.value, event.value_kind)
                rows.append((id, event.arrival, value, event.moment, <object>event.context))
        return rows
