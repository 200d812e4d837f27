"""Adds many rows of weight 1 to a histogram, through small counters that stay in the cache."""

from cpython.bytes cimport PyBytes_FromStringAndSize
from libc.stdint cimport uint16_t, uint32_t
from libc.string cimport memset

from streammetrics.inputs._weight cimport Weight


cdef extern from "streammetrics/states/scores/grid.h":
    enum:
        SHORT_KEY_SHIFT

    void short_keys(const double* scores, Py_ssize_t size, int shift, uint32_t* keys)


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
    while done < size:
        if size - done < FEWEST_ROWS or bins.grid.shift < SHORT_KEY_SHIFT or bins.grid.cut_count:
            length = 1
            bins.add(scores[done], truths[done] == positive, Weight(1, 0), 1)
        else:
            if memory is None:
                memory = PyBytes_FromStringAndSize(NULL, COUNTERS * per_counter)
                memset(<char*>memory, 0, COUNTERS * sizeof(Counter))
            length = min(size - done, <int>MOST_ROWS)
            length = count_run(bins, scores + done, truths + done, positive, length, memory)
        done += length
    return 0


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
    for i in range(claimed):
        empty_into(bins, claims[i].counter, claims[i].score)
    return done


cdef inline int empty_into(Bins bins, Counter* counter, double score) except -1:
    cdef Weight negatives = Weight(counter.rows[0], 0), positives = Weight(counter.rows[1], 0)
    counter.tag = counter.rows[0] = counter.rows[1] = 0
    return bins.add_cell(score, negatives, positives, 1)
