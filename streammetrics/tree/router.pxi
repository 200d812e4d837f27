"""`update` of wrappers, and the route of one plain row down the tree.

A row that needs more than a place in each split, such as one that starts a new pane, is planned
as a batch of one instead.
"""

from cpython.object cimport PyObject
from libc.math cimport isfinite
from libc.stdint cimport int64_t

from streammetrics.batch._batch cimport Totals, is_plain_key, to_microseconds, unboxed
from streammetrics.batch._row cimport Row, set_weight
from streammetrics.batch._weight cimport to_double, to_units
from streammetrics.core._core cimport (
    BY_MEMORY,
    Plan,
    StateSet,
    add_row,
    admits,
    is_pair,
    read_plain_row,
    require_whole,
)

from streammetrics.arrays.times import read_time
from streammetrics.core.structure import plan_update
from streammetrics.errors import InputError


cdef object ABSENT = ...


cdef struct KeyedRow:
    Row row
    const RowKeys* keys
    PyObject* truth  # as given, and borrowed, as the next two are
    PyObject* prediction
    PyObject* weight
    bint is_late


cdef bint add_to_leaf(Part leaf, KeyedRow* keyed, GuardState guard) except -1:
    if type(leaf) is not StateSet:
        given = <object>keyed.truth, <object>keyed.prediction, <object>keyed.weight
        return (<Ring?>leaf).push(&keyed.row, given, guard.totals)
    if not admits(<StateSet>leaf, &keyed.row, 1):
        return False
    add_row(<StateSet>leaf, &keyed.row, 1)
    return True


cdef bint add_to(Part part, KeyedRow* keyed, GuardState guard) except -1:
    """Nothing changes on the way down. The leaf changes first, and then the splits above it."""
    if type(part) is not Split:
        return add_to_leaf(part, keyed, guard)
    cdef Split split = <Split>part
    cdef bint is_grouped = split.axis.bit == GROUP
    place = split.axis.place_of(keyed.keys, &split.totals)
    if place is None:
        return False
    inner = split.parts.get(place)
    if inner is not None:
        if not add_to(<Part>inner, keyed, guard):
            return False
    elif split.axis.bit == TIME and place < split.axis.first_kept(split.totals.newest):
        keyed.is_late = True
        if split.axis.bits_within & GROUP and not is_plain_key(<object>keyed.keys.group):
            return False
        if not admits(guard.checker, &keyed.row, 1):
            return False
        if guard.fading is not None:
            split.dropped += to_units(keyed.row.fixed_weight)
    else:
        if is_grouped and not guard.admits_group(place):
            return False
        inner = split.axis.blank._blank()
        if not add_to(<Part>inner, keyed, guard):
            return False
        split.parts[place] = inner
        if is_grouped:
            guard.add_holder(place)
    split.axis.count(&split.totals, 1, 0, <object>keyed.keys.key is not None)
    return True


cdef bint fade(Row* row, int64_t microseconds, GuardState guard) noexcept:
    """Give the row the weight that it has in its pane, or return false if that nears the limit."""
    cdef double weight = row.weight * guard.fading.growth(microseconds)
    cdef Totals* held = &guard.totals.tally.totals
    if max(to_double(held.weight) + weight, held.rows) + 1 >= guard.fading.weight_limit:
        return False
    set_weight(row, weight)
    return True


cdef bint take_row(Router router, truth, prediction, weight, const RowKeys* keys) except -1:
    """Add one plain row, or return false and change nothing."""
    cdef GuardState guard = router._guard
    cdef Part root = router.root
    cdef KeyedRow keyed
    if guard is None or root.damage:
        return False
    if not read_plain_row(router._intake, &keyed.row, truth, prediction, weight):
        truth, prediction, weight = unboxed(truth), unboxed(prediction), unboxed(weight)
        if not read_plain_row(router._intake, &keyed.row, truth, prediction, weight):
            return False
    if guard.fading is not None and not fade(&keyed.row, keys.microseconds, guard):
        return False
    keyed.truth, keyed.prediction = <PyObject*>truth, <PyObject*>prediction
    keyed.weight, keyed.keys, keyed.is_late = <PyObject*>weight, keys, False
    root._changes += 1
    try:
        if not (admits(guard.totals, &keyed.row, 1) and add_to(root, &keyed, guard)):
            return False
        if not keyed.is_late:
            add_row(guard.totals, &keyed.row, 1)
    except MemoryError:
        root.damage = BY_MEMORY
        raise
    return True


cdef inline object plain_key(key):
    """The key as a plain one, or None. A new string or integer is checked when it gets a part."""
    if type(key) is str or type(key) is int:
        return key
    key = unboxed(key)
    if type(key) is bool:
        return int(key)
    return key if is_plain_key(key) else None


cdef bint take_keyed_row(Router router, truth, prediction, weight, group, time, key) except -1:
    cdef RowKeys keys = RowKeys(NULL, <PyObject*>None, 0)
    cdef int given = GROUP * (group is not ABSENT) | TIME * (time is not ABSENT)
    if given | KEY * (key is not ABSENT or router.keywords & KEY != 0) != router.keywords:
        return False
    if group is not ABSENT:
        if (group := plain_key(group)) is None:
            return False
        keys.group = <PyObject*>group
    if key is not ABSENT and key is not None:
        if not is_plain_key(key := plain_key(key)):
            return False
        keys.key = <PyObject*>key
    if type(time) is float and isfinite(<double>time):
        keys.microseconds = to_microseconds(time)
    elif type(time) is int and 0 <= time < 4_000_000_000:
        keys.microseconds = <int64_t>time * 1_000_000
    elif time is not ABSENT:
        try:
            microseconds = read_time(time) if getattr(time, "ndim", 0) == 0 else None
        except InputError:
            return False
        if microseconds is None:
            return False
        keys.microseconds = microseconds
    return take_row(router, truth, prediction, weight, &keys)


cdef class Router:
    @property
    def _part(self):
        require_whole(self.root)
        return self.root

    def _bind(self, Part part not None):
        """Use this tree from now on. Its guard is made when it is first changed."""
        self.root, self._guard = part, None
        self.keywords = (<Split>part).axis.bits_within if type(part) is Split else 0

    def update(
        self, y_true=ABSENT, y_pred=ABSENT, sample_weight=None, *,
        group=ABSENT, time=ABSENT, key=ABSENT, values=ABSENT,
    ):
        """update($self, /, y_true=..., y_pred=..., sample_weight=None, *, \
group=..., time=..., key=..., values=...)
--

Add one row or a batch, all of it or none, and return self.

Each keyword that a layer takes has a value for each row, or one for them all.
        """
        if not is_pair(self._intake, y_true, y_pred, values):
            y_true, y_pred = self._intake.pair_from(y_true, y_pred, values)
        if not take_keyed_row(self, y_true, y_pred, sample_weight, group, time, key):
            given = {"group": group, "time": time, "key": key}
            keys = {name: value for name, value in given.items() if value is not ABSENT}
            (<Plan?>plan_update(self, y_true, y_pred, sample_weight, keys)).commit()
        return self
