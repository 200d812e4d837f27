"""Puts rows into score histograms: one for a binary task, or one for each class."""

from libc.math cimport INFINITY, isnan
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memset

from streammetrics.batch._batch cimport (
    MATRIX,
    REALS,
    Batch,
    Column,
    as_integers,
    integers,
    load,
    reals,
)
from streammetrics.batch._class_scores cimport (
    Classes,
    Entry,
    Softmax,
    entry_of,
    is_positive,
    log_odds,
    next_entry,
    positive_score,
    read_classes,
    softmax_of,
)
from streammetrics.batch._row cimport Label, Row, label_object, same_label
from streammetrics.batch._weight cimport Weight, is_less, minus
from streammetrics.states._state cimport State

from streammetrics.errors import LimitError
from streammetrics.states import faults


cdef class BinaryBinning(State):
    cdef Classes classes
    cdef readonly Bins bins

    def __cinit__(self, max_bins, cuts, from_logits, pos_label, labels):
        self.bins = Bins(max_bins, cuts)

    def __init__(self, max_bins, cuts, from_logits, pos_label, labels):
        super().__init__(max_bins, cuts, from_logits, pos_label, labels)
        self.classes = read_classes(pos_label, labels, from_logits)

    cdef object fault(self, const Row* row):
        return None

    cdef bint can_subtract_row(self, const Row* row) except -1:
        return self.bins.has(
            positive_score(&self.classes, row), is_positive(&self.classes, row), row.fixed_weight
        )

    cdef int add_row(self, const Row* row, int sign) except -1:
        cdef double score = positive_score(&self.classes, row)
        return self.bins.add(score, is_positive(&self.classes, row), row.fixed_weight, sign)

    cdef int check(self, Batch batch) except -1:
        return 0  # Any finite score will do.

    cdef int add(self, Batch batch) except -1:
        cdef Column truth = as_integers(batch.truth)
        cdef Label positive = self.classes.positive
        if truth is None or positive.box != NULL or batch.prediction.layout != REALS:
            return State.add(self, batch)
        cdef const double* scores = reals(batch.prediction, batch.start)
        cdef const int64_t* truths = integers(truth, batch.start)
        if batch.weights is None:
            return count_scores(self.bins, scores, truths, positive.code, batch.size)
        cdef const double* weights = reals(batch.weights, batch.start)
        return weigh_scores(self.bins, scores, truths, positive.code, weights, batch.size)

    cdef int combine(self, State other, int sign) except -1:
        self.bins.combine((<BinaryBinning?>other).bins, sign)
        return 0


cdef struct Cursor:
    # Goes through the scores that a row leaves in the histograms.
    Entry entry
    Softmax softmax  # only from logits


