# Reading class scores, which come as a dict or as a row of a matrix.

from cpython.dict cimport PyDict_Next
from cpython.object cimport PyObject
from cpython.tuple cimport PyTuple_GET_ITEM, PyTuple_GET_SIZE
from libc.float cimport DBL_MAX
from libc.math cimport INFINITY, NAN, exp, isnan, log

from streammetrics.batch._row cimport (
    MAPPING,
    VECTOR,
    Label,
    Row,
    Value,
    is_class_scores,
    is_label,
    is_text,
    label_object,
    read_scalar,
    same_label,
)
from streammetrics.batch._weight cimport Weight, minus, plus, to_double, to_weight


cdef extern from "streammetrics/batch/highest.h":
    enum:
        MAXIMA

    Py_ssize_t first_highest(const double* scores, Py_ssize_t size)


cdef struct Classes:
    # The `pos_label`, `labels` and `from_logits` settings, borrowed from a state's parameters.
    Label positive
    PyObject* columns
    bint from_logits


cdef struct Entry:
    Py_ssize_t position  # 0 before the first
    Label label
    double score


cdef struct Softmax:
    # Totals are in fixed point, so that the order of a dict cannot matter.
    double top, second  # logits
    Weight total  # of exp(logit - top)
    Weight rest  # of exp(logit - second), without the top


cdef inline Label as_label(label) except *:
    cdef Value value
    if not (read_scalar(&value, label) and is_label(&value)):
        raise TypeError(f"{label!r} is not a label.")
    return value.label


cdef inline Classes read_classes(pos_label, tuple labels, bint from_logits) except *:
    cdef Classes classes = Classes(Label(1, NULL), NULL, from_logits)
    if pos_label is not None:
        classes.positive = as_label(pos_label)
    if labels is not None:
        classes.columns = <PyObject*>labels
    return classes


cdef inline bint precedes(Label left, Label right) except -1:
    if left.box == NULL and right.box == NULL:
        return left.code < right.code
    if is_text(left) != is_text(right):
        return is_text(right)
    return label_object(left) < label_object(right)


cdef inline PyObject* column_labels(const Classes* classes, const Value* vector) noexcept:
    """A tuple of labels, or NULL for 0, 1, 2 and so on."""
    return classes.columns if vector.source == NULL else vector.source


cdef inline bint next_entry(const Classes* classes, const Value* scores, Entry* entry) noexcept:
    cdef PyObject* label
    cdef PyObject* score
    cdef PyObject* columns
    cdef Value value
    cdef Py_ssize_t column = entry.position
    value.number, value.label = 0, Label(column, NULL)
    if scores.kind == MAPPING:
        if not PyDict_Next(<object>scores.source, &entry.position, &label, &score):
            return False
        read_scalar(&value, <object>score)
        entry.score = value.number
        read_scalar(&value, <object>label)
    else:
        if column >= scores.width:
            return False
        entry.position, entry.score = column + 1, scores.scores[column]
        columns = column_labels(classes, scores)
        if columns != NULL and column < PyTuple_GET_SIZE(<object>columns):
            read_scalar(&value, <object>PyTuple_GET_ITEM(<object>columns, column))
    entry.label = value.label
    return True


cdef inline double entry_of(const Classes* classes, const Value* scores, Label label) noexcept:
    """The label's score, or NaN if it has none."""
    cdef Entry entry
    if scores.kind == VECTOR and column_labels(classes, scores) == NULL:
        if label.box == NULL and 0 <= label.code < scores.width:
            return scores.scores[label.code]
        return NAN
    entry.position = 0
    while next_entry(classes, scores, &entry):
        if same_label(entry.label, label):
            return entry.score
    return NAN


cdef inline Entry top_entry(const Classes* classes, const Value* scores) except *:
    """The highest score; among equals, that of the smallest label."""
    cdef Entry entry, top = Entry(0, Label(0, NULL), -INFINITY)
    cdef Py_ssize_t column
    if scores.kind == VECTOR and column_labels(classes, scores) == NULL:
        if scores.width >= 4 * MAXIMA:
            column = first_highest(scores.scores, scores.width)
            return Entry(0, Label(column, NULL), scores.scores[column])
        for column in range(scores.width):
            top.label.code = column if scores.scores[column] > top.score else top.label.code
            top.score = max(top.score, scores.scores[column])
        return top
    entry.position = 0
    while next_entry(classes, scores, &entry):
        if entry.score > top.score or entry.score == top.score and precedes(entry.label, top.label):
            top = entry
    return top


