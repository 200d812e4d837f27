"""How many of the recent predictions have their label."""

from libc.math cimport NAN


cdef class Coverage:
    """Predictions, and those of them that are labelled, by pane. Old panes are forgotten."""

    cdef readonly dict predicted, labelled
    cdef Py_ssize_t panes_kept

    def __init__(self, panes_kept):
        self.predicted, self.labelled, self.panes_kept = {}, {}, panes_kept

    def count(self, dict by_pane not None, pane):
        count = by_pane[pane] = by_pane.get(pane, 0) + 1
        if count == 1 and len(by_pane) > 2 * self.panes_kept:
            first = max(by_pane) - self.panes_kept + 1
            for old in [old for old in by_pane if old < first]:
                del by_pane[old]

    def share(self, last, length):
        """In the `length` panes that end with `last`; NaN without predictions."""
        panes = [pane for pane in self.predicted if 0 <= last - pane < length]
        predicted = sum([self.predicted[pane] for pane in panes])
        labelled = sum([self.labelled.get(pane, 0) for pane in panes])
        return labelled / predicted if predicted else NAN
