"""The terms of metrics that average something of a label and its scores."""

from libc.float cimport DBL_EPSILON
from libc.math cimport isnan, log

from streammetrics.inputs._batch cimport MATRIX, REALS, Batch, reals
from streammetrics.inputs._row cimport Row
from streammetrics.states._classes cimport (
    Classes,
    Entry,
    are_probabilities,
    entry_of,
    is_positive,
    is_probability,
    next_entry,
    precedes,
    probability,
    read_classes,
)
from streammetrics.states._term_sum cimport TermSum

from streammetrics.states import faults

cdef enum Term:
    LOG_LOSS
    BRIER
    TOP_K

TERMS = ("log loss", "brier", "top k")


cdef class ScoreTerms(TermSum):
    cdef Term term
    cdef Classes classes
    cdef bint from_logits
    cdef Py_ssize_t k

    def __init__(self, term, from_logits, pos_label, labels, k=0):
        super().__init__(term, from_logits, pos_label, labels, k)
        self.term, self.from_logits, self.k = TERMS.index(term), from_logits, k
        self.classes = read_classes(pos_label, labels)
        self.floor, self.ceiling = 0, -log(DBL_EPSILON) if self.term == LOG_LOSS else 1

    cdef object fault(self, const Row* row):
        if self.term == TOP_K or self.from_logits:
            return None
        if are_probabilities(&self.classes, &row.prediction):
            return None
        return faults.NOT_A_PROBABILITY

    cpdef check(self, Batch batch):
        cdef Py_ssize_t i
        cdef bint plain = batch.prediction.layout == REALS or batch.prediction.layout == MATRIX
        cdef const double* scores = reals(batch.prediction, batch.start)
        if self.term == TOP_K or self.from_logits:
            return
        for i in range(batch.size * batch.prediction.width if plain else 0):
            plain &= is_probability(scores[i])
        if not plain:
            TermSum.check(self, batch)

    cdef int parts(self, const Row* row, double* parts) except -1:
        cdef double given, term
        if self.term == LOG_LOSS:
            given = probability(&self.classes, &row.prediction, row.truth.label, self.from_logits)
            term = -log(min(max(given, DBL_EPSILON), 1 - DBL_EPSILON))
        elif self.term == BRIER:
            given = probability(
                &self.classes, &row.prediction, self.classes.positive, self.from_logits
            )
            term = given - is_positive(&self.classes, row)
            term *= term
        else:
            term = self.is_in_top(row)
        parts[0] = row.weight * term
        return 1

    cdef bint is_in_top(self, const Row* row) except -1:
        cdef double score = entry_of(&self.classes, &row.prediction, row.truth.label)
        cdef Py_ssize_t above = 0
        cdef bint ruled_out = score == 0  # unless a negative score shows that 0 is not the bottom
        cdef Entry entry
        entry.position = 0
        while next_entry(&self.classes, &row.prediction, &entry):
            above += entry.score > score
            ruled_out &= entry.score >= 0
            if entry.score == score:
                above += precedes(entry.label, row.truth.label)
        return above < self.k and not ruled_out and not isnan(score)
