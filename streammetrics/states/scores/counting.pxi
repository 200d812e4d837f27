"""Adds many rows to a histogram: those of weight 1 through counters that stay in the cache."""

cimport cython
from cpython.bytes cimport PyBytes_FromStringAndSize
from libc.stdint cimport int64_t, uint16_t, uint32_t
from libc.string cimport memset

from streammetrics.batch._weight cimport Weight, as_weight
from streammetrics.states._table cimport CountCell, WeightCell

import numpy as np


cdef extern from "streammetrics/states/scores/grid.h":
    enum:
        SHORT_KEY_SHIFT

    void short_keys(const double* scores, Py_ssize_t size, int shift, uint32_t* keys)
    int64_t bits_of(double number)


cdef enum:
    BLOCK = 256
    FEWEST_ROWS = 16384  # for the counters to pay
    MOST_ROWS = 65535  # that one counter holds
    PER_STRETCH = 8192
    COUNTERS = 4 * PER_STRETCH


cdef struct Counter:
    uint32_t tag  # the complement of its key, so that 0 is free
    uint16_t rows[2]


cdef struct Claim:
    Counter* counter
    double score  # any one of those it counts


cdef int count_scores(
    Bins bins, const double* scores, const int64_t* truths, int64_t positive, Py_ssize_t size
) except -1:
    cdef bytes memory = None
    cdef Py_ssize_t length, done = 0, per_counter = sizeof(Counter) + sizeof(Claim)
    cdef Py_ssize_t cells_before = bins.table.size
    while done < size:
        # If the first scores were nearly all new, make room for the rest in one step.
        if done == CELL_BLOCK and bins.table.size - cells_before > CELL_BLOCK - 8:
            bins.expect(bins.table.size + size - done)
        if size - done < FEWEST_ROWS or bins.grid.shift < SHORT_KEY_SHIFT or bins.grid.cut_count:
            length = min(size - done, <int>CELL_BLOCK)
            add_block(bins, scores + done, truths + done, positive, length)
        else:
            if memory is None:
                memory = PyBytes_FromStringAndSize(NULL, COUNTERS * per_counter)
                memset(<char*>memory, 0, COUNTERS * sizeof(Counter))
            length = min(size - done, <int>MOST_ROWS)
            length = count_run(bins, scores + done, truths + done, positive, length, memory)
        done += length
    return 0


cdef int weigh_scores(
    Bins bins, const double* scores, const int64_t* truths, int64_t positive, const double* weights,
    Py_ssize_t size,
) except -1:
    cdef WeightCell[CELL_BLOCK] cells
    cdef Py_ssize_t i, filled = 0
    for i in range(size):
        if weights[i] > 0:
            cells[filled].edge = bits_of(scores[i])
            cells[filled].weights[truths[i] != positive] = Weight(0, 0)
            cells[filled].weights[truths[i] == positive] = as_weight(weights[i])
            filled += 1
        if filled == CELL_BLOCK:
            bins.add_weights(cells, filled)
            filled = 0
    return bins.add_weights(cells, filled)


cdef int add_block(
    Bins bins, const double* scores, const int64_t* truths, int64_t positive, Py_ssize_t size
) except -1:
    cdef CountCell[CELL_BLOCK] cells
    cdef Py_ssize_t i
    for i in range(size):
        cells[i].edge = bits_of(scores[i])
        cells[i].counts[0], cells[i].counts[1] = truths[i] != positive, truths[i] == positive
    return bins.add_counts(cells, size)


cdef Py_ssize_t count_run(
    Bins bins, const double* scores, const int64_t* truths, int64_t positive, Py_ssize_t size,
    char* memory,
) except -1:
    """Returns how many rows it took: it stops early once the grid is sure to coarsen."""
    cdef Counter* counters = <Counter*>memory
    cdef Claim* claims = <Claim*>(counters + COUNTERS)
    cdef Counter* counter
    cdef uint32_t[BLOCK] keys
    cdef Py_ssize_t i, length, claimed = 0, done = 0
    cdef int shift = bins.grid.shift
    while done < size and claimed <= bins.limit and shift == bins.grid.shift:
        length = min(size - done, <int>BLOCK)
        short_keys(scores + done, length, shift, keys)
        for i in range(length):
            counter = &counters[(keys[i] >> 30) * PER_STRETCH + (keys[i] & PER_STRETCH - 1)]
            if counter.tag != ~keys[i]:
                if counter.tag:
                    bins.add(scores[done + i], truths[done + i] == positive, Weight(1, 0), 1)
                    continue
                counter.tag, claims[claimed] = ~keys[i], Claim(counter, scores[done + i])
                claimed += 1
            counter.rows[truths[done + i] == positive] += 1
        done += length
    while claimed:
        length = min(claimed, <int>CELL_BLOCK)
        claimed -= length
        empty_into(bins, claims + claimed, length)
    return done


cdef int empty_into(Bins bins, const Claim* claims, Py_ssize_t size) except -1:
    cdef CountCell[CELL_BLOCK] cells
    cdef Counter* counter
    cdef Py_ssize_t i
    for i in range(size):
        counter, cells[i].edge = claims[i].counter, bits_of(claims[i].score)
        cells[i].counts[0], cells[i].counts[1] = counter.rows[0], counter.rows[1]
        counter.tag = counter.rows[0] = counter.rows[1] = 0
    return bins.add_counts(cells, size)


@cython.boundscheck(False)
@cython.wraparound(False)
def sums_before(const double[:] weights not None):
    """For each weight, the sum of those before it. NumPy's `cumsum` takes three times as long."""
    cdef double[::1] sums = np.empty(weights.shape[0])
    cdef double total = 0
    cdef Py_ssize_t i
    for i in range(weights.shape[0]):
        sums[i] = total
        total += weights[i]
    return sums.base
