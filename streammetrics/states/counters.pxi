"""A fixed number of weight totals, to a few of which each row adds."""

from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.mem cimport PyMem_Calloc, PyMem_Free

from streammetrics.batch._weight cimport from_units, is_less, plus, signed_by, to_units

import numpy as np

from streammetrics.states.stored import PackedWeights, pack_weights, parse, unpack_units


cdef class Counters(State):
    def __dealloc__(self):
        PyMem_Free(self.counters)

    cdef int allocate(self) except -1:
        if self.counters == NULL:
            self.counters = <Weight*>PyMem_Calloc(self.size, sizeof(Weight))
        if self.counters == NULL:
            raise MemoryError
        return 0

    cdef void fetch(self, int depth) noexcept:
        prefetch(self.counters)

    cdef int shares(self, const Row* row, Share* shares) except -1:
        """Write what the row adds to which counters, each at most once, and return how many."""
        return 0

    cdef bint can_subtract_row(self, const Row* row) except -1:
        cdef Share[MOST_SHARES] shares
        cdef int i
        self.allocate()
        for i in range(self.shares(row, shares)):
            if is_less(self.counters[shares[i].counter], shares[i].weight):
                return False
        return True

    cdef int add_row(self, const Row* row, int sign) except -1:
        cdef Share[MOST_SHARES] shares
        return add_shares(self, shares, self.shares(row, shares), sign)

    def can_subtract(self, Counters other not None):
        cdef Py_ssize_t i
        self.allocate()
        other.allocate()
        for i in range(min(self.size, other.size)):
            if is_less(self.counters[i], other.counters[i]):
                return False
        return True

    cdef int combine(self, State state, int sign) except -1:
        cdef Counters other = <Counters?>state
        cdef Py_ssize_t i
        if other.counters != NULL:
            self.allocate()
            for i in range(min(self.size, other.size)):
                self.counters[i] = plus(self.counters[i], signed_by(other.counters[i], sign))
        return 0

    def totals(self):
        """Each counter, in units of 2**-64."""
        cdef Py_ssize_t i
        self.allocate()
        return [to_units(self.counters[i]) for i in range(self.size)]

    def dump(self):
        self.allocate()
        words = PyBytes_FromStringAndSize(<char*>self.counters, self.size * sizeof(Weight))
        return pack_weights(np.frombuffer(words, np.uint64).reshape(-1, 2))

    def load(self, data):
        cdef list totals = unpack_units(parse(data, PackedWeights), self.size)
        cdef Py_ssize_t i
        self.allocate()
        for i in range(self.size):
            self.counters[i] = from_units(totals[i])
