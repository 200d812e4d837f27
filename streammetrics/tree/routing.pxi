"""The route of a batch: sorts its rows by place, one level of the tree after another.

Only row numbers move. The columns are reordered once, at the end, so that each leaf gets
consecutive rows.
"""

cimport cython
from libc.math cimport isnan
from libc.stdint cimport INT64_MIN, int64_t, uint64_t

from streammetrics.batch._batch cimport Batch, reals
from streammetrics.batch._weight cimport to_units
from streammetrics.core._core cimport Part, StateSet
from streammetrics.states._state cimport State

import numpy as np

from streammetrics.arrays.coded import Coded
from streammetrics.batch._batch import scratch
from streammetrics.forms.elements import Elements


cdef extern from "streammetrics/batch/scans.h":
    void exact_range(const int64_t* integers, Py_ssize_t size, int64_t* low, int64_t* high)


cdef enum:
    MANY_GROUPS = 512


@cython.final
cdef class Numbers:
    """An int64 array, for loops that check no bounds."""

    cdef object array
    cdef int64_t* at

    def __cinit__(self, array):
        cdef const int64_t[::1] view = array
        self.array = array
        self.at = <int64_t*>&view[0] if view.shape[0] else NULL


@cython.final
cdef class Level:
    """One keyword's column. Row `i` has the code `codes[i] - low`, which is below `size`."""

    cdef Numbers codes
    cdef int64_t low, size
    cdef list places  # by code, unless they are integers
    cdef IntegerCodes source  # of the codes, if those integers lie far apart
    cdef Numbers integers  # by code, likewise. Otherwise a place is `low` plus its code.
    cdef bint is_given
    cdef Numbers order  # row numbers, sorted by this level's codes within each part above
    cdef Numbers ends  # by code, while a part's rows are sorted; otherwise 0
    cdef Numbers used  # the codes that those rows have
    cdef Level inner

    def __cinit__(self, Split split, dict columns, Py_ssize_t rows):
        column = columns.get(split.axis.keyword)
        self.is_given = column is not None
        if column is None:
            self.codes, self.size = Numbers(scratch(rows)), (<BucketAxis?>split.axis).buckets
        elif isinstance(column, Coded):
            self.codes, self.low, self.places = Numbers(column.codes), 0, column.values.tolist()
            self.size = len(self.places)
        elif not self.take_narrow_range(Numbers(column), rows):
            self.take_far_apart(column, split.axis)
        if len(self.codes.array) != rows or not self.codes_fit(rows):
            raise ValueError("A column of keys does not fit its batch.")
        self.order = Numbers(scratch(rows))
        self.used = Numbers(scratch(min(rows, self.size) + 1))
        self.ends = Numbers(np.zeros(self.size, np.int64))
        if type(split.axis.blank) is Split:
            self.inner = Level(split.axis.blank, columns, rows)

    cdef bint take_narrow_range(self, Numbers integers, Py_ssize_t rows) except -1:
        """Integers that lie close together are codes as they stand."""
        cdef int64_t high
        exact_range(integers.at, len(integers.array), &self.low, &high)
        self.codes, self.size = integers, <uint64_t>high - <uint64_t>self.low + 1
        return <uint64_t>high - <uint64_t>self.low <= <uint64_t>(8 * rows)

    cdef int take_far_apart(self, column, Axis axis) except -1:
        """The axis remembers their codes, so that a split can remember their parts."""
        self.source, axis.integers = axis.integers, None  # No other thread may grow it meanwhile.
        if self.source is None or self.source.size > 8 * len(column):
            self.source = IntegerCodes()
        self.codes, self.low = Numbers(self.source.codes_of(column)), 0
        self.integers = Numbers(self.source.integers)
        self.size, axis.integers = len(self.integers.array), self.source
        return 0

    cdef bint codes_fit(self, Py_ssize_t rows) noexcept:
        cdef int64_t low, high
        if self.places is None:
            return True
        exact_range(self.codes.at, rows, &low, &high)
        return 0 <= low and high < self.size

    cdef inline int64_t integer(self, int64_t code) noexcept:
        return self.low + code if self.integers is None else self.integers.at[code]

    cdef inline object place(self, int64_t code):
        if self.places is None:
            return self.integer(code)
        return self.places[code]

    cdef Py_ssize_t sort(self, const int64_t* rows, Py_ssize_t start, Py_ssize_t stop) noexcept:
        """A stable counting sort of some rows (NULL: all) into `order`. Returns the codes used."""
        cdef const int64_t* codes = self.codes.at
        cdef int64_t* ends = self.ends.at
        cdef int64_t* used = self.used.at
        cdef int64_t* order = self.order.at
        cdef int64_t code, row, low = self.low
        cdef Py_ssize_t i, count = 0, position = start
        cdef bint scans_codes = self.size <= 4 * (stop - start)
        for i in range(start, stop):
            code = codes[i if rows == NULL else rows[i]] - low
            if not scans_codes:
                used[count] = code
                count += ends[code] == 0
            ends[code] += 1
        if scans_codes:
            for code in range(self.size):
                used[count] = code
                count += ends[code] != 0
        for i in range(count):
            ends[used[i]], position = position, position + ends[used[i]]
        for i in range(start, stop):
            row = i if rows == NULL else rows[i]
            order[ends[codes[row] - low]] = row
            ends[codes[row] - low] += 1
        return count


