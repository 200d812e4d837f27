from cpython.object cimport PyObject
from libc.stdint cimport int64_t, uint64_t

from streammetrics.batch._batch cimport Batch, IntegerCodes
from streammetrics.core._core cimport Intake, Part, Plan, StateSet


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
    cdef readonly bint expires_groups  # Groups within it may leave by themselves.
    cdef readonly bint keeps_expired_groups  # until its parts are merged
    cdef IntegerCodes integers  # of the places that recent batches had, if they lie far apart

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


cdef class GuardedPlan(Plan):
    cdef readonly list expiring, arriving
    cdef public list evicted
    cdef readonly dict group_changes, newest_pane_of
    cdef readonly int64_t newest
    cdef int64_t pane
    cdef StateSet checker, passed_over
    cdef Py_ssize_t most_groups

    cpdef pass_over(self, Batch batch)
    cpdef note_part(self, Part part, int sign)
    cdef int note_group(self, group, int sign) except -1


cdef class Split(Part):
    cdef readonly Axis axis
    cdef readonly dict parts
    cdef Counters totals
    cdef public object dropped  # on a fading axis, the weight that has expired, in units of 2**-64
    cdef list known_parts  # a cache of parts by code from `first_known`, or None
    cdef int64_t first_known
    cdef IntegerCodes known_by  # what gave those codes, or None if they are the places themselves

    cdef Part part_for(self, place, Plan plan)
    cdef Part part_for_integer(self, int64_t code, int64_t place, Plan plan)
    cdef int cache_range(self, IntegerCodes source, int64_t low, int64_t size) except -1
    cdef int plan_removal(self, place, Plan plan) except -1
    cdef int64_t plan_advance(self, int64_t newest, Plan plan) except? -1
    cdef int plan_dropping(self, units, Plan plan) except -1
    cdef int plan_counts(self, Counters change, Plan plan) except -1


cdef class GuardState:
    cdef public StateSet totals, checker
    cdef public dict holders
    cdef public tuple group_kinds
    cdef public Py_ssize_t max_groups
    cdef public FadingAxis fading  # the tree's, if it has one

    cdef bint admits_group(self, group) except -1
    cdef int add_holder(self, group) except -1


cdef class Router:
    cdef Part root
    cdef int keywords
    cdef public Intake _intake
    cdef public GuardState _guard


cdef bint take_row(Router router, truth, prediction, weight, const RowKeys* keys) except -1
