"""A sum of floats without rounding: the small superaccumulator of Neal (2015)."""

cimport cython
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from libc.float cimport DBL_MAX
from libc.math cimport NAN, isinf, ldexp
from libc.string cimport memcpy, memset


cdef int64_t DIGIT = 0xFFFFFFFF


cdef int use_limbs(Limbs* total, int low, int high) except -1:
    """Count these limbs among those in use, and allocate them if need be."""
    if total.allocated != NULL:
        low, high = min(low, total.low), max(high, total.high)
    cdef int first = max(low - 1, 0), count = min(high + 2, <int>LIMBS) - first
    cdef int64_t* wider
    if low < total.first or high >= total.first + total.count:
        wider = <int64_t*>PyMem_Calloc(count, sizeof(int64_t))
        if wider == NULL:
            raise MemoryError
        copy_limbs(total, wider, first)
        PyMem_Free(total.allocated)
        total.allocated, total.first, total.count = wider, first, count
    total.low, total.high = low, high
    return 0


cdef inline void copy_limbs(const Limbs* total, int64_t* target, int first) noexcept:
    if total.allocated != NULL:
        memcpy(
            target + (total.low - first),
            limb_at(total, total.low),
            (total.high - total.low + 1) * sizeof(int64_t),
        )


cdef int carry(Limbs* total) except -1:
    """Bring limbs into 0..2**32, but for the highest, which keeps the sign."""
    cdef int limb = total.low
    while limb < LIMBS - 1 and (limb < total.high or abs(limb_at(total, limb)[0]) > DIGIT):
        if limb == total.high:
            use_limbs(total, limb, limb + 1)
        limb_at(total, limb + 1)[0] += limb_at(total, limb)[0] >> 32
        limb_at(total, limb)[0] &= DIGIT
        limb += 1
    total.additions = 1
    while total.high > total.low and limb_at(total, total.high)[0] == 0:
        total.high -= 1
    return 0


cdef double divided(Limbs* total, double divisor) except? -1:
    """Round the total once and divide. Either may lie past float64's range.

    All limbs must be allocated, and they are overwritten.
    """
    cdef int64_t* limbs = total.allocated
    cdef int limb, sign = 1
    carry(total)
    if limbs[total.high] < 0:
        sign = -1
        for limb in range(total.low, total.high + 1):
            limbs[limb] = -limbs[limb]
        carry(total)
    if limbs[total.high] == 0:
        return 0
    if divisor == 0:
        return NAN
    cdef uint64_t first = limbs[total.high]
    cdef uint64_t second = limbs[total.high - 1] if total.high >= 1 else 0
    cdef uint64_t third = limbs[total.high - 2] if total.high >= 2 else 0
    cdef int used = (bits_of(<double><int64_t>first) >> 52) - 1022
    cdef uint64_t leading = (first << 32 | second) << (32 - used) | third >> used
    # One sticky bit stands for all that follows, so that the conversion rounds correctly.
    leading |= third & ((<uint64_t>1 << used) - 1) != 0
    for limb in range(total.low, total.high - 2):
        leading |= limbs[limb] != 0
    cdef double quotient = <double>leading / divisor
    cdef int exponent = 32 * (total.high - 2) + used - 1074
    cdef double size = ldexp(quotient, exponent)
    if isinf(size) and not isinf(ldexp(quotient * (1 - 1e-12), exponent)):
        size = DBL_MAX  # Only rounding took a mean of finite terms past the range.
    return sign * size


@cython.final
@cython.no_gc
cdef class ExactSum:
    def __dealloc__(self):
        PyMem_Free(self.value.allocated)

    cdef int add_block(self, double* terms, Py_ssize_t size) except -1:
        """Add up to BLOCK terms from a buffer of that size, which is overwritten."""
        cdef double[2] sums
        cdef Py_ssize_t i
        cdef bint left
        while size % LANES:
            terms[size] = 0
            size += 1
        for _ in range(2):
            left = peel(terms, size, sums)
            add_term(&self.value, sums[0])
            add_term(&self.value, sums[1])
            if not left:
                return 0
        for i in range(size):
            add_term(&self.value, terms[i])
        return 0

    cpdef combine(self, ExactSum other, int sign):
        cdef int limb
        if other.value.allocated != NULL:
            use_limbs(&self.value, other.value.low, other.value.high)
            for limb in range(other.value.low, other.value.high + 1):
                limb_at(&self.value, limb)[0] += sign * limb_at(&other.value, limb)[0]
            carry(&self.value)

    cdef double quotient(self, double divisor, const double* removed, int count) except? -1:
        """What `over` would give after removing some terms."""
        cdef int64_t[LIMBS] limbs
        cdef Limbs total = self.value
        cdef int i
        memset(limbs, 0, sizeof(limbs))
        copy_limbs(&total, limbs, 0)
        total.allocated, total.first, total.count = limbs, 0, LIMBS
        for i in range(count):
            add_term(&total, -removed[i])
        return divided(&total, divisor)

    def over(self, double divisor):
        """The sum divided by a number. 0/0 is 0, and any other sum over 0 is NaN."""
        return self.quotient(divisor, NULL, 0)

    @property
    def units(self):
        """The sum as a Python integer, in units of 2**-1074."""
        cdef int limb
        units = 0
        if self.value.allocated != NULL:
            for limb in range(self.value.high, self.value.low - 1, -1):
                units = (units << 32) + limb_at(&self.value, limb)[0]
        return units << 32 * self.value.low

    @staticmethod
    def from_units(units):
        cdef ExactSum exact = ExactSum()
        cdef Limbs* total = &exact.value
        cdef int limb, sign = -1 if units < 0 else 1
        magnitude = abs(units)
        if magnitude >> 32 * (LIMBS - 1):
            raise OverflowError("The sum is too large.")
        if magnitude:
            lowest_bit = (magnitude & -magnitude).bit_length() - 1
            use_limbs(total, lowest_bit // 32, (magnitude.bit_length() - 1) // 32)
            for limb in range(total.low, total.high + 1):
                limb_at(total, limb)[0] = sign * (magnitude >> 32 * limb & DIGIT)
            total.additions = 1
        return exact
