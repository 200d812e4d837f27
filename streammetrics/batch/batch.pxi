"""Checked rows in columns, laid out for compiled loops."""

cimport cython
from cpython.buffer cimport PyBUF_C_CONTIGUOUS, PyBuffer_Release, PyObject_GetBuffer
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from libc.math cimport isnan
from libc.string cimport memcpy

from streammetrics.batch._weight cimport (
    as_weight,
    is_usable_weight,
    overflows,
    plus,
    signed_by,
    to_weight,
)

import numpy as np

from streammetrics.values.scalars import refusal


cdef extern from "streammetrics/batch/scans.h":
    int top_exponent(const double* numbers, Py_ssize_t size)
    int widen_all(const char* floats, Py_ssize_t size, double* numbers)
    bint all_below(const int64_t* integers, Py_ssize_t size, uint64_t limit)
    bint sum_usual_weights(const double* weights, Py_ssize_t size, double* sums)


cdef enum:
    UNKNOWN = -9999
    WEIGHT_BLOCK = 256
    FEWEST_TO_WIDEN = 1024  # NumPy converts fewer numbers sooner.
    MOST_COPIED_LOGITS = 4096  # More are left in place.

cdef object ndarray = np.ndarray, contiguous = np.ascontiguousarray
cdef object FLOAT64 = np.dtype(np.float64), FLOAT32 = np.dtype(np.float32)
cdef object INT64 = np.dtype(np.int64)
cdef dict WIDENED = {np.dtype(code): FLOAT64 for code in "efd"} | {
    np.dtype(code): INT64 for code in ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4"]
}


@cython.final
@cython.no_gc
cdef class Dictionary:
    """The strings that a coded column's integers stand for. Only skipped rows may have a None."""

    def __cinit__(self, objects):
        cdef Py_ssize_t code
        self.objects = objects.copy()
        self.values = <Value*>PyMem_Calloc(len(objects) + 1, sizeof(Value))
        if self.values == NULL:
            raise MemoryError
        for code, text in enumerate(<list>self.objects.tolist()):
            read_value(&self.values[code], text)

    def __dealloc__(self):
        PyMem_Free(self.values)


@cython.final
@cython.no_gc
cdef class Column:
    """An array of float64, int64, plain objects or codes, or a float64 matrix of class scores."""

    def __cinit__(self, array, tuple names=None, int exponent=UNKNOWN):
        self.array, self.names = contiguous(array), names
        dtype = self.array.dtype
        PyObject_GetBuffer(self.array, &self.view, PyBUF_C_CONTIGUOUS)
        if <size_t>self.view.buf % 8:
            PyBuffer_Release(&self.view)
            self.array = self.array.copy()  # Fresh memory is aligned.
            PyObject_GetBuffer(self.array, &self.view, PyBUF_C_CONTIGUOUS)
        self.size = self.view.shape[0]
        self.width = self.view.shape[1] if self.view.ndim == 2 else 1
        if dtype is INT64 or dtype is not FLOAT64 and dtype == INT64:
            self.layout, self.exponent = INTEGERS, 64
        elif dtype is FLOAT64 or dtype == FLOAT64:
            self.layout = MATRIX if self.view.ndim == 2 else REALS
            if exponent == UNKNOWN:
                exponent = top_exponent(reals(self, 0), self.size * self.width) - 1022
            self.exponent = exponent
        elif dtype.kind == "O":
            self.layout = OBJECTS
        else:
            raise TypeError(f"A column cannot hold {dtype}.")

    def __dealloc__(self):
        PyBuffer_Release(&self.view)

    @staticmethod
    def coded(codes, strings):
        cdef Column column = Column(codes)
        if column.layout != INTEGERS or not all_below(
            integers(column, 0), column.size, len(strings)
        ):
            raise ValueError("A code lies outside the column's dictionary.")
        column.layout, column.dictionary = CODED, Dictionary(strings)
        return column

    @staticmethod
    def in_place(ScoresInPlace scores not None, tuple names=None):
        cdef Column column = Column(scores.offsets.copy(), names)
        column.layout, column.scores, column.width = IN_PLACE, scores, scores.width
        return column

    cdef Column with_array(self, array):
        """A column of some of this one's values."""
        cdef Column column = Column.__new__(Column, array, self.names, self.exponent)
        if self.layout == CODED:
            column.layout, column.dictionary = CODED, self.dictionary
        elif self.layout == IN_PLACE:
            column.layout, column.scores, column.width = IN_PLACE, self.scores, self.width
        return column

    cdef bint is_same_as(self, Column other) noexcept:
        return self.array is other.array and self.dictionary is other.dictionary

    cdef Column gathered(self, Column order, Py_ssize_t start):
        """The rows at `start + order`, which must exist."""
        if self.layout == MATRIX or self.layout == OBJECTS:
            return self.with_array(self.array.take(order.array + start, 0))
        cdef Column column = self.with_array(scratch(order.size).view(self.array.dtype))
        cdef const int64_t* rows = integers(order, 0)
        cdef const int64_t* source = integers(self, start)
        cdef int64_t* target = <int64_t*>column.view.buf
        cdef Py_ssize_t i, size = order.size
        for i in range(size):
            memcpy(target + i, source + rows[i], 8)
        return column


