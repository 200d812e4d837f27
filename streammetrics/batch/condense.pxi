"""Merges the equal rows of a batch of small integer labels or codes, summing their weights.

Such rows suit only states that count weights. Every function returns the batch itself where
merging does not pay. This runs while states change, so it uses NumPy only to allocate: its other
functions may look for signals, or let other threads run.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int64_t, uint64_t

from streammetrics.batch._weight cimport Weight, as_weight, is_zero, plus

import numpy as np


cdef extern from "streammetrics/batch/scans.h":
    void integer_range(const int64_t* integers, Py_ssize_t size, int64_t* low, int64_t* high)
    bint to_integers(const double* numbers, Py_ssize_t size, int64_t* integers)
    void mark_reached(const double* scores, Py_ssize_t size, double threshold, int64_t* marks)


cdef extern from "streammetrics/batch/grids.h":
    ctypedef struct Side:
        const int64_t* labels
        int64_t low
        int bits

    bint find_cells(Side truth, Side prediction, Py_ssize_t start, Py_ssize_t size, uint64_t* cells)


cdef enum:
    BLOCK = 256
    FEWEST_ROWS = 512
    MOST_BITS = 10  # of one column's labels
    MOST_CELLS = 1 << 16  # A larger grid is slower than a hash table, which holds only what occurs.


cdef Side side_for(const int64_t* labels, Py_ssize_t size) noexcept:
    cdef Side side = Side(labels, 0, 0)
    cdef int64_t high
    integer_range(labels, size, &side.low, &high)
    while side.bits <= MOST_BITS and (<uint64_t>high - <uint64_t>side.low) >> side.bits:
        side.bits += 1
    return side


cdef bint count(Batch batch, Side truth, Side prediction, Weight* cells) noexcept:
    """Add each row's weight to its cell, and say whether all labels lay on the grid."""
    cdef uint64_t[BLOCK] found
    cdef Py_ssize_t i, length, done = 0
    while done < batch.size:
        length = min(batch.size - done, <int>BLOCK)
        if not find_cells(truth, prediction, done, length, found):
            return False
        if batch.weights is None:
            for i in range(length):
                cells[found[i]].whole += 1
        else:
            add_weights(cells, found, reals(batch.weights, batch.start + done), length)
        done += length
    return True


cdef void add_weights(
    Weight* cells, const uint64_t* found, const double* weights, Py_ssize_t size
) noexcept:
    cdef Py_ssize_t i
    for i in range(size):
        if weights[i] > 0:
            cells[found[i]] = plus(cells[found[i]], as_weight(weights[i]))


cdef Batch condensed(Batch batch, key, Column predictions, bint thresholded):
    cdef Column truths = as_codes(batch.truth)
    if truths is None or predictions is None:
        return batch
    if key in cache_of(batch):
        return batch.cached[key]
    cdef Side truth, prediction
    cdef Py_ssize_t size, sample
    cdef bytearray grid
    # The first rows nearly always show the range, which spares a pass over the rest.
    for sample in (<int>FEWEST_ROWS, batch.size):
        truth = side_for(integers(truths, batch.start), sample)
        prediction = side_for(integers(predictions, batch.start), sample)
        size = 1 << (truth.bits + prediction.bits)
        is_too_large = size > min(2 * batch.size, <int>MOST_CELLS)
        if is_too_large or max(truth.bits, prediction.bits) > MOST_BITS:
            return batch
        grid = bytearray(size * sizeof(Weight))
        if count(batch, truth, prediction, <Weight*><char*>grid):
            break
    true_labels, predicted, weights = filled_cells(<Weight*><char*>grid, truth, prediction)
    if thresholded:
        predicted = as_extremes(Column(predicted))
    cdef Batch rows = Batch.of(
        truths.with_array(true_labels),
        Column(predicted) if thresholded else predictions.with_array(predicted),
    )
    rows.fixed_weights = weights
    batch.cached[key] = rows
    return rows


cdef tuple filled_cells(Weight* cells, Side truth, Side prediction):
    """Their two labels and their packed weights. The grid is overwritten."""
    cdef Py_ssize_t cell, filled = 0, size = 1 << (truth.bits + prediction.bits)
    for cell in range(size):
        filled += not is_zero(cells[cell])
    cdef Column truths = Column(np.empty(filled + 1, np.int64))
    cdef Column predictions = Column(np.empty(filled + 1, np.int64))
    cdef int64_t* first = <int64_t*>integers(truths, 0)
    cdef int64_t* second = <int64_t*>integers(predictions, 0)
    filled = 0
    for cell in range(size):  # Without a branch: an empty cell is overwritten by the next.
        first[filled] = <uint64_t>truth.low + (cell >> prediction.bits)
        second[filled] = <uint64_t>prediction.low + (cell & (1 << prediction.bits) - 1)
        cells[filled] = cells[cell]
        filled += not is_zero(cells[filled])
    packed = (<char*>cells)[:filled * sizeof(Weight)]
    return truths.array[:filled], predictions.array[:filled], packed


cdef object as_extremes(Column marks):
    """Scores that lie on the same side of any threshold as those marked 0 and 1 did."""
    cdef Column scores = Column(np.empty(marks.size, np.int64))
    cdef Py_ssize_t i
    for i in range(marks.size):
        (<double*>scores.view.buf)[i] = INFINITY if integers(marks, 0)[i] else -INFINITY
    return scores.array.view(np.float64)


cdef dict derived(Column column):
    if column.derived is None:
        column.derived = {}
    return column.derived


cdef Column as_integers(Column column):
    """The column as int64, or None unless it holds only whole numbers."""
    cdef Column whole
    if column.layout != REALS or column.exponent > 53:
        return column if column.layout == INTEGERS else None
    if "integers" not in derived(column):
        whole = Column(np.empty(column.size, np.int64))
        is_whole = to_integers(reals(column, 0), column.size, <int64_t*>whole.view.buf)
        column.derived["integers"] = whole if is_whole else None
    return column.derived["integers"]


cdef inline Column as_codes(Column column):
    return column if column.layout == CODED else as_integers(column)


cdef inline bint has_many_numbers(Batch batch) noexcept:
    return batch.size >= FEWEST_ROWS and batch.prediction.layout <= INTEGERS


cdef Batch by_truth(Batch batch):
    """For a reader that only needs to know that predictions are numbers."""
    cdef Column truths = as_codes(batch.truth) if has_many_numbers(batch) else None
    return batch if truths is None else condensed(batch, "truth", Column(truths.array), False)


cdef Batch by_labels(Batch batch):
    if batch.size < FEWEST_ROWS:
        return batch
    return condensed(batch, "labels", as_codes(batch.prediction), False)


cdef Batch by_threshold(Batch batch, double threshold):
    """For a reader that only compares predictions with `threshold`."""
    if not has_many_numbers(batch):
        return batch
    cdef Column marks, scores = batch.prediction
    cdef Py_ssize_t i
    if threshold not in derived(scores):
        marks = Column(np.empty(scores.size, np.int64))
        if scores.layout == REALS:
            mark_reached(reals(scores, 0), scores.size, threshold, <int64_t*>marks.view.buf)
        for i in range(scores.size if scores.layout == INTEGERS else 0):
            (<int64_t*>marks.view.buf)[i] = <double>integers(scores, 0)[i] >= threshold
        scores.derived[threshold] = marks
    return condensed(batch, ("threshold", threshold), scores.derived[threshold], True)
