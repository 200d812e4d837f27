from streammetrics.inputs._batch cimport Batch
from streammetrics.inputs._doubts cimport DoubtFinder, doubts_about
from streammetrics.inputs._row cimport Row, read_row


cdef class Intake:
    cdef readonly object form
    cdef bint takes_weights, takes_plain_rows, takes_values, logits
    cdef DoubtFinder finder
    cdef int doubts
    cdef tuple checks  # the form's, until each has warned or can no longer do so

    cpdef Batch read(self, y_true, y_pred, sample_weight)
    cpdef warn(self, Batch batch)
    cpdef tuple pair_from(self, y_true, y_pred, values)
    cpdef reword(self, error)


cdef inline bint is_pair(Intake intake, y_true, y_pred, values) noexcept:
    """Whether the call gave a truth and a prediction to an accumulator that takes both."""
    if y_true is ... or y_pred is ... or values is not ...:
        return False
    return intake is None or not intake.takes_values


cdef inline bint read_plain_row(Intake intake, Row* row, truth, prediction, weight) noexcept:
    """Fill `row` and return true for one plain row that needs no error or warning from its form."""
    if not (intake.takes_plain_rows and (intake.takes_weights or weight is None)):
        return False
    if intake.checks and (prediction is True or prediction is False):
        return False
    if not read_row(row, truth, prediction, weight):
        return False
    return not (intake.doubts and doubts_about(intake.finder, row, intake.doubts))