cdef object values_at(Column column, index):
    if column.layout == CODED:
        return column.dictionary.objects[column.array[index]]
    if column.layout == IN_PLACE:
        offsets = column.array[index]
        rows = column.scores.copy_rows(np.atleast_1d(offsets))
        return rows if offsets.ndim else rows[0]
    return column.array[index]


cdef bint count_weights(const double* weights, Py_ssize_t size, Totals* totals) noexcept:
    """Add a block to the totals, and say whether every weight is zero or usable."""
    cdef double[2] sums
    cdef Py_ssize_t i
    cdef bint plain = True
    if not overflows(totals.weight) and sum_usual_weights(weights, size, sums):
        totals.rows += size
        totals.weight = plus(totals.weight, to_weight(sums[0]))
        totals.weight = plus(
            totals.weight, signed_by(to_weight(abs(sums[1])), -1 if sums[1] < 0 else 1)
        )
        return True
    for i in range(size):
        if is_usable_weight(weights[i]):
            totals.rows += 1
            if not overflows(totals.weight):
                totals.weight = plus(totals.weight, as_weight(weights[i]))
        else:
            totals.skipped += isnan(weights[i]) != 0
            totals.weightless += weights[i] == 0
            plain &= weights[i] == 0
    return plain


cdef inline bint is_finite(Column column) noexcept:
    return column.exponent <= 1024


@cython.final
@cython.no_gc
cdef class Batch:
    """Rows whose values are well-formed, whatever a metric may make of them.

    A weight of NaN marks a row that is skipped for a missing value.
    """

    @staticmethod
    def of(Column truth not None, Column prediction not None, weights=None, bint single=False):
        cdef Batch batch = new_batch(truth, prediction, weights)
        batch.single = single
        batch.count_rows()
        return batch

    cdef bint count_rows(self) noexcept:
        """Fill in the totals, and say whether every weight is zero or usable."""
        cdef Py_ssize_t length, done = 0
        cdef bint plain = True
        if self.weights is None:
            self.totals = Totals(self.size, 0, 0, Weight(self.size, 0))
            return True
        self.totals = Totals(0, 0, 0, Weight(0, 0))
        while done < self.size:
            length = min(self.size - done, <int>WEIGHT_BLOCK)
            plain &= count_weights(reals(self.weights, self.start + done), length, &self.totals)
            done += length
        return plain

    cdef Weight weight_of_marked(self, const int64_t* marks) noexcept:
        """The weight of the rows that are marked 1 rather than 0. There must be weights."""
        cdef const double* weights = reals(self.weights, self.start)
        cdef double[WEIGHT_BLOCK] block
        cdef Totals totals = Totals(0, 0, 0, Weight(0, 0))
        cdef Py_ssize_t i, filled = 0
        for i in range(self.size):
            block[filled] = weights[i]
            filled += marks[i]
            if filled == WEIGHT_BLOCK:
                count_weights(block, filled, &totals)
                filled = 0
        count_weights(block, filled, &totals)
        return totals.weight

    @property
    def skipped(self):
        return self.totals.skipped

    @property
    def cache(self):
        """For states to share what they work out from these rows."""
        return cache_of(self)

    def arrays(self):
        """Truth, prediction and weights (or None), as views that must not be changed."""
        span = slice(self.start, self.start + self.size)
        return values_at(self.truth, span), values_at(self.prediction, span), self.weights_or_none()

    def skipping(self, missing):
        """The same rows, with some more of them skipped."""
        weights = np.where(missing, np.nan, 1.0 if self.weights is None else self.weights.array)
        cdef Batch batch = Batch.of(self.truth, self.prediction, weights, self.single)
        batch.origin, batch.doubted = self.origin, self.doubted
        if self.others is not None:
            batch.others = tuple([other.skipping(missing) for other in self.others])
        return batch

    def weights_or_none(self):
        if self.weights is None:
            return None
        return self.weights.array[self.start : self.start + self.size]

    def weights_or_ones(self):
        return np.ones(self.size) if self.weights is None else self.weights_or_none()

    def row_numbers(self):
        """The rows' positions in the batch as it was read."""
        if self.positions is None:
            return np.arange(self.start, self.start + self.size)
        return self.positions[self.start : self.start + self.size]

    cpdef Batch part(self, Py_ssize_t start, Py_ssize_t stop):
        """Consecutive rows, without copying."""
        if not 0 <= start <= stop <= self.size:
            raise IndexError("The part lies outside the batch.")
        cdef Batch part = Batch.__new__(Batch)
        part.truth, part.prediction, part.weights = self.truth, self.prediction, self.weights
        part.positions, part.single, part.origin = self.positions, self.single, self.origin
        if self.others is not None:
            part.others = tuple([(<Batch?>other).part(0, 0) for other in self.others])
        part.become_part(self, start, stop)
        return part

    cdef void become_part(self, Batch whole, Py_ssize_t start, Py_ssize_t stop) noexcept:
        """For a part of `whole` that nothing else holds, which spares making one for each range."""
        self.start, self.size = whole.start + start, stop - start
        self.cached = None
        self.count_rows()
        for i in range(0 if self.others is None else len(self.others)):
            (<Batch>self.others[i]).become_part(<Batch>whole.others[i], start, stop)

    def reordered(self, order):
        """The rows at `order`. Errors still give their places in the caller's input."""
        cdef Column rows = Column(order)
        if rows.layout != INTEGERS or not all_below(integers(rows, 0), rows.size, self.size):
            raise IndexError("A row lies outside the batch.")
        cdef Batch batch = self.gathered(rows, None, None)
        if self.others is not None:
            batch.others = tuple([
                (<Batch?>other).gathered(rows, self, batch) for other in self.others
            ])
        return batch

    cdef Batch gathered(self, Column rows, Batch first, Batch first_gathered):
        """A further model's rows have the weights of the `first`'s, and often the very truth."""
        cdef Batch batch = Batch.__new__(Batch)
        if first is not None and self.truth.is_same_as(first.truth):
            batch.truth = first_gathered.truth
        else:
            batch.truth = self.truth.gathered(rows, self.start)
        batch.prediction = self.prediction.gathered(rows, self.start)
        if first is not None:
            batch.weights = first_gathered.weights
        elif self.weights is not None:
            batch.weights = self.weights.gathered(rows, self.start)
        batch.size, batch.single, batch.origin = rows.size, self.single, self.origin
        batch.count_rows()
        order = rows.array + self.start if self.start else rows.array
        batch.positions = order if self.positions is None else self.positions[order]
        return batch

    def refusal(self, Py_ssize_t index, str argument, str problem):
        """The error for one value, which it names and quotes."""
        index += self.start
        cdef Column column = self.truth if argument == "y_true" else self.prediction
        row = index if self.positions is None else int(self.positions[index])
        error = refusal(argument, None if self.single else row, values_at(column, index), problem)
        return error if self.origin is None else self.origin.placed(error)


