"""The terms of metrics that average something of a label and its scores."""

from libc.float cimport DBL_EPSILON
from libc.math cimport INFINITY, exp, fabs, isfinite, isnan, log, log1p

from streammetrics.inputs._batch cimport MATRIX, REALS, Batch, reals
from streammetrics.inputs._row cimport Row, is_class_scores
from streammetrics.inputs._weight cimport Weight, minus, to_double
from streammetrics.inputs._class_scores cimport (
    Classes,
    Entry,
    are_probabilities,
    entry_of,
    is_positive,
    is_probability,
    is_ruled_out,
    next_entry,
    precedes,
    probability,
    read_classes,
    top_entry,
    total_below,
)
from streammetrics.states.sums._term_sum cimport TermSum

from streammetrics.states import faults

cdef enum Term:
    LOG_LOSS
    UNCLIPPED_LOG_LOSS
    BRIER
    TOP_K

TERMS = ("log loss", "unclipped log loss", "brier", "top k")


cdef class ScoreTerms(TermSum):
    cdef Term term
    cdef Classes classes
    cdef Py_ssize_t k

    def __init__(self, term, from_logits, pos_label, labels, k=0):
        super().__init__(term, from_logits, pos_label, labels, k)
        self.term, self.k = TERMS.index(term), k
        self.classes = read_classes(pos_label, labels, from_logits)
        self.floor = 0
        if self.term != UNCLIPPED_LOG_LOSS:
            self.ceiling = -log(DBL_EPSILON) if self.term == LOG_LOSS else 1

    cdef inline bint takes_any_number(self) noexcept:
        return self.term == TOP_K or self.classes.from_logits

    cdef object fault(self, const Row* row):
        if not (self.takes_any_number() or are_probabilities(&self.classes, &row.prediction)):
            return faults.NOT_A_PROBABILITY
        if self.term == UNCLIPPED_LOG_LOSS and not isfinite(row.weight * self.unclipped_loss(row)):
            return faults.INFINITE_LOSS
        return None

    cdef int check(self, Batch batch) except -1:
        cdef Py_ssize_t i
        cdef bint plain = batch.prediction.layout == REALS or batch.prediction.layout == MATRIX
        cdef const double* scores = reals(batch.prediction, batch.start)
        if self.term == UNCLIPPED_LOG_LOSS:
            return TermSum.check(self, batch)
        if self.takes_any_number():
            return 0
        for i in range(batch.size * batch.prediction.width if plain else 0):
            plain &= is_probability(scores[i])
        return 0 if plain else TermSum.check(self, batch)

    cdef int parts(self, const Row* row, double* parts) except -1:
        cdef double given, term
        if self.term == LOG_LOSS:
            given = probability(&self.classes, &row.prediction, row.truth.label)
            term = -log(min(max(given, DBL_EPSILON), 1 - DBL_EPSILON))
        elif self.term == UNCLIPPED_LOG_LOSS:
            term = self.unclipped_loss(row)
        elif self.term == BRIER:
            given = probability(&self.classes, &row.prediction, self.classes.positive)
            term = given - is_positive(&self.classes, row)
            term *= term
        else:
            term = self.is_in_top(row)
        parts[0] = row.weight * term
        return 1

    cdef double unclipped_loss(self, const Row* row) except? -1:
        cdef double logit, top
        cdef Weight others
        if not self.classes.from_logits:
            return -log(probability(&self.classes, &row.prediction, row.truth.label))
        if not is_class_scores(&row.prediction):
            logit = row.prediction.number * (1 if is_positive(&self.classes, row) else -1)
            return max(-logit, 0.0) + log1p(exp(-fabs(logit)))
        logit = entry_of(&self.classes, &row.prediction, row.truth.label)
        if is_ruled_out(logit):
            return INFINITY
        top = top_entry(&self.classes, &row.prediction).score
        others = minus(total_below(&self.classes, &row.prediction, top), Weight(1, 0))
        return top - logit + log1p(to_double(others))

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
        if self.classes.from_logits:
            ruled_out = is_ruled_out(score)
        return above < self.k and not ruled_out and not isnan(score)
