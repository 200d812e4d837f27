"""The weight of each pair of true and predicted label that occurs."""

from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.ref cimport Py_XDECREF, Py_XINCREF
from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memset

from streammetrics.inputs._batch cimport INTEGERS, Batch, integers, load
from streammetrics.inputs._condense cimport by_labels, by_threshold
from streammetrics.inputs._row cimport Label, Row, label_object, same_label
from streammetrics.inputs._weight cimport (
    Weight,
    from_units,
    is_less,
    is_zero,
    minus,
    plus,
    signed_by,
    to_double,
    to_units,
)
from streammetrics.inputs._class_scores cimport (
    Classes,
    as_label,
    positive_score,
    predicted_label,
    read_classes,
)
from streammetrics.states._state cimport State, prefetch
from streammetrics.states._table cimport (
    MarginCell,
    PairCell,
    Table,
    find,
    home,
    insert,
    release,
    remove,
    reserve,
)

import numpy as np

from streammetrics.errors import LimitError
from streammetrics.states import faults


cdef enum:
    FEWEST_TO_SIFT = 512  # rows
    MOST_USUAL = 1 << 17
    LEAD = 8  # by how many pairs a slot is fetched ahead
    SMALL_LABELS = 128


cdef struct IntegerPair:
    int64_t truth, prediction
    uint64_t rows


cdef inline bint counts_as(IntegerPair* usual, IntegerPair pair) noexcept:
    """Count the pair if it is the usual one, which the first to come becomes."""
    if usual.rows == 0:
        usual.truth, usual.prediction = pair.truth, pair.prediction
    cdef bint is_same = (usual.truth == pair.truth) & (usual.prediction == pair.prediction)
    usual.rows += is_same
    return is_same


cdef inline PairCell as_cell(IntegerPair pair) noexcept:
    return PairCell(Label(pair.truth, NULL), Label(pair.prediction, NULL), Weight(pair.rows, 0))


cpdef enum Outcome:
    IS_POSITIVE = 1
    CALLED_POSITIVE = 2
    WRONG = 4


cdef inline MarginCell* margin_of(Table* margins, Label label) except NULL:
    cdef MarginCell key
    key.label = label
    cdef MarginCell* margin = find(margins, &key)
    if margin == NULL:
        key.hits = key.truths = key.predictions = Weight(0, 0)
        return insert(margins, &key)
    return margin


cdef inline MarginCell* known_margin(Table* margins, Label label, uint8_t* numbers) except NULL:
    """`numbers` has the positions, plus one, of small integer labels, which spares hashing."""
    if label.box != NULL or <uint64_t>label.code >= SMALL_LABELS:
        return margin_of(margins, label)
    if numbers[label.code]:
        return <MarginCell*>margins.cells + numbers[label.code] - 1
    cdef Py_ssize_t position = number_of(margins, label)
    numbers[label.code] = position + 1 if position < 255 else 0
    return <MarginCell*>margins.cells + position


cdef inline Py_ssize_t number_of(Table* margins, Label label) except -1:
    cdef MarginCell* margin = margin_of(margins, label)
    return margin - <MarginCell*>margins.cells


