"""The exact sum of one weighted term for each row."""

from libc.float cimport DBL_MAX
from libc.math cimport NAN, isfinite

from streammetrics.batch._batch cimport Batch, load
from streammetrics.batch._weight cimport minus, to_double
from streammetrics.states._state cimport prefetch


cdef class TermSum(State):
    """`floor` and `ceiling` bound the terms, and so tell rows that were never added."""

    def __cinit__(self):
        self.exact = ExactSum.__new__(ExactSum)
        self.floor, self.ceiling = -DBL_MAX, DBL_MAX

    @property
    def total(self):
        return self.exact

    cdef int parts(self, const Row* row, double* parts) except -1:
        """Write floats that add up to the row's weighted term, and return how many.

        Unless a subclass knows better, the prediction is the term.
        """
        parts[0] = row.weight * row.prediction.number
        return 1

    cpdef bint is_possible(self, double mean) noexcept:
        # Weighting rounds, so a mean may pass its terms' bounds by a hair.
        return isfinite(mean) and self.floor <= mean <= self.ceiling * (1 + 1e-12)

    cdef bint can_subtract_row(self, const Row* row) except -1:
        cdef double[MOST_PARTS] parts
        cdef int count = self.parts(row, parts)
        cdef double weight = to_double(minus(self.tally.totals.weight, row.fixed_weight))
        return self.is_possible(self.exact.quotient(weight, parts, count))

    cdef int add_row(self, const Row* row, int sign) except -1:
        cdef double[MOST_PARTS] parts
        cdef int i
        for i in range(self.parts(row, parts)):
            add_term(&self.exact.value, sign * parts[i])
        return 0

    cdef void fetch(self, int depth) noexcept:
        prefetch(<void*>self.exact if depth == 1 else <void*>self.exact.value.allocated)

    def add_terms(self, Batch batch not None):
        self.add(batch)

    cdef int add(self, Batch batch) except -1:
        cdef double[BLOCK] terms
        cdef Py_ssize_t index, size = 0
        cdef Row row
        if batch.size < FEWEST_FOR_BLOCKS:
            return State.add(self, batch)
        for index in range(batch.size):
            if load(batch, index, &row):
                size += self.parts(&row, &terms[size])
            if size > BLOCK - MOST_PARTS or index == batch.size - 1:
                self.exact.add_block(terms, size)
                size = 0
        return 0

    cdef int combine(self, State other, int sign) except -1:
        self.exact.combine((<TermSum?>other).exact, sign)
        return 0

    def mean(self):
        cdef double weight = to_double(self.tally.totals.weight)
        return self.exact.quotient(weight, NULL, 0) if weight else NAN
