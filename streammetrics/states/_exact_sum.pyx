"""A sum of floats without rounding: the small superaccumulator of Neal (2015)."""

cimport cython
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from libc.float cimport DBL_MAX
from libc.math cimport NAN, isinf, ldexp

cdef int64_t DIGIT = 0xFFFFFFFF


cdef void carry(Limbs* total) noexcept:
    """Bring limbs into 0..2**32, but for the highest, which keeps the sign."""
    cdef int limb = total.low
    while limb < LIMBS - 1 and (limb < total.high or not -DIGIT <= total.limbs[limb] <= DIGIT):
        total.limbs[limb + 1] += total.limbs[limb] >> 32
        total.limbs[limb] &= DIGIT
        limb += 1
    total.high, total.additions = max(total.high, limb), 1
    while total.high > total.low and total.limbs[total.high] == 0:
        total.high -= 1


cdef double divided(Limbs* total, double divisor) noexcept:
    """Round the total once and divide. Either may lie past float64's range; `total` is spent."""
    cdef int limb, sign = 1
    carry(total)
    if total.limbs[total.high] < 0:
        sign = -1
        for limb in range(total.low, total.high + 1):
            total.limbs[limb] = -total.limbs[limb]
        carry(total)
    if total.limbs[total.high] == 0:
        return 0
    if divisor == 0:
        return NAN
    cdef uint64_t first = total.limbs[total.high]
    cdef uint64_t second = total.limbs[total.high - 1] if total.high >= 1 else 0
    cdef uint64_t third = total.limbs[total.high - 2] if total.high >= 2 else 0
    cdef int used = (bits_of(<double><int64_t>first) >> 52) - 1022
    cdef uint64_t leading = (first << 32 | second) << (32 - used) | third >> used
    # One sticky bit stands for all that follows, so that the conversion rounds correctly.
    leading |= third & ((<uint64_t>1 << used) - 1) != 0
    for limb in range(total.low, total.high - 2):
        leading |= total.limbs[limb] != 0
    cdef double quotient = <double>leading / divisor
    cdef int exponent = 32 * (total.high - 2) + used - 1074
    cdef double size = ldexp(quotient, exponent)
    if isinf(size) and not isinf(ldexp(quotient * (1 - 1e-12), exponent)):
        size = DBL_MAX  # Only rounding took a mean of finite terms past the range.
    return sign * size


@cython.final
cdef class ExactSum:
    def __dealloc__(self):
        PyMem_Free(self.value)

    cdef Limbs* limbs(self) except NULL:
        """Allocated on first use, which keeps an empty accumulator small."""
        if self.value == NULL:
            self.value = <Limbs*>PyMem_Calloc(1, sizeof(Limbs))
            if self.value == NULL:
                raise MemoryError
            self.value.low = LIMBS - 1
        return self.value

    cpdef int add(self, double term) except -1:
        add_term(self.limbs(), term)
        return 0

    cdef int add_block(self, double* terms, Py_ssize_t size) except -1:
        """Add up to BLOCK terms from a buffer of that size, which is overwritten."""
        cdef Limbs* total = self.limbs()
        cdef double[2] sums
        cdef Py_ssize_t i
        cdef bint left
        while size % LANES:
            terms[size] = 0
            size += 1
        for _ in range(2):
            left = peel(terms, size, sums)
            add_term(total, sums[0])
            add_term(total, sums[1])
            if not left:
                return 0
        for i in range(size):
            add_term(total, terms[i])
        return 0

    def combine(self, ExactSum other not None, int sign):
        if other.value == NULL:
            return
        cdef Limbs* total = self.limbs()
        cdef int limb
        for limb in range(other.value.low, other.value.high + 1):
            total.limbs[limb] += sign * other.value.limbs[limb]
        total.low, total.high = min(total.low, other.value.low), max(total.high, other.value.high)
        carry(total)

    cdef double quotient(self, double divisor, const double* removed, int count) except? -1:
        """What `over` would give after removing some terms."""
        cdef Limbs total = self.limbs()[0]
        cdef int i
        for i in range(count):
            add_term(&total, -removed[i])
        return divided(&total, divisor)

    def over(self, double divisor):
        """The sum divided by a number. 0/0 is 0, and any other sum over 0 is NaN."""
        return self.quotient(divisor, NULL, 0)

    @property
    def units(self):
        """The sum as a Python integer, in units of 2**-1074."""
        cdef Limbs* total = self.limbs()
        cdef int limb
        units = 0
        for limb in range(total.high, total.low - 1, -1):
            units = (units << 32) + total.limbs[limb]
        return units << 32 * total.low

    @staticmethod
    def from_units(units):
        cdef ExactSum exact = ExactSum()
        cdef Limbs* total = exact.limbs()
        cdef int limb, sign = -1 if units < 0 else 1
        magnitude = abs(units)
        if magnitude >> 32 * (LIMBS - 1):
            raise OverflowError("The sum is too large.")
        if magnitude:
            total.low = ((magnitude & -magnitude).bit_length() - 1) // 32
            total.high = (magnitude.bit_length() - 1) // 32
        for limb in range(total.low, total.high + 1):
            total.limbs[limb] = sign * (magnitude >> 32 * limb & DIGIT)
        total.additions = 1
        return exact
