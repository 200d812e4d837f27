"""The terms of metrics that average something of a label and its scores."""

from libc.float cimport DBL_EPSILON
from libc.math cimport INFINITY, exp, fabs, isfinite, isnan, log, log1p

from streammetrics.batch._batch cimport IN_PLACE, MATRIX, REALS, Batch, reals
from streammetrics.batch._class_scores cimport (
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
)
from streammetrics.batch._row cimport VECTOR, Row, is_class_scores

from streammetrics.states import faults


cdef extern from "streammetrics/states/sums/exponentials.h":
    void add_exponentials(const double* logits, Py_ssize_t size, double top, double* sums)
    double highest(const double* logits, Py_ssize_t size)


cdef enum ScoreTerm:
    LOG_LOSS
    UNCLIPPED_LOG_LOSS
    BRIER
    TOP_K

SCORE_TERMS = ("log loss", "unclipped log loss", "brier", "top k")


cdef class ScoreTerms(TermSum):
    cdef ScoreTerm term
    cdef Classes classes
    cdef Py_ssize_t k

    def __init__(self, term, from_logits, pos_label, labels, k=0):
        super().__init__(term, from_logits, pos_label, labels, k)
        self.term, self.k = SCORE_TERMS.index(term), k
        self.classes = read_classes(pos_label, labels, from_logits)
        self.floor = 0
        if self.term != UNCLIPPED_LOG_LOSS:
            self.ceiling = -log(DBL_EPSILON) if self.term == LOG_LOSS else 1

    cdef inline bint takes_any_number(self) noexcept:
        return self.term == TOP_K or self.classes.from_logits

    cdef object fault(self, const Row* row):
        if not (self.takes_any_number() or are_probabilities(&self.classes, &row.prediction)):
            if self.term == UNCLIPPED_LOG_LOSS and not is_class_scores(&row.prediction):
                return faults.NOT_ONE_PROBABILITY
            return faults.NOT_A_PROBABILITY
        if self.term == UNCLIPPED_LOG_LOSS and not isfinite(row.weight * self.most_loss(row)):
            return faults.INFINITE_LOSS
        return None

    cdef int check(self, Batch batch) except -1:
        cdef Py_ssize_t i
        cdef bint plain = batch.prediction.layout == REALS or batch.prediction.layout == MATRIX
        cdef const double* scores = reals(batch.prediction, batch.start)
        if self.term == UNCLIPPED_LOG_LOSS:
            if batch.prediction.layout == IN_PLACE and self.classes.from_logits:
                if batch.prediction.scores.fits_float32 and batch.prediction.names is None:
                    return 0  # No weight can make such a loss overflow.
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

    cdef double top_logit(self, const Row* row) except? -1:
        if row.prediction.kind == VECTOR:
            return highest(row.prediction.scores, row.prediction.width)
        return top_entry(&self.classes, &row.prediction).score

    cdef double most_loss(self, const Row* row) except? -1:
        """At least the unclipped loss, and finite where that is, without the cost of a softmax."""
        if not (self.classes.from_logits and is_class_scores(&row.prediction)):
            return self.unclipped_loss(row)
        cdef double logit = entry_of(&self.classes, &row.prediction, row.truth.label)
        return INFINITY if is_ruled_out(logit) else self.top_logit(row) - logit + 50

    cdef double unclipped_loss(self, const Row* row) except? -1:
        cdef double logit
        if not self.classes.from_logits:
            if not (is_class_scores(&row.prediction) or is_positive(&self.classes, row)):
                return -log1p(-row.prediction.number)
            return -log(probability(&self.classes, &row.prediction, row.truth.label))
        if not is_class_scores(&row.prediction):
            logit = row.prediction.number * (1 if is_positive(&self.classes, row) else -1)
            return max(-logit, 0.0) + log1p(exp(-fabs(logit)))
        cdef double top = self.top_logit(row)
        cdef double[2] sums = [0, 0]
        cdef Entry entry
        entry.position = 0
        if row.prediction.kind == VECTOR:
            add_exponentials(row.prediction.scores, row.prediction.width, top, sums)
        else:
            while next_entry(&self.classes, &row.prediction, &entry):
                add_exponentials(&entry.score, 1, top, sums)
        logit = entry_of(&self.classes, &row.prediction, row.truth.label)
        return top - logit + log1p(max((sums[0] - 1) + sums[1], 0.0))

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
