from streammetrics.inputs._weight cimport Weight
from streammetrics.states._table cimport CountCell, Table, WeightCell

cdef enum:
    CELL_BLOCK = 128  # the most cells that `add_counts` and `add_weights` take


cdef struct Cut:
    # The scores that count as one cut. The ends differ only for logits.
    double low, high


cdef struct Grid:
    int shift  # how many last bits of a score are dropped
    const Cut* cuts  # ascending
    Py_ssize_t cut_count


cdef class Bins:
    cdef Table table  # of CountCell, or of WeightCell once `is_weighted`
    cdef Grid grid
    cdef bytes cuts
    cdef Py_ssize_t limit
    cdef Weight total
    cdef bint is_weighted

    cdef bint has(self, double score, bint positive, Weight weight) except -1
    cdef int add(self, double score, bint positive, Weight weight, int sign) except -1
    cdef int add_cell(self, double score, Weight negatives, Weight positives, int sign) except -1
    cdef int add_counts(self, CountCell* cells, Py_ssize_t size) except -1
    cdef int add_weights(self, WeightCell* cells, Py_ssize_t size) except -1
    cdef int expect(self, Py_ssize_t cells) except -1
    cdef int settle(self) except -1
    cpdef combine(self, Bins other, int sign)
