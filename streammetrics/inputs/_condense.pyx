"""Shrinks a batch of small integer labels to its distinct rows, each with its total weight.

Such rows suit only states that count weights. Every function returns the batch itself where
that does not pay.
"""

from libc.stdint cimport uint64_t

from streammetrics.inputs._batch cimport INTEGERS, REALS, integers, reals
from streammetrics.inputs._row cimport Row, set_weight
from streammetrics.inputs._weight cimport Weight, plus

import numpy as np

cdef enum:
    FEWEST_ROWS = 512
    MOST_BITS = 10  # of one column's labels


cdef void count(
    Batch batch, Column truth, Column prediction, uint64_t stride, Weight* cells, uint64_t size
) noexcept:
    """Add each row's weight to a grid of labels whose sides are powers of two."""
    cdef const uint64_t* truths = <const uint64_t*>integers(truth, batch.start)
    cdef const uint64_t* predictions = <const uint64_t*>integers(prediction, batch.start)
    cdef uint64_t origin = <uint64_t>truth.low * stride + <uint64_t>prediction.low
    # The mask keeps writes inside the grid even if another thread changes the arrays.
    cdef uint64_t cell, mask = size - 1
    cdef Py_ssize_t i
    cdef Row row
    if batch.weights is None:
        for i in range(batch.size):
            cells[(truths[i] * stride + predictions[i] - origin) & mask].whole += 1
        return
    cdef const double* weights = reals(batch.weights, batch.start)
    for i in range(batch.size):
        if weights[i] > 0:
            set_weight(&row, weights[i])
            cell = (truths[i] * stride + predictions[i] - origin) & mask
            cells[cell] = plus(cells[cell], row.fixed_weight)


cdef int bits_spanned(Column column) noexcept:
    cdef uint64_t span = <uint64_t>column.high - <uint64_t>column.low
    cdef int bits = 0
    while bits <= MOST_BITS and span >> bits:
        bits += 1
    return bits


cdef Batch condensed(Batch batch, key, Column prediction, bint thresholded):
    cdef Column truth = as_integers(batch.truth)
    if truth is None or prediction is None:
        return batch
    if key in batch.cache:
        return batch.cache[key]
    cdef int truth_bits = bits_spanned(truth), prediction_bits = bits_spanned(prediction)
    cdef Py_ssize_t size = 1 << (truth_bits + prediction_bits)
    if max(truth_bits, prediction_bits) > MOST_BITS or size > 2 * batch.size:
        return batch
    cdef bytearray grid = bytearray(size * sizeof(Weight))
    count(batch, truth, prediction, 1 << prediction_bits, <Weight*><char*>grid, size)
    weights = np.frombuffer(grid, np.uint64).reshape(size, 2)
    cells = (weights[:, 0] | weights[:, 1]).nonzero()[0]
    predictions = (cells & (1 << prediction_bits) - 1) + prediction.low
    if thresholded:
        predictions = np.where(predictions, np.inf, -np.inf)
    cdef Batch rows = Batch.of(Column((cells >> prediction_bits) + truth.low), Column(predictions))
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
