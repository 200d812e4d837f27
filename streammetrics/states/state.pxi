"""What every state does, and the tally of rows that the states of one accumulator share."""

cimport cython

from streammetrics.batch._batch cimport load
from streammetrics.batch._weight cimport (
    from_units,
    is_less,
    is_zero,
    minus,
    overflows,
    plus,
    signed_by,
    to_double,
    to_units,
)

from streammetrics.errors import LimitError
from streammetrics.states import faults


@cython.final
@cython.no_gc
cdef class Tally:
    """How many rows were taken, and their total weight."""

    def set(self, rows, weightless, skipped, units):
        self.totals = Totals(rows, weightless, skipped, from_units(units))

    @property
    def rows(self):
        return self.totals.rows

    @property
    def weightless(self):
        return self.totals.weightless

    @property
    def skipped(self):
        return self.totals.skipped

    @property
    def weight(self):
        return to_double(self.totals.weight)

    @property
    def units(self):
        return to_units(self.totals.weight)

    cdef int check_room(self, Totals more) except -1:
        if overflows(more.weight) or overflows(plus(self.totals.weight, more.weight)):
            raise LimitError(
                "The total of sample_weight (without it, of rows) would reach 2**63. "
                "Rescale the weights."
            )
        if (
            self.totals.rows + more.rows
            | self.totals.weightless + more.weightless
            | self.totals.skipped + more.skipped
        ) >> 63:
            raise LimitError("The number of rows would reach 2**63.")
        return 0

    cdef bint can_subtract(self, Totals part) noexcept:
        return (
            part.rows <= self.totals.rows
            and part.weightless <= self.totals.weightless
            and part.skipped <= self.totals.skipped
            and not is_less(self.totals.weight, part.weight)
            and (part.rows == self.totals.rows) == is_zero(minus(self.totals.weight, part.weight))
        )

    cdef void add(self, Totals more, int sign) noexcept:
        self.totals.rows += sign * more.rows
        self.totals.weightless += sign * more.weightless
        self.totals.skipped += sign * more.skipped
        self.totals.weight = plus(self.totals.weight, signed_by(more.weight, sign))


cdef class State:
    """Statistics of rows.

    Every change has two steps, so that several states can change together or not at all. First
    come questions that alter nothing: `fault`, `can_subtract_row`, `check`, `check_room`,
    `check_merge` and `can_subtract`. Then comes an action that cannot be refused: `add_row`, `add`
    or `combine`, where a sign of -1 subtracts. Actions run no Python code, so that a signal cannot
    interrupt them.

    A compiled state defines the three row methods, and gets batches from them. One that
    `is_computed` defines `summarize` in Python, and sees one row as a batch.
    """

    def __init__(self, *parameters):
        self.parameters = parameters

    def empty(self):
        cdef State state = type(self)(*self.parameters)
        state.parameters = self.parameters  # The same objects, in one tuple for all.
        return state

    def reversible(self):
        """An empty state that loses nothing by adding rows and taking them out again."""
        return self.empty()

    def for_guard(self):
        """An empty state that tells whether parts with states like this one can merge, or None."""
        return None

    def summarize(self, batch):
        """A state of just these rows, to `combine` with this one."""
        raise NotImplementedError

    def can_subtract(self, other):
        raise NotImplementedError

    def dump(self):
        raise NotImplementedError

    def load(self, data):
        raise NotImplementedError

    cdef int count_by(self, Tally tally) except -1:
        """Use the tally of the set that this state is in."""
        self.tally = tally
        return 0

    cdef object fault(self, const Row* row):
        """Why the row cannot be added, or None."""
        return faults.BATCHES_ONLY

    cdef bint can_subtract_row(self, const Row* row) except -1:
        return False

    cdef int add_row(self, const Row* row, int sign) except -1:
        raise TypeError(f"{type(self).__name__} only reads batches.")

    cdef Batch condensed(self, Batch batch):
        """The batch with rows merged that are equal to this state, their weights summed."""
        return batch

    cdef object first_fault(self, Batch batch):
        cdef Row row
        cdef Py_ssize_t index
        for index in range(batch.size):
            if load(batch, index, &row):
                fault = self.fault(&row)
                if fault is not None:
                    return index, *fault
        return None

    cdef int check(self, Batch batch) except -1:
        """Raise if a row has a fault."""
        if not self.is_computed and self.first_fault(self.condensed(batch)) is not None:
            raise batch.refusal(*self.first_fault(batch))
        return 0

    cdef int check_room(self, Batch batch) except -1:
        """Raise if the rows would take this state past a limit."""
        return 0

    cdef bint may_lack_room(self, uint64_t rows) noexcept:
        """Whether a state like this one could pass a limit with this many rows in all."""
        return False

    cdef void fetch(self, int depth) noexcept:
        """Start to load what lies one pointer away into the cache, or two."""

    cdef int add(self, Batch batch) except -1:
        cdef Row row
        cdef Py_ssize_t index
        batch = self.condensed(batch)
        for index in range(batch.size):
            if load(batch, index, &row):
                self.add_row(&row, 1)
        return 0

    cdef int check_merge(self, State other) except -1:
        """Raise unless `other` can be added."""
        return 0

    cdef int combine(self, State other, int sign) except -1:
        raise NotImplementedError
