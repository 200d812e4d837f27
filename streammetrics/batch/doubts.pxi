"""Finds the rows that `doubts.py` warns of."""

cimport cython
from libc.stdint cimport int64_t

from streammetrics.batch._class_scores cimport Classes, Entry, is_probability, next_entry
from streammetrics.batch._row cimport VECTOR, Label

import numpy as np


cdef extern from "streammetrics/batch/scans.h":
    bint contains(const void* words, Py_ssize_t size, int64_t wanted)
    int64_t bits_of(double number)
    bint are_distributions(const double* scores, Py_ssize_t rows, Py_ssize_t width, double slack)


cdef inline double tolerance(Py_ssize_t classes) noexcept:
    """How far from 1 a sum may be: enough for probabilities that are rounded to two decimals."""
    return 0.001 + min(0.005 * classes, 0.05)


cdef inline bint column_has(Batch batch, Column column, int64_t bits) noexcept:
    return contains(<const int64_t*>column.view.buf + batch.start, batch.size, bits)


@cython.final
cdef class DoubtFinder:
    def __init__(self, int doubts, list rounded_thresholds):
        self.doubts = doubts
        self.rounded_thresholds = Column(np.array(rounded_thresholds, np.float64))

    cpdef first(self, Batch batch, int doubts):
        """The index of the first row that raises one of these doubts, and which; or None."""
        cdef Py_ssize_t index
        cdef Row row
        for index in range(batch.size if may_raise(self, batch, doubts) else 0):
            if load(batch, index, &row) and (found := doubts_about(self, &row, doubts)):
                return index, found & -found  # the lowest bit, so one doubt at a time
        return None

    cdef bint is_rounded(self, double score) noexcept:
        cdef Py_ssize_t i
        for i in range(self.rounded_thresholds.size):
            if score == reals(self.rounded_thresholds, i)[0]:
                return True
        return False

    cdef int about_scores(self, const Row* row) noexcept:
        cdef Py_ssize_t width = row.prediction.width
        cdef bint is_vector = row.prediction.kind == VECTOR
        cdef Classes unnamed = Classes(Label(1, NULL), NULL, False)
        cdef Entry entry
        cdef double total = 0
        cdef int found = 0
        entry.position = 0
        while next_entry(&unnamed, &row.prediction, &entry):
            total += entry.score
            found |= OUT_OF_RANGE * (not is_probability(entry.score))
            found |= ROUNDED * self.is_rounded(entry.score)
        # A dict may leave classes out, so only a sum above 1 is doubtful there.
        if total - 1 > tolerance(width) or is_vector and 1 - total > tolerance(width):
            found |= NOT_NORMALIZED
        return found


cdef inline bint may_have_padding(Batch batch) noexcept:
    if batch.truth.layout == INTEGERS:
        return column_has(batch, batch.truth, PADDING_LABEL)
    if batch.truth.layout == REALS:
        return column_has(batch, batch.truth, bits_of(PADDING_LABEL))
    return batch.truth.dictionary is None  # A dictionary holds only strings.


cdef bint may_raise(DoubtFinder finder, Batch batch, int doubts) except -1:
    """Rules most batches out by vectorized scans."""
    cdef Py_ssize_t i
    cdef Column scores = batch.prediction
    cdef bint doubts_scores = (doubts & ~PADDING) != 0
    if doubts & PADDING:  # Pairs of labels are condensed anyway, and are then few.
        if may_have_padding(by_labels(batch) if scores.layout == INTEGERS else batch):
            return True
    if scores.layout == MATRIX and not doubts & ROUNDED:
        return doubts_scores and not are_distributions(
            reals(scores, batch.start), batch.size, scores.width, tolerance(scores.width)
        )
    if scores.layout != REALS and scores.layout != INTEGERS:
        return doubts_scores
    for i in range(finder.rounded_thresholds.size if doubts & ROUNDED else 0):
        if column_has(batch, scores, bits_of(reals(finder.rounded_thresholds, i)[0])):
            return True
    return False
