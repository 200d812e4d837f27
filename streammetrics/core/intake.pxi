"""One accumulator's way in for rows: its form, and the warnings that it has not yet given."""

cimport cython

from streammetrics.batch._batch cimport plain_batch

from streammetrics.forms.doubts import open_checks, warn_of_doubts
from streammetrics.forms.unlabelled import NO_TRUTH, name_values


@cython.final
cdef class Intake:
    def __cinit__(self, form):
        self.form, self.takes_weights, self.finder = form, form.takes_weights, form.doubt_finder
        self.logits = form.logits
        self.takes_plain_rows, self.doubts = form.takes_plain_rows, self.finder.doubts
        self.takes_values, self.checks = form.takes_values, form.checks

    cpdef Batch read(self, y_true, y_pred, sample_weight):
        cdef Batch batch = None
        if self.takes_plain_rows and (self.takes_weights or sample_weight is None):
            batch = plain_batch(y_true, y_pred, sample_weight, self.logits)
        if batch is None:
            batch = self.form.read(y_true, y_pred, sample_weight)
        if self.checks:
            self.checks = open_checks(self.checks, batch, y_pred)
        return batch

    cpdef warn(self, Batch batch):
        """Call it before the rows are added, since a filter may turn a warning into an error."""
        cdef Batch rows = batch if batch.doubted is None else batch.doubted
        if self.doubts and self.finder.first(rows, self.doubts) is not None:
            self.doubts = warn_of_doubts(self.finder, rows, self.doubts)
        for other in batch.others or ():
            self.warn(other)

    cpdef tuple pair_from(self, y_true, y_pred, values):
        """A call's truth and prediction. An argument that it left out is `...`."""
        if not self.takes_values:
            if values is not ...:
                raise TypeError("This accumulator takes y_true and y_pred, not values.")
            if y_true is ... or y_pred is ...:
                absent = "y_true" if y_true is ... else "y_pred"
                raise TypeError(f"{absent} is missing. This accumulator takes y_true and y_pred.")
            return y_true, y_pred
        if (y_true is not ...) + (y_pred is not ...) + (values is not ...) != 1:
            raise TypeError(
                "This accumulator needs no labels, so it takes one argument, values. "
                "Pass weights by name, as sample_weight=, and a row's several numbers as one tuple."
            )
        return NO_TRUTH, y_true if y_true is not ... else y_pred if y_pred is not ... else values

    cpdef reword(self, error):
        """Make an `InputError` name the arguments that the caller knows."""
        if self.takes_values:
            name_values(error)