cdef Batch new_batch(Column truth, Column prediction, weights):
    cdef Batch batch = Batch.__new__(Batch)
    batch.truth, batch.prediction, batch.size = truth, prediction, truth.size
    if weights is not None:
        batch.weights = Column(contiguous(weights, FLOAT64))
    if prediction.size != truth.size or weights is not None and batch.weights.size != truth.size:
        raise ValueError("The columns of a batch differ in length.")
    return batch


cdef Column widened(floats):
    """A float32 array as a column, converted and scanned in one pass."""
    cdef Column column = Column.__new__(Column, np.empty(floats.shape), None, 0)
    cdef Py_buffer view
    PyObject_GetBuffer(contiguous(floats), &view, PyBUF_C_CONTIGUOUS)
    column.exponent = widen_all(<char*>view.buf, view.len // 4, <double*>column.view.buf) - 1022
    PyBuffer_Release(&view)
    return column


cdef Column plain_column(array, bint may_be_matrix):
    if type(array) is not ndarray:
        return None
    dtype = WIDENED.get(array.dtype)
    cdef int dimensions = array.ndim
    if dtype is None or not (dimensions == 1 or dimensions == 2 and may_be_matrix):
        return None
    cdef Column column
    if array.dtype is FLOAT32 and array.size >= FEWEST_TO_WIDEN:
        column = widened(array)
    else:
        column = Column.__new__(Column, contiguous(array, dtype if dimensions == 1 else FLOAT64))
    if dimensions == 2 and column.width < 2:
        return None
    return column if is_finite(column) else None


cpdef Batch plain_batch(truth, prediction, weights, bint logits):
    """The batch of NumPy arrays that need no converting or explaining; else None."""
    if logits and type(prediction) is ndarray and prediction.ndim == 2:
        if prediction.size > MOST_COPIED_LOGITS:
            return None
    cdef Column first = plain_column(truth, False)
    cdef Column second = None if first is None else plain_column(prediction, True)
    if second is None or first.size != second.size:
        return None
    cdef Column third = None if weights is None else plain_column(weights, False)
    if weights is not None and (third is None or third.size != first.size):
        return None
    cdef Batch batch = new_batch(first, second, weights)
    return batch if batch.count_rows() else None
