from cpython.object cimport PyObject
from libc.stdint cimport int64_t, uint64_t

from streammetrics.core._plan cimport Part


cdef enum:  # a bit for each keyword of `update`
    GROUP = 1
    TIME = 2
    KEY = 4


cdef struct RowKeys:
    PyObject* group  # borrowed, as `key` is; both are plain
    PyObject* key  # None if there is none
    int64_t microseconds


cdef struct Counters:
    # What one split knows besides its parts. Each axis uses its own, and leaves the others 0.
    int64_t unplaced  # rows that were skipped because this split's keyword was missing
    int64_t taken, skipped  # by a time window, ever
    int64_t newest  # its newest pane, or INT64_MIN
    int64_t position  # rows, or items, that came to a jackknife without a key


cdef class Axis:
    cdef readonly str keyword
    cdef readonly Part blank
    cdef int bit, bits_within

    cdef object place_of(self, const RowKeys* keys, const Counters* counters)
    cdef void count(self, Counters* counters, int64_t rows, int64_t skipped, bint keyed) noexcept
    cpdef int64_t first_kept(self, int64_t newest) noexcept


cdef inline int64_t pane_of(int64_t microseconds, int64_t step) noexcept:
    return microseconds // step - (microseconds % step < 0)  # C rounds towards zero.


cdef class TimeAxis(Axis):
    cdef readonly int64_t step, panes


cdef class FadingAxis(TimeAxis):
    cdef readonly bint takes_weights
    cdef readonly double weight_limit

    cdef double growth(self, int64_t microseconds) noexcept


cdef class BucketAxis(Axis):
    cdef uint64_t buckets


cdef inline int64_t bucket_of(uint64_t number, uint64_t buckets) noexcept:
    # Scrambled, so that no period in the data can line up with the buckets.
    number = (number ^ number >> 31) * 0x9E3779B97F4A7C15ULL
    number = (number ^ number >> 31) * 0xBF58476D1CE4E5B9ULL
    return (number >> 32) * buckets >> 32
