# Weights in 64.64 fixed point, where addition is associative and subtraction exact.

from libc.stdint cimport int64_t, uint64_t


cdef struct Weight:
    uint64_t whole
    uint64_t fraction


cdef inline bint is_usable_weight(double weight) noexcept:
    return 1e-10 <= weight < 2.0 ** 63


cdef inline double rounded_weight(double weight) noexcept:
    # Larger doubles are multiples of 2**-64 already.
    return weight if weight >= 2.0 ** -12 else (weight + 2.0 ** -12) - 2.0 ** -12


cdef inline Weight to_weight(double number) noexcept:
    cdef int64_t whole = <int64_t>number
    # In halves, since converting to an unsigned integer takes a branch that cannot be predicted.
    cdef double fraction = (number - whole) * 2.0 ** 32
    cdef int64_t upper = <int64_t>fraction
    return Weight(whole, <uint64_t>upper << 32 | <int64_t>((fraction - upper) * 2.0 ** 32))


cdef inline Weight as_weight(double weight) noexcept:
    """A row's weight, rounded to the nearest multiple of 2**-64."""
    if weight < 2.0 ** -11:
        return to_weight(rounded_weight(weight))
    # The fraction is a multiple of 2**-63, so one signed conversion gives all of it.
    cdef int64_t whole = <int64_t>weight
    return Weight(whole, <uint64_t><int64_t>((weight - whole) * 2.0 ** 63) << 1)


cdef inline double to_double(Weight weight) noexcept:
    if weight.fraction == 0:
        return weight.whole
    return <double>weight.whole + <double>weight.fraction / 2.0 ** 64


cdef inline object to_units(Weight weight):
    """The weight as a Python integer, in units of 2**-64."""
    return (<object>weight.whole << 64) | <object>weight.fraction


cdef inline Weight from_units(units) except *:
    return Weight(units >> 64, units & 0xFFFFFFFFFFFFFFFF)


cdef inline Weight plus(Weight left, Weight right) noexcept:
    cdef uint64_t fraction = left.fraction + right.fraction
    return Weight(left.whole + right.whole + (fraction < left.fraction), fraction)


cdef inline Weight minus(Weight left, Weight right) noexcept:
    cdef bint borrow = left.fraction < right.fraction
    return Weight(left.whole - right.whole - borrow, left.fraction - right.fraction)


cdef inline Weight signed_by(Weight weight, int sign) noexcept:
    """The weight, or what wraps around to subtract it when added."""
    return weight if sign > 0 else minus(Weight(0, 0), weight)


cdef inline bint is_zero(Weight weight) noexcept:
    return (weight.whole | weight.fraction) == 0


cdef inline bint is_less(Weight left, Weight right) noexcept:
    if left.whole != right.whole:
        return left.whole < right.whole
    return left.fraction < right.fraction


cdef inline bint overflows(Weight total) noexcept:
    # Totals stay below 2**63, so that the sum of two never wraps around.
    return total.whole >> 63
