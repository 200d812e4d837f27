"""One accumulator's way in for rows: its form, and the warnings that it has not yet given."""

cimport cython

from streammetrics.inputs._batch cimport plain_batch

from streammetrics.inputs.doubts import warn_of_doubts


@cython.final
cdef class Intake:
    def __cinit__(self, form):
        self.form, self.takes_weights, self.finder = form, form.takes_weights, form.doubt_finder
        self.logits = form.logits
        self.takes_plain_rows, self.doubts = form.takes_plain_rows, self.finder.doubts

    cpdef Batch read(self, y_true, y_pred, sample_weight):
        cdef Batch batch = None
        if self.takes_plain_rows and (self.takes_weights or sample_weight is None):
            batch = plain_batch(y_true, y_pred, sample_weight, self.logits)
        return self.form.read(y_true, y_pred, sample_weight) if batch is None else batch

    cpdef warn(self, Batch batch):
        """Call it before the rows are added, since a filter may turn a warning into an error."""
        batch = batch if batch.doubted is None else batch.doubted
        if self.doubts and self.finder.first(batch, self.doubts) is not None:
            self.doubts = warn_of_doubts(self.finder, batch, self.doubts)
