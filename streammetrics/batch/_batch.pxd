from cpython.bytes cimport PyBytes_AS_STRING
from cpython.object cimport PyObject
from libc.math cimport rint
from libc.stdint cimport int64_t, uint64_t

from streammetrics.batch._row cimport (
    INTEGER,
    VECTOR,
    Row,
    Value,
    is_class_scores,
    read_value,
    set_integer,
    set_real,
    set_weight,
)
from streammetrics.batch._weight cimport Weight


cdef object unboxed(value)


cdef inline int64_t to_microseconds(double seconds) noexcept:
    """Rounded down, but the float nearest to a whole microsecond means just that.

    Seconds are clipped at 4e12: beyond any real time, and within int64 as microseconds.
    """
    seconds = max(-4e12, min(seconds, 4e12))
    cdef double nearest = rint(seconds * 1e6)
    return <int64_t>nearest - (nearest / 1e6 > seconds)


cpdef bint is_plain_key(item) except -1
cpdef tuple kinds_of(key)


cdef class ScoresInPlace:
    cdef object owner
    cdef const char* memory
    cdef int type
    cdef Py_ssize_t stride
    cdef readonly Py_ssize_t width
    cdef readonly object offsets, kinds
    cdef bint has_minus_infinity, fits_float32
    cdef double* widened

    cdef const double* row_at(self, int64_t offset) noexcept


cdef enum Layout:
    REALS
    INTEGERS
    MATRIX
    OBJECTS
    CODED  # int64 positions in a dictionary
    IN_PLACE  # int64 offsets of rows of class scores


cdef struct Totals:
    uint64_t rows  # of positive weight
    uint64_t weightless
    uint64_t skipped
    Weight weight


cdef class Dictionary:
    cdef object objects
    cdef Value* values  # the same, as states read them


cdef class Column:
    cdef readonly object array
    cdef readonly tuple names
    cdef Py_buffer view
    cdef Layout layout
    cdef Py_ssize_t size, width
    cdef int exponent  # every number is below 2**exponent
    cdef dict derived  # conversions of the whole column, which the parts of a batch share
    cdef Dictionary dictionary
    cdef ScoresInPlace scores

    cdef Column with_array(self, array)
    cdef bint is_same_as(self, Column other) noexcept
    cdef Column gathered(self, Column order, Py_ssize_t start)


cdef class Batch:
    cdef readonly Column truth, prediction
    cdef readonly Py_ssize_t size
    cdef dict cached
    cdef Column weights
    cdef bytes fixed_weights  # of a condensed batch, whose weights no float could hold
    cdef object positions
    cdef public bint single
    cdef public object origin  # where the rows lay in the input, if that had another shape
    cdef public Batch doubted  # the rows to warn of, if they are not these
    cdef public tuple others  # in a comparison: the same rows with each further model's predictions
    cdef Py_ssize_t start
    cdef Totals totals

    cdef bint count_rows(self) noexcept
    cdef Weight weight_of_marked(self, const int64_t* marks) noexcept
    cdef void become_part(self, Batch whole, Py_ssize_t start, Py_ssize_t stop) noexcept
    cpdef Batch part(self, Py_ssize_t start, Py_ssize_t stop)
    cdef Batch gathered(self, Column rows, Batch first, Batch first_gathered)


cdef inline const double* reals(Column column, Py_ssize_t start) noexcept:
    return <const double*>column.view.buf + start * column.width


cdef inline const int64_t* integers(Column column, Py_ssize_t start) noexcept:
    return <const int64_t*>column.view.buf + start


cdef inline PyObject** objects(Column column, Py_ssize_t start) noexcept:
    return <PyObject**>column.view.buf + start


cdef inline bint load_value(Column column, Py_ssize_t index, Value* value) noexcept:
    if column.layout == INTEGERS:
        set_integer(value, integers(column, index)[0])
    elif column.layout == REALS:
        set_real(value, reals(column, index)[0])
    elif column.layout == MATRIX:
        value.kind = VECTOR
        value.scores = reals(column, index)
        value.width = column.width
        value.source = NULL if column.names is None else <PyObject*>column.names
    elif column.layout == IN_PLACE:
        value.kind, value.width = VECTOR, column.scores.width
        value.source = NULL if column.names is None else <PyObject*>column.names
        value.scores = column.scores.row_at(integers(column, index)[0])
    elif column.layout == CODED:
        value[0] = column.dictionary.values[integers(column, index)[0]]
    else:
        return read_value(value, <object>objects(column, index)[0])
    return True


cdef inline bint load(Batch batch, Py_ssize_t index, Row* row) noexcept:
    """Fill `row`, or return false if the states have nothing to do with it."""
    index += batch.start
    if batch.weights is None:
        set_weight(row, 1)
    elif reals(batch.weights, index)[0] > 0:
        set_weight(row, reals(batch.weights, index)[0])
    else:
        return False
    if batch.fixed_weights is not None:
        row.fixed_weight = (<const Weight*>PyBytes_AS_STRING(batch.fixed_weights))[index]
    return (
        load_value(batch.truth, index, &row.truth)
        and load_value(batch.prediction, index, &row.prediction)
    )


cdef inline dict cache_of(Batch batch):
    if batch.cached is None:
        batch.cached = {}
    return batch.cached


cpdef Batch plain_batch(truth, prediction, weights, bint logits)


cdef Column as_integers(Column column)
cdef Batch by_truth(Batch batch)
cdef Batch by_labels(Batch batch)
cdef Batch by_threshold(Batch batch, double threshold)


cpdef enum Doubt:
    NONE = 0
    PADDING = 1
    OUT_OF_RANGE = 2
    NOT_NORMALIZED = 4
    ROUNDED = 8

cdef enum:
    PADDING_LABEL = -100


cdef class DoubtFinder:
    cdef readonly int doubts
    cdef Column rounded_thresholds

    cpdef first(self, Batch batch, int doubts)
    cdef int about_scores(self, const Row* row) noexcept
    cdef bint is_rounded(self, double score) noexcept


cdef inline int doubts_about(DoubtFinder finder, const Row* row, int doubts) noexcept:
    """Which of these doubts the row raises."""
    cdef int found = PADDING * (row.truth.kind == INTEGER and row.truth.label.code == PADDING_LABEL)
    if doubts & ~PADDING and is_class_scores(&row.prediction):
        found |= finder.about_scores(row)
    elif doubts & ROUNDED:
        found |= ROUNDED * finder.is_rounded(row.prediction.number)
    return found & doubts


cdef struct IntegerSlot:
    int64_t integer
    int64_t code  # plus one, or 0 if the slot is free


cdef class IntegerCodes:
    cdef object memory
    cdef IntegerSlot* slots
    cdef int slot_bits
    cdef readonly Py_ssize_t size
    cdef int64_t[::1] by_code

    cdef int grow(self) except -1
