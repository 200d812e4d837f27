"""Shrinks a batch of small integer labels to its distinct rows, each with its total weight.

Such rows suit only states that count weights. Every function returns the batch itself where
that does not pay.
"""

from libc.stdint cimport int64_t, uint64_t

from streammetrics.inputs._batch cimport INTEGERS, REALS, integers, reals
from streammetrics.inputs._row cimport Row, set_weight
from streammetrics.inputs._weight cimport Weight, plus

import numpy as np


cdef extern from "streammetrics/inputs/scans.h":
    void integer_range(const int64_t* integers, Py_ssize_t size, int64_t* low, int64_t* high)


cdef enum:
    FEWEST_ROWS = 512
    MOST_BITS = 10  # of one column's labels


cdef struct Side:
    # One side of a grid: the labels from `low` to below `low + 2**bits`.
    const int64_t* labels
    int64_t low
    int bits


cdef Side side_for(const int64_t* labels, Py_ssize_t size) noexcept:
    cdef Side side = Side(labels, 0, 0)
    cdef int64_t high
    integer_range(labels, size, &side.low, &high)
    while side.bits <= MOST_BITS and (<uint64_t>high - <uint64_t>side.low) >> side.bits:
        side.bits += 1
    return side


cdef bint count(Batch batch, Side truth, Side prediction, Weight* cells) noexcept:
    """Add each row's weight to its cell, and say whether all labels lay on the grid."""
    cdef const double* weights = NULL
    if batch.weights is not None:
        weights = reals(batch.weights, batch.start)
    cdef uint64_t stride = 1 << prediction.bits, mask = (stride << truth.bits) - 1
    cdef uint64_t first, second, cell, firsts = 0, seconds = 0
    cdef Py_ssize_t i
    cdef Row row
    for i in range(batch.size):
        first = <uint64_t>truth.labels[i] - <uint64_t>truth.low
        second = <uint64_t>prediction.labels[i] - <uint64_t>prediction.low
        firsts, seconds, cell = firsts | first, seconds | second, (first * stride + second) & mask
        if weights == NULL:
            cells[cell].whole += 1
        elif weights[i] > 0:
            set_weight(&row, weights[i])
            cells[cell] = plus(cells[cell], row.fixed_weight)
    return not (firsts >> truth.bits or seconds >> prediction.bits)


cdef Batch condensed(Batch batch, key, Column predictions_given, bint thresholded):
    cdef Column truths = as_integers(batch.truth)
    if truths is None or predictions_given is None:
        return batch
    if key in batch.cache:
        return batch.cache[key]
    cdef Side truth, prediction
    cdef Py_ssize_t size, sample
    cdef bytearray grid
    # The first rows nearly always show the range, which spares a pass over the rest.
    for sample in (<int>FEWEST_ROWS, batch.size):
        truth = side_for(integers(truths, batch.start), sample)
        prediction = side_for(integers(predictions_given, batch.start), sample)
        size = 1 << (truth.bits + prediction.bits)
        if max(truth.bits, prediction.bits) > MOST_BITS or size > 2 * batch.size:
            return batch
        grid = bytearray(size * sizeof(Weight))
        if count(batch, truth, prediction, <Weight*><char*>grid):
            break
    weights = np.frombuffer(grid, np.uint64).reshape(size, 2)
    cells = (weights[:, 0] | weights[:, 1]).nonzero()[0]
    predictions = (cells & (1 << prediction.bits) - 1) + prediction.low
    if thresholded:
        predictions = np.where(predictions, np.inf, -np.inf)
    cdef Batch rows = Batch.of(Column((cells >> prediction.bits) + truth.low), Column(predictions))
    rows.fixed_weights = weights[cells].tobytes()
    batch.cache[key] = rows
    return rows


cdef dict derived(Column column):
    if column.derived is None:
        column.derived = {}
    return column.derived


cdef Column as_integers(Column column):
    """The column as int64, or None unless it holds only whole numbers."""
    if column.layout != REALS or column.exponent > 53:
        return column if column.layout == INTEGERS else None
    if "integers" not in derived(column):
        whole = column.array.astype(np.int64)
        column.derived["integers"] = Column(whole) if (whole == column.array).all() else None
    return column.derived["integers"]


cdef inline bint may_pay(Batch batch) noexcept:
    return batch.size >= FEWEST_ROWS and batch.prediction.layout <= INTEGERS


cdef Batch by_truth(Batch batch):
    """For a reader that only needs to know that predictions are numbers."""
    return condensed(batch, "truth", as_integers(batch.truth), False) if may_pay(batch) else batch


cdef Batch by_labels(Batch batch):
    if not may_pay(batch):
        return batch
    return condensed(batch, "labels", as_integers(batch.prediction), False)


cdef Batch by_threshold(Batch batch, double threshold):
    """For a reader that only compares predictions with `threshold`."""
    if not may_pay(batch):
        return batch
    cdef Column scores = batch.prediction
    if threshold not in derived(scores):
        scores.derived[threshold] = Column((scores.array >= threshold).astype(np.int64))
    return condensed(batch, ("threshold", threshold), scores.derived[threshold], True)
