"""The term of the multiclass Brier score."""

from cpython.mem cimport PyMem_Free, PyMem_Malloc
from libc.float cimport DBL_MIN
from libc.math cimport exp, fabs, frexp, ldexp
from libc.string cimport memcpy

from streammetrics.batch._class_scores cimport (
    Classes,
    Entry,
    are_probabilities,
    next_entry,
    probability,
    read_classes,
    top_entry,
    total_below,
)
from streammetrics.batch._row cimport VECTOR, Label, Row, Value, is_class_scores, same_label
from streammetrics.batch._weight cimport Weight, plus, to_double, to_weight

from streammetrics.states import faults


cdef enum:
    FEW_CLASSES = 256  # Their gaps fit on the stack.


cdef class BrierTerms(TermSum):
    cdef Classes classes

    def __init__(self, from_logits, pos_label, labels):
        super().__init__(from_logits, pos_label, labels)
        self.classes = read_classes(pos_label, labels, from_logits)
        self.floor = 0

    cdef object fault(self, const Row* row):
        if self.classes.from_logits or are_probabilities(&self.classes, &row.prediction):
            return None
        return faults.NOT_A_PROBABILITY

    cdef int parts(self, const Row* row, double* parts) except -1:
        cdef double gap
        if is_class_scores(&row.prediction):
            parts[0] = row.weight * self.squared_gaps(row)
        else:  # Both classes are off by as much.
            gap = probability(&self.classes, &row.prediction, self.classes.positive)
            gap -= same_label(row.truth.label, self.classes.positive)
            parts[0] = row.weight * (2 * gap * gap)
        return 1

    cdef double squared_gaps(self, const Row* row) except -1:
        cdef const Value* scores = &row.prediction
        cdef double[FEW_CLASSES] few
        cdef double* gaps = few
        # One place more, for a true class without a score.
        if scores.width >= FEW_CLASSES:
            gaps = <double*>PyMem_Malloc((scores.width + 1) * sizeof(double))
            if gaps == NULL:
                raise MemoryError
        try:
            self.write_probabilities(scores, gaps)
            gaps[scores.width] = 0
            gaps[self.place_of(scores, row.truth.label)] -= 1
            return sum_of_squares(gaps, scores.width + 1)
        finally:
            if gaps != few:
                PyMem_Free(gaps)

    cdef int write_probabilities(self, const Value* scores, double* shares) except -1:
        cdef Py_ssize_t i
        cdef double top, total
        cdef Entry entry
        entry.position = 0
        if scores.kind == VECTOR:
            memcpy(shares, scores.scores, scores.width * sizeof(double))
        else:
            for i in range(scores.width):
                next_entry(&self.classes, scores, &entry)
                shares[i] = entry.score
        if self.classes.from_logits:
            top = top_entry(&self.classes, scores).score
            total = to_double(total_below(&self.classes, scores, top))
            for i in range(scores.width):
                shares[i] = exp(shares[i] - top) / total
        for i in range(scores.width):
            shares[i] = min(max(shares[i], 0.0), 1.0)
        return 0

    cdef Py_ssize_t place_of(self, const Value* scores, Label label) noexcept:
        """Where the label's score is, or the number of scores if it has none."""
        cdef Py_ssize_t place = 0
        cdef Entry entry
        entry.position = 0
        while next_entry(&self.classes, scores, &entry) and not same_label(entry.label, label):
            place += 1
        return place


cdef double sum_of_squares(const double* gaps, Py_ssize_t size) noexcept:
    """In fixed point, so that the order of a dict cannot matter.

    Scaling by the largest gap keeps the digits of a nearly perfect prediction.
    """
    cdef Py_ssize_t i
    cdef int exponent
    cdef double gap, largest = DBL_MIN
    cdef Weight total = Weight(0, 0)
    for i in range(size):
        largest = max(largest, fabs(gaps[i]))
    frexp(largest, &exponent)
    cdef double scale = ldexp(1, -exponent)
    for i in range(size):
        gap = scale * gaps[i]
        total = plus(total, to_weight(gap * gap))
    return ldexp(to_double(total), 2 * exponent)
