"""Checks labels, and remembers their kinds so that a mix is refused however rows are split."""

cimport cython
from cpython.object cimport PyObject
from cpython.tuple cimport PyTuple_GET_SIZE
from libc.math cimport isnan
from libc.stdint cimport int64_t, uint64_t

from streammetrics.inputs._batch cimport INTEGERS, MATRIX, REALS, Batch, Column, integers, load
from streammetrics.inputs._condense cimport by_labels, by_truth
from streammetrics.inputs._row cimport (
    MAPPING,
    REAL,
    TEXT,
    VECTOR,
    Label,
    Row,
    is_class_scores,
    is_label,
    is_number,
    is_text,
)
from streammetrics.inputs._weight cimport is_zero
from streammetrics.states._classes cimport (
    Classes,
    Entry,
    column_labels,
    entry_of,
    next_entry,
    predicted_label,
    read_classes,
)
from streammetrics.states._counters cimport Counters, Share, add_shares

from collections import namedtuple

from streammetrics.errors import MergeError
from streammetrics.states import faults
from streammetrics.states.stored import require, total_units


cdef extern from "streammetrics/inputs/scans.h":
    Py_ssize_t count_ones(const int64_t* integers, Py_ssize_t size)
    bint all_below(const int64_t* integers, Py_ssize_t size, uint64_t limit)


cdef enum Reading:
    LABEL
    CLUSTER
    BINARY_SCORE
    CLASS_SCORES
    ANY_SCORE

Rules = namedtuple("Rules", "reading binary pos_label labels")

READINGS = ("label", "cluster", "binary score", "class scores", "any score")

# One counter for each mark. Marks come in pairs, whose members exclude each other.
cdef enum:
    TRUTH_NUMBER
    TRUTH_TEXT
    CLUSTER_NUMBER
    CLUSTER_TEXT
    ZERO
    MINUS_ONE
    NO_NEGATIVE  # completes a binary census, so that no row can be swapped for another
    MARKS


cdef inline int clashes(int marks) noexcept:
    return marks & (marks >> 1) & (1 << TRUTH_NUMBER | 1 << CLUSTER_NUMBER | 1 << ZERO)


cdef inline bint is_binary(Label label) noexcept:
    return label.box == NULL and -1 <= label.code <= 1


cdef inline int negative_mark(Label label) noexcept:
    return (label.code == 0) << ZERO | (label.code == -1) << MINUS_ONE