cdef class ClassBinning(State):
    """A class's histogram has every row of that class, and the others that gave it a score.

    Having no score is the same as a probability of 0, which is a log-odds of -inf.
    """

    cdef Classes classes
    cdef readonly double no_score
    cdef readonly dict by_label
    cdef public Py_ssize_t limit
    cdef Weight heaviest  # No histogram weighs more.

    def __cinit__(self):
        self.by_label = {}

    def __init__(self, max_bins, cuts, from_logits, labels):
        super().__init__(max_bins, cuts, from_logits, labels)
        self.classes = read_classes(None, labels, from_logits)
        self.no_score = -INFINITY if from_logits else 0

    cdef inline void start(self, const Row* row, Cursor* cursor) noexcept:
        cursor.entry.position = 0
        if self.classes.from_logits:
            cursor.softmax = softmax_of(&self.classes, &row.prediction)

    cdef bint advance(self, const Row* row, Cursor* cursor) noexcept:
        """The entries to store, then one for the true label if that had none."""
        cdef Entry* entry = &cursor.entry
        if entry.position < 0:
            return False
        while next_entry(&self.classes, &row.prediction, entry):
            if self.classes.from_logits:
                entry.score = log_odds(&cursor.softmax, entry.score)
            if entry.score != self.no_score or same_label(entry.label, row.truth.label):
                return True
        entry[0] = Entry(-1, row.truth.label, self.no_score)
        return isnan(entry_of(&self.classes, &row.prediction, row.truth.label))

    cdef int note_new_classes(self, const Row* row, set new) except -1:
        cdef Cursor cursor
        self.start(row, &cursor)
        while self.advance(row, &cursor):
            if (label := label_object(cursor.entry.label)) not in self.by_label:
                new.add(label)
        return 0

    cdef int require_room(self, Py_ssize_t new_classes) except -1:
        if len(self.by_label) + new_classes > self.limit:
            raise LimitError(
                f"There would be more than {self.limit:,} classes, each with its own histogram. "
                'Score the classes that matter with average="binary" and pos_label=.'
            )
        return 0

    cdef object fault(self, const Row* row):
        if len(self.by_label) + row.prediction.width < self.limit:
            return None
        cdef set new = set()
        self.note_new_classes(row, new)
        return faults.BATCHES_ONLY if len(self.by_label) + len(new) > self.limit else None

    cdef int check(self, Batch batch) except -1:
        return 0

    cdef bint may_lack_room(self, uint64_t rows) noexcept:
        return True

    cdef int check_room(self, Batch batch) except -1:
        cdef Py_ssize_t index
        cdef Row row
        cdef set new = set()
        if batch.prediction.layout == MATRIX:
            if len(self.by_label) + batch.prediction.width <= self.limit:
                return 0
        for index in range(batch.size):
            if load(batch, index, &row):
                self.note_new_classes(&row, new)
                self.require_room(len(new))
        return 0

    cdef int check_merge(self, State other) except -1:
        cdef dict theirs = (<ClassBinning?>other).by_label
        if len(self.by_label) + len(theirs) <= self.limit:
            return 0
        return self.require_room(sum([label not in self.by_label for label in theirs]))

    cdef bint can_subtract_row(self, const Row* row) except -1:
        cdef Weight rest = minus(self.tally.totals.weight, row.fixed_weight)
        cdef Bins bins
        cdef Cursor cursor
        cdef set scored = set()
        self.start(row, &cursor)
        while self.advance(row, &cursor):
            bins = self.by_label.get(label_object(cursor.entry.label))
            if bins is None or not bins.has(
                cursor.entry.score, is_true_class(&cursor, row), row.fixed_weight
            ):
                return False
            scored.add(bins)
        # No other class may be left with more weight than all rows have.
        for bins in self.by_label.values() if is_less(rest, self.heaviest) else ():
            if is_less(rest, bins.total) and bins not in scored:
                return False
        return True

    cdef Bins bins_of(self, label):
        bins = self.by_label.get(label)
        if bins is None:
            max_bins, cuts, _, _ = self.parameters
            bins = self.by_label[label] = Bins(max_bins, cuts)
        return bins

    cdef inline int note_change(self, label, Bins bins) except -1:
        if bins.table.size == 0:
            del self.by_label[label]
        elif is_less(self.heaviest, bins.total):
            self.heaviest = bins.total
        return 0

    cdef int add_row(self, const Row* row, int sign) except -1:
        cdef Bins bins
        cdef Cursor cursor
        self.start(row, &cursor)
        while self.advance(row, &cursor):
            label = label_object(cursor.entry.label)
            bins = self.bins_of(label)
            bins.add(cursor.entry.score, is_true_class(&cursor, row), row.fixed_weight, sign)
            self.note_change(label, bins)
        return 0

    cdef int add(self, Batch batch) except -1:
        if batch.prediction.layout != MATRIX:
            return State.add(self, batch)
        cdef Row row, first
        cdef Entry column
        cdef Py_ssize_t index
        cdef bytearray memory = bytearray(self.classes.from_logits * batch.size * sizeof(Softmax))
        cdef Softmax* softmaxes = <Softmax*><char*>memory
        memset(&first, 0, sizeof(Row))
        for index in range(batch.size):
            if load(batch, index, &row):
                first = row
                if not self.classes.from_logits:
                    break
                softmaxes[index] = softmax_of(&self.classes, &row.prediction)
        # Column by column, one histogram at a time stays in the cache.
        column.position = 0
        while first.weight and next_entry(&self.classes, &first.prediction, &column):
            self.add_column(batch, column, softmaxes)
        return 0

    cdef int add_column(self, Batch batch, Entry column, const Softmax* softmaxes) except -1:
        cdef Row row
        cdef Py_ssize_t index
        cdef double score
        cdef bint positive
        label = label_object(column.label)
        cdef Bins bins = self.bins_of(label)
        for index in range(batch.size):
            if load(batch, index, &row):
                score = row.prediction.scores[column.position - 1]
                if self.classes.from_logits:
                    score = log_odds(&softmaxes[index], score)
                positive = same_label(column.label, row.truth.label)
                if score != self.no_score or positive:
                    bins.add(score, positive, row.fixed_weight, 1)
        return self.note_change(label, bins)

    cdef int combine(self, State other, int sign) except -1:
        for label, part in list((<ClassBinning?>other).by_label.items()):
            self.put(label, part, sign)
        return 0

    cpdef put(self, label, Bins part, int sign):
        cdef Bins bins = self.bins_of(label)
        bins.combine(part, sign)
        self.note_change(label, bins)


cdef inline bint is_true_class(const Cursor* cursor, const Row* row) noexcept:
    return same_label(cursor.entry.label, row.truth.label)
