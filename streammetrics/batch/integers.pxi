"""Codes for integers that lie far apart, such as random ids."""

cimport cython
from libc.stdint cimport int64_t, uint64_t

import numpy as np


cdef extern from "streammetrics/batch/wide.h":
    void prefetch(const void* address)


cdef enum:
    CACHED_BITS = 15  # A table of up to 2**15 slots stays in the cache.
    ROWS_AHEAD = 16  # for which the slot is fetched early


cdef inline size_t home_of_integer(int bits, uint64_t integer) noexcept:
    return ((integer ^ integer >> 32) * 0x9E3779B97F4A7C15ULL) >> (64 - bits)


cdef inline IntegerSlot* slot_of_integer(IntegerSlot* slots, int bits, int64_t integer) noexcept:
    cdef size_t slot = home_of_integer(bits, integer)
    while slots[slot].code and slots[slot].integer != integer:
        slot = (slot + 1) & ((<size_t>1 << bits) - 1)
    return &slots[slot]


@cython.final
cdef class IntegerCodes:
    """Numbers integers from 0 as they first come. A code never changes. It is for one thread."""

    def __cinit__(self):
        self.slot_bits = 9
        self.grow()

    @property
    def integers(self):
        """By code."""
        return self.by_code.base[:self.size]

    @cython.boundscheck(False)
    @cython.wraparound(False)
    def codes_of(self, const int64_t[::1] integers not None):
        codes = scratch(integers.shape[0])
        cdef int64_t[::1] written = codes
        cdef IntegerSlot* slots = self.slots  # which the compiler can keep in a register
        cdef IntegerSlot* slot
        cdef Py_ssize_t row
        cdef int bits = self.slot_bits
        for row in range(integers.shape[0]):
            if bits > CACHED_BITS and row + ROWS_AHEAD < integers.shape[0]:
                prefetch(slots + home_of_integer(bits, integers[row + ROWS_AHEAD]))
            slot = slot_of_integer(slots, bits, integers[row])
            if slot.code:
                written[row] = slot.code - 1
                continue
            written[row], self.by_code[self.size] = self.size, integers[row]
            slot[0] = IntegerSlot(self.by_code[self.size], self.size + 1)
            self.size += 1
            if self.size == self.by_code.shape[0]:
                self.grow()
                slots, bits = self.slots, self.slot_bits
        return codes

    cdef int grow(self) except -1:
        """A small table is kept emptier, since a collision costs as much as a cache miss."""
        cdef int bits = self.slot_bits + 1
        cdef Py_ssize_t code, count = <Py_ssize_t>1 << bits
        cdef int64_t[::1] memory = np.zeros(2 * count, np.int64)
        cdef int64_t[::1] by_code = np.empty(count // (8 if bits <= CACHED_BITS else 2), np.int64)
        cdef IntegerSlot* slots = <IntegerSlot*>&memory[0]
        for code in range(self.size):
            by_code[code] = self.by_code[code]
            slot_of_integer(slots, bits, by_code[code])[0] = IntegerSlot(by_code[code], code + 1)
        self.memory, self.slots, self.slot_bits, self.by_code = memory.base, slots, bits, by_code
        return 0