@cython.final
cdef class Census(Counters):
    """Goes before the other states of a metric, which can then trust what `reading` promises."""

    cdef Reading reading
    cdef bint binary
    cdef Classes classes
    cdef object declared

    def __init__(self, reading, binary=False, pos_label=None, labels=None):
        super().__init__(reading, binary, pos_label, labels)
        self.size = MARKS
        self.reading = READINGS.index(reading)
        self.binary = binary and pos_label is None
        self.classes = read_classes(pos_label, labels)
        self.declared = labels[0] if pos_label is None and labels else pos_label

    cdef inline bint wants_binary(self, const Row* row) noexcept:
        return self.binary and not (self.reading == ANY_SCORE and is_class_scores(&row.prediction))

    cdef inline int marks(self, const Row* row) except -1:
        cdef int marks = 1 << (TRUTH_NUMBER + (row.truth.kind == TEXT))
        if self.reading == CLUSTER:
            marks |= 1 << (CLUSTER_NUMBER + (row.prediction.kind == TEXT))
        elif self.wants_binary(row):
            marks |= negative_mark(row.truth.label)
            if self.reading == LABEL:
                marks |= negative_mark(predicted_label(&self.classes, row))
        return marks

    cdef inline int seen(self) noexcept:
        cdef int mark, marks = 0
        if self.counters != NULL:
            for mark in range(MARKS):
                marks |= (not is_zero(self.counters[mark])) << mark
        return marks

    cdef inline int shares(self, const Row* row, Share* shares) except -1:
        cdef int marks = self.marks(row)
        shares[0] = Share(TRUTH_NUMBER + (marks >> TRUTH_TEXT & 1), row.fixed_weight)
        if marks >> CLUSTER_NUMBER & 3:
            shares[1] = Share(CLUSTER_NUMBER + (marks >> CLUSTER_TEXT & 1), row.fixed_weight)
            return 2
        # 1 stands for ZERO and 2 for MINUS_ONE.
        shares[1] = Share(ZERO + ((marks >> ZERO) + 2) % 3, row.fixed_weight)
        return 1 + self.binary

    cdef int add_row(self, const Row* row, int sign) except -1:
        cdef Share[2] shares
        return add_shares(self, shares, self.shares(row, shares), sign)

    cdef Batch digest(self, Batch batch):
        return by_labels(batch) if self.reading <= CLUSTER else by_truth(batch)

    @property
    def rules(self):
        return Rules(*self.parameters)

    cdef int typical_rows(self, Batch batch, Row* rows) noexcept:
        """Up to two rows that stand for a batch of integer labels, with all its weight; else 0."""
        cdef Column prediction = batch.prediction
        if batch.truth.layout != INTEGERS or not batch.size or not load(batch, 0, &rows[0]):
            return 0
        cdef const int64_t* truths = integers(batch.truth, batch.start)
        rows[0].fixed_weight = batch.totals.weight
        if not self.wants_binary(&rows[0]):
            if prediction.layout == MATRIX:
                is_plain = prediction.names is None and self.classes.columns == NULL
                return is_plain and all_below(truths, batch.size, prediction.width)
            return prediction.layout == INTEGERS
        if self.reading == LABEL or prediction.layout != REALS or batch.weights is not None:
            return 0
        cdef Py_ssize_t ones = count_ones(truths, batch.size)
        if ones <= 0 or ones == batch.size:
            return ones >= 0
        rows[1] = rows[0]
        rows[0].truth.label.code, rows[0].fixed_weight.whole = 0, batch.size - ones
        rows[1].truth.label.code, rows[1].fixed_weight.whole = 1, ones
        return 2

    cpdef check(self, Batch batch):
        cdef Row[2] rows
        cdef int count = self.typical_rows(batch, rows)
        if not count or self.fault(&rows[0]) or self.fault(&rows[count - 1]):
            Counters.check(self, batch)

    cpdef add(self, Batch batch):
        cdef Row[2] rows
        cdef int i, count = self.typical_rows(batch, rows)
        for i in range(count):
            self.add_row(&rows[i], 1)
        if not count:
            Counters.add(self, batch)

    cdef object fault(self, const Row* row):
        cdef int seen
        if self.is_routine(row):
            return None
        seen = self.seen()
        return self.admit(row, &seen)

    cdef inline bint is_routine(self, const Row* row) noexcept:
        """A quick yes for the commonest rows: those like earlier ones that passed."""
        if self.counters == NULL or self.reading == CLUSTER or self.reading == CLASS_SCORES:
            return False
        if not is_label(&row.truth) or is_zero(self.counters[row.truth.kind == TEXT]):
            return False
        if self.reading != LABEL:
            return is_number(&row.prediction) and self.has_seen(row.truth.label)
        return (
            row.prediction.kind == row.truth.kind
            and self.has_seen(row.truth.label)
            and self.has_seen(row.prediction.label)
        )

    cdef inline bint has_seen(self, Label label) noexcept:
        if not self.binary:
            return True
        return is_binary(label) and (label.code == 1) | (
            not is_zero(self.counters[ZERO + (label.code < 0)])
        )

    cdef object first_fault(self, Batch batch):
        cdef Row row
        cdef Py_ssize_t index
        cdef int seen = self.seen()
        for index in range(batch.size):
            if load(batch, index, &row) and not self.is_routine(&row):
                fault = self.admit(&row, &seen)
                if fault is not None:
                    return index, *fault
        return None

    cdef object admit(self, const Row* row, int* seen):
        """The row's fault, given the marks seen so far; adds its own to them."""
        if not is_label(&row.truth):
            return faults.not_a_label("y_true")
        if self.declared is not None and isinstance(self.declared, str) != (row.truth.kind == TEXT):
            return faults.mixed_with_setting(self.declared)
        if is_class_scores(&row.prediction):
            fault = self.scores_fault(row)
        else:
            fault = self.scalar_fault(row)
        if fault is None and self.wants_binary(row):
            fault = self.binary_fault(row)
        if fault is not None:
            return fault
        cdef int before = seen[0]
        seen[0] |= self.marks(row)
        if not clashes(seen[0]):
            return None
        if clashes(seen[0]) & 1 << ZERO:
            return faults.second_negative(
                "y_true" if clashes(before | negative_mark(row.truth.label)) else "y_pred"
            )
        return faults.mixed_with_earlier("y_true" if clashes(seen[0]) & 1 else "y_pred")

    cdef inline object scalar_fault(self, const Row* row):
        if self.reading == CLUSTER:
            return None if is_label(&row.prediction) else faults.not_a_label("y_pred")
        if self.reading == LABEL:
            if row.prediction.kind == REAL:
                return faults.SCORE_AS_LABEL
            return None if row.prediction.kind == row.truth.kind else faults.MIXED_WITH_TRUTH
        if self.reading == CLASS_SCORES:
            return faults.NEEDS_CLASS_SCORES
        return None if is_number(&row.prediction) else faults.LABEL_AS_SCORE

    cdef object scores_fault(self, const Row* row):
        cdef Entry entry
        if self.reading == CLUSTER:
            return faults.not_a_label("y_pred")
        if self.reading == LABEL and row.prediction.width == 0:
            return faults.NO_SCORES
        if row.prediction.kind == MAPPING or row.prediction.source != NULL:
            entry.position = 0
            while next_entry(&self.classes, &row.prediction, &entry):
                if is_text(entry.label) != (row.truth.kind == TEXT):
                    return faults.MIXED_WITH_TRUTH
        return self.column_fault(row) if row.prediction.kind == VECTOR else None

    cdef object column_fault(self, const Row* row):
        """Unlike a dict, a matrix has to have a column for each label that matters."""
        cdef PyObject* columns = column_labels(&self.classes, &row.prediction)
        if columns != NULL and PyTuple_GET_SIZE(<object>columns) != row.prediction.width:
            return faults.wrong_width(PyTuple_GET_SIZE(<object>columns))
        if self.reading == BINARY_SCORE:
            if isnan(entry_of(&self.classes, &row.prediction, self.classes.positive)):
                return faults.POSITIVE_WITHOUT_COLUMN
            if self.binary:
                return None  # Whether the negative label is 0 or -1, its column is not read.
        if isnan(entry_of(&self.classes, &row.prediction, row.truth.label)):
            return faults.TRUTH_WITHOUT_COLUMN
        return None

    cdef inline object binary_fault(self, const Row* row):
        if not is_binary(row.truth.label):
            return faults.not_binary("y_true")
        if self.reading == LABEL and not is_binary(predicted_label(&self.classes, row)):
            return faults.not_binary("y_pred")
        return None

    def check_merge(self, Census other not None):
        cdef int clash = clashes(self.seen() | other.seen())
        if clash == 1 << ZERO:
            raise MergeError(
                "One side's negative label is 0 and the other's is -1. Use the same labels "
                "everywhere, or name the positive class with pos_label=."
            )
        if clash:
            raise MergeError(
                "One side's labels are strings and the other's are numbers. Convert them, "
                "so that all are of one kind."
            )

    def load(self, data):
        super().load(data)
        weights = self.weights()
        require(not clashes(self.seen()), "labels of two kinds are mixed")
        require(total_units(weights[:CLUSTER_NUMBER]) == self.tally.units, "labels are miscounted")
        counted_twice = self.binary or self.reading == CLUSTER
        require(
            total_units(weights[CLUSTER_NUMBER:]) == counted_twice * self.tally.units,
            "labels are miscounted",
        )
