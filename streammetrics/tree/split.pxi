"""The one tree of parts behind groups, time windows and jackknives, and how two trees merge."""

cimport cython
from cpython.list cimport PyList_GET_ITEM
from libc.stdint cimport INT64_MAX, INT64_MIN, uint64_t

from streammetrics.core._core cimport absorb, add_rows
from streammetrics.states._state cimport prefetch

from operator import delitem, setitem

from streammetrics.core._core import NOT_ADDED
from streammetrics.errors import InputError, LimitError


cdef enum:
    LOOKAHEAD = 16


@cython.final
cdef class GuardedPlan(Plan):
    """Also notes what comes into the tree and what leaves it, for its `MergeGuard`.

    `expiring` states are there before the change and gone after it. `arriving` ones are merged in.
    `evicted` ones are pushed out by the rows that come, and so leave after those were checked.
    """

    def __init__(self, Part owner, StateSet checker, StateSet totals, Py_ssize_t most_groups):
        super().__init__(owner)
        self.checker, self.passed_over, self.most_groups = checker, totals._blank(), most_groups
        self.expiring, self.arriving, self.evicted = [], [], [self.passed_over]
        self.group_changes, self.newest_pane_of = {}, {}
        self.newest = self.pane = INT64_MIN

    cpdef pass_over(self, Batch batch):
        """These rows are checked like any others, but no part keeps them."""
        self.checker._prepare(batch)
        self.passed_over._prepare(batch)
        add_rows(self.passed_over, batch)

    cpdef note_part(self, Part part, int sign):
        """All that this part holds arrives, or with a sign of -1 expires."""
        if type(part) is not Split:
            (self.arriving if sign > 0 else self.expiring).append(states_of(part))
            return
        cdef Split split = <Split>part
        self.newest = max(self.newest, split.totals.newest)
        for place, inner in split.parts.items():
            if split.axis.bit == GROUP:
                self.note_group(place, sign)
            elif split.axis.bit == TIME and sign > 0:
                self.pane = place
            self.note_part(inner, sign)

    cdef int note_group(self, group, int sign) except -1:
        """One more split holds this group, or one fewer."""
        self.group_changes[group] = self.group_changes.get(group, 0) + sign
        if sign > 0 and self.pane >= self.newest_pane_of.get(group, INT64_MIN):
            self.newest_pane_of[group] = self.pane
            if len(self.newest_pane_of) > self.most_groups:
                raise TooManyGroups  # before a part is made for each of a million row ids
        return 0


class TooManyGroups(Exception):
    pass


@cython.final
cdef class Split(Part):
    """A part for each place on an axis that has rows."""

    def __cinit__(self, Axis axis not None):
        self.axis, self.parts, self.totals.newest, self.dropped = axis, {}, INT64_MIN, 0

    cpdef Part _blank(self):
        return Split.__new__(Split, self.axis)

    @property
    def counters(self):
        """A copy of the counters, by name."""
        return self.totals

    def set_counters(self, Counters counters):
        self.totals = counters

    def with_parts(self, dict parts not None):
        """A split that ends with the same pane, and holds these parts."""
        cdef Split split = self._blank()
        split.parts, split.totals.newest, split.dropped = parts, self.totals.newest, self.dropped
        return split

    def merged(self, places):
        """A new part with the rows of these places."""
        return merge_all(self.axis.blank, [self.parts[place] for place in sorted(places)])

    @property
    def count(self):
        # Each bucket's time window ends with its own newest row until they are merged.
        if self.axis.bit == KEY and self.axis.bits_within & TIME:
            return self.merged(self.parts).count
        return sum([count_of(part) for part in self.parts.values()])

    @property
    def skipped(self):
        return self.totals.skipped if self.axis.bit == TIME else self.skipped_in_parts()

    def skipped_in_parts(self):
        return sum([skipped_of(part) for part in self.parts.values()], self.totals.unplaced)

    cdef Part part_for(self, place, Plan plan):
        """The part at a place, which the plan adds if it is new."""
        cdef GuardedPlan guarded = <GuardedPlan>plan if type(plan) is GuardedPlan else None
        if guarded is not None and self.axis.bit == TIME:
            guarded.pane = place
        part = self.parts.get(place)
        if part is None:
            if guarded is not None and self.axis.bit == GROUP:
                guarded.note_group(place, 1)
            part = self.axis.blank._blank()
            plan.steps += (3, setitem, self.parts, place, part)
        return <Part>part

    cdef int cache_range(self, IntegerCodes source, int64_t low, int64_t size) except -1:
        """Keep the parts with these codes in a list, which is far quicker to read than a dict."""
        cdef uint64_t offset = <uint64_t>low - <uint64_t>self.first_known
        cdef int64_t margin = size // 8  # since the next batch's range differs a little
        cdef uint64_t known = 0
        if self.known_parts is not None and source is self.known_by:
            known = len(self.known_parts)
        if offset > known or offset + size > known:
            self.known_parts, self.first_known = [None] * (size + 2 * margin), low - margin
            self.known_by = source
        return 0

    @cython.boundscheck(False)
    @cython.wraparound(False)
    cdef Part part_for_integer(self, int64_t code, int64_t place, Plan plan):
        cdef list known = self.known_parts
        cdef uint64_t index = <uint64_t>code - <uint64_t>self.first_known
        if known is None or index >= <uint64_t>len(known):
            return self.part_for(place, plan)
        if index + LOOKAHEAD < <uint64_t>len(known):
            prefetch(PyList_GET_ITEM(known, index + LOOKAHEAD))
        if known[index] is None:
            known[index] = self.parts.get(place)
        return self.part_for(place, plan) if known[index] is None else <Part>known[index]

    cdef int plan_removal(self, place, Plan plan) except -1:
        self.known_parts = None
        if type(plan) is GuardedPlan and self.axis.bit == GROUP:
            (<GuardedPlan>plan).note_group(place, -1)
        return plan.add_step(delitem, self.parts, place)

    cdef int64_t plan_advance(self, int64_t newest, Plan plan) except? -1:
        """Plan to drop the panes that expire if this one comes. Returns the first that stays."""
        cdef int64_t was_first = self.axis.first_kept(self.totals.newest)
        cdef int64_t first = max(self.axis.first_kept(newest), was_first)
        if type(plan) is GuardedPlan:
            (<GuardedPlan>plan).newest = max((<GuardedPlan>plan).newest, newest)
        if <uint64_t>first - <uint64_t>was_first <= <uint64_t>len(self.parts):
            expired = [pane for pane in range(was_first, first) if pane in self.parts]
        else:
            expired = [place for place in self.parts if place < first]
        for place in expired:
            self.plan_removal(place, plan)
            self.plan_dropping(dropped_with(self, self.parts[place]), plan)
            if type(plan) is GuardedPlan:
                (<GuardedPlan>plan).note_part(self.parts[place], -1)
        return first

    cdef int plan_dropping(self, units, Plan plan) except -1:
        """Plan to note the weight of rows that expire, or that come too late."""
        if units and type(self.axis) is FadingAxis:
            plan.add_step(add_dropped, self, units)
        return 0

    cdef int plan_counts(self, Counters change, Plan plan) except -1:
        cdef Counters after = sum_of(self.totals, change)
        cdef bytes packed = (<char*>&after)[:sizeof(Counters)]
        if packed != (<char*>&self.totals)[:sizeof(Counters)]:
            plan.add_step(set_packed_counters, self, packed)
        return 0

    cpdef _plan_merge(self, Part part, Plan plan):
        cdef Split other = <Split?>part
        cdef int64_t first = self.plan_advance(other.totals.newest, plan)
        for place, theirs in other.parts.items():
            if self.axis.bit != TIME or place >= first:
                plan_merge(self.part_for(place, plan), theirs, plan)
            else:
                self.plan_dropping(dropped_with(self, theirs), plan)
        self.plan_dropping(other.dropped, plan)
        self.plan_counts(other.totals, plan)