@cython.final
cdef class Routing:
    """Finds the leaf of each row, and plans the changes to the splits on the way there."""

    cdef Batch batch
    cdef GuardedPlan plan
    cdef int sign
    cdef Numbers order  # the final one
    cdef Numbers items
    cdef Leaves leaves
    cdef list late  # the split, start and stop of each run of rows that come too late
    cdef Part blank_leaf

    def __cinit__(self, Part root, Batch batch, dict columns, int sign, GuardedPlan plan):
        cdef Level level = None, last
        self.batch, self.plan, self.sign = batch, plan, sign
        self.leaves, self.late, self.blank_leaf = Leaves(), [], root
        while type(self.blank_leaf) is Split:
            self.blank_leaf = (<Split>self.blank_leaf).axis.blank
        if not batch.size:
            return
        if type(root) is Split:
            last = level = Level(root, columns, batch.size)
            while last.inner is not None:
                last = last.inner
            self.order = last.order
        self.route(root, level, NULL, 0, batch.size)

    def plan_leaves(self, uint64_t rows_in_all):
        """Plan the leaves' changes, once the rows are known to have no faults."""
        cdef Batch batch = self.batch
        if not self.is_in_order():
            batch = batch.reordered(self.order.array)
        for split, start, stop in self.late:
            late_rows = batch.part(start, stop)
            self.plan.pass_over(late_rows)
            (<Split>split).plan_dropping(to_units(late_rows.totals.weight), self.plan)
        self.leaves.plan(batch, self.sign, self.plan, self.may_be_refused(rows_in_all))

    cdef bint may_be_refused(self, uint64_t rows_in_all) except -1:
        """Whether a leaf could refuse rows that the guard has accepted."""
        if self.sign < 0 or type(self.blank_leaf) is not StateSet:
            return True
        for state in (<StateSet>self.blank_leaf).states:
            if (<State>state).is_computed or (<State>state).may_lack_room(rows_in_all):
                return True
        # The guard has checked only the rows that count, not skipped or weightless ones.
        return self.batch.totals.rows != <uint64_t>self.batch.size

    cdef bint is_in_order(self) noexcept:
        cdef Py_ssize_t i
        if self.order is None:
            return True
        for i in range(self.batch.size):
            if self.order.at[i] != i:
                return False
        return True

    cdef bint route(
        self, Part part, Level level, const int64_t* rows, Py_ssize_t start, Py_ssize_t stop
    ) except -1:
        """Returns whether reverting these rows leaves the part empty."""
        if level is not None:
            return self.route_split(<Split>part, level, rows, start, stop)
        self.leaves.append(part, start, stop)
        if self.sign > 0:
            return False
        totals = states_of(part).tally.totals
        return totals.rows + totals.weightless + totals.skipped == <uint64_t>(stop - start)

    cdef bint route_split(
        self, Split split, Level level, const int64_t* rows, Py_ssize_t start, Py_ssize_t stop
    ) except -1:
        cdef Counters change = Counters(0, 0, 0, INT64_MIN, 0)
        cdef Part part
        cdef int64_t code, first = INT64_MIN
        cdef Py_ssize_t i, codes_used, emptied = 0
        if level.is_given:
            split.axis.count(&change, stop - start, self.skipped(rows, start, stop), True)
            change.taken, change.skipped = self.sign * change.taken, self.sign * change.skipped
        else:
            change.position = self.number_by_position(split, level, rows, start, stop)
        codes_used = level.sort(rows, start, stop)
        cdef bint has_many_integers = (
            self.sign > 0
            and split.axis.bit == GROUP
            and level.places is None
            and MANY_GROUPS <= level.size <= 8 * codes_used
        )
        if has_many_integers:
            split.cache_range(level.source, level.low, level.size)
        if split.axis.bit == TIME:
            for i in range(codes_used):
                if (place := level.place(level.used.at[i])) is not None:
                    change.newest = max(change.newest, <int64_t>place)
            first = split.plan_advance(change.newest, self.plan)
        for i in range(codes_used):
            code = level.used.at[i]
            stop, level.ends.at[code] = level.ends.at[code], 0
            if has_many_integers:
                part = split.part_for_integer(level.low + code, level.integer(code), self.plan)
                self.route(part, level.inner, level.order.at, start, stop)
            elif (place := level.place(code)) is None:
                change.unplaced = self.sign * (stop - start)
                self.keep_order(level, start, stop)
            elif split.axis.bit == TIME and place < first:
                self.late.append((split, start, stop))
                self.keep_order(level, start, stop)
            elif self.route(
                split.part_for(place, self.plan), level.inner, level.order.at, start, stop
            ):
                split.plan_removal(place, self.plan)
                emptied += 1
            start = stop
        split.plan_counts(change, self.plan)
        return (
            self.sign < 0
            and emptied == len(split.parts)
            and split.totals.unplaced + change.unplaced == 0
        )

    cdef int64_t number_by_position(
        self, Split split, Level level, const int64_t* rows, Py_ssize_t start, Py_ssize_t stop
    ) except -1:
        """Give rows without a key their buckets, and return how many positions they take.

        The elements of one item share a position.
        """
        cdef const int64_t* items = NULL
        cdef int64_t* codes = level.codes.at
        cdef int64_t row, item, last_item = -1, taken = 0, first = split.totals.position
        cdef uint64_t buckets = level.size
        cdef Py_ssize_t i
        if isinstance(self.batch.origin, Elements):
            self.items = self.items or Numbers(self.batch.origin.items)
            items = self.items.at
        elif rows == NULL:
            for i in range(start, stop):
                codes[i] = bucket_of(first + i - start, buckets)
            return stop - start
        for i in range(start, stop):
            row = i if rows == NULL else rows[i]
            item = row if items == NULL else items[row]
            taken, last_item = taken + (item != last_item), item
            codes[row] = bucket_of(first + taken - 1, buckets)
        return taken

    cdef void keep_order(self, Level level, Py_ssize_t start, Py_ssize_t stop) noexcept:
        """For rows that go no deeper."""
        cdef Py_ssize_t i
        for i in range(start, stop):
            self.order.at[i] = level.order.at[i]

    cdef Py_ssize_t skipped(self, const int64_t* rows, Py_ssize_t start, Py_ssize_t stop) noexcept:
        cdef Py_ssize_t i, count = 0
        if not self.batch.totals.skipped:
            return 0
        for i in range(start, stop):
            count += isnan(reals(self.batch.weights, i if rows == NULL else rows[i])[0]) != 0
        return count