cdef inline Label predicted_label(const Classes* classes, const Row* row) except *:
    if is_class_scores(&row.prediction):
        return top_entry(classes, &row.prediction).label
    return row.prediction.label


cdef inline bint is_positive(const Classes* classes, const Row* row) noexcept:
    return same_label(row.truth.label, classes.positive)


cdef inline bint is_ruled_out(double logit) noexcept:
    """Whether a class logit is absent, or is `RULED_OUT`, which stands in for -inf."""
    return not logit > -DBL_MAX


cdef inline Weight total_below(const Classes* classes, const Value* logits, double top) noexcept:
    """The sum of exp(logit - top) over the logits that are at most `top`."""
    cdef Weight total = Weight(0, 0)
    cdef Entry entry
    entry.position = 0
    while next_entry(classes, logits, &entry):
        if entry.score <= top:
            total = plus(total, to_weight(exp(entry.score - top)))
    return total


cdef inline Softmax softmax_of(const Classes* classes, const Value* logits) noexcept:
    cdef Softmax softmax
    cdef Entry entry
    softmax.top = softmax.second = -DBL_MAX
    entry.position = 0
    while next_entry(classes, logits, &entry):
        softmax.second = max(softmax.second, min(softmax.top, entry.score))
        softmax.top = max(softmax.top, entry.score)
    softmax.total = total_below(classes, logits, softmax.top)
    softmax.rest = total_below(classes, logits, softmax.second)
    if softmax.second == softmax.top:
        softmax.rest = minus(softmax.rest, Weight(1, 0))
    return softmax


cdef inline double log_odds(const Softmax* softmax, double logit) noexcept:
    """log(p / (1 - p)) of one class, which keeps the order of probabilities that round to 1."""
    if is_ruled_out(logit):
        return -INFINITY
    if logit < softmax.top:
        return logit - softmax.top - log(
            to_double(minus(softmax.total, to_weight(exp(logit - softmax.top))))
        )
    if is_ruled_out(softmax.second):
        return INFINITY
    return logit - softmax.second - log(to_double(softmax.rest))


cdef inline double positive_score(const Classes* classes, const Row* row) noexcept:
    """The positive label's score as given; from logits, its log-odds."""
    if not is_class_scores(&row.prediction):
        return row.prediction.number
    cdef double score = entry_of(classes, &row.prediction, classes.positive)
    cdef Softmax softmax
    if classes.from_logits:
        softmax = softmax_of(classes, &row.prediction)
        return log_odds(&softmax, score)
    return 0 if isnan(score) else score


cdef inline double probability(
    const Classes* classes, const Value* prediction, Label label
) except -1:
    """The label's probability. A single number is the positive label's."""
    cdef double score, top
    cdef bint complement = False
    if is_class_scores(prediction):
        score = entry_of(classes, prediction, label)
        if isnan(score):
            return 0
        if classes.from_logits:
            top = top_entry(classes, prediction).score
            return exp(score - top) / to_double(total_below(classes, prediction, top))
    else:
        score, complement = prediction.number, not same_label(label, classes.positive)
        if classes.from_logits:
            return 1 / (1 + exp(score if complement else -score))
    # Multiplying, where a branch on the label would be mispredicted half the time.
    return complement + (1 - 2 * complement) * min(max(score, 0.0), 1.0)


cdef inline bint is_probability(double score) noexcept:
    return -0.001 <= score <= 1.001


cdef inline bint are_probabilities(const Classes* classes, const Value* prediction) noexcept:
    cdef Entry entry
    if not is_class_scores(prediction):
        return is_probability(prediction.number)
    entry.position = 0
    while next_entry(classes, prediction, &entry):
        if not is_probability(entry.score):
            return False
    return True
