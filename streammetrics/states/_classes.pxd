# Reading class scores, which come as a dict or as a row of a matrix.

from cpython.dict cimport PyDict_Next
from cpython.object cimport PyObject
from cpython.tuple cimport PyTuple_GET_ITEM, PyTuple_GET_SIZE
from libc.math cimport INFINITY, NAN, exp, isnan

from streammetrics.inputs._row cimport (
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
from streammetrics.inputs._weight cimport Weight, plus, to_double, to_weight


cdef struct Classes:
    # The `pos_label` and `labels` settings, borrowed from a state's parameters.
    Label positive
    PyObject* columns


cdef struct Entry:
    Py_ssize_t position  # 0 before the first
    Label label
    double score


cdef inline Label as_label(label) except *:
    cdef Value value
    if not (read_scalar(&value, label) and is_label(&value)):
        raise TypeError(f"{label!r} is not a label.")
    return value.label


cdef inline Classes read_classes(pos_label, tuple labels) except *:
    cdef Classes classes = Classes(Label(1, NULL), NULL)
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


cdef inline double positive_score(const Classes* classes, const Row* row) noexcept:
    if not is_class_scores(&row.prediction):
        return row.prediction.number
    cdef double score = entry_of(classes, &row.prediction, classes.positive)
    return 0 if isnan(score) else score


cdef inline double softmax(const Classes* classes, const Value* logits, double logit) except -1:
    cdef double top = top_entry(classes, logits).score
    cdef Weight total = Weight(0, 0)  # In fixed point, the order of a dict cannot matter.
    cdef Entry entry
    entry.position = 0
    while next_entry(classes, logits, &entry):
        total = plus(total, to_weight(exp(entry.score - top)))
    return exp(logit - top) / to_double(total)


cdef inline double probability(
    const Classes* classes, const Value* prediction, Label label, bint from_logits
) except -1:
    """The label's probability. A single number is the positive label's."""
    cdef double score
    cdef bint complement = False
    if is_class_scores(prediction):
        score = entry_of(classes, prediction, label)
        if isnan(score):
            return 0
        if from_logits:
            return softmax(classes, prediction, score)
    else:
        score, complement = prediction.number, not same_label(label, classes.positive)
        if from_logits:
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
