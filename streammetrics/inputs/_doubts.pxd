from streammetrics.inputs._batch cimport Batch, Column
from streammetrics.inputs._row cimport INTEGER, Row, is_class_scores


cpdef enum Doubt:
    NONE = 0
    PADDING = 1
    OUT_OF_RANGE = 2
    NOT_NORMALIZED = 4
    ROUNDED = 8

cdef enum:
    PADDING_LABEL = -100


cdef class DoubtFinder:
    cdef readonly int doubts
    cdef Column rounded_thresholds

    cpdef first(self, Batch batch, int doubts)
    cdef int about_scores(self, const Row* row) noexcept
    cdef bint is_rounded(self, double score) noexcept


cdef inline int doubts_about(DoubtFinder finder, const Row* row, int doubts) noexcept:
    """Which of these doubts the row raises."""
    cdef int found = PADDING * (row.truth.kind == INTEGER and row.truth.label.code == PADDING_LABEL)
    if doubts & ~PADDING and is_class_scores(&row.prediction):
        found |= finder.about_scores(row)
    elif doubts & ROUNDED:
        found |= ROUNDED * finder.is_rounded(row.prediction.number)
    return found & doubts
