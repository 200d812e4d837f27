"""Puts one number a row into a histogram: the prediction, or its absolute error.

All weight goes on the side of the negatives.
"""

from libc.math cimport fabs, isfinite
from libc.stdint cimport int64_t

from streammetrics.batch._batch cimport INTEGERS, Batch, Column, integers, reals
from streammetrics.batch._row cimport Row, is_number
from streammetrics.batch._weight cimport as_weight
from streammetrics.states._state cimport State

from streammetrics.states import faults


cdef enum:
    VALUE_BLOCK = 65535
    SAFE_EXPONENT = 1022  # The difference of two numbers below 2**1022 is finite.


cdef inline double number_at(Column column, Py_ssize_t index) noexcept:
    return integers(column, index)[0] if column.layout == INTEGERS else reals(column, index)[0]


cdef class ValueBinning(State):
    cdef readonly Bins bins
    cdef bint of_errors

    def __cinit__(self, max_bins, of_errors):
        self.bins, self.of_errors = Bins(max_bins), of_errors

    def __init__(self, max_bins, of_errors):
        super().__init__(max_bins, of_errors)

    cdef inline double value_of(self, const Row* row) noexcept:
        if self.of_errors:
            return fabs(row.prediction.number - row.truth.number)
        return row.prediction.number

    cdef inline bint is_numeric(self, Batch batch) noexcept:
        if self.of_errors and batch.truth.layout > INTEGERS:
            return False
        return batch.prediction.layout <= INTEGERS

    cdef object fault(self, const Row* row):
        if self.of_errors and not is_number(&row.truth):
            return faults.not_a_number("y_true")
        if not is_number(&row.prediction):
            return faults.not_a_number("y_pred")
        return None if isfinite(self.value_of(row)) else faults.overflow("y_pred")

    cdef bint can_subtract_row(self, const Row* row) except -1:
        return self.bins.has(self.value_of(row), False, row.fixed_weight)

    cdef int add_row(self, const Row* row, int sign) except -1:
        return self.bins.add(self.value_of(row), False, row.fixed_weight, sign)

    cdef int check(self, Batch batch) except -1:
        if not self.is_numeric(batch):
            return State.check(self, batch)
        if self.of_errors and max(batch.truth.exponent, batch.prediction.exponent) > SAFE_EXPONENT:
            return State.check(self, batch)
        return 0

    cdef int add(self, Batch batch) except -1:
        if not self.is_numeric(batch):
            return State.add(self, batch)
        cdef Py_ssize_t i, counted, size = min(batch.size, <int>VALUE_BLOCK)
        cdef Py_ssize_t start = batch.start, stop = batch.start + batch.size
        cdef bytearray memory = bytearray(size * (sizeof(double) + sizeof(int64_t)))
        cdef double* values = <double*><char*>memory
        cdef const int64_t* zeros = <int64_t*>(values + size)
        while start < stop:
            size = min(stop - start, <int>VALUE_BLOCK)
            for i in range(size):
                values[i] = number_at(batch.prediction, start + i)
            for i in range(size if self.of_errors else 0):
                values[i] = fabs(values[i] - number_at(batch.truth, start + i))
            counted = size
            if batch.weights is not None:
                counted = self.add_weighted(values, reals(batch.weights, start), size)
            count_scores(self.bins, values, zeros, 1, counted)
            start += size
        return 0

    cdef Py_ssize_t add_weighted(
        self, double* values, const double* weights, Py_ssize_t size
    ) except -1:
        """Values of weight 1 are moved to the front instead. It returns their number."""
        cdef Py_ssize_t i, kept = 0
        for i in range(size):
            values[kept] = values[i]
            kept += weights[i] == 1
            if weights[i] > 0 and weights[i] != 1:
                self.bins.add(values[i], False, as_weight(weights[i]), 1)
        return kept

    cdef int combine(self, State other, int sign) except -1:
        self.bins.combine((<ValueBinning?>other).bins, sign)
        return 0
