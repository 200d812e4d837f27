"""The terms of regression metrics. One routine computes them for a row and for a block."""

from libc.math cimport fabs, fma, isfinite, isinf, log1p
from libc.stdint cimport int64_t
from libc.string cimport memcpy

from streammetrics.batch._batch cimport INTEGERS, Batch, Column, integers, reals
from streammetrics.batch._row cimport Row, is_number

from streammetrics.states import faults


cdef enum RegressionTerm:
    # Rounded once, and once more by its weight.
    ABSOLUTE_ERROR
    SQUARED_ERROR
    ABSOLUTE_TRUTH
    SYMMETRIC_ERROR
    PINBALL
    RELATIVE_ERROR
    SQUARED_LOG_ERROR
    # Exact, weight included, since variances subtract these from one another.
    ERROR
    TRUTH
    PREDICTION
    ERROR_ERROR
    TRUTH_TRUTH
    PREDICTION_PREDICTION
    TRUTH_PREDICTION

REGRESSION_TERMS = (
    "|e|", "e²", "|y|", "2|e|/(|y|+|p|)", "pinball", "|e|/|y|", "log error²",
    "e", "y", "p", "e·e", "y·y", "p·p", "y·p",
)

cdef enum:
    SAFE_EXPONENT = 400  # Numbers below 2**400 can be squared and weighted without overflow.


cdef inline double symmetric_error(double truth, double prediction) noexcept:
    if isinf(fabs(truth) + fabs(prediction)):
        truth, prediction = truth / 2, prediction / 2
    if truth == prediction:
        return 0
    return 2 * (fabs(prediction - truth) / (fabs(truth) + fabs(prediction)))


cdef inline void compute(
    RegressionTerm term, double alpha, const double* y, const double* p, Py_ssize_t size,
    double* out
) noexcept:
    """The terms, or the first factors of products."""
    cdef Py_ssize_t i
    if term == ABSOLUTE_ERROR:
        for i in range(size):
            out[i] = fabs(p[i] - y[i])
    elif term == SQUARED_ERROR:
        for i in range(size):
            out[i] = (p[i] - y[i]) * (p[i] - y[i])
    elif term == ABSOLUTE_TRUTH:
        for i in range(size):
            out[i] = fabs(y[i])
    elif term == SYMMETRIC_ERROR:
        for i in range(size):
            out[i] = symmetric_error(y[i], p[i])
    elif term == PINBALL:
        for i in range(size):
            out[i] = max(alpha * (y[i] - p[i]), (1 - alpha) * (p[i] - y[i]))
    elif term == RELATIVE_ERROR:
        for i in range(size):
            out[i] = fabs(p[i] - y[i]) / fabs(y[i])
    elif term == SQUARED_LOG_ERROR:
        for i in range(size):
            out[i] = log1p(p[i]) - log1p(y[i])
            out[i] *= out[i]
    elif term == ERROR or term == ERROR_ERROR:
        for i in range(size):
            out[i] = p[i] - y[i]
    elif term == PREDICTION or term == PREDICTION_PREDICTION:
        memcpy(out, p, size * sizeof(double))
    else:
        memcpy(out, y, size * sizeof(double))


cdef inline void split_product(double left, double right, double* parts) noexcept:
    parts[0] = left * right
    parts[1] = fma(left, right, -parts[0])


cdef const double* as_reals(Column column, Py_ssize_t start, Py_ssize_t size, double* out) noexcept:
    if column.layout != INTEGERS:
        return reals(column, start)
    cdef const int64_t* values = integers(column, start)
    cdef Py_ssize_t i
    for i in range(size):
        out[i] = values[i]
    return out


cdef inline bint is_numeric(Batch batch) noexcept:
    return batch.truth.layout <= INTEGERS and batch.prediction.layout <= INTEGERS


