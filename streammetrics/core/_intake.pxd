from streammetrics.inputs._batch cimport Batch
from streammetrics.inputs._doubts cimport DoubtFinder, doubts_about
from streammetrics.inputs._row cimport Row, read_row


cdef class Intake:
    cdef readonly object form
    cdef bint takes_weights, takes_plain_rows, logits
    cdef DoubtFinder finder
    cdef int doubts

    cpdef Batch read(self, y_true, y_pred, sample_weight)
    cpdef warn(self, Batch batch)


cdef inline bint read_plain_row(Intake intake, Row* row, truth, prediction, weight) noexcept:
    """Fill `row` and return true for one plain row that needs no error or warning from its form."""
    if not (intake.takes_plain_rows and (intake.takes_weights or weight is None)):
        return False
    if not read_row(row, truth, prediction, weight):
        return False
    return not (intake.doubts and doubts_about(intake.finder, row, intake.doubts))
