from libc.stdint cimport int64_t, uint64_t

from streammetrics.batch._row cimport Row
from streammetrics.states._state cimport State


cdef extern from "streammetrics/states/sums/blocks.h":
    enum:
        BLOCK
        LANES

    void multiply_exactly(
        const double* left, const double* right, Py_ssize_t size, double* high, double* low
    )
    void weigh_exactly(
        const double* weights, const double* terms, Py_ssize_t size, double* high, double* low
    )
    bint peel(double* terms, Py_ssize_t size, double* sums)


cdef enum:
    LIMBS = 70  # float64's 2098 bits, and room to add 2**63 of its largest


cdef struct Limbs:
    # The value is the sum of limb i * 2**(32 * i - 1074). Limbs outside low..high are zero.
    int64_t* allocated  # limbs `first` to `first + count - 1`; terms of like size need only a few
    int first, count
    int low, high
    int additions  # since the last carry


cdef class ExactSum:
    cdef Limbs value

    cdef int add_block(self, double* terms, Py_ssize_t size) except -1
    cdef double quotient(self, double divisor, const double* removed, int count) except? -1
    cpdef combine(self, ExactSum other, int sign)


cdef int use_limbs(Limbs* total, int low, int high) except -1
cdef int carry(Limbs* total) except -1


cdef extern from "streammetrics/batch/wide.h":
    int64_t bits_of(double number)


cdef enum:
    CARRY_EVERY = 1 << 29  # A limb holds 2**31 additions between carries.


cdef inline int64_t* limb_at(const Limbs* total, int limb) noexcept:
    return total.allocated + (limb - total.first)


cdef inline int add_term(Limbs* total, double term) except -1:
    if term == 0:
        return 0
    cdef int64_t bits = bits_of(term), sign = bits >> 63
    cdef int exponent = bits >> 52 & 2047, position = max(exponent - 1, 0)
    cdef uint64_t mantissa = bits & ((<int64_t>1 << 52) - 1) | <int64_t>(exponent != 0) << 52
    cdef int limb = position >> 5, shift = position & 31
    cdef uint64_t upper = mantissa >> (32 - shift)
    if limb < total.low or limb + 2 > total.high:
        use_limbs(total, limb, limb + 2)
    cdef int64_t* limbs = limb_at(total, limb)
    limbs[0] += (<int64_t>(mantissa << shift & 0xFFFFFFFFU) ^ sign) - sign
    limbs[1] += (<int64_t>(upper & 0xFFFFFFFFU) ^ sign) - sign
    limbs[2] += (<int64_t>(upper >> 32) ^ sign) - sign
    total.additions += 1
    return carry(total) if total.additions >= CARRY_EVERY else 0


cdef enum:
    MOST_PARTS = 4
    FEWEST_FOR_BLOCKS = 12  # Fewer rows are quicker one by one.


cdef class TermSum(State):
    cdef ExactSum exact
    cdef public double floor, ceiling

    cdef int parts(self, const Row* row, double* parts) except -1
    cpdef bint is_possible(self, double mean) noexcept
