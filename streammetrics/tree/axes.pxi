"""The ways to split rows. An axis turns a row's key into a place, and says which places expire."""

cimport cython
from libc.math cimport M_LN2
from libc.stdint cimport INT64_MIN

from streammetrics.batch._weight cimport is_usable_weight, rounded_weight

import zlib

import numpy as np

from streammetrics.batch._batch import scratch
from streammetrics.core.envelope import encode


cdef extern from "streammetrics/states/sums/exponentials.h":
    double small_exponential(double x)  # Unlike the C library's, it has the same bits on every CPU.


NO_PANE = INT64_MIN


cdef class Axis:
    """`blank` is an empty part, like those at its places. `inner` is that part's axis, if any."""

    def __init__(self, str keyword, Part blank not None, Axis inner):
        self.keyword, self.blank = keyword, blank
        self.bit = {"group": GROUP, "time": TIME, "key": KEY}[keyword]
        self.bits_within = self.bit | (0 if inner is None else inner.bits_within)

    cdef object place_of(self, const RowKeys* keys, const Counters* counters):
        """The place of one row, or None if the row needs a plan."""
        raise NotImplementedError

    cdef void count(self, Counters* counters, int64_t rows, int64_t skipped, bint keyed) noexcept:
        """Note that rows have come, some of which are skipped."""

    cpdef int64_t first_kept(self, int64_t newest) noexcept:
        """Places below this have expired."""
        return INT64_MIN


@cython.final
cdef class GroupAxis(Axis):
    def __init__(self, blank, inner):
        super().__init__("group", blank, inner)

    cdef object place_of(self, const RowKeys* keys, const Counters* counters):
        return <object>keys.group


cdef class TimeAxis(Axis):
    """Places are panes of `step` microseconds since the epoch. The newest `panes` are kept."""

    def __init__(self, blank, inner, step, panes):
        super().__init__("time", blank, inner)
        self.step, self.panes, self.expires_groups = step, panes, self.bits_within & GROUP != 0

    cdef object place_of(self, const RowKeys* keys, const Counters* counters):
        cdef int64_t pane = pane_of(keys.microseconds, self.step)
        if pane > counters.newest:
            return None  # Older panes may expire.
        return pane

    cdef void count(self, Counters* counters, int64_t rows, int64_t skipped, bint keyed) noexcept:
        counters.taken += rows - skipped
        counters.skipped += skipped

    cpdef int64_t first_kept(self, int64_t newest) noexcept:
        return max(newest, INT64_MIN + self.panes) - self.panes + 1


@cython.final
cdef class FadingAxis(TimeAxis):
    """A pane is one half-life, over which the weight of a row grows to twice what was given."""

    def __init__(self, blank, inner, half_life, keep, takes_weights):
        super().__init__(blank, inner, half_life, keep)
        self.takes_weights = takes_weights
        self.weight_limit = 2 ** (64 - keep)  # Reading doubles a pane up to `keep - 1` times.

    cdef double growth(self, int64_t microseconds) noexcept:
        if not self.takes_weights:
            return 1
        cdef int64_t remaining = (pane_of(microseconds, self.step) + 1) * self.step - microseconds
        return 2 * small_exponential(-M_LN2 * (<double>remaining / self.step))

    @cython.boundscheck(False)
    @cython.wraparound(False)
    def grown(self, const double[::1] weights not None, const int64_t[::1] times not None):
        """The weights that rows at these times have in their panes."""
        if weights.shape[0] != times.shape[0]:
            raise ValueError("Weights and times differ in length.")
        cdef double[::1] grown = np.empty(times.shape[0])
        cdef Py_ssize_t i
        for i in range(times.shape[0]):
            grown[i] = rounded_weight(weights[i]) * self.growth(times[i])
            if not is_usable_weight(grown[i]):  # Rounding takes the least weight below the limit.
                grown[i] = max(grown[i], weights[i])
        return grown.base


@cython.final
cdef class BucketAxis(Axis):
    """A row's bucket follows from its key or else its position. Stored states rely on this hash."""

    def __init__(self, blank, inner, buckets):
        super().__init__("key", blank, inner)
        self.buckets = buckets
        # A bucket's window keeps old panes until its own next row.
        self.keeps_expired_groups = inner is not None and inner.expires_groups

    def bucket_of_key(self, key):
        number = key & 0xFFFFFFFFFFFFFFFF if type(key) is int else zlib.crc32(encode(key))
        return bucket_of(number, self.buckets)

    @cython.boundscheck(False)
    @cython.wraparound(False)
    def buckets_of(self, const int64_t[::1] numbers not None):
        """The buckets of integer keys, or of positions."""
        cdef int64_t[::1] buckets = scratch(numbers.shape[0])
        cdef Py_ssize_t i
        for i in range(numbers.shape[0]):
            buckets[i] = bucket_of(numbers[i], self.buckets)
        return buckets.base

    cdef object place_of(self, const RowKeys* keys, const Counters* counters):
        if <object>keys.key is None:
            return bucket_of(counters.position, self.buckets)
        return self.bucket_of_key(<object>keys.key) if self.buckets > 1 else None

    cdef void count(self, Counters* counters, int64_t rows, int64_t skipped, bint keyed) noexcept:
        counters.position += 0 if keyed else rows
