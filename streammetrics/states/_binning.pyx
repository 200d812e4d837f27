"""Puts rows into score histograms: one for a binary task, or one for each class."""

from libc.math cimport isnan

from streammetrics.inputs._batch cimport MATRIX, REALS, Batch, Column, integers, load, reals
from streammetrics.inputs._condense cimport as_integers
from streammetrics.inputs._row cimport Label, Row, label_object, same_label
from streammetrics.inputs._weight cimport Weight, is_less, minus
from streammetrics.states._bins cimport Bins
from streammetrics.states._classes cimport (
    Classes,
    Entry,
    entry_of,
    is_positive,
    next_entry,
    positive_score,
    read_classes,
)
from streammetrics.states._counting cimport count_scores
from streammetrics.states._state cimport State

from streammetrics.states import faults


cdef class BinaryBinning(State):
    cdef Classes classes
    cdef readonly Bins bins

    def __cinit__(self, max_bins, pos_label, labels):
        self.bins = Bins(max_bins)

    def __init__(self, max_bins, pos_label, labels):
        super().__init__(max_bins, pos_label, labels)
        self.classes = read_classes(pos_label, labels)

    cdef object fault(self, const Row* row):
        return None

    cdef bint holds(self, const Row* row) except -1:
        return self.bins.holds(
            positive_score(&self.classes, row), is_positive(&self.classes, row), row.fixed_weight
        )

    cdef int add_row(self, const Row* row, int sign) except -1:
        cdef double score = positive_score(&self.classes, row)
        return self.bins.add(score, is_positive(&self.classes, row), row.fixed_weight, sign)

    cpdef check(self, Batch batch):
        """Any finite score will do."""

    cpdef add(self, Batch batch):
        cdef Column truth = as_integers(batch.truth)
        cdef Label positive = self.classes.positive
        if truth is None or positive.box != NULL or batch.weights is not None:
            State.add(self, batch)
        elif batch.prediction.layout != REALS:
            State.add(self, batch)
        else:
            count_scores(
                self.bins,
                reals(batch.prediction, batch.start),
                integers(truth, batch.start),
                positive.code,
                batch.size,
            )


cdef class ClassBinning(State):
    """A class's histogram has every row of that class, and the others that did not score it 0."""

    cdef Classes classes
    cdef Py_ssize_t max_bins
    cdef readonly dict by_label
    cdef public Py_ssize_t limit

    def __cinit__(self):
        self.by_label = {}

    def __init__(self, max_bins, labels):
        super().__init__(max_bins, labels)
        self.max_bins, self.classes = max_bins, read_classes(None, labels)

    cdef object fault(self, const Row* row):
        if len(self.by_label) + row.prediction.width < self.limit:
            return None
        return faults.BATCHES_ONLY

    cdef bint holds(self, const Row* row) except -1:
        cdef Weight rest = minus(self.tally.totals.weight, row.fixed_weight)
        cdef Bins bins
        cdef Entry entry
        cdef dict others = self.by_label.copy()
        entry.position = 0
        while self.next_score(row, &entry):
            bins = others.pop(label_object(entry.label), None)
            if bins is None or not bins.holds(
                entry.score, same_label(entry.label, row.truth.label), row.fixed_weight
            ):
                return False
        for bins in others.values():
            if is_less(rest, bins.total):
                return False
        return True

    cdef bint next_score(self, const Row* row, Entry* entry) noexcept:
        """The entries to store, then a zero for the true label if that had none."""
        if entry.position < 0:
            return False
        while next_entry(&self.classes, &row.prediction, entry):
            if entry.score != 0 or same_label(entry.label, row.truth.label):
                return True
        entry[0] = Entry(-1, row.truth.label, 0)
        return isnan(entry_of(&self.classes, &row.prediction, row.truth.label))

    cdef Bins bins_of(self, label):
        bins = self.by_label.get(label)
        if bins is None:
            bins = self.by_label[label] = Bins(self.max_bins)
        return bins

    cdef int add_row(self, const Row* row, int sign) except -1:
        cdef Bins bins
        cdef Entry entry
        entry.position = 0
        while self.next_score(row, &entry):
            label = label_object(entry.label)
            bins = self.bins_of(label)
            bins.add(entry.score, same_label(entry.label, row.truth.label), row.fixed_weight, sign)
            if bins.table.size == 0:
                del self.by_label[label]
        return 0

    cpdef add(self, Batch batch):
        if batch.prediction.layout != MATRIX:
            return State.add(self, batch)
        cdef Row first, row
        cdef Entry column
        cdef Bins bins
        cdef double score
        cdef bint positive
        cdef Py_ssize_t index = 0
        while index < batch.size and not load(batch, index, &first):
            index += 1
        if index == batch.size:
            return
        # Column by column, one histogram at a time stays in the cache.
        column.position = 0
        while next_entry(&self.classes, &first.prediction, &column):
            bins = None
            for index in range(batch.size):
                if not load(batch, index, &row):
                    continue
                score = row.prediction.scores[column.position - 1]
                positive = same_label(column.label, row.truth.label)
                if score != 0 or positive:
                    if bins is None:
                        bins = self.bins_of(label_object(column.label))
                    bins.add(score, positive, row.fixed_weight, 1)
