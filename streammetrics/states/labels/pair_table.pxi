"""The weight of each pair of true and predicted label that occurs."""

from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.ref cimport Py_XDECREF, Py_XINCREF
from libc.stdint cimport int64_t, uint32_t, uint64_t

from streammetrics.batch._batch cimport INTEGERS, Batch, by_labels, by_threshold, integers, load
from streammetrics.batch._class_scores cimport (
    Classes,
    as_label,
    positive_score,
    predicted_label,
    read_classes,
)
from streammetrics.batch._row cimport Label, Row, label_object, same_label
from streammetrics.batch._weight cimport (
    Weight,
    from_units,
    is_less,
    is_zero,
    plus,
    signed_by,
    to_double,
    to_units,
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
)
from streammetrics.states.labels._margins cimport (
    Counts,
    Margins,
    add_to_margins,
    counts_at,
    margin_at,
    margin_of,
)

import numpy as np

from streammetrics.errors import LimitError
from streammetrics.states import faults


cdef enum:
    FEWEST_TO_SIFT = 512  # rows
    MOST_USUAL = 1 << 17
    LEAD = 8  # by how many pairs a slot is fetched ahead
    PAIRS_PER_KEPT_LABEL = 3  # With fewer, margins are cheap to work out and large to keep.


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


cdef int number_labels(const Table* pairs, bint predicted, int64_t* numbers) except -1:
    """Number one side's labels from 0, as they first occur. Small integers need no hashing."""
    cdef Py_ssize_t i, count = 0, small = 2 * pairs.size
    cdef bytearray memory = bytearray(small * sizeof(uint32_t))
    cdef uint32_t* of_small = <uint32_t*><char*>memory  # a number plus one, or 0
    cdef Table others = Table(NULL, NULL, 0, 0, 0, 0)
    cdef const PairCell* cells = <PairCell*>pairs.cells
    cdef MarginCell* other
    cdef Label label
    try:
        for i in range(pairs.size):
            label = cells[i].prediction if predicted else cells[i].truth
            if label.box == NULL and 0 <= label.code < small:
                count += of_small[label.code] == 0
                of_small[label.code] = of_small[label.code] or count
                numbers[i] = of_small[label.code] - 1
            else:
                other = margin_of(&others, label)  # `truths.whole` holds its number plus one.
                count += other.truths.whole == 0
                other.truths.whole = other.truths.whole or count
                numbers[i] = other.truths.whole - 1
    finally:
        release(&others)
    return 0


cdef class PairTable(State):
    """With a threshold, the predicted label is 1 for scores that reach it and 0 for others.

    From logits, the threshold is in log-odds.
    """

    cdef Table table  # owns a reference to each boxed label
    cdef Margins margins  # empty, or kept up to date since the last read
    cdef Classes classes
    cdef readonly bint thresholded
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
        self.forget_margins()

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
        else:
            cell.weight = plus(cell.weight, signed_by(pair.weight, sign))
        if self.margins.labels.size:
            add_to_margins(&self.margins, cell, signed_by(pair.weight, sign))
        if is_zero(cell.weight):
            self.forget_margins()  # They may borrow this cell's labels.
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
        cdef Py_ssize_t i, size = self.table.size
        cdef bytes packed = PyBytes_FromStringAndSize(NULL, 3 * size * sizeof(int64_t))
        cdef int64_t* out = <int64_t*><char*>packed
        for i in range(size):
            out[i] = self.cell(i).weight.whole
        number_labels(&self.table, False, out + size)
        number_labels(&self.table, True, out + 2 * size)
        return np.frombuffer(packed, np.int64).reshape(3, size)

    def agreement(self):
        """The weight of the rows whose two labels are the same."""
        cdef Weight total = Weight(0, 0)
        cdef Py_ssize_t i
        for i in range(self.table.size):
            if same_label(self.cell(i).truth, self.cell(i).prediction):
                total = plus(total, self.cell(i).weight)
        return to_double(total)

    cdef inline void forget_margins(self) noexcept:
        release(&self.margins.labels)
        self.margins.total = Weight(0, 0)

    cdef bytes counts(self, list labels):
        """Packed `Counts` for each label. The labels are appended to `labels`, if that is given."""
        cdef Py_ssize_t i
        cdef bytes packed
        cdef bint keep = False
        try:
            for i in range(0 if self.margins.labels.size else self.table.size):
                add_to_margins(&self.margins, self.cell(i), self.cell(i).weight)
            packed = PyBytes_FromStringAndSize(NULL, self.margins.labels.size * sizeof(Counts))
            for i in range(self.margins.labels.size):
                (<Counts*><char*>packed)[i] = counts_at(&self.margins, i)
                if labels is not None:
                    labels.append(label_object(margin_at(&self.margins, i).label))
            keep = self.table.size > PAIRS_PER_KEPT_LABEL * self.margins.labels.size
        finally:
            if not keep:
                self.forget_margins()
        return packed

    def outcomes(self, list labels=None):
        """For each label against the rest: (tp, fp, fn, tn), each summed exactly.

        The labels, in the same order, are appended to `labels` if that is given.
        """
        cdef bytes packed = self.counts(labels)
        cdef const Counts* counts = <Counts*><char*>packed
        return [(c.tp, c.fp, c.fn, c.tn) for c in counts[: len(packed) // sizeof(Counts)]]

    def for_each_label(self, formula):
        """`formula(tp, fp, fn, tn)` of the same counts, in the same order."""
        cdef bytes packed = self.counts(None)
        cdef const Counts* counts = <Counts*><char*>packed
        return [formula(c.tp, c.fp, c.fn, c.tn) for c in counts[: len(packed) // sizeof(Counts)]]