cdef class PairTable(State):
    """With a threshold, the predicted label is 1 for scores that reach it and 0 for others.

    From logits, the threshold is in log-odds.
    """

    cdef Table table  # owns a reference to each boxed label
    cdef Classes classes
    cdef bint thresholded
    cdef double threshold
    cdef public Py_ssize_t limit
    cdef public bint ignores_truth

    def __init__(self, threshold=None, pos_label=None, labels=None, from_logits=False):
        super().__init__(threshold, pos_label, labels, from_logits)
        self.classes = read_classes(pos_label, labels, from_logits)
        self.thresholded = threshold is not None
        self.threshold = threshold or 0.0

    def __dealloc__(self):
        cdef Py_ssize_t i
        for i in range(self.table.size):
            Py_XDECREF(self.cell(i).truth.box)
            Py_XDECREF(self.cell(i).prediction.box)
        release(&self.table)

    @property
    def size(self):
        return self.table.size

    cdef inline PairCell* cell(self, Py_ssize_t position) noexcept:
        return <PairCell*>self.table.cells + position

    cdef inline int pair_of(self, const Row* row, PairCell* pair) except -1:
        pair.truth, pair.weight = row.truth.label, row.fixed_weight
        if self.ignores_truth:
            pair.truth = Label(0, NULL)
        if self.thresholded:
            pair.prediction = Label(positive_score(&self.classes, row) >= self.threshold, NULL)
        else:
            pair.prediction = predicted_label(&self.classes, row)
        return 0

    cdef inline bint has(self, PairCell* pair) noexcept:
        cdef PairCell* cell = find(&self.table, pair)
        return cell != NULL and not is_less(cell.weight, pair.weight)

    cdef inline int add_pair(self, PairCell* pair, int sign) except -1:
        cdef PairCell* cell = find(&self.table, pair)
        cdef PairCell emptied
        if cell == NULL:
            cell = insert(&self.table, pair)
            Py_XINCREF(cell.truth.box)
            Py_XINCREF(cell.prediction.box)
            return 0
        cell.weight = plus(cell.weight, signed_by(pair.weight, sign))
        if is_zero(cell.weight):
            emptied = cell[0]
            remove(&self.table, cell)
            Py_XDECREF(emptied.truth.box)
            Py_XDECREF(emptied.prediction.box)
        return 0

    cdef object fault(self, const Row* row):
        return None if self.table.size < self.limit else faults.BATCHES_ONLY

    cdef bint can_subtract_row(self, const Row* row) except -1:
        cdef PairCell pair
        self.pair_of(row, &pair)
        return self.has(&pair)

    cdef int add_row(self, const Row* row, int sign) except -1:
        cdef PairCell pair
        self.pair_of(row, &pair)
        return self.add_pair(&pair, sign)

    cdef Batch condensed(self, Batch batch):
        return by_threshold(batch, self.threshold) if self.thresholded else by_labels(batch)

    cdef int check(self, Batch batch) except -1:
        return 0

    cdef bint may_lack_room(self, uint64_t rows) noexcept:
        return rows > <uint64_t>self.limit

    cdef void fetch(self, int depth) noexcept:
        prefetch(self.table.cells if depth == 1 else <void*>self.table.slots)

    cdef int check_room(self, Batch batch) except -1:
        if self.table.size + batch.size <= self.limit:
            return 0
        cdef PairTable pairs = self.empty()
        pairs.add(batch)
        return self.check_merge(pairs)

    cdef int add(self, Batch batch) except -1:
        cdef Row row
        cdef PairCell pair
        cdef Py_ssize_t index
        batch = self.condensed(batch)
        if self.has_many_plain_pairs(batch):
            truths = integers(batch.truth, batch.start)
            return self.add_integers(truths, integers(batch.prediction, batch.start), batch.size)
        for index in range(batch.size):  # as the base does, but without a call for each row
            if load(batch, index, &row):
                self.pair_of(&row, &pair)
                self.add_pair(&pair, 1)
        return 0

    cdef bint has_many_plain_pairs(self, Batch batch):
        return (
            batch.size >= FEWEST_TO_SIFT
            and batch.truth.layout == batch.prediction.layout == INTEGERS
            and batch.weights is None
            and batch.fixed_weights is None
            and not (self.thresholded or self.ignores_truth)
        )

    cdef int add_integers(
        self, const int64_t* truths, const int64_t* predictions, Py_ssize_t size
    ) except -1:
        """Most rows have their truth's usual prediction. Only the others need the table."""
        cdef Py_ssize_t i, start, others, slots = FEWEST_TO_SIFT
        while slots < min(size // 8, <int>MOST_USUAL):
            slots *= 2
        cdef bytearray memory = bytearray(slots * sizeof(IntegerPair))
        cdef IntegerPair* usual = <IntegerPair*><char*>memory
        cdef IntegerPair[FEWEST_TO_SIFT] unusual
        for start in range(0, size, FEWEST_TO_SIFT):
            others = 0
            for i in range(start, min(start + FEWEST_TO_SIFT, size)):
                unusual[others] = IntegerPair(truths[i], predictions[i], 1)
                others += not counts_as(&usual[truths[i] & (slots - 1)], unusual[others])
            self.add_integer_pairs(unusual, others)
        return self.add_integer_pairs(usual, slots)

    cdef int add_integer_pairs(self, const IntegerPair* pairs, Py_ssize_t size) except -1:
        cdef PairCell pair
        cdef Py_ssize_t i
        for i in range(size):
            if self.table.size and i + LEAD < size:  # A large table is not in the cache.
                pair = as_cell(pairs[i + LEAD])
                prefetch(self.table.slots + home(&self.table, &pair))
            if pairs[i].rows:
                pair = as_cell(pairs[i])
                self.add_pair(&pair, 1)
        return 0

    cdef int check_merge(self, State state) except -1:
        cdef PairTable other = <PairTable?>state
        cdef Py_ssize_t i, size = self.table.size
        for i in range(other.table.size if size + other.table.size > self.limit else 0):
            size += find(&self.table, other.cell(i)) == NULL
        if size > self.limit and self.ignores_truth:
            raise LimitError(
                f"There would be more than {self.limit:,} distinct categories. "
                "Check that they are not row ids. For measurements, use Distribution."
            )
        if size > self.limit:
            raise LimitError(
                f"There would be more than {self.limit:,} distinct pairs of labels. "
                "Check that y_true and y_pred hold labels, not row ids or measurements."
            )
        return 0

    def can_subtract(self, PairTable other not None):
        cdef Py_ssize_t i
        for i in range(other.table.size):
            if not self.has(other.cell(i)):
                return False
        return True

    cdef int combine(self, State state, int sign) except -1:
        cdef PairTable other = <PairTable?>state
        cdef Py_ssize_t i = 0
        while i < other.table.size:
            self.add_pair(other.cell(i), sign)
            i += 1
        return 0

    def put(self, truth, prediction, units):
        cdef PairCell pair = PairCell(as_label(truth), as_label(prediction), from_units(units))
        self.add_pair(&pair, 1)

    def outcomes_by_row(self, Batch batch not None, positive):
        """The bits of `Outcome` for each row; none for one that has no weight."""
        cdef bytearray outcomes = bytearray(batch.size)
        cdef char* out = outcomes
        cdef Label label = as_label(positive)
        cdef Label called = Label(1, NULL) if self.thresholded else label
        cdef Py_ssize_t index
        cdef Row row
        cdef PairCell pair
        cdef bint is_positive, is_called, is_right
        for index in range(batch.size):
            if load(batch, index, &row):
                self.pair_of(&row, &pair)
                is_positive = same_label(pair.truth, label)
                is_called = same_label(pair.prediction, called)
                is_right = same_label(pair.truth, pair.prediction)
                is_right = is_positive == is_called if self.thresholded else is_right
                out[index] = is_positive + CALLED_POSITIVE * is_called + WRONG * (not is_right)
        return np.frombuffer(outcomes, np.uint8)

    def columns(self):
        """True labels, predicted labels and weights in units of 2**-64, in no fixed order."""
        cdef list truths = [], predictions = [], units = []
        cdef Py_ssize_t i
        for i in range(self.table.size):
            truths.append(label_object(self.cell(i).truth))
            predictions.append(label_object(self.cell(i).prediction))
            units.append(to_units(self.cell(i).weight))
        return truths, predictions, units

    def any_pair(self):
        """The true and the predicted label of one cell, or nothing if there are no cells."""
        if not self.table.size:
            return ()
        return label_object(self.cell(0).truth), label_object(self.cell(0).prediction)

    def numbered(self):
        """Three arrays: each cell's whole weight, and a number from 0 for either of its labels."""
        cdef Table truths = Table(NULL, NULL, 0, 0, 0, 0), predictions = truths
        cdef Py_ssize_t i, size = self.table.size
        cdef bytes packed = PyBytes_FromStringAndSize(NULL, 3 * size * sizeof(int64_t))
        cdef int64_t* out = <int64_t*><char*>packed
        try:
            for i in range(size):
                out[i] = self.cell(i).weight.whole
                out[size + i] = number_of(&truths, self.cell(i).truth)
                out[2 * size + i] = number_of(&predictions, self.cell(i).prediction)
        finally:
            release(&truths)
            release(&predictions)
        return np.frombuffer(packed, np.int64).reshape(3, size)

    def agreement(self):
        """The weight of the rows whose two labels are the same."""
        cdef Weight total = Weight(0, 0)
        cdef Py_ssize_t i
        for i in range(self.table.size):
            if same_label(self.cell(i).truth, self.cell(i).prediction):
                total = plus(total, self.cell(i).weight)
        return to_double(total)

    def outcomes(self, list labels=None):
        """For each label against the rest: (tp, fp, fn, tn), each summed exactly.

        The labels, in the same order, are appended to `labels` if that is given.
        """
        cdef Table margins = Table(NULL, NULL, 0, 0, 0, 0)
        cdef Weight total = Weight(0, 0), fp, fn, tn
        cdef MarginCell* margin
        cdef list outcomes = []
        cdef uint8_t[SMALL_LABELS] numbers
        memset(numbers, 0, sizeof(numbers))
        cdef Py_ssize_t i
        try:
            reserve(&margins, <MarginCell*>NULL, min(2 * self.table.size, 16))
            for i in range(self.table.size):
                total = plus(total, self.cell(i).weight)
                add_to_margins(self.cell(i), &margins, numbers)
            # Labels first: making a tuple can run the collector, and code that frees them.
            for i in range(0 if labels is None else margins.size):
                labels.append(label_object((<MarginCell*>margins.cells)[i].label))
            for i in range(margins.size):
                margin = <MarginCell*>margins.cells + i
                fp, fn = minus(margin.predictions, margin.hits), minus(margin.truths, margin.hits)
                tn = minus(minus(total, margin.truths), fp)
                outcomes.append(
                    (to_double(margin.hits), to_double(fp), to_double(fn), to_double(tn))
                )
        finally:
            release(&margins)
        return outcomes


cdef inline int add_to_margins(const PairCell* cell, Table* margins, uint8_t* numbers) except -1:
    cdef MarginCell* margin = known_margin(margins, cell.truth, numbers)
    margin.truths = plus(margin.truths, cell.weight)
    if same_label(cell.truth, cell.prediction):
        margin.hits = plus(margin.hits, cell.weight)
    else:
        margin = known_margin(margins, cell.prediction, numbers)
    margin.predictions = plus(margin.predictions, cell.weight)
    return 0
