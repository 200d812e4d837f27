"""Exact sums under names that are known only once there are rows."""

from libc.string cimport memcpy

from streammetrics.errors import MergeError


cdef extern from "streammetrics/batch/scans.h":
    int top_exponent(const double* numbers, Py_ssize_t size)


def sum_of(const double[::1] terms not None, const double[::1] weights):
    """The exact sum of the weighted terms, or None if one of those is not finite."""
    cdef ExactSum total = ExactSum.__new__(ExactSum)
    cdef double[BLOCK] high, low
    cdef Py_ssize_t size, start = 0
    if weights is not None and len(weights) != len(terms):
        raise ValueError("The terms and the weights differ in length.")
    while start < len(terms):
        size = min(len(terms) - start, <Py_ssize_t>BLOCK)
        if weights is None:
            memcpy(high, &terms[start], size * sizeof(double))
        else:
            weigh_exactly(&weights[start], &terms[start], size, high, low)
        if top_exponent(high, size) == 2047:
            return None
        total.add_block(high, size)
        if weights is not None:
            total.add_block(low, size)
        start += size
    return total


cdef class NamedSums(State):
    """`shapes` has each name with the shape of its term, and `sums` has their entries in a row."""

    cdef public tuple shapes
    cdef public list sums
    cdef public double scale  # undoes the doubling of weights, when `Fading` reads the sums

    def __cinit__(self):
        self.shapes, self.sums, self.scale, self.is_computed = (), [], 1, True

    cpdef bint has_rows(self):
        """The names stay when the last row is taken out, but no longer count."""
        return len(self.shapes) > 0 and (self.tally is None or self.tally.totals.rows > 0)

    cdef int check_merge(self, State state) except -1:
        cdef NamedSums other = <NamedSums?>state
        if self.has_rows() and other.has_rows() and self.shapes != other.shapes:
            raise MergeError(
                f"Some rows have terms of the shapes {dict(self.shapes)}, and others "
                f"{dict(other.shapes)}. terms() must give the same names and lengths each time."
            )
        return 0

    cdef int combine(self, State state, int sign) except -1:
        cdef NamedSums other = <NamedSums?>state
        if not NamedSums.has_rows(other):
            return 0
        if not NamedSums.has_rows(self):
            self.sums = self.zeros(len(other.sums))
            self.shapes, self.scale = other.shapes, other.scale
        for mine, theirs in zip(self.sums, other.sums):
            (<ExactSum?>mine).combine(theirs, sign)
        return 0

    cdef list zeros(self, Py_ssize_t count):
        return [ExactSum.__new__(ExactSum) for _ in range(count)]
