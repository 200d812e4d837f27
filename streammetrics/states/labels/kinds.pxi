"""Counts rows by the kinds of their labels. `kinds.py` decides which rows are allowed.

A row is described by a few bits. Python judges each description once, and the verdict is kept.
"""

from cpython.bytearray cimport PyByteArray_AS_STRING
from cpython.object cimport PyObject
from cpython.tuple cimport PyTuple_GET_SIZE
from libc.math cimport isnan
from libc.stdint cimport int64_t, uint64_t

from streammetrics.batch._batch cimport (
    INTEGERS,
    IN_PLACE,
    MATRIX,
    REALS,
    Batch,
    Column,
    by_labels,
    by_truth,
    integers,
    load,
)
from streammetrics.batch._class_scores cimport (
    Classes,
    Entry,
    column_labels,
    entry_of,
    next_entry,
    predicted_label,
    read_classes,
)
from streammetrics.batch._row cimport (
    MAPPING,
    REAL,
    TEXT,
    Label,
    Row,
    Value,
    is_class_scores,
    is_text,
)
from streammetrics.batch._weight cimport Weight, is_zero, minus
from streammetrics.states._state cimport Counters, Share, State, add_shares


cdef extern from "streammetrics/batch/scans.h":
    Py_ssize_t count_ones(const int64_t* integers, Py_ssize_t size)
    bint all_below(const int64_t* integers, Py_ssize_t size, uint64_t limit)


cpdef enum ValueKind:
    BINARY = 2  # the last of three, for -1, 0 and 1
    OTHER_INTEGER = 3
    STRING = 4
    FRACTION = 5

cpdef enum ScoreFacts:  # about a prediction that has a score for each class
    CLASS_SCORES = 1
    EMPTY = 2
    MIXED_WITH_TRUTH = 4
    WRONG_WIDTH = 8
    NO_POSITIVE_COLUMN = 16
    NO_TRUE_COLUMN = 32

cdef enum:  # A mark is a bit, and has a counter.
    TRUTH_NUMBER
    TRUTH_TEXT
    CLUSTER_NUMBER
    CLUSTER_TEXT
    ZERO
    MINUS_ONE
    NO_NEGATIVE
    MARKS

cpdef enum Clash:  # of a number with a string, or of a negative label of 0 with -1
    OF_TRUTHS = 1 << TRUTH_NUMBER
    OF_CLUSTERS = 1 << CLUSTER_NUMBER
    OF_NEGATIVES = 1 << ZERO

# For each sort of rule, the marks of each description of a row that it is known to allow, or 0.
cdef dict ALLOWED = {}


cdef inline int clashes(int marks) noexcept:
    """The first mark of each pair that cannot go together."""
    return marks & (marks >> 1) & (OF_TRUTHS | OF_CLUSTERS | OF_NEGATIVES)


cdef inline int kind_of_label(Label label) noexcept:
    if label.box != NULL:
        return STRING if is_text(label) else OTHER_INTEGER
    return min(<uint64_t>label.code + 1, <uint64_t>OTHER_INTEGER)


cdef inline int kind_of(const Value* value) noexcept:
    return FRACTION if value.kind == REAL else kind_of_label(value.label)


cdef inline int negative_mark(Label label) noexcept:
    return (label.code == 0) << ZERO | (label.code == -1) << MINUS_ONE