cdef Part merge_all(Part blank, list parts):
    """A new part with the rows of all. One place at a time, its leaf stays in the cache."""
    cdef Part merged = blank._blank()
    if type(merged) is not Split:
        for part in parts:
            absorb(merged, part)
        return merged
    cdef Split split = <Split>merged, other
    cdef dict by_place = {}
    for other in parts:
        split.totals = sum_of(split.totals, other.totals)
        split.dropped += other.dropped
        for place, part in other.parts.items():
            by_place.setdefault(place, []).append(part)
    cdef int64_t first = split.axis.first_kept(split.totals.newest)
    for place, parts in by_place.items():
        if split.axis.bit != TIME or place >= first:
            split.parts[place] = merge_all(split.axis.blank, parts)
        else:
            split.dropped += sum([dropped_with(split, part) for part in parts])
    return merged


cpdef plan_merge(Part mine, Part theirs, Plan plan):
    mine._plan_merge(theirs, plan)
    if type(plan) is GuardedPlan and type(theirs) is not Split:
        (<GuardedPlan>plan).note_part(theirs, 1)


def set_packed_counters(Split split, bytes packed):
    split.totals = (<const Counters*><const char*>packed)[0]


def add_dropped(Split split, units):
    split.dropped += units


cdef object dropped_with(Split split, Part pane):
    """Only fading needs the weight of a pane that expires, so other windows do not add it up."""
    return units_of(pane) if type(split.axis) is FadingAxis else 0


cdef Counters sum_of(Counters counters, Counters change) except *:
    return Counters(
        checked_sum(counters.unplaced, change.unplaced),
        checked_sum(counters.taken, change.taken),
        checked_sum(counters.skipped, change.skipped),
        max(counters.newest, change.newest),
        checked_sum(counters.position, change.position),
    )


cdef int64_t checked_sum(int64_t count, int64_t change) except -1:
    if change > INT64_MAX - count:
        raise LimitError("The number of rows would reach 2**63.")
    if count + change < 0:
        raise InputError(NOT_ADDED)
    return count + change


cpdef units_of(Part part):
    """The total weight, in units of 2**-64."""
    if type(part) is Split:
        return sum([units_of(inner) for inner in (<Split>part).parts.values()])
    return states_of(part).tally.units


cpdef count_of(Part part):
    if type(part) is Split:
        return (<Split>part).count
    return states_of(part).tally.totals.rows + states_of(part).tally.totals.weightless


cpdef skipped_of(Part part):
    return (<Split>part).skipped if type(part) is Split else states_of(part).tally.totals.skipped