cdef class RegressionTerms(TermSum):
    cdef RegressionTerm term
    cdef double alpha

    def __init__(self, term, alpha=0.0):
        self.parameters = term, alpha
        self.term, self.alpha = REGRESSION_TERMS.index(term), alpha
        if self.term not in (ERROR, TRUTH, PREDICTION, TRUTH_PREDICTION):
            self.floor = 0
        if self.term == SYMMETRIC_ERROR:
            self.ceiling = 2

    cdef int parts(self, const Row* row, double* parts) except -1:
        cdef double first, second
        compute(self.term, self.alpha, &row.truth.number, &row.prediction.number, 1, &first)
        if self.term < ERROR or self.term < ERROR_ERROR and row.weight == 1:
            parts[0] = row.weight * first
            return 1
        if self.term < ERROR_ERROR:
            split_product(row.weight, first, parts)
            return 2
        second = row.prediction.number if self.term == TRUTH_PREDICTION else first
        split_product(first, second, parts)
        if row.weight == 1:
            return 2
        split_product(row.weight, parts[1], parts + 2)
        split_product(row.weight, parts[0], parts)
        return 4

    cdef object fault(self, const Row* row):
        cdef bint reads_truth = self.term != PREDICTION and self.term != PREDICTION_PREDICTION
        if reads_truth and not is_number(&row.truth):
            return faults.not_a_number("y_true")
        if not is_number(&row.prediction):
            return faults.not_a_number("y_pred")
        if self.term == RELATIVE_ERROR and row.truth.number == 0:
            return faults.ZERO_TARGET
        if self.term == SQUARED_LOG_ERROR:
            if row.truth.number <= -1:
                return faults.below_log_domain("y_true")
            return faults.below_log_domain("y_pred") if row.prediction.number <= -1 else None
        cdef double truth = fabs(row.truth.number) if reads_truth else 0
        cdef double largest = max(truth, fabs(row.prediction.number))
        if self.term != RELATIVE_ERROR and largest < 2.0 ** SAFE_EXPONENT:
            return None
        cdef double[MOST_PARTS] parts
        self.parts(row, parts)
        if isfinite(parts[0]):
            return None
        return faults.overflow("y_true" if largest == truth else "y_pred")

    cdef int check(self, Batch batch) except -1:
        if not (
            is_numeric(batch)
            and self.term not in (RELATIVE_ERROR, SQUARED_LOG_ERROR)
            and max(batch.truth.exponent, batch.prediction.exponent) <= SAFE_EXPONENT
        ):
            TermSum.check(self, batch)
        return 0

    cdef int add(self, Batch batch) except -1:
        cdef Py_ssize_t offset = 0
        if batch.size < FEWEST_FOR_BLOCKS or not is_numeric(batch):
            return TermSum.add(self, batch)
        while offset < batch.size:
            self.add_block(batch, batch.start + offset, min(<int>BLOCK, batch.size - offset))
            offset += BLOCK
        return 0

    cdef int add_block(self, Batch batch, Py_ssize_t start, Py_ssize_t size) except -1:
        cdef double[BLOCK] truth_buffer, prediction_buffer, first, high, low
        cdef const double* y = as_reals(batch.truth, start, size, truth_buffer)
        cdef const double* p = as_reals(batch.prediction, start, size, prediction_buffer)
        cdef const double* weights = NULL
        if batch.weights is not None:
            weights = reals(batch.weights, start)
        compute(self.term, self.alpha, y, p, size, first)
        if self.term < ERROR_ERROR:
            return self.add_weighted(first, weights, size)
        multiply_exactly(first, p if self.term == TRUTH_PREDICTION else first, size, high, low)
        self.add_weighted(high, weights, size)
        return self.add_weighted(low, weights, size)

    cdef int add_weighted(self, double* terms, const double* weights, Py_ssize_t size) except -1:
        cdef double[BLOCK] high, low
        if weights == NULL:
            return self.exact.add_block(terms, size)
        weigh_exactly(weights, terms, size, high, low)
        if self.term >= ERROR:
            self.exact.add_block(low, size)
        return self.exact.add_block(high, size)