cdef class KindCounters(Counters):
    cdef bint binary, reads_labels, reads_clusters, reads_any_score, reads_truth
    cdef Classes classes
    cdef char* verdicts  # in ALLOWED
    cdef int seen  # the marks whose counters are not zero

    def __init__(self, rule):
        self.parameters = (rule,)
        reading, binary, pos_label, labels = rule
        self.size, self.binary = MARKS, binary and pos_label is None
        self.reads_labels = reading in ("label", "top class")
        self.reads_clusters = reading in ("cluster", "category")
        self.reads_any_score, self.reads_truth = reading == "any score", reading != "category"
        self.classes = read_classes(pos_label, labels, False)
        sort = reading, self.binary, type(pos_label), labels and type(labels[0])
        if sort not in ALLOWED:
            ALLOWED.setdefault(sort, bytearray(1 << 12))
        self.verdicts = PyByteArray_AS_STRING(ALLOWED[sort])

    def fault_of(self, truth, prediction, facts):
        """Why a row of this description is refused, or None."""
        raise NotImplementedError

    def clash_fault(self, clash, by_truth_alone):
        """Why a row is refused whose marks clash with those of earlier rows."""
        raise NotImplementedError

    def merge_error(self, clash):
        raise NotImplementedError

    def recount(self):
        """Note which counters are in use, and say whether they go together."""
        self.note_seen()
        return not clashes(self.seen)

    cdef void note_seen(self) noexcept:
        cdef int mark
        self.seen = 0
        for mark in range(0 if self.counters == NULL else MARKS):
            self.seen |= (not is_zero(self.counters[mark])) << mark

    cdef inline bint wants_binary(self, const Row* row) noexcept:
        return self.binary and not (self.reads_any_score and is_class_scores(&row.prediction))

    cdef inline int marks(self, const Row* row) except -1:
        cdef int marks = 1 << (TRUTH_NUMBER + (self.reads_truth & (row.truth.kind == TEXT)))
        if self.reads_clusters:
            marks |= 1 << (CLUSTER_NUMBER + (row.prediction.kind == TEXT))
        elif self.wants_binary(row):
            marks |= negative_mark(row.truth.label)
            if self.reads_labels:
                marks |= negative_mark(predicted_label(&self.classes, row))
        return marks

    cdef inline int shares_of(self, int marks, const Row* row, Share* shares) noexcept:
        shares[0] = Share(TRUTH_NUMBER + (marks >> TRUTH_TEXT & 1), row.fixed_weight)
        if self.reads_clusters:
            shares[1] = Share(CLUSTER_NUMBER + (marks >> CLUSTER_TEXT & 1), row.fixed_weight)
            return 2
        # ZERO, MINUS_ONE or NO_NEGATIVE, without a branch.
        shares[1] = Share(ZERO + ((marks >> ZERO) + 2) % 3, row.fixed_weight)
        return 1 + self.binary

    cdef int shares(self, const Row* row, Share* shares) except -1:
        return self.shares_of(self.marks(row), row, shares)

    cdef int add_row(self, const Row* row, int sign) except -1:
        cdef Share[2] shares
        cdef int marks = self.marks(row)
        add_shares(self, shares, self.shares_of(marks, row, shares), sign)
        self.seen |= marks
        if sign < 0:
            self.note_seen()
        return 0

    cdef int score_facts(self, const Row* row) noexcept:
        cdef const Value* scores = &row.prediction
        cdef int facts = CLASS_SCORES | EMPTY * (scores.width == 0)
        cdef Entry entry
        entry.position = 0
        while scores.source != NULL and next_entry(&self.classes, scores, &entry):
            facts |= MIXED_WITH_TRUTH * (is_text(entry.label) != (row.truth.kind == TEXT))
        if scores.kind == MAPPING or row.truth.kind == REAL:
            return facts
        cdef PyObject* columns = column_labels(&self.classes, scores)
        if columns != NULL and PyTuple_GET_SIZE(<object>columns) != scores.width:
            return facts | WRONG_WIDTH
        if isnan(entry_of(&self.classes, scores, self.classes.positive)):
            facts |= NO_POSITIVE_COLUMN
        if isnan(entry_of(&self.classes, scores, row.truth.label)):
            facts |= NO_TRUE_COLUMN
        return facts

    cdef inline object fault_after(self, const Row* row, int* seen):
        """The row's fault, given the marks seen so far; adds its own to them."""
        cdef int truth = kind_of(&row.truth), prediction = 0, facts = 0, before = seen[0]
        if not is_class_scores(&row.prediction):
            prediction = kind_of(&row.prediction)
        else:
            facts = self.score_facts(row)
            if self.binary and self.reads_labels:
                prediction = kind_of_label(predicted_label(&self.classes, row))
        cdef char* allowed = self.verdicts + (facts << 6 | prediction << 3 | truth)
        if not allowed[0]:
            fault = self.fault_of(truth, prediction, facts)
            if fault is not None:
                return fault
            allowed[0] = self.marks(row)
        seen[0] |= allowed[0]
        if not clashes(seen[0]):
            return None
        return self.clash_fault(clashes(seen[0]), clashes(before | negative_mark(row.truth.label)))

    cdef inline bint is_like_earlier_rows(self, const Row* row) noexcept:
        if is_class_scores(&row.prediction):
            return False
        cdef int description = kind_of(&row.prediction) << 3 | kind_of(&row.truth)
        cdef int marks = self.verdicts[description]
        return marks != 0 and marks & self.seen == marks

    cdef object fault(self, const Row* row):
        cdef int seen = self.seen
        if self.is_like_earlier_rows(row):
            return None
        return self.fault_after(row, &seen)

    cdef object first_fault(self, Batch batch):
        cdef Row row
        cdef Py_ssize_t index
        cdef int seen = self.seen
        for index in range(batch.size):
            if load(batch, index, &row) and not self.is_like_earlier_rows(&row):
                if (fault := self.fault_after(&row, &seen)) is not None:
                    return index, *fault
        return None

    cdef Batch condensed(self, Batch batch):
        return by_labels(batch) if self.reads_labels or self.reads_clusters else by_truth(batch)

    cdef int typical_rows(self, Batch batch, Row* rows) noexcept:
        """Up to two rows that stand for a batch of integer labels, with all its weight; else 0."""
        cdef Column prediction = batch.prediction
        if batch.truth.layout != INTEGERS or not batch.size or not load(batch, 0, &rows[0]):
            return 0
        cdef const int64_t* truths = integers(batch.truth, batch.start)
        rows[0].fixed_weight = batch.totals.weight
        if not self.wants_binary(&rows[0]):
            if prediction.layout == MATRIX or prediction.layout == IN_PLACE:
                is_plain = prediction.names is None and self.classes.columns == NULL
                return is_plain and all_below(truths, batch.size, prediction.width)
            return prediction.layout == INTEGERS
        if self.reads_labels or prediction.layout != REALS:
            return 0
        cdef Py_ssize_t ones = count_ones(truths, batch.size)
        if ones < 0:
            return 0
        cdef Weight of_ones = Weight(ones, 0)
        if batch.weights is not None:
            of_ones = batch.weight_of_marked(truths)
        cdef Weight of_zeros = minus(batch.totals.weight, of_ones)
        if is_zero(of_zeros) or is_zero(of_ones):
            return 1
        rows[1] = rows[0]
        rows[0].truth.label.code, rows[0].fixed_weight = 0, of_zeros
        rows[1].truth.label.code, rows[1].fixed_weight = 1, of_ones
        return 2

    cdef int check(self, Batch batch) except -1:
        cdef Row[2] rows
        cdef int count = self.typical_rows(batch, rows)
        if not count or self.fault(&rows[0]) or self.fault(&rows[count - 1]):
            Counters.check(self, batch)
        return 0

    cdef int add(self, Batch batch) except -1:
        cdef Row[2] rows
        cdef int i, count = self.typical_rows(batch, rows)
        for i in range(count):
            self.add_row(&rows[i], 1)
        return 0 if count else Counters.add(self, batch)

    cdef int check_merge(self, State other) except -1:
        cdef int clash = clashes(self.seen | (<KindCounters?>other).seen)
        if clash:
            raise self.merge_error(clash)
        return 0

    cdef int combine(self, State other, int sign) except -1:
        Counters.combine(self, other, sign)
        self.note_seen()
        return 0
