# The totals of each label in a table of pairs. They borrow their labels from the pairs.

from streammetrics.batch._row cimport Label, same_label
from streammetrics.batch._weight cimport Weight, minus, plus, to_double
from streammetrics.states._table cimport MarginCell, PairCell, Table, find, insert


cdef struct Margins:
    # All zeros is the margins of no pairs.
    Table labels  # of MarginCell
    Weight total


cdef struct Counts:
    double tp, fp, fn, tn


cdef inline MarginCell* margin_of(Table* labels, Label label) except NULL:
    cdef MarginCell key
    key.label = label
    cdef MarginCell* margin = find(labels, &key)
    if margin == NULL:
        key.hits = key.truths = key.predictions = Weight(0, 0)
        return insert(labels, &key)
    return margin


cdef inline MarginCell* margin_at(const Margins* margins, Py_ssize_t position) noexcept:
    return <MarginCell*>margins.labels.cells + position


cdef inline int add_to_margins(Margins* margins, const PairCell* pair, Weight weight) except -1:
    cdef MarginCell* margin = margin_of(&margins.labels, pair.truth)
    margin.truths = plus(margin.truths, weight)
    if same_label(pair.truth, pair.prediction):
        margin.hits = plus(margin.hits, weight)
    else:
        margin = margin_of(&margins.labels, pair.prediction)
    margin.predictions = plus(margin.predictions, weight)
    margins.total = plus(margins.total, weight)
    return 0


cdef inline Counts counts_at(const Margins* margins, Py_ssize_t position) noexcept:
    """One label against the rest. Each count is exact until it is rounded to a float."""
    cdef const MarginCell* margin = margin_at(margins, position)
    cdef Weight fp = minus(margin.predictions, margin.hits), fn = minus(margin.truths, margin.hits)
    cdef Weight tn = minus(minus(margins.total, margin.truths), fp)
    return Counts(to_double(margin.hits), to_double(fp), to_double(fn), to_double(tn))
